// Which turned-up cards lie on the table. Each outcome stays long enough to read, however fast the game goes on.

const READING_MILLISECONDS = 2500;
const HURRIED_MILLISECONDS = 1200; // while several wait
const MOST_WAITING = 13; // a lap of the largest table

export class Outcomes {
  shown = null;
  #waiting = []; // those that came while one was being read
  #reading = null; // a timer

  constructor(redraw) {
    this.redraw = redraw;
  }

  /** Only a move takes an outcome away, so the table never shifts by itself in a person's turn. */
  receive({ at, outcomes }) {
    if (!this.#reading && this.shown?.at !== at) this.shown = null;
    this.#waiting = [...this.#waiting, ...outcomes].slice(-MOST_WAITING);
    if (!this.#reading) this.#showNext();
  }

  /** Whoever moves, or skips ahead, has read enough. */
  dismiss() {
    clearTimeout(this.#reading);
    [this.#reading, this.#waiting] = [null, []];
  }

  #showNext() {
    if (this.#waiting.length === 0) return;
    this.shown = this.#waiting.shift();
    const goOn = () => {
      this.#reading = null;
      if (this.#waiting.length === 0) return;
      this.#showNext();
      this.redraw();
    };
    this.#reading = setTimeout(goOn, this.#waiting.length > 1 ? HURRIED_MILLISECONDS : READING_MILLISECONDS);
  }
}
