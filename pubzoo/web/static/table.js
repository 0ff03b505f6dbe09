// The page of one seat. Its link is after the # of the address, which browsers send nowhere.

import { drawAdvice } from "./advice.js";
import { OUT_OF_TURN, ask } from "./api.js";
import { Board } from "./board.js";
import { Choices } from "./choices.js";
import { askValues } from "./coach.js";
import { byId, el, fill, option, report, setTitle, settle, showAlert } from "./dom.js";
import { keepingFocus, listenForKeys } from "./keys.js";
import { showLessons } from "./lessons.js";
import { goTo } from "./links.js";
import { Outcomes } from "./outcomes.js";
import { tell } from "./story.js";
import { prose } from "./words.js";

const RETRY_MILLISECONDS = 700;
const PUT_OFF_MILLISECONDS = 400;

const seatPath = `seats/${encodeURIComponent(location.hash.slice(1)) || "none"}`;
const outcomes = new Outcomes(() => keepingFocus(draw));
let table, board, choices, view, lines, lessons;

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
  table = described;
  board = new Board(byId("board"), table.seats, table.you);
  choices = new Choices(byId("choices"), table, board.names, play, () => keepingFocus(draw));
  fill(byId("rules"), prose(table.rules, board.names));
  fill(
    byId("adviser"),
    table.advisers.map((name) => option(name)),
  );
  fill(byId("put-off-words"), `${table.puts_off} for me`);
  byId("hint").addEventListener("click", askForHint);
  byId("put-off").addEventListener("change", () => putOff(view.at));
  byId("rematch").addEventListener("click", () => rematch().catch(report));
  for (const button of byId("watching").children) {
    button.addEventListener("click", () => ask(`${seatPath}/speed`, { speed: button.value }).catch(report));
  }
  listenForKeys(askForHint);
  settle();
}

function receive(message) {
  const before = view?.at;
  view = JSON.parse(message.data);
  lines.push(...view.lines);
  view.stand_ins.forEach((count, seat) => count && view.frame.places[seat].notes.push(`random moves: ${count}`));
  outcomes.receive(view);
  document.querySelector("main").hidden = false;
  document.body.dataset.at = view.at;
  drawPanels();
  drawControls();
  if (view.at === before) {
    keepingFocus(draw);
  } else {
    fill(byId("advice"));
    draw();
  }
  if (view.record && table.coach && table.you !== null) {
    lessons ??= showLessons(byId("advice"), view.record, table, board.names);
  }
  setTimeout(putOff, PUT_OFF_MILLISECONDS, view.at);
}

function draw() {
  choices.begin(view);
  board.draw(view.frame, lines, outcomes.shown, choices.choice);
  choices.draw();
  board.fit();
}

function drawPanels() {
  const yourTurn = view.moves.length > 0;
  setTitle(table.title, yourTurn ? "Your turn · " : "");
  tell(byId("story"), lines, board.names);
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
  if (view.record) byId("look-back").href = `/review#${encodeURIComponent(view.record)}`;
}

/** A standing offer, such as Kings' challenge, need not be declined by hand in every turn. */
const isOffered = () => view.moves.some(([move]) => move === table.puts_off);

function putOff(at) {
  if (at === view.at && byId("put-off").checked && isOffered()) send(table.puts_off, at);
}

function play(move) {
  settle();
  outcomes.dismiss();
  send(move, view.at);
}

/** A move names its moment, so it can be sent again until the page knows what became of it. */
async function send(move, at) {
  try {
    if (at === view.at) await ask(`${seatPath}/moves`, { at, move });
    showAlert();
  } catch (error) {
    if (!error.unanswered) return error.status === OUT_OF_TURN ? showAlert() : report(error);
    if (at === view.at) showAlert("no answer from the server yet. Trying again…");
    setTimeout(send, RETRY_MILLISECONDS, move, at);
  }
}

/** The policy answers at once, and the coach's values follow. */
async function askForHint() {
  if (byId("hint").disabled) return;
  const [{ at }, agent] = [view, byId("adviser").value];
  const note = el("p", { class: "dim" }, "This hint is noted in the record.");
  try {
    const advice = await ask(`${seatPath}/hints`, { at, agent });
    const show = (analysis, last) =>
      at === view.at &&
      agent === byId("adviser").value &&
      fill(byId("advice"), drawAdvice({ advice, agent, analysis }, board.names), last);
    show(null, note);
    if (table.coach) show(await askValues(`${seatPath}/values`, { at }, (why) => show(null, why)), note);
  } catch (error) {
    if (error.status !== OUT_OF_TURN) report(error);
  }
}

async function rematch() {
  const { link } = await ask(`${seatPath}/rematch`, {});
  goTo({ title: table.title, names: board.names, links: [{ seat: table.you, link }] });
}

addEventListener("hashchange", () => location.reload());
connect();
