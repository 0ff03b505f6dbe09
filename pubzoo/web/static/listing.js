// The list of finished games.

import { ask } from "./api.js";
import { byId, el, fill, table } from "./dom.js";
import { nameOf, seatNames, when } from "./words.js";

const HEADER = ["Game", "Players", "Winner", "Moves", "Saved"];
const MOST_ROWS = 200;

function cells({ name, title, options, seats, winners, practice, moves, saved }) {
  const names = seatNames(seats);
  const list = (some) => some.map((seat, place) => [place > 0 && ", ", nameOf(seat, names)]);
  const about = [...options, ...(practice ? ["practice"] : [])].join(", ");
  return [
    [el("a", { href: `#${encodeURIComponent(name)}` }, title), el("small", { class: "wraps" }, about)],
    list([...names.keys()]),
    winners.length ? list(winners) : "not over",
    moves,
    [when(1000 * saved), el("small", { class: "wraps" }, name)],
  ];
}

function searchText({ name, title, options, seats, winners, practice, saved }) {
  const names = seatNames(seats);
  const won = winners.map((seat) => `won:${names[seat]}`);
  return [name, title, ...options, ...names, ...won, practice ? "practice" : "", when(1000 * saved)]
    .join(" ")
    .toLowerCase();
}

/** A number must stand alone, or every date would hold it. */
const holds = (text, word) => (/^\d+$/.test(word) ? text.split(/[\s,]/).includes(word) : text.includes(word));

export async function showListing() {
  byId("listing").hidden = false;
  const records = (await ask("records")).map((record) => [searchText(record), record]);
  const draw = () => {
    const words = byId("filter").value.toLowerCase().split(/\s+/);
    const found = records.filter(([text]) => words.every((word) => holds(text, word)));
    const rows = found.slice(0, MOST_ROWS).map(([, record]) => cells(record));
    const none = records.length ? "No game matches." : "No game is over yet.";
    const more =
      found.length > MOST_ROWS && `These are the newest ${MOST_ROWS} of ${found.length}. The filter finds the rest.`;
    fill(byId("records"), rows.length ? table(HEADER, rows) : none, more);
  };
  byId("filter").addEventListener("input", draw);
  draw();
}
