// What stands beside the table, in play and in looking back: the story so far, and a policy's probabilities.

import { el, fill } from "./dom.js";
import { percent, readMove, say } from "./words.js";

const WORTH_A_BAR = 0.005;
const FEWEST_BARS = 3;

export function tell(list, lines, names) {
  list.append(...lines.map((line) => el("li", { class: readMove(line) ? "move" : "event" }, say(line, names))));
}

export function retell(list, lines, names) {
  tell(fill(list), lines, names);
}

/** A bar for each likely move, and for the one that was `played`. */
export function drawAdvice(advice, names, played) {
  const shown = advice.filter(([move, chance], rank) => rank < FEWEST_BARS || chance >= WORTH_A_BAR || move === played);
  const bar = ([move, chance]) =>
    el(
      "li",
      { class: move === played && "played", "--share": chance },
      el("span", {}, say(move, names), move === played && el("small", {}, "played")),
      el("span", {}, percent(chance)),
    );
  return el("ol", { class: "advice" }, shown.map(bar));
}
