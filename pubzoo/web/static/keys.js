// Playing from the keyboard. A choice is any enabled button with `data-move`.

const STEPS = { ArrowLeft: -1, ArrowRight: 1 };

let usesKeys = false;

const choices = () => [...document.querySelectorAll("button[data-move]:enabled")];

/** Whether a key belongs to a field, or to a shortcut of the browser's. */
export function isForBrowser(event) {
  return event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select, input:not([type=checkbox])");
}

export function listenForKeys(askForHint) {
  document.addEventListener("pointerdown", () => (usesKeys = false));
  document.addEventListener("keydown", (event) => {
    usesKeys = true;
    if (isForBrowser(event)) return;
    if (event.key === "Enter" && event.repeat) return event.preventDefault(); // a held key plays once
    if (event.key === "?") return askForHint();
    const all = choices();
    const at = all.indexOf(document.activeElement);
    if (event.key in STEPS) {
      all.at((Math.max(at, STEPS[event.key] > 0 ? -1 : 0) + STEPS[event.key]) % all.length)?.focus();
    } else if (/^\w$/.test(event.key)) {
      const initial = event.key === "1" ? "(1|T$)" : event.key;
      const begins = new RegExp(`(^|\\s)${initial}`, "i");
      [...all.slice(at + 1), ...all].find((choice) => begins.test(choice.dataset.move))?.focus();
    }
  });
}

/** Redraw, and leave a keyboard's focus where it was, or else on the first choice. */
export function keepingFocus(redraw) {
  const key = document.activeElement.dataset.key;
  redraw();
  if (!usesKeys || document.activeElement !== document.body) return;
  const all = choices();
  (all.find((choice) => choice.dataset.key === key) ?? all[0])?.focus({ preventScroll: true });
}
