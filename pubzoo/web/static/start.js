// Starting a table, and handing out its links.

import { ask } from "./api.js";
import { byId, el, fill, option, showAlert } from "./dom.js";
import { optionField } from "./options.js";
import { nameOf, seatNames, when } from "./words.js";

const PERSON = "";
const TABLES_REMEMBERED = 10;

// This browser remembers the last form and the links that it was given, since the server shows them only once.
const recall = (key, otherwise) => JSON.parse(localStorage.getItem(key)) ?? otherwise;
const remember = (key, value) => localStorage.setItem(key, JSON.stringify(value));

const sitters = recall("sitters", [{ name: "", person: true }]);
let catalogue, game, fields;

function chooseGame(chosen) {
  game = chosen;
  fields = game.options.map(optionField);
  const players = fields.find(({ name }) => name === "players");
  players.input.addEventListener("input", () => players.input.validity.valid && drawSeats(players.read()));
  fill(byId("players"), players.element);
  fill(
    byId("options"),
    fields.filter((field) => field !== players).map(({ element }) => element),
  );
  drawSeats(players.read());
}

function drawSeats(count) {
  fill(
    byId("seats"),
    Array.from({ length: count }, (_, seat) => seatField(seat)),
  );
}

function seatField(seat) {
  if (!sitters[seat]?.person && !game.agents.includes(sitters[seat]?.name)) {
    sitters[seat] = { name: game.agents[0], person: false };
  }
  const agents = el(
    "optgroup",
    { label: "Agents" },
    game.agents.map((agent) => option(agent)),
  );
  const who = el("select", { "aria-label": `Who takes seat ${seat}` }, option(PERSON, "A person"), agents);
  const name = el("input", {
    "aria-label": `The name at seat ${seat}`,
    placeholder: "Name",
    maxlength: catalogue.longest_name,
    required: true,
  });
  [who.value, name.value] = sitters[seat].person ? [PERSON, sitters[seat].name] : [sitters[seat].name, ""];
  const update = () => {
    const person = who.value === PERSON;
    name.hidden = name.disabled = !person;
    sitters[seat] = { name: person ? name.value : who.value, person };
  };
  update();
  return el("div", { class: "seat", oninput: update }, nameOf(seat, { [seat]: `Seat ${seat}` }), who, name);
}

async function deal() {
  const options = Object.fromEntries(await Promise.all(fields.map(async ({ name, read }) => [name, await read()])));
  const seats = sitters.slice(0, options.players);
  const links = await ask("tables", { game: game.id, options, seats });
  const dealt = { title: game.title, names: seatNames(seats), links, time: Date.now() };
  remember("sitters", sitters);
  remember("game", game.id);
  remember("tables", [dealt, ...recall("tables", [])].slice(0, TABLES_REMEMBERED));
  if (links.length === 1) return location.assign(address(links[0].link));
  const advice = el("p", { class: "dim" }, "Send each person their own link. Whoever holds it sees that seat's cards.");
  fill(byId("links"), el("h2", {}, `${game.title} is dealt`), advice, linkRows(dealt)).hidden = false;
  byId("links").querySelector("a").focus();
}

const address = (link) => `${location.origin}/table#${link}`;

function linkRows({ names, links }) {
  return links.map(({ seat, link }) => {
    const field = el("input", { value: address(link), readonly: true, "aria-label": "Private link" });
    field.addEventListener("focus", () => field.select());
    const copy = ({ target }) => navigator.clipboard.writeText(field.value).then(() => fill(target, "Copied"));
    return el(
      "div",
      { class: "link" },
      seat === null ? "Watch" : nameOf(seat, names),
      field,
      navigator.clipboard && el("button", { onclick: copy }, "Copy"), // only loopback and https have a clipboard
      el("a", { class: "button primary", href: address(link) }, "Sit down"),
    );
  });
}

function drawEarlierTables() {
  const tables = recall("tables", []).map((dealt) =>
    el(
      "details",
      { class: "panel" },
      el("summary", {}, dealt.title, el("small", {}, when(dealt.time))),
      linkRows(dealt),
    ),
  );
  fill(byId("earlier"), el("h2", {}, "Tables started in this browser"), tables).hidden = tables.length === 0;
}

function gameTile(listed) {
  const { ge: fewest, le: most } = listed.options.find(({ name }) => name === "players");
  const radio = { type: "radio", name: "game", value: listed.id, checked: listed === game };
  return el(
    "label",
    { class: "tile" },
    el("input", { ...radio, onchange: () => chooseGame(listed) }),
    el("span", {}, listed.title, el("small", {}, `${fewest} to ${most} players`)),
  );
}

async function submit(event) {
  event.preventDefault();
  showAlert();
  fill(byId("deal"), "Dealing… (a game's first table compiles it)").disabled = true;
  await deal().catch((error) => showAlert(error.message));
  fill(byId("deal"), "Deal").disabled = false;
}

async function show() {
  catalogue = await ask("games");
  chooseGame(catalogue.games.find(({ id }) => id === recall("game")) ?? catalogue.games[0]);
  fill(byId("games"), catalogue.games.map(gameTile));
  drawEarlierTables();
  byId("form").addEventListener("submit", submit);
}

show().catch((error) => showAlert(error.message));
