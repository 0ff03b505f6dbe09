// The table, drawn from a frame. It knows no game.

import { el, fill, signSoon } from "./dom.js";
import { drawPiece } from "./pieces.js";
import { nameOf, reword, say, seatHue, seatNames } from "./words.js";

const LATEST_LINES = 6;
const CROWDED = 6; // seats
const ZOOMS = [1, 0.9, 0.8, 0.7];

/** The last move with what followed from it, and the move before too if nothing did. */
function latest(lines) {
  const start = lines.slice(0, -1).findLastIndex(({ move }) => move);
  return start < 0 ? lines.filter(({ move }, at) => at === 0 || move) : lines.slice(start, start + LATEST_LINES);
}

export class Board {
  #drawn = new Set(); // the keys of the pieces on the table
  #before = new Set();
  #choice;
  #resizing = new ResizeObserver(() => this.fit());

  /** `you` is the viewer's seat, or null. */
  constructor(element, seats, you) {
    Object.assign(this, { element, seats, you, names: seatNames(seats) });
    this.#resizing.observe(element);
  }

  remove() {
    this.#resizing.disconnect();
  }

  /**
   * `lines` are as `told` gives them, and `outcome` may be null.
   * `choice(piece, key)` gives a button's attributes for each piece that may be chosen.
   */
  draw(frame, lines, outcome, choice = () => null) {
    [this.#before, this.#drawn, this.#choice] = [this.#drawn, new Set(), choice];
    const lastMove = lines.findLast(({ kind }) => kind !== "event")?.move;
    const count = this.seats.length;
    const clockwise = this.seats.map((_, place) => ((this.you ?? 0) + place) % count);
    const [near, ...others] = clockwise.map((seat) => this.#place(frame, seat, lastMove));
    const atASide = Math.round(others.length / 3);
    const recent = latest(lines).filter(({ text }) => text !== frame.result);
    const middle = el(
      "div",
      { class: "middle" },
      el("p", { class: "status" }, say(frame.result ?? frame.status, this.names)),
      el(
        "div",
        { class: "centre" },
        frame.centre.map((row, number) => this.#row(row, number)),
      ),
      outcome
        ? outcome.rows.map((row, number) => this.#outcome(row, `outcome ${outcome.at} ${number}`))
        : el(
            "p",
            { class: "latest" },
            recent.map(({ text, names }) => el("span", {}, say(text, names))),
          ),
    );
    const sides = [
      el("div", { class: "side left" }, others.slice(0, atASide)),
      el("div", { class: "side far" }, others.slice(atASide, others.length - atASide)),
      el("div", { class: "side right" }, others.slice(others.length - atASide)),
    ];
    const classes = ["felt", count > CROWDED && "crowded", frame.result && "over"];
    fill(this.element, el("div", { class: classes }, sides, middle, el("div", { class: "near" }, near)));
  }

  /**
   * Call once the page is drawn. A table that is too tall for it is packed closer, and then made a little smaller.
   * After that it scrolls, and shows the viewer's own end.
   */
  fit() {
    const felt = this.element.firstChild;
    const fitsAs = (tight, zoom) => {
      felt.classList.toggle("tight", tight);
      felt.classList.toggle("zoomed", zoom < 1);
      felt.style.zoom = zoom;
      felt.style.setProperty("--zoom", zoom);
      return felt.getBoundingClientRect().height <= this.element.clientHeight + 1; // which is rounded
    };
    if (felt && !fitsAs(false, 1)) ZOOMS.some((zoom) => fitsAs(true, zoom));
    this.element.scrollTop = this.element.scrollHeight;
    signSoon();
  }

  #outcome({ label, pieces }, where) {
    const cards = pieces.length > 0 && el("div", { class: "pieces" }, this.#pieces(pieces, where));
    return el("div", { class: "outcome", role: "status" }, cards, el("p", {}, say(label, this.names)));
  }

  #pieces(pieces, where) {
    const copies = new Map();
    return pieces.map((piece) => {
      const kind = `${where} ${piece.shape} ${piece.shape === "back" ? piece.detail : piece.label}`;
      copies.set(kind, (copies.get(kind) ?? 0) + 1);
      const key = `${kind} ${copies.get(kind)}`;
      this.#drawn.add(key);
      return drawPiece(piece, key, !this.#before.has(key), this.#choice(piece, key), this.names);
    });
  }

  #row(row, number) {
    const pieces = this.#pieces(row.pieces, `row ${number}`);
    if (row.ring) {
      pieces.slice(1).forEach((piece, place) => piece.style.setProperty("--turn", place / (pieces.length - 1)));
    }
    return el(
      "div",
      { class: ["row", row.ring && "ring", row.tier && "tier"], role: "group", "aria-label": row.label },
      el("div", { class: "pieces" }, pieces.length ? pieces : el("div", { class: "piece empty" })),
      el("span", { class: "row-label" }, say(row.label, this.names)),
    );
  }

  #place(frame, seat, lastMove) {
    const { pieces, score, outlook } = frame.places[seat];
    const notes = frame.places[seat].notes.filter(reword);
    const won = frame.winners.includes(seat);
    const tag = seat === this.you ? "you" : !this.seats[seat].person && "agent";
    const classes = ["place", seat === frame.mover && "to-move", won && "won"];
    return el(
      "section",
      { class: classes, "data-seat": seat, "--hue": seatHue(seat), "aria-current": seat === frame.mover && "true" },
      el(
        "div",
        { class: "plate" },
        el("h2", { title: this.names[seat] }, won && "★ ", nameOf(seat, this.names), tag && el("small", {}, tag)),
        el("span", { class: "score" }, score),
        outlook && el("span", { class: "outlook" }, outlook),
      ),
      pieces.length > 0 && el("div", { class: "pieces" }, this.#pieces(pieces, `seat ${seat}`)),
      notes.length > 0 &&
        el(
          "p",
          { class: "notes" },
          notes.map((note) => el("span", {}, say(note, this.names))),
        ),
      lastMove?.seat === seat && el("p", { class: "bubble" }, say(lastMove.move.split(" (")[0], this.names)),
    );
  }
}
