// Looking back on one record, step by step. The address holds the record, the move, the view and the policy.

import { ask } from "./api.js";
import { Board } from "./board.js";
import { byId, el, fill, option, report, setTitle, showAlert } from "./dom.js";
import { STEPS, isForBrowser } from "./keys.js";
import { drawAdvice, tell } from "./panels.js";
import { showShelf } from "./shelf.js";
import { nameOf, prose, say } from "./words.js";

const KEYS = { ...STEPS, Home: -Infinity, End: Infinity };
const UPLOADED = "uploaded"; // in the address, for the record that this tab has read from the disk
const USUAL = "usual";

const slider = byId("slider");
const [encodedName, query] = location.hash.slice(1).split("?");
let source; // a record's name, or a record
let game, board; // all that is shown comes from one answer, `game`
let newest = 0; // the number of the latest request, whose answer alone is shown

/** Fetch the game for a view and a policy, and stay at the same move. Meanwhile the old answer is hidden. */
async function load(view, policy) {
  const request = ++newest;
  byId("game").ariaBusy = "true";
  try {
    const answer = await ask("review", { ...source, seat: view ? Number(view) : null, agent: policy || null });
    if (request === newest) show(answer);
  } catch (error) {
    if (request === newest) throw error;
  } finally {
    if (request === newest) {
      [byId("viewer").value, byId("adviser").value] = [game?.seat ?? "", game?.agent ?? ""];
      byId("game").ariaBusy = "false";
    }
  }
}

function show(answer) {
  const first = !game;
  game = answer;
  board?.remove();
  board = new Board(byId("board"), game.seats, game.seat);
  if (first) setUp();
  fill(byId("story"));
  showAlert();
  draw();
}

function setUp() {
  setTitle(`${game.title}, looking back`);
  fill(byId("rules"), prose(game.rules, board.names));
  fill(
    byId("viewer"),
    option("", "All cards"),
    board.names.map((name, seat) => option(seat, name)),
  );
  fill(
    byId("adviser"),
    option("", "No policy"),
    game.advisers.map((name) => option(name)),
  );
  slider.max = game.steps.length - 1;
  slider.value = Number(new URLSearchParams(query).get("move")) || 0;
  byId("game").hidden = false;
}

function draw() {
  const at = slider.valueAsNumber;
  const { frame, move, advice, notes, outcome, hinted, stand_in: standIn } = game.steps[at];
  const lines = game.steps.slice(0, at + 1).flatMap((step) => step.lines);
  board.draw(frame, lines, outcome.length ? { at, rows: outcome } : null);
  tell(byId("story"), lines, board.names);
  byId("count").textContent = `${at} of ${slider.max}`;
  const next = move ? ["Next, ", nameOf(frame.mover, board.names), ": ", say(move, board.names)] : "The record ends";
  const remarks = [hinted && "after a hint", standIn && "a random move: the model named no legal one"];
  fill(
    byId("next"),
    next,
    remarks.map((remark) => remark && el("small", {}, remark)),
  );
  fill(byId("advice"), advice && drawAdvice(advice, game.agent, board.names, move));
  const knower = game.seat ?? frame.mover;
  fill(byId("knower"), "What else ", knower === null ? "is known" : [nameOf(knower, board.names), " knows"]);
  fill(byId("notes"), prose(notes.join("\n") || "Nothing.", board.names));
  board.fit();
  const place = new URLSearchParams({ move: at, view: game.seat ?? "", policy: game.agent ?? "" });
  history.replaceState(null, "", `#${encodedName}?${place}`);
}

function step(moves) {
  slider.value = Math.max(0, Math.min(slider.valueAsNumber + moves, slider.max));
  draw();
}

/** If the address asks for what cannot be had, the record still opens, and if it cannot, the list does. */
async function open() {
  const name = decodeURIComponent(encodedName);
  const place = new URLSearchParams(query);
  source = name === UPLOADED ? { record: JSON.parse(sessionStorage.getItem(UPLOADED)) } : { name };
  try {
    await load(place.get("view"), place.get("policy") ?? USUAL);
  } catch (error) {
    await load(null, null).catch(showShelf);
    throw error;
  }
}

async function upload(file) {
  const record = await new Response(file).json().catch(() => null);
  await ask("review", { record });
  sessionStorage.setItem(UPLOADED, JSON.stringify(record));
  location.hash = UPLOADED;
}

const reload = () => load(byId("viewer").value, byId("adviser").value).catch(report);

slider.addEventListener("input", draw);
byId("back").addEventListener("click", () => step(-1));
byId("forward").addEventListener("click", () => step(1));
byId("viewer").addEventListener("change", reload);
byId("adviser").addEventListener("change", reload);
byId("upload").addEventListener("change", ({ target }) => target.files[0] && upload(target.files[0]).catch(report));
document.addEventListener("keydown", (event) => {
  if (!game || isForBrowser(event) || !(event.key in KEYS)) return;
  event.preventDefault();
  step(KEYS[event.key]);
});
addEventListener("hashchange", () => location.reload());

(encodedName ? open() : showShelf()).catch(report);
