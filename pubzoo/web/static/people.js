// Each person's results against each agent.

import { ask } from "./api.js";
import { byId, el, fill, option, report, table } from "./dom.js";
import { percent } from "./words.js";

const HEADER = ["Person", "Game", "Against", "Games", "Win rate", "Against par", "Margin"];

const signed = (value) => (value < 0 ? "−" : "+") + Math.abs(value).toFixed(2);
const remark = (words) => words && el("small", { class: "wraps" }, words);

function withInterval(value, interval, format) {
  if (value === null) return "unknown";
  return [format(value), interval && el("small", {}, `${format(interval[0])} to ${format(interval[1])}`)];
}

/** The interval as a bar from 0 to 100%, with a line at par. */
function plot({ win_rate: rate, win_rate_ci: [low, high], par }) {
  const verdict = low > par ? "above" : high < par ? "below" : "unclear";
  const places = { "--low": low, "--high": high, "--rate": rate, "--par": par };
  const parts = ["interval", "par", "rate"].map((part) => el("span", { class: part }));
  return el("div", { class: ["plot", verdict], role: "img", "aria-label": verdict, ...places }, parts);
}

function cells(result, titles) {
  return [
    [el("bdi", {}, result.person), remark(result.hints && "with hints")],
    [titles.get(result.game) ?? result.game, remark(result.options_in_words.join(", "))],
    result.opponent,
    [result.games, result.abandoned > 0 && el("small", {}, `${result.abandoned} abandoned`)],
    withInterval(result.win_rate, result.win_rate_ci, percent),
    [plot(result), remark(`par ${percent(result.par)}`)],
    withInterval(result.margin, result.margin_ci, signed),
  ];
}

async function show() {
  const [{ games }, { results, skipped }] = await Promise.all([ask("games"), ask("people")]);
  const titles = new Map(games.map(({ id, title }) => [id, title]));
  const people = [...new Set(results.map(({ person }) => person))];
  const draw = () => {
    const chosen = byId("person").value;
    const rows = results.filter(({ person }) => !chosen || person === chosen).map((result) => cells(result, titles));
    fill(byId("results"), rows.length ? table(HEADER, rows) : "No person has played yet.");
  };
  fill(
    byId("person"),
    option("", "Everyone"),
    people.map((person) => option(person)),
  ).addEventListener("change", draw);
  fill(
    byId("skipped"),
    Object.entries(skipped).map(([name, why]) => el("li", {}, `Not counted: ${name}: ${why}`)),
  );
  draw();
}

show().catch(report);
