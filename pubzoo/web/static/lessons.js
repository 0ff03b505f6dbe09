// After a game: a person's costliest habit and choices, each of which can be looked at or played on from.

import { followStudy, practise, studyProgress } from "./coach.js";
import { el, fill, report } from "./dom.js";
import { lineupInWords, mistakeInWords, wordsOf } from "./figures.js";
import { say, times } from "./words.js";

const LESSONS = 3;

function lesson(mistake, words, record, table, names) {
  const { move, situation } = mistake;
  const playOn = () => practise({ name: record }, move, table.seats[table.you].name).catch(report);
  return el(
    "li",
    {},
    el("p", {}, `Move ${move}: `, mistakeInWords(mistake, words, names)),
    el(
      "p",
      { class: "dim" },
      situation.map((sentence) => [say(sentence, names), " "]),
    ),
    el("a", { class: "button", href: `/review#${encodeURIComponent(record)}?move=${move}&view=${table.you}` }, "Look"),
    el("button", { onclick: playOn }, "Practise from here"),
  );
}

function costliestHabit(mistakes, words, names) {
  const total = (some) => some.reduce((sum, { loss }) => sum + loss, 0);
  const habits = [...Map.groupBy(mistakes, ({ habit }) => habit)];
  const [text, some] = habits.sort((one, other) => total(other[1]) - total(one[1]))[0];
  return [
    el("h2", {}, "Your costliest habit"),
    el(
      "p",
      { class: "habit" },
      say(`player_${some[0].seat} ${text}: ${times(some.length)} in this game, `, names),
      `at a cost of ${words.cost(total(some))} ${words.fullUnit}.`,
    ),
  ];
}

/** Every cost here is against the best move. */
export function showLessons(element, record, table, names) {
  return followStudy({ name: record }, table.you, (study) => {
    if (study.done !== 1) return fill(element, studyProgress(study));
    const { costly, measure, lineup } = study.notes;
    const words = wordsOf(measure, table.unit);
    const own = costly.filter(({ move }) => move >= (table.taken_over ?? 0));
    const worst = own.toSorted((one, other) => other.loss - one.loss).slice(0, LESSONS);
    fill(
      element,
      own.length > 0 && costliestHabit(own, words, names),
      el("h2", {}, worst.length ? "Your costliest choices" : "The coach found no costly choice of yours"),
      el(
        "ol",
        { class: "lessons" },
        worst.map((mistake) => lesson(mistake, words, record, table, names)),
      ),
      el(
        "p",
        { class: "dim legend" },
        "A cost is how far a move falls below the best, from what you knew. ",
        lineupInWords(lineup, table.you, names),
      ),
    );
  });
}
