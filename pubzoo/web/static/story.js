// "What happened": a history as a list.

import { el } from "./dom.js";
import { readMove, say } from "./words.js";

/** Bring a list up to date with `lines`, or back to them. It holds the same story, so only its end changes. */
export function tell(list, lines, names) {
  while (list.childElementCount > lines.length) list.lastChild.remove();
  const item = (line) => el("li", { class: readMove(line) ? "move" : "event" }, say(line, names));
  list.append(...lines.slice(list.childElementCount).map(item));
}
