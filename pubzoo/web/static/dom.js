// Building the page. Text only ever becomes a text node, so no name can be taken for HTML.

const SETTLING_MILLISECONDS = 650; // longer than the slowest double click or double tap

let settling;

export const byId = (id) => document.getElementById(id);

/** An element. Children that are null, undefined, false or "" are left out. */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name === "class") element.className = [value].flat().filter(Boolean).join(" ");
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

/** Replace an element's children. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function option(value, text = value) {
  return el("option", { value }, text);
}

/** A table with a header row. Each row is a list of cells. */
export function table(header, rows) {
  const cell = (content, column) => el("td", { "data-heading": header[column] }, content);
  const head = el(
    "thead",
    {},
    el(
      "tr",
      {},
      header.map((heading) => el("th", {}, heading)),
    ),
  );
  return el(
    "table",
    {},
    head,
    el(
      "tbody",
      {},
      rows.map((cells) => el("tr", {}, cells.map(cell))),
    ),
  );
}

/** Show one line under the header, or with no message, clear it. Once closed, it stays so until it changes. */
export function showAlert(message = "") {
  const line = message && message[0].toUpperCase() + message.slice(1);
  if (line === byId("alert-words").textContent) return;
  byId("alert-words").textContent = line;
  byId("alert").hidden = !line;
}

/** What has just gone wrong is shown even if the same was closed before. */
export function report(error) {
  showAlert();
  showAlert(error.message);
}

byId("alert-close").addEventListener("click", () => (byId("alert").hidden = true));

/** For a moment the page takes no press, so the second of two never lands on what the first has brought up. */
export function settle() {
  const { classList } = document.querySelector("main");
  classList.add("settling");
  clearTimeout(settling);
  settling = setTimeout(() => classList.remove("settling"), SETTLING_MILLISECONDS);
}

export function setTitle(title, prefix = "") {
  byId("title").textContent = title;
  document.title = `${prefix}${title} · pubzoo`;
}
