// An owner's own list of cards, typed into a form. It can be loaded from a TOML file, and saved as one.

import { Refusal, ask } from "./api.js";
import { el, fill, markMistake, report } from "./dom.js";
import { capitalised, spaced } from "./words.js";

const changed = (element) => element.dispatchEvent(new Event("input", { bubbles: true }));

/** One part of the list, as a table of fields. `read()` gives it as the file would. */
function partForm(path, { name, kind, columns, most }, value) {
  const fixed = kind === "group";
  const body = el("div", { class: "list-rows" });
  const rows = () => [...body.children].map((row) => [...row.querySelectorAll("input")]);
  const valueOf = (input) => (input.type === "text" ? input.value : input.valueAsNumber);
  const add = el("button", { type: "button", onclick: () => addRow() }, `Add to the ${spaced(name)}`);

  /** The server names a field by its row's number, or in a table of pairs by its key. */
  function nameFields() {
    rows().forEach((inputs, row) =>
      inputs.forEach((input, column) => {
        const heading = columns[column].name;
        const inside = { group: [heading], rows: [row, heading], pairs: [inputs[0].value, column ? [] : "[key]"] };
        input.dataset.field = [path, name, inside[kind]].flat(2).join(".");
        input.ariaLabel = spaced(fixed ? heading : `${name}, row ${row + 1}, ${heading}`);
      }),
    );
    add.disabled = body.childElementCount >= most;
  }

  function rowOf(values) {
    const field = ({ text }, column) =>
      el("input", { type: text ? "text" : "number", value: values[column], step: "any" });
    const remove = () => {
      row.remove();
      changed(body);
    };
    const button = el("button", { type: "button", "aria-label": "Remove this row", onclick: remove }, "✕");
    const row = el("div", { class: "list-row" }, columns.map(field), !fixed && button);
    return row;
  }

  function addRow() {
    body.append(rowOf([]));
    body.lastChild.firstChild.focus();
    changed(body);
  }

  /** A row that is left empty is no row, if it is the last. */
  function read() {
    const all = rows();
    const filled = all.slice(0, all.findLastIndex((inputs) => fixed || inputs.some((input) => input.value)) + 1);
    const named = (inputs) => Object.fromEntries(inputs.map((input, at) => [columns[at].name, valueOf(input)]));
    if (kind !== "pairs") return fixed ? named(filled[0]) : filled.map(named);
    const pairs = Object.fromEntries(filled.map(([key, copies]) => [key.value, valueOf(copies)]));
    if (Object.keys(pairs).length === filled.length) return pairs;
    throw new Refusal(`${spaced(name)}: a value is listed twice`, 400, `${path}.${name}`);
  }

  const inOrder = (row) => columns.map((column) => row[column.name]);
  fill(body, (kind === "pairs" ? Object.entries(value) : [value].flat().map(inOrder)).map(rowOf));
  body.addEventListener("input", nameFields);
  nameFields();
  const heading = ({ name, text }) => el("small", { class: text && "text" }, capitalised(spaced(name)));
  const element = el(
    "fieldset",
    { class: ["list-part", kind], "data-field": `${path}.${name}` },
    el("legend", {}, capitalised(spaced(name))),
    el("div", { class: "list-row" }, columns.map(heading)),
    body,
    !fixed && add,
  );
  return { name, read, element };
}

/** As optionField. While a chosen file cannot be used, the list cannot be read, so no other is dealt in its place. */
export function listForm({ name, parts, default: usual }, last, rules, [input, readFile]) {
  const [holder, state] = [el("div"), el("small")];
  let forms;
  let failedFile = false;

  const typed = () => ({ ...usual, ...Object.fromEntries(forms.map((part) => [part.name, part.read()])) });
  const isUsual = (list) => JSON.stringify(list) === JSON.stringify(usual);

  function show(list) {
    forms = parts.map((part) => partForm(name, part, list[part.name]));
    fill(
      holder,
      forms.map((part) => part.element),
    );
    fill(state, isUsual(list) ? "The usual list. Open it to type in your own" : "Your own list");
  }

  async function load(text) {
    failedFile = true;
    show(await ask("options/read", { game: rules.game, option: name, text: await text }));
    failedFile = false;
  }

  async function read() {
    await loading;
    if (failedFile && input.files[0]) await load(readFile());
    return isUsual(typed()) ? undefined : typed();
  }

  async function save() {
    const text = (await ask("options/write", await rules.read()))[name];
    const link = el("a", { href: URL.createObjectURL(new Blob([text])), download: `my_${name}.toml` });
    link.click();
  }

  function reset() {
    [input.value, failedFile] = ["", false];
    show(usual);
    changed(holder);
  }

  show(typeof last === "object" && last ? last : usual);
  let loading = typeof last === "string" && load(last).catch(() => {}); // a file's text, as once remembered
  holder.addEventListener("input", () => {
    failedFile = false;
    fill(state, "Your own list");
  });
  input.addEventListener("input", () => (loading = input.files[0] && load(readFile()).catch(report)));
  const element = el(
    "details",
    { class: "own-list", "data-field": name },
    el("summary", {}, capitalised(spaced(name)), state),
    holder,
    el(
      "div",
      { class: "link" },
      el("button", { type: "button", onclick: () => save().then(() => markMistake(), report) }, "Save as TOML"),
      el("button", { type: "button", onclick: reset }, "The usual list"),
    ),
    el("label", { class: "field" }, el("span", {}, "Or load a TOML file"), input),
  );
  return { name, input, read, element };
}
