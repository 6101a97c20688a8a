import { button, row } from "./dom.js";

export const DAY = 86400;
const SPANS = { Day: 1, Week: 7, Month: 30, Year: 365, All: Infinity };

/** Buttons that give the keyboard what dragging gives the mouse. `view` holds the `start` and `end` shown. */
export function rangeButtons(view, first, last, show) {
  const moved = (from, to) => () => {
    const span = view.end - view.start;
    show(view.start + from * span, view.end + to * span);
  };
  return row(
    Object.entries(SPANS).map(([name, days]) => button(name, () => show(Math.max(last - days * DAY, first), last))),
    button("Earlier", moved(-0.5, -0.5)),
    button("Later", moved(0.5, 0.5)),
    button("Zoom in", moved(0.25, -0.25)),
  );
}
