// Starting a table.

import { ask } from "./api.js";
import { byId, el, fill, markMistake, report, settle, showAlert } from "./dom.js";
import { drawLinks, drawTables, goTo, keep, recall, remember } from "./links.js";
import { optionField, readFields } from "./options.js";
import { Seats } from "./seats.js";
import { prose, seatNames, setWording } from "./words.js";

const seats = new Seats(byId("seats"), recall("sitters", [{ name: "", person: true }]));
let catalogue, game, fields;
let newest; // the latest request for the rules, whose answer alone is shown

/** Its options start as they were last dealt. */
function chooseGame(chosen) {
  game = chosen;
  const last = recall(`options of ${game.id}`, {});
  const rules = { game: game.id, read: async () => ({ game: game.id, options: await readFields(fields) }) };
  fields = game.options.map((described) => optionField(described, last[described.name], rules));
  setWording(game.wording);
  const players = fields.find(({ name }) => name === "players");
  players.input.addEventListener("input", () => players.input.validity.valid && (seats.count = players.read()));
  fill(byId("players"), players.element);
  fill(
    byId("options"),
    fields.filter((field) => field !== players).map(({ element }) => element),
  );
  fill(byId("rules"));
  seats.count = players.read();
  seats.agents = [];
  showRules();
}

/** A mistake in the options is told at the deal, and not while they are being typed. */
function showRules() {
  const { id } = game;
  const request = readFields(fields).then(async (options) => {
    const { rules, agents } = await ask("rules", { game: id, options });
    if (request !== newest) return;
    markMistake();
    seats.agents = agents;
    fill(
      byId("rules"),
      prose(
        rules,
        seats.sitters.map((_, seat) => `Seat ${seat}`),
      ),
    );
  });
  request.catch(() => {});
  newest = request;
}

/** The form may change while the server deals, so all of it is read first. */
async function deal() {
  const [{ id, title }, options] = [game, await readFields(fields)];
  const sitters = seats.sitters;
  const links = await ask("tables", { game: id, options, seats: sitters });
  remember("sitters", seats.wanted);
  remember("game", id);
  remember(`options of ${id}`, options);
  const dealt = { title, names: seatNames(sitters), links };
  keep(dealt);
  if (links.length === 1) return goTo(links[0].link);
  fill(byId("links"), el("h2", {}, `${title} is dealt`), drawLinks(dealt, catalogue.public)).hidden = false;
  byId("links").focus();
  await drawTables(byId("earlier"), catalogue.public);
}

async function submit(event) {
  event.preventDefault();
  showAlert();
  fill(byId("deal"), "Dealing… (a game's first table takes a while)").disabled = true;
  byId("form").inert = true;
  settle();
  showRules();
  await newest
    .finally(() => (byId("form").inert = false))
    .then(deal)
    .catch(report);
  fill(byId("deal"), "Deal").disabled = false;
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

function resetOptions() {
  remember(`options of ${game.id}`, { players: seats.sitters.length });
  chooseGame(game);
}

async function show() {
  catalogue = await ask("games");
  chooseGame(catalogue.games.find(({ id }) => id === recall("game")) ?? catalogue.games[0]);
  fill(byId("games"), catalogue.games.map(gameTile));
  for (const id of ["players", "options"]) byId(id).addEventListener("input", showRules);
  byId("usual").addEventListener("click", resetOptions);
  byId("form").addEventListener("submit", submit);
  await drawTables(byId("earlier"), catalogue.public);
}

show().catch(report);
