// The coach's figures in words, each with its unit. `unit` is what the game's score counts, such as "drinks".

import { el } from "./dom.js";
import { percent, say } from "./words.js";

const fixed = (value, digits) =>
  value
    .toFixed(digits)
    .replace(/^-(?=[0.]*$)/, "")
    .replace("-", "−");
const signed = (value) => fixed(value, 2).replace(/^(?=.*[1-9])\d/, "+$&");
const inUnit = (score, unit) => fixed(unit === "points" ? score : -score, 2); // all else is counted against a seat

const MEASURES = {
  win: () => ({ name: "chance to win", value: percent, unit: "percentage points", short: "% points" }),
  margin: (unit) => ({
    name: `${unit} ahead at the end`,
    value: signed,
    unit,
    means: "“Ahead” is by how much a seat does better than the others' average.",
    seat: (value) => `should end ${fixed(Math.abs(value), 2)} ${unit} ${value < 0 ? "behind" : "ahead"}`,
  }),
  score: (unit) => ({
    name: `${unit} at the end`,
    value: (value) => inUnit(value, unit),
    unit,
    seat: (value) => `should end with ${inUnit(value, unit)} ${unit}`,
  }),
  place: () => ({
    name: "reward for the place",
    value: (value) => fixed(value, 2),
    unit: "points of reward",
    seat: (value) => `should earn ${fixed(value, 2)} points of reward`,
  }),
};

/** How to word the values of a measure, and a `cost`, which is the difference of two. */
export function wordsOf(measure, unit) {
  const words = MEASURES[measure](unit);
  const cost = (loss) => (measure === "win" ? fixed(100 * loss, 1) : fixed(loss, 2));
  const of = measure === "win" ? " of chance to win" : "";
  const means = measure === "win" ? "A shared win counts as its share, so half if two share it." : words.means;
  return { short: words.unit, ...words, means, cost, fullUnit: words.unit + of };
}

/** Each seat's value at one move. Chances are rounded so that they still add up to 100%. */
export function outlookInWords(values, measure, unit) {
  if (measure !== "win") return values.map(wordsOf(measure, unit).seat);
  const tenths = values.map((value) => (1000 * value) / values.reduce((one, other) => one + other));
  const floors = tenths.map(Math.floor);
  const byRemainder = [...tenths.keys()].sort((one, other) => (tenths[other] % 1) - (tenths[one] % 1));
  for (const seat of byRemainder.slice(0, 1000 - floors.reduce((one, other) => one + other))) floors[seat]++;
  return floors.map((share) => `${percent(share / 1000)} to win`);
}

export function mistakeInWords({ played, best, loss }, words, names) {
  const move = (name) => el("q", {}, say(name, names));
  return [move(played), ` cost ${words.cost(loss)} ${words.fullUnit}. `, move(best), " was best."];
}

/** Who the coach took to play on, from one seat. */
export function lineupInWords({ agent, against, crowd_for: crowdFor }, seat, names) {
  const counts = [...Map.groupBy(against, (name) => name)].map(([name, all]) => [name, all.length]);
  const others = counts.map(([name, count]) =>
    name === "crowd" ? "the crowd" : count > 1 ? `${count} × ${name}` : name,
  );
  const standing =
    crowdFor.length > 0 ? ` The crowd, a mix of everyday styles, stands in for ${crowdFor.join(", ")}.` : "";
  return say(`With ${agent} playing on for player_${seat}, against ${others.join(" and ")}.${standing}`, names);
}
