// The fields of a stated position. Each holds text, which is typed, or written by clicking cards and pints.

import { el, fill, option } from "./dom.js";
import { drawPiece } from "./pieces.js";
import { readLists, readWords, writeLists, writeWords } from "./typing.js";
import { capitalised, reword, spaced } from "./words.js";

function menu({ name, kind, choices }, text, seats) {
  const listed = kind === "seat" ? seats.map((label, seat) => [String(seat), label]) : choices.map((one) => [one, one]);
  const typed = text.toLowerCase().replace(/^(seat|player)[ _]?/, "");
  const mistyped = typed && !listed.some(([value]) => value === typed) && option(typed, text);
  const options = listed.map(([value, label]) => option(value, label));
  return Object.assign(el("select", { name }, option("", "As usual"), options, mistyped), { value: typed });
}

function pieceButton(piece, verb, onclick) {
  const label = `${verb} ${piece.shape === "back" ? "a card face down" : reword(piece.label).replace(/^T$/, "10")}`;
  return drawPiece(piece, label, false, { type: "button", "aria-label": label, title: label, onclick }, []);
}

/** The pieces that a field's text names, each of which a click takes away, and those that a click adds. */
function picker({ depth, pieces, by_seat: bySeat }, input, seats) {
  const element = el("div", { class: "picker" });
  const any = pieces.find(({ shape }) => shape === "back");
  let chosen = 0; // the list that clicks add to

  const read = () => (depth === 2 ? readLists(input.value, pieces) : [readWords(input.value, pieces)]);

  function change(at, edit) {
    const lists = read();
    lists[at] = edit(lists[at] ?? []);
    input.value = depth === 2 ? writeLists(lists, pieces) : writeWords(lists[0], pieces);
    input.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function row(words, at) {
    const remove = (word) => () => change(at, (all) => all.toSpliced(all.indexOf(word), 1));
    const pieceOf = (word) => pieces.find(({ move }) => move === word) ?? { shape: "token", label: word };
    const hidden = words.filter((word) => word === any?.move).length;
    const choose = () => {
      chosen = at;
      draw();
    };
    const label = bySeat ? seats[at] : `Number ${at + 1}`;
    const attributes = { type: "button", "aria-pressed": String(at === chosen), "data-key": label, onclick: choose };
    return el(
      "div",
      { class: "pieces chosen" },
      depth === 2 && el("button", attributes, label),
      words.filter((word) => word !== any?.move).map((word) => pieceButton(pieceOf(word), "Remove", remove(word))),
      hidden > 0 && pieceButton({ shape: "back", label: String(hidden) }, "Remove", remove(any.move)),
    );
  }

  function draw() {
    const lists = read();
    if (depth === 2 && !(bySeat && lists.length >= seats.length)) lists.push([]);
    chosen = Math.min(chosen, lists.length - 1);
    fill(held, depth > 0 && lists.map(row));
  }

  const add = ({ move }) => change(chosen, (words) => (depth === 0 ? [move] : [...words, move]));
  const offered = pieces.map((piece) => pieceButton(piece, depth === 0 ? "Choose" : "Add", () => add(piece)));
  const held = el("div");
  input.addEventListener("input", draw);
  draw();
  return fill(
    element,
    held,
    el(
      "div",
      { class: "pieces offered" },
      el("small", {}, depth ? "Click to add, or above to take away:" : "Click to choose:"),
      offered,
    ),
  );
}

/** `seats` are the seats' names. */
export function positionField(control, text, seats) {
  const { name, kind, help, depth, pieces } = control;
  const counts = kind === "number" && depth === 0;
  const input = ["seat", "choice"].includes(kind)
    ? menu(control, text, seats)
    : el("input", { name, value: text, inputmode: counts && "numeric", autocomplete: "off" });
  const step = (by, label, sign) => {
    const onclick = () => {
      const number = (parseInt(input.value.replace("£", "")) || 0) + by;
      input.value = number < 0 ? "" : number;
      input.dispatchEvent(new Event("input", { bubbles: true }));
    };
    return el("button", { type: "button", "aria-label": label, onclick }, sign);
  };
  input.id = `field-${name}`;
  return el(
    "div",
    { class: "field", "data-field": name },
    el("label", { for: input.id }, capitalised(spaced(name.split(".").at(-1)))),
    el("div", { class: "entry" }, input, counts && [step(-1, "One fewer", "−"), step(1, "One more", "+")]),
    el("small", {}, help),
    pieces.length > 0 && picker(control, input, seats),
  );
}
