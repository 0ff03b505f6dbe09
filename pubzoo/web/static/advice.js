// One choice: what each move is worth, and how often a policy would make it.

import { cost, measureName, worth } from "./coach.js";
import { el } from "./dom.js";
import { percent, say } from "./words.js";

const WORTH_A_BAR = 0.005;
const FEWEST_BARS = 3;

/** The best move first. A cost that could be the luck of the deals that were tried is marked as such. */
function valueCells({ measure, moves, best }, move) {
  const {
    value,
    loss,
    loss_ci: [least, most],
  } = moves[move];
  const title = `95% interval: ${cost(measure, least)} to ${cost(measure, most)}`;
  const words = move === best ? "best" : least > 0 ? `−${cost(measure, loss)}` : "close";
  return [el("span", {}, worth(measure, value)), el("span", { class: least > 0 && "costs", title }, words)];
}

/**
 * `advice` holds the probabilities of `agent`, and `analysis` the coach's values. Either may be missing.
 * `played` is the move that was made, in looking back.
 */
export function drawAdvice({ advice, agent, analysis, played }, names) {
  if (!advice && !analysis) return null;
  const chances = new Map(advice);
  const likely = ([move, chance], rank) => rank < FEWEST_BARS || chance >= WORTH_A_BAR || move === played;
  const moves = analysis ? Object.keys(analysis.moves) : advice.filter(likely).map(([move]) => move);
  const row = (move) =>
    el(
      "li",
      { class: move === played && "played", "--share": chances.get(move) ?? 0 },
      el("span", {}, say(move, names), move === played && [" ", el("small", {}, "played")]),
      analysis && valueCells(analysis, move),
      advice && el("span", {}, percent(chances.get(move))),
    );
  const headings = [
    "",
    ...(analysis ? [measureName(analysis.measure), "cost"] : []),
    ...(advice ? [`${agent} would choose it`] : []),
  ];
  const belief = ([name, chance]) =>
    el("p", { class: "belief" }, `From this seat, a ${name} is ${percent(chance)} likely.`);
  return [
    Object.entries(analysis?.beliefs ?? {}).map(belief),
    el(
      "div",
      { class: "headings dim" },
      headings.map((heading) => el("span", {}, heading)),
    ),
    el("ol", { class: "advice" }, moves.map(row)),
  ];
}
