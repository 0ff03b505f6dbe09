// Each person's results against each agent.

import { ask } from "./api.js";
import { byId, el, fill, showAlert, table } from "./dom.js";
import { percent } from "./words.js";

const HEADER = ["Person", "Game", "Against", "Hints", "Games", "Abandoned", "Win rate", "Par", "Against par", "Margin"];

const signed = (value) => (value < 0 ? "−" : "+") + Math.abs(value).toFixed(2);

function withInterval(value, interval, format) {
  return [format(value), interval && el("small", {}, `${format(interval[0])} to ${format(interval[1])}`)];
}

function describeOptions({ players, ...others }) {
  const setting = ([name, value]) => `${name} ${value?.constructor === Object ? "custom" : value}`;
  return [`${players} players`, ...Object.entries(others).map(setting)].join(", ");
}

/** The interval as a bar from 0 to 100%, with a line at par. */
function plot({ win_rate: rate, win_rate_ci: [low, high], par }) {
  const verdict = low > par ? "above" : high < par ? "below" : "unclear";
  const places = { "--low": low, "--high": high, "--rate": rate, "--par": par };
  const parts = ["interval", "par", "rate"].map((part) => el("span", { class: part }));
  return el("div", { class: ["plot", verdict], role: "img", "aria-label": verdict, ...places }, parts);
}

async function show() {
  const [{ games }, { results, skipped }] = await Promise.all([ask("games"), ask("people")]);
  const titles = new Map(games.map(({ id, title }) => [id, title]));
  const rows = results.map((result) => [
    el("bdi", {}, result.person),
    [titles.get(result.game) ?? result.game, el("small", {}, describeOptions(result.options))],
    result.opponent,
    result.hints ? "yes" : "no",
    result.games,
    result.abandoned,
    withInterval(result.win_rate, result.win_rate_ci, percent),
    percent(result.par),
    plot(result),
    result.margin === null ? "unknown" : withInterval(result.margin, result.margin_ci, signed),
  ]);
  fill(byId("results"), rows.length ? table(HEADER, rows) : "No person has played yet.");
  fill(
    byId("skipped"),
    Object.entries(skipped).map(([name, why]) => el("li", {}, `Not counted: ${name}: ${why}`)),
  );
}

show().catch((error) => showAlert(error.message));
