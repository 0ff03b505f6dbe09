// A game's options as form fields, from the server's description of each.

import { Refusal } from "./api.js";
import { el, fill, option } from "./dom.js";
import { listForm } from "./own-list.js";
import { spaced } from "./words.js";

const readItem = (text) => (Number.isNaN(Number(text)) ? text : Number(text));

/**
 * A field for a TOML file, and a way to read its text. A browser refuses to read a file that has changed since it
 * was chosen, and tells of no change when the same one is chosen again, unless the field has been emptied.
 */
function fileField(name) {
  const input = el("input", { type: "file", accept: ".toml", name, onclick: () => (input.value = "") });
  const read = () =>
    input.files[0]?.text().catch(() => {
      throw new Refusal(`${input.files[0].name} has changed since you chose it. Choose it again`, 400, name);
    });
  return [input, read];
}

// Each makes a field that holds `value`, and a way to read it. One that reads undefined leaves the default.
const KINDS = {
  flag(_, checked) {
    const input = el("input", { type: "checkbox", checked });
    return [input, () => input.checked];
  },
  number({ ge: min, le: max, whole }, value) {
    const input = el("input", { type: "number", value, min, max, step: whole ? 1 : "any", required: true });
    return [input, () => input.valueAsNumber];
  },
  choice({ choices }, value) {
    const input = el(
      "select",
      {},
      choices.map((choice) => option(choice, spaced(choice))),
    );
    input.value = value;
    return [input, () => choices[input.selectedIndex]];
  },
  list(described, items) {
    const written = (list) => [list ?? []].flat().join(", ");
    const input = el("input", { value: written(items), placeholder: "a, b, …" });
    const read = () =>
      input.value
        .split(/[\s,;]+/)
        .filter(Boolean)
        .map(readItem);
    return [input, () => (input.value.trim() && input.value !== written(described.default) ? read() : undefined)];
  },
  file({ name }, text) {
    const [input, read] = fileField(name);
    return [input, () => read() ?? text];
  },
};

/** `rules` has the form's `game`, and `read()`, which gives that with all its options. */
export function optionField(described, last, rules) {
  const { name, kind, help } = described;
  if (kind === "form") return listForm(described, last, rules, fileField(name));
  const [input, read] = KINDS[kind](described, last ?? described.default);
  const remark = el("small", {}, kind === "file" && last && "The file of your last game is kept.");
  input.name = name;
  input.addEventListener("input", () => fill(remark));
  const words = el("span", {}, spaced(name), el("small", {}, help), remark);
  return { name, input, read, element: el("label", { class: "field", "data-field": name }, words, input) };
}

export async function readFields(fields) {
  return Object.fromEntries(await Promise.all(fields.map(async ({ name, read }) => [name, await read()])));
}
