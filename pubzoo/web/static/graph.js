// A game at a glance: a line for each seat's outlook, and marks at the costly moves and the lies.

import { byId, el, fill } from "./dom.js";
import { seatHue } from "./words.js";

/** `outlook` has each seat's value at each step so far, of `last` + 1 in all. Returns the range that is drawn. */
export function drawOutlook(outlook, measure, last) {
  const values = outlook.flat();
  const bound = (pick) => values.reduce((one, other) => pick(one, other), values[0]);
  const [low, high] = measure === "win" ? [0, 1] : [bound(Math.min), bound(Math.max)];
  const svg = byId("outlook");
  const line = (_, seat) => {
    const drawn = document.createElementNS(svg.namespaceURI, "polyline");
    const points = outlook.map((step, at) => `${at / (last || 1)},${(high - step[seat]) / (high - low || 1)}`);
    drawn.setAttribute("points", points.join(" "));
    drawn.style.setProperty("--hue", seatHue(seat));
    return drawn;
  };
  fill(svg, outlook[0]?.map(line));
  return [low, high];
}

/** Each mark has the step that it is `at`, its `seat`, its `kind` and a `label`. */
export function drawMarks(marks, last, jump) {
  const button = ({ at, seat, kind, label }) =>
    el("button", {
      class: ["mark", kind],
      title: label,
      "aria-label": label,
      tabindex: -1,
      "--at": at / (last || 1),
      "--hue": seatHue(seat),
      onclick: () => jump(at),
    });
  fill(byId("marks"), marks.map(button));
}
