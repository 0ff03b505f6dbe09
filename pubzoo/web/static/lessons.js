// After a game: a person's costliest choices, each of which can be looked at or played on from.

import { costInWords, followStudy, mistakeInWords, practise, studyProgress } from "./coach.js";
import { el, fill, report } from "./dom.js";
import { say } from "./words.js";

const LESSONS = 3;

function lesson(mistake, measure, record, table, names) {
  const { move, situation, meaning } = mistake;
  const playOn = () => practise({ name: record }, move, table.title, names, table.you).catch(report);
  return el(
    "li",
    {},
    el("p", {}, `Move ${move}: `, mistakeInWords(mistake, measure, names)),
    el("p", { class: "dim" }, say(situation, names), meaning && say(` Your move: ${meaning}.`, names)),
    el("a", { class: "button", href: `/review#${encodeURIComponent(record)}?move=${move}&view=${table.you}` }, "Look"),
    el("button", { onclick: playOn }, "Play on from here"),
  );
}

/** They are drawn once, when that seat's part of the analysis is done. */
export function showLessons(element, record, table, names) {
  let drawn = false;
  return followStudy({ name: record }, (study) => {
    if (drawn) return;
    drawn = table.you in (study.notes?.losses ?? {});
    if (!drawn) return fill(element, studyProgress(study));
    const { costly, measure, losses, agent } = study.notes;
    const own = costly.filter(({ seat, move }) => seat === table.you && move >= (table.taken_over ?? 0));
    const worst = own.sort((one, other) => other.loss - one.loss).slice(0, LESSONS);
    const loss = losses[table.you];
    const sum = `Beside ${agent}'s, all your choices ${loss < 0 ? "gained" : "cost"} ${costInWords(measure, Math.abs(loss))}.`;
    fill(
      element,
      el("h2", {}, worst.length ? "Your costliest choices" : "The coach found no costly choice of yours"),
      el(
        "ol",
        { class: "lessons" },
        worst.map((mistake) => lesson(mistake, measure, record, table, names)),
      ),
      table.taken_over === null && el("p", { class: "dim" }, sum),
    );
  });
}
