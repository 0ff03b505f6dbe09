// A game's card of rules: a few sentences that say how the strongest policy makes one kind of choice.

import { askPatiently, progress } from "./coach.js";
import { el, fill } from "./dom.js";
import { capitalised, say } from "./words.js";

const WRITING = "Writing the card for these options";

function drawCard({ kind, kinds, of: agent, rules, notes, agreement }, choose) {
  const tab = (one) => el("button", { class: one === kind && "primary", onclick: () => choose(one) }, capitalised(one));
  const line = (tag) => (sentence) => el(tag, { class: tag === "p" && "dim" }, say(sentence, []));
  return [
    kinds.length > 1 && el("div", { class: "kinds" }, kinds.map(tab)),
    el("p", {}, "Follow the first rule that fits and names a move that you can make."),
    el("ol", {}, rules.map(line("li"))),
    notes.map(line("p")),
    el("p", { class: "dim" }, `The card does as ${agent} would in ${Math.round(100 * agreement)}% of these choices.`),
  ];
}

/** It is given what the server says of a whole game. */
export function showRulesCard({ game, options, title }) {
  const body = el("div", { class: "rules-card" });
  const close = el("button", { onclick: () => dialog.close() }, "Close");
  const heading = el("h2", { id: "card-title" }, `A card of rules for ${title}`);
  const dialog = el("dialog", { class: "panel", "aria-labelledby": "card-title" }, el("div", {}, heading, close), body);

  async function choose(kind) {
    const wait = (why) => dialog.open && fill(body, why);
    wait(progress(WRITING));
    close.focus();
    try {
      const card = await askPatiently("card", { game, options, kind }, wait, WRITING);
      if (card) fill(body, drawCard(card, choose));
    } catch (error) {
      fill(body, capitalised(error.message));
    }
  }

  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  choose(null);
}
