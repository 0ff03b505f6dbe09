// One choice: what each move is worth, and how often a policy would make it.

import { el } from "./dom.js";
import { lineupInWords, wordsOf } from "./figures.js";
import { nameOf, percent, say } from "./words.js";

const WORTH_A_ROW = 0.005;
const FEWEST_ROWS = 3;

/** Each column has a `heading`, and a `cell(move)`. */
function valueColumns({ measure, moves, best, decided }, unit, costsOnly) {
  const [words, lead] = [wordsOf(measure, unit), wordsOf("margin", unit)];
  const verdict = (move) => {
    const { loss, loss_ci: interval, costly } = moves[move];
    if (move === best) return el("span", {}, "best");
    if (!costly) return el("span", { class: "dim" }, decided ? "level" : "close");
    return el(
      "span",
      { class: "costs", title: `95% interval: ${interval.map(words.cost).join(" to ")}` },
      words.cost(loss),
    );
  };
  return [
    !costsOnly && { heading: words.name, cell: (move) => el("span", {}, words.value(moves[move].value)) },
    decided && { heading: lead.name, cell: (move) => el("span", {}, lead.value(moves[move].margin)) },
    { heading: `cost, in ${words.short}`, cell: verdict },
  ];
}

function legend(analysis, names, unit) {
  const { measure, moves, best, decided, mover } = analysis;
  const seat = Number(mover.split("_")[1]);
  const close = !decided && Object.keys(moves).some((move) => move !== best && !moves[move].costly);
  return el(
    "p",
    { class: "dim legend" },
    "A cost is how far a move falls below the best. ",
    close && "“Close” is too near the best to tell. ",
    [wordsOf(decided ? "margin" : measure, unit).means, " "],
    lineupInWords(analysis, seat, names),
  );
}

/**
 * `advice` holds the probabilities of `agent`, and `analysis` the coach's values. Either may be missing.
 * `played` is the move that was made. With `knower`, a seat, the rest of the screen shows more than that seat knew,
 * so the values are left out, and the costs are said to be that seat's.
 */
export function drawAdvice({ advice, agent, analysis, played, knower = null }, names, unit) {
  if (!advice && !analysis) return null;
  const chances = new Map(advice);
  const likely = ([move, chance], rank) => rank < FEWEST_ROWS || chance >= WORTH_A_ROW || move === played;
  const moves = analysis ? analysis.ranked : advice.filter(likely).map(([move]) => move);
  const columns = [
    analysis ? valueColumns(analysis, unit, knower !== null) : [],
    advice && {
      heading: `${agent} plays it`,
      cell: (move) => el("span", { class: "dim" }, percent(chances.get(move))),
    },
  ]
    .flat()
    .filter(Boolean);
  const row = (move) =>
    el(
      "li",
      { class: [move === played && "played", move === analysis?.best && "best"] },
      el("span", {}, say(move, names), move === played && [" ", el("small", {}, "played")]),
      columns.map(({ cell }) => cell(move)),
    );
  const belief = ([name, chance]) =>
    el("p", { class: "belief" }, `From this seat, a ${name} is ${percent(chance)} likely.`);
  const decided = "The game is as good as decided, so the moves that are level are ranked by the final score.";
  return [
    knower !== null && el("p", { class: "dim" }, "This choice, from what ", nameOf(knower, names), " knew:"),
    Object.entries(analysis?.beliefs ?? {}).map(belief),
    analysis?.decided && el("p", { class: "decided" }, decided),
    el(
      "div",
      { class: "headings dim" },
      el("span"),
      columns.map(({ heading }) => el("span", {}, heading)),
    ),
    el("ol", { class: "advice" }, moves.map(row)),
    analysis && legend(analysis, names, unit),
  ];
}
