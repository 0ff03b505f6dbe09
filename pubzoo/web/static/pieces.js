// One piece of a Scene, by its shape. pieces.css gives each its look.

import { el } from "./dom.js";
import { readCard, reword, say } from "./words.js";

const part = (kind, text) => text && el("span", { class: kind }, text);

function face({ shape, label = "", detail = "" }) {
  if (shape === "card") {
    const { rank, suit } = readCard(label);
    return suit ? [part("corner", rank), part("pip", suit)] : [part("corner", rank), part("pip", rank)];
  }
  if (shape === "back") return [part("count", label), part("number", detail)];
  const name = shape === "token" ? readCard(reword(label)).rank : label;
  return [part("label", name), detail.split(", ").map((line) => part("detail", line))];
}

function spoken({ shape, label = "", detail = "" }, names) {
  if (shape === "back") return `${label} face down ${detail}`.trim();
  const { rank, suit } = readCard(reword(label));
  return `${rank}${suit} ${el("span", {}, say(detail, names)).textContent}`.trim();
}

/**
 * `key` names the piece from one drawing to the next. `choice`, where the viewer may choose the piece,
 * holds the attributes that make it a button.
 */
export function drawPiece(piece, key, fresh, choice, names) {
  const { shape, label = "", detail, live, risky } = piece;
  const { suit, red } = readCard(label);
  const looks = shape === "card" && [red && "red", !suit && "rank-only"];
  const classes = [
    "piece",
    shape,
    live && "live",
    risky && "risky",
    fresh && "fresh",
    shape === "back" && label && "pile",
    looks,
  ].flat();
  const role = choice ?? (shape === "gap" ? {} : { role: "img" });
  const attributes = {
    class: classes,
    "data-key": key,
    "aria-label": spoken(piece, names),
    "--letters": label.length,
    ...role,
  };
  const drawn = el(choice ? "button" : "div", attributes, face(piece));
  return shape === "card" && detail
    ? el("div", { class: "captioned" }, drawn, part("caption", say(detail, names)))
    : drawn;
}
