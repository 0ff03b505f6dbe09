// Looking back: the list of records, and one record step by step.

import { ask } from "./api.js";
import { Board } from "./board.js";
import { byId, el, fill, option, setTitle, showAlert, table } from "./dom.js";
import { isForBrowser } from "./keys.js";
import { drawAdvice, retell } from "./panels.js";
import { nameOf, percent, prose, say, when } from "./words.js";

const STORY_LINES = 200;
const STEPS = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

const slider = byId("slider");
let source; // a record's name, or a record
let game, board;
let newest = 0; // the number of the latest request, whose answer alone is shown

async function showShelf() {
  byId("shelf").hidden = false;
  const [{ games }, records] = await Promise.all([ask("games"), ask("records")]);
  const rows = records.map(({ name, game: id, names, moves, saved }) => [
    el("a", { href: `#${encodeURIComponent(name)}` }, games.find((known) => known.id === id)?.title ?? id),
    names.length ? names.map((sitter, seat) => [seat > 0 && ", ", el("bdi", {}, sitter)]) : name,
    moves,
    when(1000 * saved),
  ]);
  fill(byId("records"), rows.length ? table(["Game", "Players", "Moves", "Saved"], rows) : "No game is over yet.");
}

/** Fetch the game for the chosen view and policy, and stay at the same move. */
async function load() {
  const seat = byId("viewer").value ? Number(byId("viewer").value) : null;
  const request = ++newest;
  byId("game").ariaBusy = "true";
  try {
    const answer = await ask("review", { ...source, seat, agent: byId("adviser").value || null });
    if (request !== newest) return;
    game = answer;
    board = new Board(byId("board"), game.seats, seat);
    slider.max = game.steps.length - 1;
    showAlert();
    draw();
  } finally {
    if (request === newest) byId("game").ariaBusy = "false";
  }
}

async function open(chosen) {
  source = chosen;
  await load();
  setTitle(`${game.title}, looking back`);
  fill(byId("rules"), prose(game.rules, board.names));
  fill(
    byId("viewer"),
    option("", "All cards"),
    board.names.map((name, seat) => option(seat, name)),
  );
  fill(
    byId("adviser"),
    option("", "None"),
    game.advisers.map((name) => option(name)),
  );
  [byId("shelf").hidden, byId("game").hidden] = [true, false];
  byId("adviser").value = game.seats.find(({ name, person }) => !person && game.advisers.includes(name))?.name ?? "";
  if (byId("adviser").value) await load();
}

function draw() {
  const at = slider.valueAsNumber;
  const { frame, move, advice, hinted, stand_in: standIn } = game.steps[at];
  const lines = game.steps.slice(0, at + 1).flatMap((step) => step.lines);
  board.draw(frame, lines);
  retell(byId("story"), lines.slice(-STORY_LINES), board.names);
  byId("count").textContent = `${at} of ${slider.max}`;
  const chance = new Map(advice).get(move);
  const next = move ? ["Next, ", nameOf(frame.mover, board.names), ": ", say(move, board.names)] : "The record ends";
  const remarks = [
    hinted && "after a hint",
    standIn && "a random move: the model named no legal one",
    advice && `${percent(chance)} by ${byId("adviser").value}`,
  ];
  fill(
    byId("next"),
    next,
    remarks.map((remark) => remark && el("small", {}, remark)),
  );
  fill(byId("advice"), advice && drawAdvice(advice, board.names, move));
}

function step(moves) {
  slider.value = Math.max(0, Math.min(slider.valueAsNumber + moves, slider.max));
  draw();
}

async function upload(file) {
  const record = await new Response(file).json().catch(() => {
    throw new Error(`${file.name} is not a record: it is not JSON`);
  });
  await open({ record });
}

const report = (error) => showAlert(error.message);

slider.addEventListener("input", draw);
byId("back").addEventListener("click", () => step(-1));
byId("forward").addEventListener("click", () => step(1));
byId("viewer").addEventListener("change", () => load().catch(report));
byId("adviser").addEventListener("change", () => load().catch(report));
byId("upload").addEventListener("change", ({ target }) => target.files[0] && upload(target.files[0]).catch(report));
document.addEventListener("keydown", (event) => {
  if (!game || isForBrowser(event) || !(event.key in STEPS)) return;
  event.preventDefault();
  step(STEPS[event.key]);
});
addEventListener("hashchange", () => location.reload());

(location.hash ? open({ name: decodeURIComponent(location.hash.slice(1)) }) : showShelf()).catch(report);
