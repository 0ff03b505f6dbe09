// A game's options as form fields, from the server's description of each.

import { el, option } from "./dom.js";

const readItem = (text) => (Number.isNaN(Number(text)) ? text : Number(text));

// Each makes a field and a way to read it. A field that reads undefined leaves the option at its default.
const KINDS = {
  flag({ default: checked }) {
    const input = el("input", { type: "checkbox", checked });
    return [input, () => input.checked];
  },
  number({ default: value, ge: min, le: max, whole }) {
    const input = el("input", { type: "number", value, min, max, step: whole ? 1 : "any", required: true });
    return [input, () => input.valueAsNumber];
  },
  choice({ default: value, choices }) {
    const input = el(
      "select",
      {},
      choices.map((choice) => option(choice)),
    );
    input.value = value;
    return [input, () => choices[input.selectedIndex]];
  },
  list({ default: items }) {
    const input = el("input", { value: [items ?? []].flat().join(", "), placeholder: "a, b, …" });
    const read = () =>
      input.value
        .split(/[\s,]+/)
        .filter(Boolean)
        .map(readItem);
    return [input, () => (input.value.trim() && input.value !== input.defaultValue ? read() : undefined)];
  },
  file() {
    const input = el("input", { type: "file", accept: ".toml" });
    return [input, () => input.files[0]?.text()];
  },
};

export function optionField(described) {
  const [input, read] = KINDS[described.kind](described);
  input.name = described.name;
  const help = described.kind === "file" ? `${described.help.split(":")[0]}, as a TOML file` : described.help;
  const words = el("span", {}, described.name.replaceAll("_", " "), el("small", {}, help.replaceAll("`", "")));
  return { name: described.name, input, read, element: el("label", { class: "field" }, words, input) };
}
