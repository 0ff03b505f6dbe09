// "What happened": a history as a list. In practice, the first moves were other people's, and keep their names.

import { el } from "./dom.js";
import { readMove, say, seatNames } from "./words.js";

/** Who sat where in each part of a game: the `copied` ones, and then its own. */
export function partsOf({ copied, seats }) {
  return [...copied, { until: Infinity, seats }].map((part) => ({ ...part, names: seatNames(part.seats) }));
}

export const partAt = (parts, move) => parts.find(({ until }) => move < until);

/** Each line with the `names` of its time, and a line more wherever someone took over. */
export function told(lines, parts) {
  const entries = [];
  let [moves, part] = [0, 0];
  const takeOver = () => {
    if (moves !== parts[part].until) return;
    const { seats, names } = parts[++part];
    const text = `player_${seats.findIndex(({ person }) => person)} takes over here, for practice`;
    entries.push({ text, names, kind: "takeover" });
  };
  for (const text of lines) {
    const move = readMove(text);
    if (move) takeOver();
    moves += Boolean(move);
    entries.push({ text, move, names: parts[part].names, kind: move ? "move" : "event" });
  }
  takeOver();
  return entries;
}

/** Bring a list up to date with `entries`, or back to them. It holds the same story, so only its end changes. */
export function tell(list, entries) {
  while (list.childElementCount > entries.length) list.lastChild.remove();
  const item = ({ text, names, kind }) => el("li", { class: kind }, say(text, names));
  list.append(...entries.slice(list.childElementCount).map(item));
}
