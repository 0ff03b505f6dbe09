// The games' sentences as a person reads them: with the players' names, and with suits as symbols.

import { el } from "./dom.js";

const SUITS = { C: "♣", D: "♦", H: "♥", S: "♠" };
const SEAT_OR_CARD = /\b(player_\d+|[2-9TJQKA][CDHS]|Ts?)\b/;
const MOVE_LINE = /^player_(\d+): (.*)$/;
const FIRST_HUE = 42;
const HUE_STEP = 137.5; // the golden angle, which keeps any number of seats apart

let wording = [];

/** A game's patterns, each with the words that a person reads in its place. */
export function setWording(pairs) {
  wording = pairs.map(([pattern, words]) => [new RegExp(pattern, "g"), words]);
}

export const reword = (text) => wording.reduce((so, [pattern, words]) => so.replace(pattern, words), text);

export const spaced = (name) => String(name).replaceAll("_", " ");

export const capitalised = (text) => text.replace(/^(?!player_)./u, (first) => first.toUpperCase());

export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export const times = (number) => (number === 1 ? "once" : `${+number.toFixed(2)} times`);

export const seatHue = (seat) => (FIRST_HUE + HUE_STEP * seat) % 360;

export const percent = (share) => `${(100 * share).toFixed(1)}%`;

export const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** A card's label, such as "TH" or "T", in its parts. */
export function readCard(label) {
  const [, rank, suit] = label.match(/^([2-9TJQKA])([CDHS]?)$/) ?? [null, label, ""];
  return { rank: rank === "T" ? "10" : rank, suit: SUITS[suit] ?? "", red: suit === "D" || suit === "H" };
}

/** Who moved and what they did, if this line of a history is a move. */
export function readMove(line) {
  const [, seat, move] = line.match(MOVE_LINE) ?? [];
  return move && { seat: Number(seat), move };
}

/** What the table calls each seat. An agent's path is cut to its last folder, and agents of one name are numbered. */
export function seatNames(seats) {
  const names = seats.map(({ name, person }) => (person ? name : name.split(/[\\/]/).slice(-2).join("/")));
  return names.map((name, seat) => {
    const alike = (other) => other === name;
    return names.filter(alike).length > 1 ? `${name} ${names.slice(0, seat + 1).filter(alike).length}` : name;
  });
}

export function nameOf(seat, names) {
  return el("bdi", { class: "name", "--hue": seatHue(seat) }, names[seat] ?? `Seat ${seat}`);
}

/** A sentence, as a list of nodes. */
export function say(sentence, names) {
  const spoken = reword(sentence).replace(/\b([Aa]) (?=[A8][CDHS]?\b)/g, "$1n ");
  return spoken.split(SEAT_OR_CARD).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part.startsWith("player_")) return nameOf(Number(part.slice("player_".length)), names);
    if (part === "Ts") return "10s";
    const { rank, suit, red } = readCard(part);
    return suit ? el("span", { class: ["named-card", red && "red"] }, rank + suit) : rank;
  });
}

/** The rules' plain Markdown: paragraphs, lists, and moves in backticks. */
export function prose(text, names) {
  const inline = (line) => line.split("`").map((part, index) => el(index % 2 ? "code" : "span", {}, say(part, names)));
  const lines = text.split("\n").filter(Boolean);
  return lines.map((line) => el("p", { class: line.startsWith("- ") && "item" }, inline(line.replace(/^- /, ""))));
}
