// The page of one seat. Its link is after the # of the address, which browsers send nowhere.

import { OUT_OF_TURN, UNREACHABLE, ask } from "./api.js";
import { Board } from "./board.js";
import { Choices } from "./choices.js";
import { byId, el, fill, option, setTitle, showAlert } from "./dom.js";
import { keepingFocus, listenForKeys } from "./keys.js";
import { drawAdvice, retell, tell } from "./panels.js";
import { prose } from "./words.js";

const RETRY_MILLISECONDS = 700;
const PUT_OFF_MILLISECONDS = 400;

const seatPath = `seats/${encodeURIComponent(location.hash.slice(1)) || "none"}`;
let table, board, choices, view, lines;

async function connect() {
  try {
    const described = await ask(seatPath);
    if (!table) setUp(described);
  } catch (error) {
    if (error.status >= 400 && error.status < 500) return showAlert(error.message);
    return retry();
  }
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/${seatPath}/views`);
  socket.onmessage = (first) => {
    showAlert();
    retell(byId("story"), (lines = []), board.names); // a new socket tells the story from its start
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
  choices = new Choices(byId("choices"), table, board.names, play, draw);
  fill(byId("rules"), prose(table.rules, board.names));
  fill(
    byId("adviser"),
    table.advisers.map((name) => option(name)),
  );
  byId("adviser").value = table.adviser;
  byId("hint").addEventListener("click", askForHint);
  listenForKeys(askForHint);
}

function receive(message) {
  view = JSON.parse(message.data);
  lines.push(...view.lines);
  view.stand_ins.forEach((count, seat) => count && view.frame.places[seat].notes.push(`random moves: ${count}`));
  document.querySelector("main").hidden = false;
  document.body.dataset.at = view.at;
  const yourTurn = view.moves.length > 0;
  setTitle(table.title, yourTurn ? "Your turn · " : "");
  tell(byId("story"), view.lines, board.names);
  fill(byId("advice"));
  byId("hint").disabled = !yourTurn;
  fill(byId("notes"), prose(yourTurn ? view.notes.join("\n") || "Nothing." : "Shown in your turn.", board.names));
  draw();
  if (yourTurn) uncoverHand();
  if (choices.puttingOff && view.moves.some(([move]) => move === table.puts_off)) {
    const { at } = view;
    setTimeout(() => choices.puttingOff && play(table.puts_off, at), PUT_OFF_MILLISECONDS);
  }
}

function draw() {
  keepingFocus(() => {
    choices.begin(view);
    board.draw(view.frame, lines, choices.choice);
    choices.draw();
  });
}

/** Where the table is taller than the window, the bar of moves lies over its near side. */
function uncoverHand() {
  const tableArea = document.querySelector(".table");
  if (tableArea.getBoundingClientRect().bottom > innerHeight) tableArea.scrollIntoView({ block: "end" });
}

/** A request made for an earlier moment is refused, and needs no words: the table shows what came of it. */
async function askInTurn(path, body) {
  try {
    const answer = await ask(`${seatPath}/${path}`, body);
    showAlert();
    return answer;
  } catch (error) {
    if (error.status === UNREACHABLE) showAlert(`${error.message}, so that was not played`);
    else if (error.status !== OUT_OF_TURN) showAlert(error.message);
  }
}

function play(move, at = view.at) {
  askInTurn("moves", { at, move });
}

async function askForHint() {
  if (byId("hint").disabled) return;
  const { at } = view;
  const advice = await askInTurn("hints", { at, agent: byId("adviser").value });
  if (!advice || at !== view.at) return;
  const note = el("p", { class: "dim" }, "This hint is noted in the record.");
  fill(byId("advice"), drawAdvice(advice, board.names), note).scrollIntoView({ block: "nearest" });
}

addEventListener("hashchange", () => location.reload());
connect();
