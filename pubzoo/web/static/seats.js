// The seats of a new table. Their menus hold only the agents that can play with the chosen options.

import { el, fill, option } from "./dom.js";
import { nameOf } from "./words.js";

const PERSON = "";
const BEST = "best";

export class Seats {
  #rows = [];
  #agents = []; // each with its name and what it is like, the best first

  /** `wanted` is who was last chosen for each seat. It lasts while other options rule an agent out. */
  constructor(element, wanted) {
    Object.assign(this, { element, wanted });
  }

  get sitters() {
    return this.#rows.map((_, seat) => {
      const { name, person } = this.wanted[seat];
      return { name: person || this.#fits(name) ? name : (this.#agents[0]?.name ?? BEST), person };
    });
  }

  #fits(name) {
    return this.#agents.some((agent) => agent.name === name);
  }

  set count(count) {
    this.#rows = Array.from({ length: count }, (_, seat) => this.#rows[seat] ?? this.#row(seat));
    fill(
      this.element,
      this.#rows.map((row) => row.element),
    );
    this.agents = this.#agents;
  }

  set agents(agents) {
    this.#agents = agents;
    this.#rows.forEach(({ who }, seat) => {
      const listed = agents.map(({ name, about }) => el("option", { value: name, title: about }, name));
      fill(who, option(PERSON, "A person"), option(BEST, `Best fit: ${agents[0]?.name ?? "…"}`), listed);
      const { name, person } = this.wanted[seat];
      who.value = person ? PERSON : this.#fits(name) ? name : BEST;
    });
    this.#describe();
  }

  #row(seat) {
    const wanted = (this.wanted[seat] ??= { name: BEST, person: false });
    const who = el("select", { "aria-label": `Who takes seat ${seat}` });
    const value = wanted.person && wanted.name;
    const name = el("input", { "aria-label": `The name at seat ${seat}`, placeholder: "Name", required: true, value });
    const about = el("small");
    const oninput = () => {
      const person = who.value === PERSON;
      this.wanted[seat] = { name: person ? name.value : who.value, person };
      this.#describe();
    };
    const element = el("div", { class: "seat", oninput }, nameOf(seat, { [seat]: `Seat ${seat}` }), who, name, about);
    return { who, name, about, element };
  }

  /** Each agent is described at its first seat. */
  #describe() {
    const told = new Set();
    this.sitters.forEach(({ name, person }, seat) => {
      const [row, wanted] = [this.#rows[seat], this.wanted[seat].name];
      const ruledOut = ![BEST, name].includes(wanted) && this.#agents.length > 0;
      const about = this.#agents.find((agent) => agent.name === name)?.about;
      const words = person ? "" : ruledOut ? `${wanted} cannot play with these rules, so ${name} does.` : about;
      row.name.hidden = row.name.disabled = !person;
      fill(row.about, !told.has(words) && words);
      told.add(words);
    });
  }
}
