// Asking the coach. A `source` is a record's name or a record, as the server takes them.

import { ask } from "./api.js";
import { el } from "./dom.js";
import { goTo, recall } from "./links.js";

const POLL_MILLISECONDS = 400;
const NAMELESS = "Guest";

let opening = false; // a practice table

const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));

export function progress(words, share) {
  return el("label", { class: "dim progress" }, words, el("progress", { value: share }));
}

const learningProgress = (share) => progress("The coach is learning this table, once", share);
const noAnswer = () => progress("No answer from the server yet. Trying again");

/** Null where the request was dropped, and is worth making again. */
const askOnce = (path, body) => ask(path, body).catch((error) => (error.unanswered ? null : Promise.reject(error)));

/** Null once a study is done. */
export function studyProgress({ done, learning, failure, unanswered }) {
  if (failure) return el("span", { class: "dim" }, `No analysis: ${failure}`);
  if (unanswered) return noAnswer();
  if (learning !== null) return learningProgress(learning);
  return done < 1 ? progress("Analysing", done) : null;
}

/** Calls `show` with one view's analysis as it grows, for as long as that returns true. */
export async function followStudy(source, seat, show) {
  for (let study; ; await pause()) {
    const answer = await askOnce("study", { ...source, seat }).catch((error) => ({ failure: error.message }));
    study = answer ?? { ...study, unanswered: true };
    if (!show(study) || study.failure || study.done === 1) return;
  }
}

/**
 * Asks until the answer is whole. `wait(element)` shows why there is no answer yet, and returns whether one is still wanted.
 * If not, this is null.
 */
export async function askPatiently(path, body, wait, working = "Working") {
  for (; ; await pause()) {
    const answer = await askOnce(path, body);
    if (answer && !("unfinished" in answer)) return answer;
    const why = answer?.learning ? learningProgress(answer.unfinished) : progress(working, answer?.unfinished);
    if (!wait(answer ? why : noAnswer())) return null;
  }
}

/** Sit down at a new table that goes on from a move, in the seat that is to make it, under one's own name. */
export async function practise(source, move, person = recall("name", NAMELESS)) {
  if (opening) return;
  opening = true;
  const { link } = await ask("practice", { ...source, move, person }).finally(() => (opening = false));
  goTo(link);
}
