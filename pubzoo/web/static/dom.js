// Building the page. Text only ever becomes a text node, so no name can be taken for HTML.

const SETTLING_MILLISECONDS = 650; // longer than the slowest double click or double tap
const ADDRESS_MILLISECONDS = 400; // between changes of the address, since browsers refuse more than 100 in 30 seconds
const SCROLLING = "#board, #advice, #choices, .prose, .story > div, .rules-card, aside";

let settling, nextAddress, addressTimer;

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

/** Say what is wrong at a field of a form, or at the nearest part that holds it. With no `path`, clear that. */
export function markMistake(path, words) {
  for (const old of document.querySelectorAll(".mistake")) old.remove();
  for (const old of document.querySelectorAll("[aria-invalid]")) old.ariaInvalid = null;
  const holds = ({ dataset }) => `${path}.`.startsWith(`${dataset.field}.`);
  const field = path && [...document.querySelectorAll("[data-field]")].findLast(holds);
  if (!field) return null;
  const input = field.matches("input") ? field : field.matches(".field") && field.querySelector("input, select");
  (input || field).ariaInvalid = "true";
  (field.closest(".list-row") ?? field).after(el("p", { class: "mistake" }, words));
  for (let fold = field; (fold = fold.closest("details:not([open])"));) fold.open = true;
  return input || field;
}

/** What has just gone wrong is shown even if the same was closed before. */
export function report(error) {
  showAlert();
  showAlert(error.message);
  markMistake(error.field, byId("alert-words").textContent)?.scrollIntoView({ block: "center" });
}

/** Change the address without a new step of history: at once, and then no more often than browsers allow. */
export function setAddress(address) {
  nextAddress = address;
  if (addressTimer) return;
  history.replaceState(null, "", address);
  addressTimer = setTimeout(() => {
    addressTimer = null;
    if (nextAddress !== address) setAddress(nextAddress);
  }, ADDRESS_MILLISECONDS);
}

/** A phone shows no scroll bars, so a box that hides something says on which side. */
function signScrolling() {
  for (const box of document.querySelectorAll(SCROLLING)) {
    const hidden = box.scrollHeight - box.clientHeight;
    const above = getComputedStyle(box).flexDirection === "column-reverse" ? hidden + box.scrollTop : box.scrollTop;
    box.classList.toggle("more-above", above > 4);
    box.classList.toggle("more-below", hidden - above > 4);
  }
}

let signing;
export const signSoon = () => (signing ??= requestAnimationFrame(() => (signing = signScrolling())));
new MutationObserver(signSoon).observe(document.body, { childList: true, subtree: true });
for (const event of ["scroll", "resize", "toggle"]) addEventListener(event, signSoon, true);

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
