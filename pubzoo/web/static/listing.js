// The list of finished games. Its filter is in the address, so Back finds it as it was.

import { ask } from "./api.js";
import { byId, el, fill, setAddress, table } from "./dom.js";
import { nameOf, seatNames, when } from "./words.js";

const HEADER = ["Game", "Players", "Winner", "Moves", "Saved"];
const MOST_ROWS = 200;
const TERM = /\d+ players?\b|\S+/g;

function cells({ name, title, options, seats, winners, practice, moves, saved }) {
  const names = seatNames(seats);
  const list = (some) => some.map((seat, place) => [place > 0 && ", ", nameOf(seat, names)]);
  const about = [...options, ...(practice ? ["practice"] : [])].join(", ");
  return [
    [el("a", { href: `/review#${encodeURIComponent(name)}` }, title), el("small", { class: "wraps" }, about)],
    list([...names.keys()]),
    winners.length ? list(winners) : "not over",
    moves,
    [when(1000 * saved), el("small", { class: "wraps" }, name)],
  ];
}

/** Without capitals, accents, apostrophes or commas, which people type in many ways. */
const plain = (text) =>
  text
    .replace(/['‘’ʼ`´]/g, "")
    .normalize("NFKD")
    .replace(/\p{Diacritic}/gu, "")
    .replace(/[\s,]+/g, " ")
    .toLowerCase();

function factsOf({ name, title, options, seats, winners, practice, saved }) {
  const names = seatNames(seats);
  const won = winners.map((seat) => `won:${names[seat]}`);
  const facts = [name, title, ...options, ...names, ...won, practice ? "practice" : "", when(1000 * saved)];
  return facts.map((fact) => ` ${plain(fact)} `);
}

/** A number goes with the word beside it, as in "2 players" or "max bet 9", or else any fact with a 2 would do. */
function wantedBy(filter) {
  const terms = plain(filter).replaceAll("won: ", "won:").match(TERM) ?? [];
  return terms.map((term, at) => {
    if (term.includes(" ")) return [` ${term}`];
    if (!/^\d+$/.test(term)) return [term];
    const [before, after] = [terms[at - 1], terms[at + 1]];
    return before || after ? [before && `${before} ${term} `, after && ` ${term} ${after}`] : [` ${term} `];
  });
}

export async function showListing() {
  byId("listing").hidden = false;
  byId("filter").value = new URLSearchParams(location.search).get("filter");
  const records = (await ask("records")).map((record) => [factsOf(record), record]);
  const draw = () => {
    const wanted = wantedBy(byId("filter").value);
    const holds = (facts, ways) => ways.some((way) => way && facts.some((fact) => fact.includes(way)));
    const found = records.filter(([facts]) => wanted.every((ways) => holds(facts, ways)));
    const rows = found.slice(0, MOST_ROWS).map(([, record]) => cells(record));
    const none = records.length ? "No game matches." : "No game is over yet.";
    const more =
      found.length > MOST_ROWS && `These are the newest ${MOST_ROWS} of ${found.length}. The filter finds the rest.`;
    fill(byId("records"), rows.length ? table(HEADER, rows) : none, more);
  };
  byId("filter").addEventListener("input", ({ target: { value } }) => {
    setAddress(`/review${value && `?${new URLSearchParams({ filter: value })}`}`);
    draw();
  });
  draw();
}
