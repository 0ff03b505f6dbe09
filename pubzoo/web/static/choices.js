// The viewer's turn: the pieces that can be clicked, and the bar of moves under the table.

import { el, fill } from "./dom.js";
import { nameOf, reword, say } from "./words.js";

const MOST_BUTTONS = 14; // past this, a move that has a piece is made only by clicking the piece
const MANY_BUTTONS = 7; // so many are packed closer
const FEWEST_ALIKE = 4; // neighbours that say the same, for it to be said only once
const LONG_MEANING = 30; // characters

/** A meaning as [what neighbouring moves may share, what is this move's own]. */
function parts(move, meaning) {
  const seat = move.match(/player_\d+$/)?.[0];
  const [, effect, standing] = (seat && meaning.match(/^(.*) \((.*)\)$/)) ?? [];
  if (effect) return [effect.replace(seat, "that player"), standing];
  return [meaning.length > LONG_MEANING ? meaning : move, ""];
}

/** Runs of moves that say the same, each as [what they share, the moves with the rest of their meanings]. */
function runsOf(explained) {
  const runs = [];
  for (const [move, meaning] of explained) {
    const [shared, own] = parts(move, meaning);
    if (runs.at(-1)?.[0] !== shared) runs.push([shared, []]);
    runs.at(-1)[1].push({ move, meaning, own });
  }
  return runs;
}

/** How much room a button needs. A move's name is in larger type than its meaning. */
const letters = (move, meaning) => Math.max(meaning.length, 3 * reword(move).length);

export class Choices {
  #chosen = new Map(); // the move of each piece chosen for a whole play, by the piece's key
  #onPieces = new Map(); // whether each move that has a piece is risky
  #view;
  #moves;
  #waiting = null; // a move that has been sent, until the table shows it or refuses it

  /** `table` is what the server says of the whole game; `play(move)` sends a move; `redraw()` draws the page. */
  constructor(element, table, names, play, redraw) {
    Object.assign(this, { element, table, names, play, redraw });
  }

  /** Call before each drawing of the board. */
  begin(view) {
    if (view.at !== this.#view?.at) [this.#chosen, this.#waiting] = [new Map(), null];
    [this.#view, this.#moves] = [view, new Map(view.moves)];
    this.#onPieces.clear();
  }

  get locked() {
    return this.#waiting !== null;
  }

  /** While a move waits for the server, no other can be chosen. With null, they can again. */
  lock(move) {
    this.#waiting = move;
    this.redraw();
  }

  /** For Board.draw. */
  choice = ({ move, risky }, key) => {
    if (!this.#moves.has(move)) return null;
    this.#onPieces.set(move, risky);
    return this.table.ends_play ? this.#partOfPlay(move, key) : this.#piece(move);
  };

  #button(move) {
    const sent = move === this.#waiting;
    return { "data-move": move, "data-sent": sent, disabled: this.locked, onclick: () => this.play(move) };
  }

  /** Pointing at a piece leaves only its own meaning in the bar. */
  #piece(move) {
    const point = (at) => () => {
      for (const line of this.element.querySelectorAll(".meaning")) {
        line.classList.toggle("other", at && line.dataset.meaning !== this.#moves.get(move));
      }
    };
    const [enter, leave] = [point(true), point(false)];
    return { ...this.#button(move), onpointerenter: enter, onfocus: enter, onpointerleave: leave, onblur: leave };
  }

  #partOfPlay(move, key) {
    const chosen = this.#chosen.has(key);
    return {
      "data-move": move,
      "aria-pressed": String(chosen),
      disabled: this.locked || (!chosen && this.#chosen.size >= this.#view.most_chosen),
      onclick: () => {
        if (!this.#chosen.delete(key)) this.#chosen.set(key, move);
        this.redraw();
      },
    };
  }

  /** Call after each drawing of the board. */
  draw() {
    const { frame, failure } = this.#view;
    this.element.classList.toggle("yours", this.#moves.size > 0);
    if (failure) fill(this.element, el("p", { class: "turn failure" }, failure));
    else if (frame.result) fill(this.element, el("p", { class: "turn result" }, this.#result(frame)));
    else if (this.#moves.size === 0) fill(this.element, this.#waitingFor(frame.mover));
    else if (this.table.ends_play && this.#onPieces.size > 0) fill(this.element, this.#wholePlay());
    else fill(this.element, this.#menu());
  }

  #result({ winners, result }) {
    if (!winners.includes(this.table.you)) return say(result, this.names);
    return winners.length > 1 ? "You share the win" : "You win";
  }

  #waitingFor(mover) {
    const words = mover === this.table.you ? "Your only move plays itself" : [nameOf(mover, this.names), " is to move"];
    return el("p", { class: "turn waiting" }, words);
  }

  #turn(words) {
    return el("p", { class: "turn" }, this.locked ? ["Sending ", el("q", {}, say(this.#waiting, this.names))] : words);
  }

  #wholePlay() {
    const { ends_play: end } = this.table;
    const count = this.#chosen.size;
    const attributes = {
      ...this.#button([...this.#chosen.values(), end].join(", ")),
      "data-move": end,
      "data-key": end,
      class: "primary",
      disabled: this.locked || (count === 0 && !this.#moves.has(end)),
    };
    return [
      this.#turn(`Your turn: choose up to ${this.#view.most_chosen} of your cards`),
      el("div", { class: "moves" }, el("button", attributes, `Play ${count || "the"} card${count === 1 ? "" : "s"}`)),
    ];
  }

  /** Every meaning is on screen, since a finger cannot point. */
  #menu() {
    const onTable = (move) => this.#moves.size > MOST_BUTTONS && this.#onPieces.has(move);
    const listed = [...this.#moves].filter(([move]) => !onTable(move));
    const unlisted = [...this.#onPieces].filter(([move]) => onTable(move));
    const meanings = new Map(unlisted.map(([move, risky]) => [this.#moves.get(move), risky]));
    const line = ([meaning, risky]) =>
      el("p", { class: ["meaning", risky && "risky"], "data-meaning": meaning }, say(meaning, this.names));
    const classes = ["moves", listed.length >= MANY_BUTTONS && "many"];
    return [
      this.#turn(listed.length ? "Your turn" : "Your turn: choose on the table"),
      listed.length > 0 && el("div", { class: classes }, runsOf(listed).map(this.#run)),
      [...meanings].sort().map(line),
    ];
  }

  #run = ([shared, moves]) => {
    const caption = (words) => words && el("small", {}, say(words, this.names));
    const button = (move, words) =>
      el(
        "button",
        { ...this.#button(move), "data-key": move, class: words && "explained", "--letters": letters(move, words) },
        el("span", { class: "move-name" }, say(move, this.names)),
        " ",
        caption(words),
      );
    if (moves.length < FEWEST_ALIKE) return moves.map(({ move, meaning }) => button(move, meaning));
    return el(
      "div",
      { class: "alike" },
      moves.map(({ move, own }) => button(move, own)),
      caption(shared),
    );
  };
}
