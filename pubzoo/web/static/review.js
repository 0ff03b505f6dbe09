// Looking back on one record, step by step. The address holds the record, the move, the view and the policy.

import { drawAdvice } from "./advice.js";
import { ask } from "./api.js";
import { Board } from "./board.js";
import { askValues, followStudy, mistakeInWords, practise, studyProgress, worth } from "./coach.js";
import { byId, el, fill, option, report, setTitle, showAlert } from "./dom.js";
import { drawMarks, drawOutlook } from "./graph.js";
import { STEPS, isForBrowser } from "./keys.js";
import { showListing } from "./listing.js";
import { tell } from "./story.js";
import { nameOf, prose, say } from "./words.js";

const KEYS = { ...STEPS, Home: -Infinity, End: Infinity };
const UPLOADED = "uploaded"; // in the address, for the record that this tab has read from the disk
const USUAL = "usual";
const MARK_KEYS = { p: -1, n: 1 };
const LINGERING_MILLISECONDS = 120; // at a move, before its values are asked for

const slider = byId("slider");
const [encodedName, query] = location.hash.slice(1).split("?");
let source; // a record's name, or a record
let game, board; // all that is shown comes from one answer, `game`
let study = {}; // the coach's, so far
const analyses = new Map(); // by move
let lingering;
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
  drawStudy();
}

function setUp() {
  setTitle(game.title, "Look back · ");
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
  followStudy(source, (grown) => {
    study = grown;
    fill(byId("studying"), studyProgress(study));
    drawStudy();
  });
}

const isShown = (seat) => game.seat === null || game.seat === seat;

/** The costly moves and the lies of the seats that are shown, in order. */
function marks() {
  const mark = (at, seat, kind, words) => ({ at, seat, kind, label: `Move ${at}: ${words} by ${board.names[seat]}` });
  const costly = (study.notes?.costly ?? []).map(({ move, seat }) => mark(move, seat, "costly", "a costly choice"));
  const lies = game.steps.flatMap(({ liar }, at) => (liar === null ? [] : mark(at, liar, "lie", "a lie")));
  return [...costly, ...lies].filter(({ seat }) => isShown(seat)).sort((one, other) => one.at - other.at);
}

function drawStudy() {
  if (study.notes) drawOutlook(study.notes, Number(slider.max));
  drawMarks(marks(), Number(slider.max), jump);
  draw();
}

/** The frame, with each seat's outlook among its notes. */
function withOutlook(frame, at) {
  const outlook = study.notes?.outlook[at];
  if (!outlook || frame.result) return frame;
  const { measure } = study.notes;
  const words = (seat) => `${worth(measure, outlook[seat])} ${measure === "win" ? "to win" : "expected"}`;
  return { ...frame, places: frame.places.map((place, seat) => ({ ...place, notes: [words(seat), ...place.notes] })) };
}

function nextInWords(at) {
  const { frame, move, hinted, stand_in: standIn, liar } = game.steps[at];
  if (!move) return "The record ends";
  const mistake = study.notes?.costly.find((costly) => costly.move === at && isShown(costly.seat));
  const remarks = [
    hinted && "after a hint",
    standIn && "a random move: the model named no legal one",
    liar !== null && `${board.names[liar]} has just lied`,
  ];
  const what = mistake ? mistakeInWords(mistake, study.notes.measure, board.names) : say(move, board.names);
  return [
    "Next, ",
    nameOf(frame.mover, board.names),
    ": ",
    what,
    remarks.map((remark) => remark && el("small", {}, remark)),
  ];
}

function drawChoice() {
  const at = slider.valueAsNumber;
  const { frame, move, advice } = game.steps[at];
  const open = isShown(frame.mover) && frame.mover !== null;
  const choice = { advice, agent: game.agent, analysis: open && analyses.get(at), played: move };
  fill(byId("advice"), drawAdvice(choice, board.names));
  const played = byId("advice").querySelector(".played");
  byId("advice").scrollTop = played ? played.offsetTop + played.offsetHeight - byId("advice").clientHeight : 0;
  clearTimeout(lingering);
  if (open && study.notes && !analyses.has(at)) lingering = setTimeout(fetchValues, LINGERING_MILLISECONDS, at);
}

async function fetchValues(at) {
  analyses.set(at, null); // asked for
  analyses.set(at, await askValues("values", { ...source, move: at }, () => true).catch(report));
  drawChoice();
}

function draw() {
  const at = slider.valueAsNumber;
  const { frame, notes, outcome } = game.steps[at];
  const lines = game.steps.slice(0, at + 1).flatMap((step) => step.lines);
  board.draw(withOutlook(frame, at), lines, outcome.length ? { at, rows: outcome } : null);
  tell(byId("story"), lines, board.names);
  byId("count").textContent = `${at} of ${slider.max}`;
  byId("now").style.setProperty("--at", at / (Number(slider.max) || 1));
  byId("practise").disabled = frame.mover === null;
  fill(byId("next"), nextInWords(at));
  drawChoice();
  const knower = game.seat ?? frame.mover;
  fill(byId("knower"), "What else ", knower === null ? "is known" : [nameOf(knower, board.names), " knows"]);
  fill(byId("notes"), prose(notes.join("\n") || "Nothing.", board.names));
  board.fit();
  const place = new URLSearchParams({ move: at, view: game.seat ?? "", policy: game.agent ?? "" });
  history.replaceState(null, "", `#${encodedName}?${place}`);
}

function jump(at) {
  slider.value = Math.max(0, Math.min(at, slider.max));
  draw();
}

const step = (moves) => jump(slider.valueAsNumber + moves);

function stepToMark(direction) {
  const ahead = marks().filter(({ at }) => direction * (at - slider.valueAsNumber) > 0);
  if (ahead.length) jump(ahead.at(direction > 0 ? 0 : -1).at);
}

function playOn() {
  const at = slider.valueAsNumber;
  practise(source, at, game.title, board.names, game.steps[at].frame.mover).catch(report);
}

/** If the address asks for what cannot be had, the record still opens, and if it cannot, the list does. */
async function open() {
  const name = decodeURIComponent(encodedName);
  const place = new URLSearchParams(query);
  source = name === UPLOADED ? { record: JSON.parse(sessionStorage.getItem(UPLOADED)) } : { name };
  try {
    await load(place.get("view"), place.get("policy") ?? USUAL);
  } catch (error) {
    await load(null, null).catch(showListing);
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
byId("earlier-mark").addEventListener("click", () => stepToMark(-1));
byId("later-mark").addEventListener("click", () => stepToMark(1));
byId("practise").addEventListener("click", playOn);
byId("viewer").addEventListener("change", reload);
byId("adviser").addEventListener("change", reload);
byId("upload").addEventListener("change", ({ target }) => target.files[0] && upload(target.files[0]).catch(report));
document.addEventListener("keydown", (event) => {
  if (!game || isForBrowser(event)) return;
  if (event.key in MARK_KEYS) stepToMark(MARK_KEYS[event.key]);
  if (!(event.key in KEYS)) return;
  event.preventDefault();
  step(KEYS[event.key]);
});
addEventListener("hashchange", () => location.reload());

(encodedName ? open() : showListing()).catch(report);
