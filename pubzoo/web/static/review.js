// Looking back on one record, step by step. The address holds the record, the move, the view and the policy.

import { drawAdvice } from "./advice.js";
import { ask } from "./api.js";
import { Board } from "./board.js";
import { askPatiently, followStudy, practise, studyProgress } from "./coach.js";
import { byId, el, fill, option, report, setAddress, setTitle, showAlert } from "./dom.js";
import { mistakeInWords, outlookInWords, wordsOf } from "./figures.js";
import { drawMarks, drawOutlook } from "./graph.js";
import { STEPS, isForBrowser } from "./keys.js";
import { showListing } from "./listing.js";
import { showRulesCard } from "./rules-card.js";
import { partAt, partsOf, tell, told } from "./story.js";
import { findUpload, isUpload, upload } from "./uploads.js";
import { nameOf, prose, say, setWording } from "./words.js";

const KEYS = { ...STEPS, Home: -Infinity, End: Infinity };
const USUAL = "usual";
const MARK_KEYS = { p: -1, n: 1 };
const LINGERING_MILLISECONDS = 120; // at a move, before its values are asked for

const slider = byId("slider");
const [encodedName, query] = location.hash.slice(1).split("?");
let source; // a record's name, or a record
let game, parts, board; // all that is shown comes from one answer, `game`
let notes; // the coach's, so far, from the same view
const analyses = new Map(); // by move
let lingering;
let newest = 0; // the number of the latest request, whose answer alone is shown

/** Fetch the game for a view and a policy, and stay at the same move. Meanwhile the old answer is hidden. */
async function load(view, policy) {
  const request = ++newest;
  byId("game").ariaBusy = "true";
  try {
    const seat = /^\d+$/.test(view ?? "") ? Number(view) : view || null;
    const answer = await ask("review", { ...source, seat, agent: policy || null });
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
  [game, parts, notes] = [answer, partsOf(answer), null];
  board?.remove();
  board = new Board(byId("board"), game.seats, game.seat);
  if (first) setUp();
  fill(byId("story"));
  showAlert();
  drawStudy();
  followStudy(source, game.seat, (study) => {
    if (game !== answer) return false;
    notes = study.notes;
    fill(byId("studying"), studyProgress(study));
    drawStudy();
    return true;
  });
}

function setUp() {
  setWording(game.wording);
  setTitle(game.title + (game.taken_over === null ? "" : ", practice"), "Look back · ");
  fill(byId("rules"), prose(game.rules, board.names));
  const heldBy = (seat) => [...new Set(parts.map(({ names }) => names[seat]))].join(", then ");
  fill(
    byId("viewer"),
    option("", "All cards"),
    game.seats.map((_, seat) => option(seat, heldBy(seat))),
  );
  fill(
    byId("adviser"),
    option("", "No policy"),
    game.advisers.map((name) => option(name)),
  );
  slider.max = game.steps.length - 1;
  slider.value = Number(new URLSearchParams(query).get("move")) || 0;
  byId("from-file").hidden = !source.record;
  byId("taken-over").hidden = !game.taken_over;
  byId("taken-over").style.setProperty("--at", game.taken_over / (Number(slider.max) || 1));
  byId("game").hidden = false;
}

const isShown = (seat) => game.seat === null || game.seat === seat;
const showsMoreThanMoverKnew = () => game.seat === null && game.has_secrets;
const namesAt = (move) => partAt(parts, move).names;

/** The costly moves and the lies of the seats that are shown, in order. */
function marks() {
  const mark = (at, seat, kind, words) => ({ at, seat, kind, label: `Move ${at}: ${words} by ${namesAt(at)[seat]}` });
  const costly = (notes?.costly ?? []).map(({ move, seat }) => mark(move, seat, "costly", "a costly choice"));
  const lies = game.steps.flatMap(({ liar }, at) => (liar === null ? [] : mark(at, liar, "lie", "a lie")));
  return [...costly, ...lies].sort((one, other) => one.at - other.at);
}

function caption(range) {
  const words = wordsOf(notes.measure, game.unit);
  const view = game.seat === null ? "with all cards known" : ["as ", nameOf(game.seat, parts.at(-1).names), " saw it"];
  const scale = notes.measure !== "win" && ` (${range.map(words.value).join(" to ")})`;
  return ["Each seat's ", words.name, scale, ", ", view, "."];
}

function drawStudy() {
  const [last, all] = [Number(slider.max), marks()];
  const range = drawOutlook(notes?.outlook ?? [], notes?.measure, last);
  const key = [
    all.some(({ kind }) => kind === "costly") && el("span", {}, "▲ costly choice"),
    all.some(({ kind }) => kind === "lie") && el("span", {}, "○ lie"),
    game.taken_over > 0 && el("span", {}, "┊ practice begins"),
  ];
  fill(byId("scale"), notes?.outlook.length > 0 && caption(range), key);
  drawMarks(all, last, jump);
  draw();
}

/** The frame, with each seat's outlook. Where a choice's values are shown too, both come from the same deals. */
function withOutlook(frame, at) {
  if (!notes?.outlook[at] || frame.result) return frame;
  const closer = isShown(frame.mover) && !showsMoreThanMoverKnew() && analyses.get(at)?.values;
  const words = outlookInWords(closer ? Object.values(closer) : notes.outlook[at], notes.measure, game.unit);
  return { ...frame, places: frame.places.map((place, seat) => ({ ...place, outlook: words[seat] })) };
}

function nextInWords(at) {
  const { frame, move, hinted, stand_in: standIn, liar } = game.steps[at];
  if (!move) return "The record ends";
  const mistake = notes?.costly.find((costly) => costly.move === at);
  const remarks = [
    at < game.taken_over && "copied from the first game",
    at > 0 && at === game.taken_over && "practice begins here",
    hinted && "after a hint",
    standIn && "a random move: the model named no legal one",
    liar !== null && `${board.names[liar]} has just lied`,
  ];
  return [
    "Next, ",
    nameOf(frame.mover, board.names),
    ": ",
    mistake ? mistakeInWords(mistake, wordsOf(notes.measure, game.unit), board.names) : say(move, board.names),
    remarks.map((remark) => remark && el("small", {}, remark)),
  ];
}

function drawChoice() {
  const at = slider.valueAsNumber;
  const { frame, move, advice } = game.steps[at];
  const open = isShown(frame.mover) && frame.mover !== null;
  const knower = showsMoreThanMoverKnew() ? frame.mover : null;
  const choice = { advice, agent: game.agent, analysis: open && analyses.get(at), played: move, knower };
  const theirs = !open && frame.mover !== null && el("p", { class: "dim" }, "Only this seat's own choices are judged.");
  fill(byId("advice"), drawAdvice(choice, board.names, game.unit) ?? theirs);
  const played = byId("advice").querySelector(".played");
  byId("advice").scrollTop = played ? played.offsetTop + played.offsetHeight - byId("advice").clientHeight : 0;
  clearTimeout(lingering);
  if (open && notes && !analyses.has(at)) lingering = setTimeout(fetchValues, LINGERING_MILLISECONDS, at);
}

/** A request that is given up, since the slider has moved on, is made again when it comes back. */
async function fetchValues(at) {
  analyses.set(at, null); // asked for
  const analysis = await askPatiently("values", { ...source, move: at }, () => at === slider.valueAsNumber).catch(
    report,
  );
  if (analysis) analyses.set(at, analysis);
  else analyses.delete(at);
  if (analysis && at === slider.valueAsNumber) draw();
}

function draw() {
  const at = slider.valueAsNumber;
  const { frame, notes: known, outcome } = game.steps[at];
  const entries = told(
    game.steps.slice(0, at + 1).flatMap((step) => step.lines),
    parts,
  );
  ({ seats: board.seats, names: board.names } = partAt(parts, at));
  board.draw(withOutlook(frame, at), entries, outcome.length ? { at, rows: outcome } : null);
  tell(byId("story"), entries);
  byId("count").textContent = `${at} of ${slider.max}`;
  byId("now").style.setProperty("--at", at / (Number(slider.max) || 1));
  byId("practise").disabled = frame.mover === null;
  fill(byId("next"), nextInWords(at));
  drawChoice();
  const knower = game.seat ?? frame.mover;
  fill(byId("knower"), "What else ", knower === null ? "is known" : [nameOf(knower, board.names), " knows"]);
  fill(byId("notes"), prose(known.join("\n") || "Nothing.", board.names));
  board.fit();
  setAddress(`#${encodedName}?${new URLSearchParams({ move: at, view: game.seat ?? "", policy: game.agent ?? "" })}`);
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

/** If the address asks for what cannot be had, the rest of it still holds. If the record cannot, the list opens. */
async function open() {
  const place = new URLSearchParams(query);
  const [view, policy] = [place.get("view"), place.get("policy") ?? USUAL];
  try {
    const name = decodeURIComponent(encodedName);
    source = isUpload(name) ? { record: findUpload(name) } : { name };
    await load(view, policy);
  } catch (error) {
    await load(view, USUAL)
      .catch(() => load(null, policy))
      .catch(() => load(null, USUAL))
      .catch(showListing);
    throw error;
  }
}

const reload = () => load(byId("viewer").value, byId("adviser").value).catch(report);

async function openFile({ target }) {
  if (target.files[0]) location.assign(`/review#${await upload(target.files[0]).finally(() => (target.value = ""))}`);
}

slider.addEventListener("input", draw);
byId("back").addEventListener("click", () => step(-1));
byId("forward").addEventListener("click", () => step(1));
byId("earlier-mark").addEventListener("click", () => stepToMark(-1));
byId("later-mark").addEventListener("click", () => stepToMark(1));
byId("practise").addEventListener("click", () => practise(source, slider.valueAsNumber).catch(report));
byId("card").addEventListener("click", () => showRulesCard(game));
byId("viewer").addEventListener("change", reload);
byId("adviser").addEventListener("change", reload);
byId("upload").addEventListener("change", (event) => openFile(event).catch(report));
document.addEventListener("keydown", (event) => {
  if (!game || isForBrowser(event)) return;
  if (event.key in MARK_KEYS) stepToMark(MARK_KEYS[event.key]);
  if (!(event.key in KEYS)) return;
  event.preventDefault();
  step(KEYS[event.key]);
});
addEventListener("hashchange", () => location.reload());

(encodedName ? open() : showListing()).catch(report);
