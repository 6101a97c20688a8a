// The values under the pointer, and the legend.
import { dateTime, duration } from "../core/clock.js";
import { number } from "../core/format.js";
import { classes, html } from "../core/html.js";
import { colourOf } from "./series.js";

/** @import {Content} from "./chart.js" */
/** @import {Series} from "./series.js" */

const REACH_PIXELS = 30;

/** @param {{token: string, shape?: string}} props */
export function Swatch({ token, shape = "line" }) {
  return html`<i class=${classes("swatch", shape)} style=${{ color: `var(--${token})` }} />`;
}

/** @param {Series} series */
const shapeOf = (series) => (series.y ? series.style : "area");

/**
 * The index of the point nearest to the pointer, or -1 if none is near.
 * @type {(plot: import("uplot"), series: Series) => number}
 */
function nearest(plot, { x, y = [], low = [], style }) {
  const { left = 0, top = 0 } = plot.cursor;
  let [found, least] = [-1, REACH_PIXELS];
  x.forEach((value, i) => {
    if ((y[i] ?? low[i]) == null) return;
    const down = style === "points" ? plot.valToPos(Number(y[i]), "y") - top : 0;
    const distance = Math.hypot(plot.valToPos(value, "x") - left, down);
    if (distance < least) [found, least] = [i, distance];
  });
  return found;
}

/** @param {{plot: import("uplot"), content: Content}} props */
export function Readout({ plot, content: { series, marks = [], x = {}, y = {} } }) {
  const [min, max] = [Number(plot.scales.y.min), Number(plot.scales.y.max)];
  const digits = 4 + Math.max(Math.ceil(Math.log10(Math.abs(max) / (max - min))), 0);
  const showY = y.format ?? ((value) => number(value, Math.min(digits, 15)));
  const showX = x.format ?? ((value) => (x.whole ? String(value) : number(value, 4)));
  const left = plot.cursor.left ?? 0;
  const hits = series
    .map((each, index) => ({ each, token: colourOf(each, index), i: nearest(plot, each) }))
    .filter(({ i }) => i >= 0);
  const within = marks.filter(
    ({ start, end = start }) => left > plot.valToPos(start, "x") - 5 && left < plot.valToPos(end, "x") + 5,
  );
  if (!hits.length && !within.length) return null;

  /** @param {(typeof hits)[number]} hit */
  function place({ each: { x: xs, every }, i }) {
    if (!x.zone) return showX(xs[i]);
    if (!every) return dateTime(xs[i], x.zone, true);
    return `${duration(every)} from ${dateTime(xs[i] - every / 2, x.zone, true)}`;
  }

  /** @type {(hit: (typeof hits)[number], index: number) => Children} */
  function line(hit, index) {
    const [value, low, high] = [hit.each.y, hit.each.low, hit.each.high].map((list) => list?.[hit.i]);
    const before = hits[index - 1];
    return html`
      ${before?.each.x[before.i] !== hit.each.x[hit.i] && html`<header>${place(hit)}</header>`}
      <div>
        <${Swatch} token=${hit.token} shape=${shapeOf(hit.each)} /><span>${hit.each.label}</span>
        ${value != null && html`<strong>${showY(value)}</strong>`}
        ${low != null && high != null && html`<span class="muted">${showY(low)} to ${showY(high)}</span>`}
      </div>`;
  }

  const at = plot.over.offsetLeft + left;
  const side = at < plot.width / 2 ? { left: `${at + 14}px` } : { right: `${plot.width - at + 14}px` };
  return html`
    <div class="readout" role="tooltip" style=${side}>
      ${hits.map(line)}
      ${within.map((mark) => html`<div><${Swatch} token=${mark.tone} shape="area" />${mark.label}</div>`)}
    </div>`;
}

/** @param {{content: Content}} props */
export function Legend({ content: { series, levels = [], marks = [] } }) {
  const entries = [
    ...series.map((each, i) => ({ label: each.label, token: colourOf(each, i), shape: shapeOf(each) })),
    ...levels.map(({ label, tone }) => ({ label, token: tone, shape: "dashed" })),
    // A mark's label may go on after a colon, which is left to the readout.
    ...marks.map(({ label, tone }) => ({ label: label.split(":")[0], token: tone, shape: "area" })),
  ];
  const distinct = new Map(entries.map((entry) => [entry.label, entry]));
  return html`
    <ul class="legend">
      ${[...distinct.values()].map(
        ({ label, token, shape }) => html`<li><${Swatch} token=${token} shape=${shape} />${label}</li>`,
      )}
    </ul>`;
}
