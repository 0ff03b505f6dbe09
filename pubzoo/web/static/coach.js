// Asking the coach, and what it says in words. A `source` is a record's name or a record, as the server takes them.

import { ask } from "./api.js";
import { el } from "./dom.js";
import { goTo } from "./links.js";
import { percent, say } from "./words.js";

const POLL_MILLISECONDS = 400;
const MEASURES = {
  win: "chance to win",
  margin: "lead over the others",
  score: "score",
  place: "reward for the place",
};

let opening = false; // a practice table

const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));

export const measureName = (measure) => MEASURES[measure];

export const worth = (measure, value) => (measure === "win" ? percent(value) : value.toFixed(2).replace("-", "−"));

/** A difference of two values. That of two chances is in percentage points. */
export const cost = (measure, loss) =>
  (measure === "win" ? (100 * loss).toFixed(1) : loss.toFixed(2)).replace("-", "−");

export function costInWords(measure, loss) {
  return `${cost(measure, loss)} ${measure === "win" ? "points of" : "in"} ${measureName(measure)}`;
}

export function progress(words, share) {
  return el("label", { class: "dim progress" }, words, el("progress", { value: share }));
}

const learningProgress = (share) => progress("The coach is learning these rules, once", share);

/** Null once a study is done. */
export function studyProgress({ done, learning, failure }) {
  if (failure) return el("span", { class: "dim" }, `No analysis: ${failure}`);
  if (learning !== null) return learningProgress(learning);
  return done < 1 ? progress("Analysing", done) : null;
}

/** Calls `show` with a game's analysis as it grows. */
export async function followStudy(source, show) {
  for (;;) {
    const study = await ask("study", source).catch((error) => ({ failure: error.message }));
    show(study);
    if (study.failure || study.done === 1) return;
    await pause();
  }
}

/** What each move is worth. `wait(element)` shows why there is no answer yet, and returns whether one is still wanted. */
export async function askValues(path, body, wait) {
  for (;;) {
    const answer = await ask(path, body);
    if (answer.moves) return answer;
    if (!wait(learningProgress(answer.learning))) return null;
    await pause();
  }
}

export function mistakeInWords({ played, best, loss }, measure, names) {
  const move = (name) => el("q", {}, say(name, names));
  return [move(played), ` cost ${costInWords(measure, loss)}. `, move(best), " was better."];
}

/** Sit down at a new table that goes on from a move, in the seat that is to make it. */
export async function practise(source, move, title, names, seat) {
  if (opening) return;
  opening = true;
  const { link } = await ask("practice", { ...source, move }).finally(() => (opening = false));
  goTo({ title: `${title}, practice`, names, links: [{ seat, link }] });
}
