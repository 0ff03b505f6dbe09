// Playing from the keyboard. A choice is any enabled button with `data-move`.

export const STEPS = { ArrowLeft: -1, ArrowRight: 1 };
const TYPING_MILLISECONDS = 900; // letters that follow sooner spell one word

let usesKeys = false;
let typed = { word: "", time: 0 };

document.addEventListener("pointerdown", () => (usesKeys = false));
document.addEventListener("keydown", () => (usesKeys = true));
// A menu that was used with the mouse gives the keys back to the game.
document.addEventListener("change", ({ target }) => !usesKeys && target.matches("select") && target.blur());

/** The bar's buttons, and the pieces whose moves have none. */
function choices() {
  const all = [...document.querySelectorAll("button[data-move]:enabled")];
  const inBar = all.filter((choice) => !choice.matches(".piece")).map((choice) => choice.dataset.move);
  return all.filter((choice) => !choice.matches(".piece") || !inBar.includes(choice.dataset.move));
}

/** Whether a key belongs to a field, or to a shortcut of the browser's. A menu has ↑ and ↓, so it leaves ← and →. */
export function isForBrowser({ ctrlKey, metaKey, altKey, target, key }) {
  const field =
    target.matches("input:not([type=checkbox], [type=range])") || (target.matches("select") && !(key in STEPS));
  return ctrlKey || metaKey || altKey || field || Boolean(target.closest("dialog"));
}

function shownWords(choice) {
  return (choice.querySelector(".move-name") ?? choice).innerText.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** Where nothing fits, no choice is left under Enter. */
function jump({ key, timeStamp }, all, at) {
  const find = (word, first) =>
    [...all.slice(first), ...all].find((choice) => shownWords(choice).some((shown) => shown.startsWith(word)));
  const longer = timeStamp - typed.time < TYPING_MILLISECONDS && typed.word + key.toLowerCase();
  const spelt = longer && find(longer, Math.max(at, 0));
  typed = { word: spelt ? longer : key.toLowerCase(), time: timeStamp };
  document.activeElement.blur();
  (spelt || find(typed.word, at + 1))?.focus();
}

export function listenForKeys(askForHint) {
  document.addEventListener("keydown", (event) => {
    if (isForBrowser(event)) return;
    const all = choices();
    const at = all.indexOf(document.activeElement);
    if (event.key === "Enter") {
      typed.word = "";
      if (event.repeat) event.preventDefault(); // a held key plays once
    } else if (event.key === "?") {
      askForHint();
    } else if (event.key in STEPS) {
      event.preventDefault();
      all.at((Math.max(at, STEPS[event.key] > 0 ? -1 : 0) + STEPS[event.key]) % all.length)?.focus();
    } else if (/^[\p{L}\p{N}]$/u.test(event.key)) {
      jump(event, all, at);
    }
  });
}

/** Redraw within one turn, and leave the focus where it was. A new turn starts with none, so Enter never plays twice. */
export function keepingFocus(redraw) {
  const { key } = document.activeElement.dataset;
  redraw();
  if (key) document.querySelector(`button[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}
