// Each person's results against each agent.

import { ask } from "./api.js";
import { progress } from "./coach.js";
import { wordsOf } from "./figures.js";
import { byId, el, fill, option, report, table } from "./dom.js";
import { capitalised, counted, percent, say, setWording, times } from "./words.js";

const HEADER = ["Person", "Game", "Against", "Games", "Win rate", "Against par", "Loss a game", "Margin"];
const HABITS = 3;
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

function loss({ game, loss, loss_ci: interval, loss_measure: measure, loss_games: analysed }) {
  if (loss === null) return el("small", {}, "not analysed");
  const words = wordsOf(measure, games.get(game)?.unit);
  return [withInterval(loss, interval, words.cost), remark(`${words.fullUnit}, in ${counted(analysed, "game")}`)];
}

function cells(result) {
  return [
    [el("bdi", {}, result.person), remark(result.hints && "with hints")],
    [titleOf(result.game), remark(result.options_in_words.join(", "))],
    el("bdi", {}, result.opponent), // which may be a long path
    [result.games, result.abandoned > 0 && el("small", {}, `${result.abandoned} abandoned`)],
    [
      withInterval(result.win_rate, result.win_rate_ci, percent),
      remark(result.shared_wins > 0 && `with ${counted(result.shared_wins, "shared win")}`),
    ],
    [plot(result), remark(`par ${percent(result.par)}`)],
    loss(result),
    [
      withInterval(result.margin, result.margin_ci, signed),
      remark(result.margin !== null && `${games.get(result.game)?.unit} ahead`),
    ],
  ];
}

let games, found;

const titleOf = (game) => games.get(game)?.title ?? game;

/** A share, since these costs are against the best move, and the table's losses are not. */
function habitsOf({ person, game, games: analysed, habits }) {
  setWording(games.get(game)?.wording ?? []);
  const total = habits.reduce((sum, habit) => sum + habit.loss, 0);
  const item = ({ text, times: often, loss }) =>
    el(
      "li",
      {},
      say(capitalised(text), []),
      el(
        "small",
        {},
        `${times(often)} a game, and ${Math.round((100 * loss) / total)}% of what all costly choices cost`,
      ),
    );
  return el(
    "section",
    { class: "panel habits" },
    el(
      "h2",
      {},
      el("bdi", {}, person),
      `'s costliest habits in ${titleOf(game)} `,
      el("small", {}, `over ${counted(analysed, "game")}`),
    ),
    el("ol", {}, habits.slice(0, HABITS).map(item)),
  );
}

function draw() {
  const chosen = byId("person").value;
  const isChosen = ({ person }) => !chosen || person === chosen;
  const rows = found.results.filter(isChosen).map(cells);
  fill(byId("results"), rows.length ? table(HEADER, rows) : "No person has finished a game yet.");
  fill(byId("habits"), found.habits.filter(isChosen).map(habitsOf));
  const inPlay = ({ game, people, to_move: mover }) =>
    el("li", {}, `In play, and not counted yet: ${people.join(", ")} at ${titleOf(game)}, with ${mover} to move`);
  fill(
    byId("in-play"),
    found.in_play.filter(({ people }) => people.some((person) => isChosen({ person }))).map(inPlay),
  );
}

/** Asks again while the coach catches up. `most` is the most games that it has had to do. */
async function refresh(most = 0) {
  found = await ask("people");
  const { results, skipped, analysing } = found;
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
  games = new Map((await ask("games")).games.map((game) => [game.id, game]));
  byId("person").addEventListener("change", draw);
  await refresh();
}

show().catch(report);
