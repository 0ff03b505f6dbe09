// The tables that this browser has started or sat at, and their private links, which the server shows only once.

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

/** As `keep`, for a table whose link has been opened here. One that was dealt here keeps all its links. */
export function keepOpened(dealt) {
  if (!recall("tables", []).some(({ links }) => links.some(({ link }) => link === idOf(dealt)))) keep(dealt);
}

export function goTo(link) {
  document.body.inert = true; // so that a second press starts no second table
  location.assign(`/table#${link}`);
}

/** Only loopback and https have `navigator.clipboard`, and the older command works everywhere. */
export function copyButton(field) {
  field.addEventListener("focus", () => field.select());
  const copy = () => {
    field.select();
    fill(button, document.execCommand("copy") ? "Copied" : "Copy by hand");
  };
  const button = el("button", { type: "button", onclick: copy, onblur: () => fill(button, "Copy") }, "Copy");
  return button;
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
  return el(
    "div",
    { class: "link" },
    seat !== null && nameOf(seat, names),
    field,
    copyButton(field),
    el("a", { class: "button primary", href: `/table#${link}` }, seat === null ? "Watch" : "Sit down"),
  );
}

export function drawLinks({ names, links }, publicName) {
  const [site, where] = reach(publicName);
  const advice = `${links.length > 1 ? "Send each person their own link" : "This link is private"}: whoever holds it sees that seat's cards. Links work ${where}.`;
  return [el("p", { class: "dim" }, advice), links.map((link) => linkRow(link, names, site))];
}

/** Every unfinished table, and then the last few that are over. */
export async function drawTables(element, publicName) {
  const progress = await ask("progress", {
    links: recall("tables", []).flatMap(({ links }) => links.map(({ link }) => link)),
  });
  const isOver = (dealt) => Boolean(progress[idOf(dealt)]?.finished);
  for (const dealt of recall("tables", []).filter((one) => progress[idOf(one)]?.rematch && !one.rematched)) {
    const links = dealt.links.map(({ seat, link }) => ({ seat, link: progress[link].rematch }));
    remember("tables", [{ ...dealt, rematched: true }, ...allBut([dealt])]);
    keepOpened({ ...dealt, links, rematch: true });
  }
  remember("tables", allBut(recall("tables", []).filter(isOver).slice(FINISHED_TABLES_KEPT)));
  const tables = recall("tables", []).sort((one, other) => isOver(one) - isOver(other) || other.time - one.time);
  const panel = (dealt) => {
    const people = dealt.names.map((_, seat) => [seat > 0 && ", ", nameOf(seat, dealt.names)]);
    const state = el(
      "small",
      {},
      `${isOver(dealt) ? "finished" : dealt.rematch ? "a rematch waits" : "unfinished"}, ${when(dealt.time)}`,
    );
    return el(
      "details",
      { class: "panel" },
      el("summary", {}, dealt.title, ": ", people, state),
      drawLinks(dealt, publicName),
    );
  };
  fill(element, el("h2", {}, "Your tables"), tables.map(panel)).hidden = tables.length === 0;
}
