// Setting up a position. The address holds the whole of it, so it is also the link to share.

import { drawAdvice } from "./advice.js";
import { ask } from "./api.js";
import { Board } from "./board.js";
import { askValues, practise } from "./coach.js";
import { byId, el, fill, option, report, showAlert } from "./dom.js";
import { reach } from "./links.js";

const stated = new URLSearchParams(location.hash.slice(1));
const rules = () => ({ game: byId("game").value, options: { players: byId("players").valueAsNumber } });
let catalogue, board, shown;
let newest = 0; // the number of the latest request, whose answer alone is shown

function field({ name, help, choices }, text) {
  const input = choices
    ? el(
        "select",
        { name },
        option("", ""),
        choices.map((choice) => option(choice)),
      )
    : el("input", { name });
  input.value = text ?? "";
  const label = name.split(".").at(-1).replaceAll("_", " ");
  return el("label", { class: "field" }, el("span", {}, label), input, el("small", {}, help));
}

/** `textOf(control)` gives a field's text. The fields of each seat are folded away, unless they hold something. */
async function drawForm(textOf) {
  const controls = await ask("position/form", rules());
  const bySeat = Map.groupBy(controls, ({ name }) => name.split(".")[1]);
  const fields = (some) => some.map((control) => field(control, textOf(control)));
  const group = ([seat, some]) =>
    seat ? el("details", { open: some.some(textOf) }, el("summary", {}, `Seat ${seat}`), fields(some)) : fields(some);
  fill(byId("fields"), [...bySeat].map(group));
  await analyse();
}

const texts = () => Object.fromEntries([...new FormData(byId("form"))].filter(([, text]) => text.trim()));

async function analyse() {
  const [request, asked] = [++newest, { ...rules(), fields: texts() }];
  const place = new URLSearchParams({ game: asked.game, seats: asked.options.players, ...asked.fields });
  const [site, where] = reach(catalogue.public);
  history.replaceState(null, "", `#${place}`);
  byId("link").value = `${site}/position#${place}`;
  fill(byId("where"), `Links work ${where}.`);
  byId("result").hidden = true;
  const { record, mover } = await ask("position", asked);
  const { seats, title, steps } = await ask("review", { record, seat: mover });
  if (request !== newest) return;
  showAlert();
  board?.remove();
  board = new Board(byId("board"), seats, mover);
  board.draw(steps[0].frame, [], null);
  shown = { record, title, mover };
  fill(byId("advice"), el("p", { class: "dim" }, "Analysing…"));
  byId("result").hidden = false;
  byId("result").scrollIntoView({ block: "nearest" });
  const wait = (why) => request === newest && fill(byId("advice"), why);
  const analysis = await askValues("values", { record, move: 0 }, wait);
  wait(drawAdvice({ analysis }, board.names));
}

function limitPlayers() {
  const { options } = catalogue.games.find(({ id }) => id === byId("game").value);
  const { ge: min, le: max, default: usual } = options.find(({ name }) => name === "players");
  Object.assign(byId("players"), { min, max, value: usual });
}

async function show() {
  catalogue = await ask("games");
  const games = catalogue.games.filter((game) => game.positions);
  fill(
    byId("game"),
    games.map(({ id, title }) => option(id, title)),
  );
  const linked = games.some(({ id }) => id === stated.get("game"));
  if (linked) byId("game").value = stated.get("game");
  limitPlayers();
  if (stated.has("seats")) byId("players").value = stated.get("seats");
  await drawForm((control) => (linked ? stated.get(control.name) : control.example));
}

byId("game").addEventListener("change", () => {
  limitPlayers();
  drawForm((control) => control.example).catch(report);
});
byId("players").addEventListener("change", () => {
  const before = texts();
  drawForm((control) => before[control.name]).catch(report);
});
byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  analyse().catch(report);
});
byId("link").addEventListener("focus", ({ target }) => target.select());
byId("practise").addEventListener("click", () =>
  practise({ record: shown.record }, 0, shown.title, board.names, shown.mover).catch(report),
);
addEventListener("hashchange", () => location.reload());

show().catch(report);
