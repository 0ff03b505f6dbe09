// Each person's results against each agent.

import { ask } from "./api.js";
import { cost, measureName, progress } from "./coach.js";
import { byId, el, fill, option, report, table } from "./dom.js";
import { percent } from "./words.js";

const HEADER = ["Person", "Game", "Against", "Games", "Win rate", "Against par", "Loss a game", "Margin"];
const POLL_MILLISECONDS = 1500;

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

function loss({ loss, loss_ci: interval, loss_measure: measure, loss_games: games }) {
  if (loss === null) return el("small", {}, "not analysed");
  const unit = `${measure === "win" ? "points of" : "in"} ${measureName(measure)}, in ${games} game${games === 1 ? "" : "s"}`;
  return [withInterval(loss, interval, (value) => cost(measure, value)), remark(unit)];
}

function cells(result) {
  return [
    [el("bdi", {}, result.person), remark(result.hints && "with hints")],
    [titles.get(result.game) ?? result.game, remark(result.options_in_words.join(", "))],
    el("bdi", {}, result.opponent), // which may be a long path
    [result.games, result.abandoned > 0 && el("small", {}, `${result.abandoned} abandoned`)],
    withInterval(result.win_rate, result.win_rate_ci, percent),
    [plot(result), remark(`par ${percent(result.par)}`)],
    loss(result),
    withInterval(result.margin, result.margin_ci, signed),
  ];
}

let titles, results;

function draw() {
  const chosen = byId("person").value;
  const rows = results.filter(({ person }) => !chosen || person === chosen).map(cells);
  fill(byId("results"), rows.length ? table(HEADER, rows) : "No person has played yet.");
}

/** Asks again while the coach catches up. `most` is the most games that it has had to do. */
async function refresh(most = 0) {
  const { skipped, analysing, ...answer } = await ask("people");
  results = answer.results;
  const listed = new Set([...byId("person").options].map(({ value }) => value));
  byId("person").append(
    ...[...new Set(results.map(({ person }) => person))]
      .filter((person) => !listed.has(person))
      .map((person) => option(person)),
  );
  fill(
    byId("skipped"),
    Object.entries(skipped).map(([name, why]) => el("li", {}, `Not counted: ${name}: ${why}`)),
  );
  const all = Math.max(most, analysing);
  fill(byId("analysing"), analysing > 0 && progress(`Games still to be analysed: ${analysing}`, 1 - analysing / all));
  draw();
  if (analysing) setTimeout(() => refresh(all).catch(report), POLL_MILLISECONDS);
}

async function show() {
  titles = new Map((await ask("games")).games.map(({ id, title }) => [id, title]));
  byId("person").addEventListener("change", draw);
  await refresh();
}

show().catch(report);
