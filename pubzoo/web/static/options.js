// A game's options as form fields, from the server's description of each.

import { el, fill, option } from "./dom.js";

const readItem = (text) => (Number.isNaN(Number(text)) ? text : Number(text));
const spaced = (name) => String(name).replaceAll("_", " ");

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
  file(_, text) {
    const input = el("input", { type: "file", accept: ".toml" });
    return [input, () => input.files[0]?.text() ?? text];
  },
};

export function optionField(described, last) {
  const { name, kind, help } = described;
  const [input, read] = KINDS[kind](described, last ?? described.default);
  const remark = el("small", {}, kind === "file" && last && "The file of your last game is kept.");
  input.name = name;
  input.addEventListener("input", () => fill(remark));
  const words = el("span", {}, spaced(name), el("small", {}, help), remark);
  return { name, input, read, element: el("label", { class: "field" }, words, input) };
}

export async function readFields(fields) {
  return Object.fromEntries(await Promise.all(fields.map(async ({ name, read }) => [name, await read()])));
}
