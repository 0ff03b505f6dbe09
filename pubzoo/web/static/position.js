// Setting up a position. The board, the values and the address all follow the form, so the address is its link.

import { drawAdvice } from "./advice.js";
import { Refusal, ask } from "./api.js";
import { Board } from "./board.js";
import { askPatiently, practise } from "./coach.js";
import { byId, el, fill, markMistake, option, report, setAddress, showAlert } from "./dom.js";
import { copyButton, reach, recall } from "./links.js";
import { optionField, readFields } from "./options.js";
import { positionField } from "./position-fields.js";
import { showRulesCard } from "./rules-card.js";
import { readValue, writeValue } from "./typing.js";
import { capitalised, say, setWording } from "./words.js";

const TYPING_MILLISECONDS = 200;
const NOT_FIELDS = ["game", "seats", "options", "against"]; // of the address
const PEOPLE = "people";

const drafts = new Map(); // the address of each game's position, as it was left
let catalogue, game, optionFields, board, shown, typing;
let controls, controlsFor; // the position's fields, and the rules that they were drawn for
let stated; // the fields' texts by name, or null while they are the game's example
let against, edited, address;
let newest = 0; // the number of the latest request, whose answer alone is shown

const seatLabels = () => Array.from({ length: byId("players").valueAsNumber || 0 }, (_, seat) => `Seat ${seat}`);
const texts = () => Object.fromEntries(controls.map(({ name }) => [name, byId(`field-${name}`).value]));

async function readRules() {
  return { game: game.id, options: { players: byId("players").valueAsNumber, ...(await readFields(optionFields)) } };
}

/** Unless it names a card that these options lack. */
function exampleText(control) {
  const { example, pieces } = control;
  const known = (word) => pieces.length === 0 || pieces.some(({ move }) => move === String(word));
  return example !== null && [example].flat(2).every(known) ? writeValue(control, example) : "";
}

/** Each seat's fields are folded away, unless they hold something. The focus stays where it was. */
function drawFields(agents) {
  const textOf = (control) => (stated ? (stated[control.name] ?? "") : exampleText(control));
  const fields = (some) => some.map((control) => positionField(control, textOf(control), seatLabels()));
  const group = ([seat, some]) =>
    seat ? el("details", { open: some.some(textOf) }, el("summary", {}, `Seat ${seat}`), fields(some)) : fields(some);
  const focused = document.activeElement.id;
  fill(byId("fields"), [...Map.groupBy(controls, ({ name }) => name.split(".")[1])].map(group));
  if (focused) byId(focused)?.focus({ preventScroll: true });
  const listed = agents.map((name) => option(name));
  fill(byId("against"), listed, option(PEOPLE, "People, played by the crowd"));
  byId("against").value = [PEOPLE, ...agents].includes(against) ? against : agents[0];
}

function showLink({ options: { players, ...options } }, fields) {
  const isOwn = ([name, value]) =>
    value !== undefined && value !== game.options.find((one) => one.name === name).default;
  const own = Object.entries(options).filter(isOwn);
  address = new URLSearchParams({ game: game.id, seats: players, ...Object.fromEntries(fields) });
  if (own.length) address.set("options", JSON.stringify(Object.fromEntries(own)));
  if (byId("against").selectedIndex > 0) address.set("against", byId("against").value);
  setAddress(`#${address}`);
  const [site, where] = reach(catalogue.public);
  byId("link").value = `${site}/position#${address}`;
  fill(byId("where"), `Links work ${where}.`);
}

function positionOf(fields) {
  const position = {};
  for (const [name, text] of fields) {
    const [key, seat, inner] = name.split(".");
    const control = controls.find((one) => one.name === name);
    const holder = inner ? (position[key] ??= seatLabels().map(() => ({})))[seat] : position;
    holder[inner ?? key] = readValue(control, text);
  }
  return position;
}

/** `linked` are the names in a link that has just been opened, each of which must be a field's. */
async function analyse(request, linked) {
  const rules = await readRules();
  if (JSON.stringify(rules) !== controlsFor) {
    const form = await ask("position/form", rules);
    if (request !== newest) return;
    [controls, controlsFor] = [form.controls, JSON.stringify(rules)];
    drawFields(form.agents);
  }
  const stray = linked.find((name) => !controls.some((control) => control.name === name));
  if (stray) throw new Refusal(`this link names “${stray}”, which is no field here. Change any field to go on`, 400);
  if (linked.length && against && against !== byId("against").value)
    throw new Refusal(`this link names “${against}”, who cannot play here. Choose who does`, 400, "against");
  const fields = Object.entries(texts()).filter(([, text]) => text.trim());
  showLink(rules, fields);
  const agent = byId("against").value === PEOPLE ? null : byId("against").value;
  const { record, mover } = await ask("position", { ...rules, position: positionOf(fields), edited, against: agent });
  const looked = await ask("review", { record, seat: mover });
  if (request !== newest) return;
  markMistake();
  board?.remove();
  board = new Board(byId("board"), looked.seats, mover);
  board.names = seatLabels();
  board.draw(looked.steps[0].frame, [], null);
  shown = { record, game: looked };
  showResult("shown");
  board.fit();
  const wait = (why) => request === newest && fill(byId("advice"), why);
  wait(el("p", { class: "dim" }, "Analysing…"));
  const analysis = await askPatiently("values", { record, move: 0 }, wait);
  if (analysis) wait(drawAdvice({ analysis }, board.names, looked.unit));
}

/** "shown", "stale" while the form is ahead of it, or "wrong". */
function showResult(state, why) {
  byId("result").dataset.state = state;
  byId("practise").disabled = byId("card").disabled = state !== "shown";
  fill(byId("wrong"), why);
}

function follow(linked = []) {
  const request = ++newest;
  analyse(request, linked).catch((error) => {
    if (request !== newest) return;
    if (byId("result").dataset.state === "shown") return fill(byId("advice"), capitalised(error.message));
    const words = () => say(capitalised(error.message.replace(/(?<!player)_/g, " ")), seatLabels());
    markMistake(error.field, words());
    showResult("wrong", words());
  });
}

/** From an address. Without fields in it, the position is the game's example, under the options last dealt. */
function open(place) {
  game = catalogue.games.find(({ id }) => id === place.get("game"));
  setWording(game.wording);
  byId("game").value = game.id;
  const { ge: min, le: max, default: usual } = game.options.find(({ name }) => name === "players");
  Object.assign(byId("players"), { min, max, value: place.get("seats") ?? usual });
  const given = place.size > 1 ? JSON.parse(place.get("options") ?? "{}") : recall(`options of ${game.id}`, {});
  const others = game.options.filter(({ name }) => !["players", "max_steps"].includes(name));
  optionFields = others.map((one) => optionField(one, given[one.name], { game: game.id, read: readRules }));
  fill(
    byId("options"),
    optionFields.map(({ element }) => element),
  );
  const fields = [...place].filter(([name]) => !NOT_FIELDS.includes(name));
  [stated, against, controlsFor] = [place.size > 1 ? Object.fromEntries(fields) : null, place.get("against"), null];
  fill(byId("fields"));
  showResult("stale");
  follow(fields.map(([name]) => name));
}

/** A link that cannot be read stays in the address, until the form is changed. */
function openLink(place, usual) {
  try {
    if (!catalogue.games.some(({ id, positions }) => positions && id === place.get("game")))
      throw new Error(`no game “${place.get("game") ?? ""}” can be set up`);
    if (!/^\d+$/.test(place.get("seats") ?? 0)) throw new Error(`“${place.get("seats")}” is no number of seats`);
    open(place);
  } catch (error) {
    open(usual);
    newest++;
    const why = error instanceof SyntaxError ? "its options are cut short" : error.message;
    showResult("wrong", `This link is mistyped: ${why}. Check that all of it was copied, or choose a game.`);
    byId("game").selectedIndex = -1;
  }
}

async function show() {
  catalogue = await ask("games");
  const games = catalogue.games.filter((one) => one.positions);
  fill(
    byId("game"),
    games.map(({ id, title }) => option(id, title)),
  );
  const usual = new URLSearchParams({ game: games[0].id });
  if (location.hash.length > 1) openLink(new URLSearchParams(location.hash.slice(1)), usual);
  else open(usual);
}

byId("form").addEventListener("input", ({ target }) => {
  showAlert();
  clearTimeout(typing);
  if (target === byId("game")) {
    if (address) drafts.set(address.get("game"), address);
    return open(drafts.get(target.value) ?? new URLSearchParams({ game: target.value }));
  }
  if (target === byId("against")) against = target.value;
  if (byId("fields").contains(target)) [stated, edited] = [{ ...stated, ...texts() }, target.name];
  byId("game").value = game.id;
  newest++;
  showResult("stale");
  typing = setTimeout(follow, TYPING_MILLISECONDS);
});
byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  byId("result").scrollIntoView({ block: "nearest" });
});
byId("link").after(copyButton(byId("link")));
byId("practise").addEventListener("click", () => practise({ record: shown.record }, 0).catch(report));
byId("card").addEventListener("click", () => showRulesCard(shown.game));
addEventListener("hashchange", () => location.reload());

show().catch(report);
