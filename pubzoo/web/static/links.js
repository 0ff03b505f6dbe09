// The tables that this browser has started, and their private links, which the server shows only once.

import { ask } from "./api.js";
import { el, fill } from "./dom.js";
import { nameOf, when } from "./words.js";

const FINISHED_TABLES_KEPT = 10;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export const recall = (key, otherwise) => JSON.parse(localStorage.getItem(key)) ?? otherwise;
export const remember = (key, value) => localStorage.setItem(key, JSON.stringify(value));

const idOf = (dealt) => dealt.links[0].link;
const allBut = (dropped) => recall("tables", []).filter((dealt) => !dropped.map(idOf).includes(idOf(dealt)));

addEventListener("pageshow", () => (document.body.inert = false));

/** `dealt` has a game's `title`, the seats' `names`, and `links`. */
export function keep(dealt) {
  remember("tables", [{ ...dealt, time: Date.now() }, ...allBut([dealt])]);
}

export function goTo(dealt) {
  keep(dealt);
  document.body.inert = true; // so that a second press starts no second table
  location.assign(`/table#${idOf(dealt)}`);
}

/** The site's address as others should be given it, and where that works. `publicName` is the server's, if any. */
export function reach(publicName) {
  if (!LOOPBACK.test(location.hostname)) return [location.origin, "on any machine that reaches this page"];
  if (publicName)
    return [`${location.protocol}//${publicName}:${location.port}`, `on any machine that reaches ${publicName}`];
  return [location.origin, "only on this computer. To invite others, start pubzoo serve with --host 0.0.0.0"];
}

function linkRow({ seat, link }, names, site) {
  const field = el("input", { value: `${site}/table#${link}`, readonly: true, "aria-label": "Private link" });
  field.addEventListener("focus", () => field.select());
  const copy = ({ target }) => navigator.clipboard.writeText(field.value).then(() => fill(target, "Copied"));
  return el(
    "div",
    { class: "link" },
    seat !== null && nameOf(seat, names),
    field,
    navigator.clipboard && el("button", { onclick: copy }, "Copy"), // only loopback and https have a clipboard
    el("a", { class: "button primary", href: `/table#${link}` }, seat === null ? "Watch" : "Sit down"),
  );
}

export function drawLinks({ names, links }, publicName) {
  const [site, where] = reach(publicName);
  const advice = `Send each person their own link: whoever holds it sees that seat's cards. Links work ${where}.`;
  return [el("p", { class: "dim" }, advice), links.map((link) => linkRow(link, names, site))];
}

/** Every unfinished table, and then the last few that are over. */
export async function drawTables(element, publicName) {
  const finished = await ask("finished", { links: recall("tables", []).map(idOf) });
  const isOver = (dealt) => finished.includes(idOf(dealt));
  remember("tables", allBut(recall("tables", []).filter(isOver).slice(FINISHED_TABLES_KEPT)));
  const tables = recall("tables", []).sort((one, other) => isOver(one) - isOver(other));
  const panel = (dealt) => {
    const people = dealt.names.map((_, seat) => [seat > 0 && ", ", nameOf(seat, dealt.names)]);
    const state = el("small", {}, `${isOver(dealt) ? "finished" : "unfinished"}, ${when(dealt.time)}`);
    return el(
      "details",
      { class: "panel" },
      el("summary", {}, dealt.title, ": ", people, state),
      drawLinks(dealt, publicName),
    );
  };
  fill(element, el("h2", {}, "Tables started in this browser"), tables.map(panel)).hidden = tables.length === 0;
}
