// The page of one seat. Its link is after the # of the address, which browsers send nowhere.

import { drawAdvice } from "./advice.js";
import { OUT_OF_TURN, ask } from "./api.js";
import { Board } from "./board.js";
import { Choices } from "./choices.js";
import { askPatiently, progress } from "./coach.js";
import { byId, el, fill, option, report, setTitle, settle, showAlert } from "./dom.js";
import { keepingFocus, listenForKeys } from "./keys.js";
import { showLessons } from "./lessons.js";
import { goTo, keepOpened, remember } from "./links.js";
import { Outcomes } from "./outcomes.js";
import { showRulesCard } from "./rules-card.js";
import { partsOf, tell, told } from "./story.js";
import { prose, setWording } from "./words.js";

const RETRY_MILLISECONDS = 700;
const PUT_OFF_MILLISECONDS = 400;

const link = location.hash.slice(1);
const seatPath = `seats/${encodeURIComponent(link) || "none"}`;
const putOffKey = `put off at ${link}`;
const outcomes = new Outcomes(() => keepingFocus(draw));
let table, parts, board, choices, view, lines, entries, lessons;
let hints = 0; // the number of the latest hint, which alone is shown
let skipping = false;

async function connect() {
  try {
    const described = await ask(seatPath);
    if (!table) setUp(described);
  } catch (error) {
    if (error.unanswered) return retry();
    showAlert(error.message);
    if (error.mayPass) setTimeout(connect, RETRY_MILLISECONDS);
    return;
  }
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/${seatPath}/views`);
  socket.onmessage = (first) => {
    showAlert();
    lines = []; // a new socket tells the story from its start
    socket.onmessage = receive;
    receive(first);
  };
  socket.onclose = retry;
}

function retry() {
  showAlert("the connection is lost, but no move is. Trying again…");
  setTimeout(connect, RETRY_MILLISECONDS);
}

function setUp(described) {
  [table, parts] = [described, partsOf(described)];
  setWording(table.wording);
  board = new Board(byId("board"), table.seats, table.you);
  board.names = parts.at(-1).names;
  const practice = table.taken_over !== null;
  table.title += practice ? ", practice" : "";
  keepOpened({ title: table.title, names: board.names, links: [{ seat: table.you, link }] });
  if (table.you !== null && !practice) remember("name", table.seats[table.you].name);
  byId("practice").hidden = !practice;
  byId("card").hidden = !table.coach;
  byId("card").addEventListener("click", () => showRulesCard(table));
  choices = new Choices(byId("choices"), table, board.names, play, () => keepingFocus(draw));
  fill(byId("rules"), prose(table.rules, board.names));
  fill(
    byId("adviser"),
    table.advisers.map((name) => option(name)),
  );
  fill(byId("put-off-words"), `${table.puts_off} for me`);
  byId("hint").addEventListener("click", toggleHint);
  byId("adviser").addEventListener("change", () => byId("hint").ariaExpanded === "true" && askForHint());
  byId("put-off").checked = Boolean(sessionStorage.getItem(putOffKey));
  byId("put-off").parentElement.hidden = !byId("put-off").checked;
  byId("put-off").addEventListener("change", ({ target }) => {
    sessionStorage.setItem(putOffKey, target.checked ? "yes" : "");
    putOff(view.at);
  });
  byId("rematch").addEventListener("click", () => rematch().catch(report));
  for (const button of byId("watching").children) {
    button.addEventListener("click", () => {
      skipping = button.value === "skip";
      ask(`${seatPath}/speed`, { speed: button.value }).catch(report);
    });
  }
  listenForKeys(toggleHint);
  settle();
}

function receive(message) {
  const before = view?.at;
  view = JSON.parse(message.data);
  lines.push(...view.lines);
  view.stand_ins.forEach((count, seat) => count && view.frame.places[seat].notes.push(`random moves: ${count}`));
  entries = told(lines, parts);
  if (skipping) outcomes.dismiss();
  outcomes.receive(skipping ? { ...view, outcomes: view.outcomes.slice(-1) } : view);
  document.querySelector("main").hidden = false;
  document.body.dataset.at = view.at;
  drawPanels();
  drawControls();
  if (view.at === before) {
    keepingFocus(draw);
  } else {
    closeHint();
    draw();
  }
  if (view.record && table.coach && table.you !== null) {
    lessons ??= showLessons(byId("advice"), view.record, table, board.names);
  }
  setTimeout(putOff, PUT_OFF_MILLISECONDS, view.at);
}

function draw() {
  choices.begin(view);
  board.draw(view.frame, entries, outcomes.shown, choices.choice);
  choices.draw();
  board.fit();
}

function drawPanels() {
  const yourTurn = view.moves.length > 0;
  setTitle(table.title, yourTurn ? "Your turn · " : "");
  tell(byId("story"), entries);
  fill(byId("notes"), prose(yourTurn ? view.notes.join("\n") || "Nothing." : "Shown in your turn.", board.names));
}

/** These are made once and only changed, so that a move never pulls one from under a finger. */
function drawControls() {
  const [watching, over] = [table.you === null, Boolean(view.frame.result)];
  byId("hint").disabled = view.moves.length === 0;
  byId("hints").hidden = watching || over;
  byId("watching").hidden = !watching || over;
  fill(byId("pause"), view.paused ? "Play" : "Pause").value = view.paused ? "play" : "pause";
  byId("put-off").parentElement.hidden = over || !(isOffered() || !byId("put-off").parentElement.hidden);
  byId("ending").hidden = !view.record;
  if (view.record) byId("look-back").href = `/review#${encodeURIComponent(view.record)}?view=${table.you ?? ""}`;
  const invited = view.rematch && table.seats.filter(({ person }) => person).length > 1;
  byId("invited").hidden = !invited;
  byId("rematch").classList.toggle("primary", invited);
  fill(byId("rematch"), invited ? "Join the rematch" : table.taken_over === null ? "Rematch" : "Practise again");
}

/** A standing offer, such as Kings' challenge, need not be declined by hand in every turn. */
const isOffered = () => view.moves.some(([move]) => move === table.puts_off);

function putOff(at) {
  if (at === view.at && byId("put-off").checked && isOffered() && !choices.locked) send(table.puts_off, at);
}

function play(move) {
  if (choices.locked) return;
  settle();
  outcomes.dismiss();
  send(move, view.at);
}

/** A move names its moment, so it can be sent again until the page knows what became of it. */
async function send(move, at) {
  if (at !== view.at) return showAlert();
  choices.lock(move);
  try {
    await ask(`${seatPath}/moves`, { at, move });
    showAlert();
  } catch (error) {
    if (error.unanswered) {
      if (at === view.at) showAlert("no answer from the server yet. Trying again…");
      return setTimeout(send, RETRY_MILLISECONDS, move, at);
    }
    if (error.status === OUT_OF_TURN) return showAlert(); // so a newer table is on its way
    if (at === view.at) choices.lock(null);
    report(error);
  }
}

function closeHint() {
  hints++;
  fill(byId("advice"));
  fill(byId("hint"), "Hint").ariaExpanded = "false";
}

function toggleHint() {
  if (byId("hint").disabled) return;
  if (byId("hint").ariaExpanded === "true") closeHint();
  else askForHint();
}

/** The policy answers at once, and the coach's values follow. */
async function askForHint() {
  const [hint, { at }, agent] = [++hints, view, byId("adviser").value];
  const note = el("p", { class: "dim" }, "This hint is noted in the record.");
  let advice;
  const show = (analysis, last) =>
    hint === hints && fill(byId("advice"), drawAdvice({ advice, agent, analysis }, board.names, table.unit), last);
  const wait = (why) => show(null, why);
  fill(byId("hint"), "Close hint").ariaExpanded = "true";
  try {
    advice = await askPatiently(`${seatPath}/hints`, { at, agent }, wait);
    if (wait(table.coach ? progress("Trying each move") : note) && table.coach)
      show(await askPatiently(`${seatPath}/values`, { at }, wait), note);
  } catch (error) {
    if (hint !== hints) return;
    if (advice) wait(note);
    else closeHint();
    if (error.status !== OUT_OF_TURN) report(error);
  }
}

async function rematch() {
  goTo((await ask(`${seatPath}/rematch`, {})).link);
}

addEventListener("hashchange", () => location.reload());
connect();
