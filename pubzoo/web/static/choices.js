// The viewer's turn: the pieces that can be clicked, and the bar of moves under the table.

import { el, fill } from "./dom.js";
import { nameOf, say } from "./words.js";

const MOST_BUTTONS = 14; // past this, a move that has a piece is made only by clicking the piece
const MOST_EXPLAINED = 10; // past this, an explanation shows only when its move is pointed at
const MOST_EXPLAINED_AT_SEATS = 4; // moves aimed at seats say enough by their names

export class Choices {
  #chosen = new Map(); // the move of each piece chosen for a whole play, by the piece's key
  #onPieces = new Set();
  #meaning = el("p", { class: "meaning" });
  #view;
  #moves;
  puttingOff = false;

  /** `table` is what the server says of the whole game; `play(move)` sends a move; `redraw()` draws the page. */
  constructor(element, table, names, play, redraw) {
    Object.assign(this, { element, table, names, play, redraw });
  }

  /** Call before each drawing of the board. */
  begin(view) {
    if (view.at !== this.#view?.at) this.#chosen.clear();
    [this.#view, this.#moves] = [view, new Map(view.moves)];
    this.#onPieces.clear();
  }

  /** For Board.draw. */
  choice = ({ move }, key) => {
    if (!this.#moves.has(move)) return null;
    this.#onPieces.add(move);
    if (!this.table.ends_play) return this.#button(move);
    const chosen = this.#chosen.has(key);
    return {
      "data-move": move,
      "aria-pressed": String(chosen),
      disabled: !chosen && this.#chosen.size >= this.#view.most_chosen,
      onclick: () => {
        if (!this.#chosen.delete(key)) this.#chosen.set(key, move);
        this.redraw();
      },
    };
  };

  /** The second click of a double click is dropped, since the next turn's buttons may be there by then. */
  #button(move) {
    const explain = () => fill(this.#meaning, say(this.#moves.get(move) ?? "", this.names));
    return {
      "data-move": move,
      onclick: (event) => event.detail <= 1 && this.play(move),
      onpointerenter: explain,
      onfocus: explain,
    };
  }

  /** Call after each drawing of the board. */
  draw() {
    const { frame, failure } = this.#view;
    this.element.classList.toggle("yours", this.#moves.size > 0);
    if (failure) fill(this.element, el("p", { class: "turn failure" }, failure));
    else if (frame.result) fill(this.element, this.#ending());
    else if (this.#moves.size === 0) fill(this.element, this.#waiting(frame.mover), this.#putOff());
    else if (this.table.ends_play && this.#onPieces.size > 0) fill(this.element, this.#wholePlay());
    else fill(this.element, this.#menu(), this.#putOff());
  }

  #ending() {
    const { frame, record } = this.#view;
    const won = frame.winners.includes(this.table.you);
    const words = !won ? say(frame.result, this.names) : frame.winners.length > 1 ? "You share the win" : "You win";
    return [
      el("p", { class: "turn result" }, words),
      el(
        "div",
        { class: "moves" },
        record && el("a", { class: "button primary", href: `/review#${encodeURIComponent(record)}` }, "Look back"),
        el("a", { class: "button", href: "/" }, "New table"),
      ),
    ];
  }

  #waiting(mover) {
    const words = mover === this.table.you ? "Your only move plays itself" : [nameOf(mover, this.names), " is to move"];
    return el("p", { class: "turn waiting" }, words);
  }

  #wholePlay() {
    const { ends_play: end } = this.table;
    const count = this.#chosen.size;
    const attributes = {
      ...this.#button([...this.#chosen.values(), end].join(", ")),
      "data-move": end,
      "data-key": end,
      class: "primary",
      disabled: count === 0 && !this.#moves.has(end),
    };
    return [
      el("p", { class: "turn" }, `Your turn: choose up to ${this.#view.most_chosen} of your cards`),
      el("div", { class: "moves" }, el("button", attributes, `Play ${count || "the"} card${count === 1 ? "" : "s"}`)),
    ];
  }

  #menu() {
    const listed = [...this.#moves].filter(([move]) => this.#moves.size <= MOST_BUTTONS || !this.#onPieces.has(move));
    const meanings = new Set(this.#moves.values());
    const aimed = listed.some(([move]) => move.includes("player_"));
    const explained = listed.length <= (aimed ? MOST_EXPLAINED_AT_SEATS : MOST_EXPLAINED) && meanings.size > 1;
    const button = ([move, meaning]) =>
      el(
        "button",
        { ...this.#button(move), "data-key": move },
        el("span", { class: "move-name" }, say(move, this.names)),
        explained && meaning && el("small", {}, say(meaning, this.names)),
      );
    return [
      el("p", { class: "turn" }, listed.length ? "Your turn" : "Your turn: choose on the table"),
      el("div", { class: ["moves", explained && "explained"] }, listed.map(button)),
      !explained && fill(this.#meaning, meanings.size === 1 && say([...meanings][0], this.names)),
    ];
  }

  /** A standing offer, such as Kings' challenge, need not be declined by hand in every turn. */
  #putOff() {
    const { puts_off: move } = this.table;
    if (!move || !(this.puttingOff || this.#moves.has(move))) return null;
    const onchange = (event) => {
      this.puttingOff = event.target.checked;
      if (this.puttingOff && this.#moves.has(move)) this.play(move);
    };
    const box = el("input", { type: "checkbox", checked: this.puttingOff, onchange });
    return el("label", { class: "put-off" }, box, ` ${move} for me until I untick this`);
  }
}
