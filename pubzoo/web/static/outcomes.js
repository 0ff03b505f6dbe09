// Which turned-up cards lie on the table. Each outcome stays long enough to read, however fast the game goes on.

const READING_MILLISECONDS = 2500;

export class Outcomes {
  shown = null;
  #next = null; // the newest of those that came while one was being read
  #reading = null; // a timer

  constructor(redraw) {
    this.redraw = redraw;
  }

  /** Only a move takes an outcome away, so the table never shifts by itself in a person's turn. */
  receive({ at, outcomes }) {
    if (!this.#reading && this.shown?.at !== at) this.shown = null;
    for (const outcome of outcomes) {
      if (this.#reading) this.#next = outcome;
      else this.#show(outcome);
    }
  }

  /** Whoever moves has read enough. */
  dismiss() {
    clearTimeout(this.#reading);
    this.#reading = this.#next = null;
  }

  #show(outcome) {
    this.shown = outcome;
    this.#reading = setTimeout(() => {
      const next = this.#next;
      this.dismiss();
      if (!next) return;
      this.#show(next);
      this.redraw();
    }, READING_MILLISECONDS);
  }
}
