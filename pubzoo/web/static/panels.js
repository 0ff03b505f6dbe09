// What stands beside the table, in play and in looking back: the story so far, and a policy's probabilities.

import { el } from "./dom.js";
import { percent, readMove, say } from "./words.js";

const WORTH_A_BAR = 0.005;
const FEWEST_BARS = 3;

/** Bring a list up to date with `lines`, or back to them. It holds the same story, so only its end changes. */
export function tell(list, lines, names) {
  while (list.childElementCount > lines.length) list.lastChild.remove();
  const item = (line) => el("li", { class: readMove(line) ? "move" : "event" }, say(line, names));
  list.append(...lines.slice(list.childElementCount).map(item));
}

/** A bar for each move that `agent` is likely to make, and for the one that was `played`. */
export function drawAdvice(advice, agent, names, played) {
  const shown = advice.filter(([move, chance], rank) => rank < FEWEST_BARS || chance >= WORTH_A_BAR || move === played);
  const bar = ([move, chance]) =>
    el(
      "li",
      { class: move === played && "played", "--share": chance },
      el("span", {}, say(move, names), move === played && el("small", {}, "played")),
      el("span", {}, percent(chance)),
    );
  return [
    el("p", { class: "dim" }, `How often ${agent} would choose each move here`),
    el("ol", { class: "advice" }, shown.map(bar)),
  ];
}
