// Draws series, marks and levels inside uPlot's axes.
import { colour } from "../core/theme.js";
import { colourOf } from "./series.js";

/** @import {Level, Mark, Series, Values} from "./series.js" */
/** @typedef {(value: number) => number} Scale from a value to the canvas */
/** @typedef {{ctx: CanvasRenderingContext2D, x: Scale, y: Scale, box: import("uplot").BBox}} Pen */

// Single readings get a dot each once they are this many pixels apart.
const DOTTED_FROM = 9;
const px = (/** @type {number} */ size) => size * devicePixelRatio;

/**
 * The unbroken stretches of a series, as lists of indexes.
 * @type {(series: Series, values: Values) => number[][]}
 */
function runsOf(series, values) {
  const runs = /** @type {number[][]} */ ([]);
  values.forEach((value, i) => {
    if (value == null) return;
    if (values[i - 1] == null || series.afterGap?.has(i)) runs.push([]);
    runs[runs.length - 1].push(i);
  });
  return runs;
}

/** @type {(pen: Pen, series: Series) => void} */
function paintBand({ ctx, x, y }, series) {
  const { low = [], high = [] } = series;
  ctx.globalAlpha = series.every ? 0.2 : 0.17;
  ctx.beginPath();
  for (const run of runsOf(series, low)) {
    const [left, top] = [x(series.x[run[0]]), y(Number(high[run[0]]))];
    if (run.length === 1) {
      ctx.rect(left - px(1), top, px(2), y(Number(low[run[0]])) - top);
      continue;
    }
    ctx.moveTo(left, top);
    for (const i of run) ctx.lineTo(x(series.x[i]), y(Number(high[i])));
    for (const i of run.reverse()) ctx.lineTo(x(series.x[i]), y(Number(low[i])));
  }
  ctx.fill();
  // A spike in one window is narrower than a pixel, and would fade away without an outline.
  ctx.globalAlpha = 0.4;
  ctx.lineWidth = px(0.75);
  ctx.setLineDash([]);
  if (series.every) ctx.stroke();
  ctx.globalAlpha = 1;
}

/** @type {(pen: Pen, series: Series, indexes: number[], radius: number) => void} */
function paintDots({ ctx, x, y }, series, indexes, radius) {
  for (const i of indexes) {
    ctx.beginPath();
    ctx.arc(x(series.x[i]), y(Number(series.y?.[i])), px(radius), 0, 2 * Math.PI);
    ctx.fill();
  }
}

/** @type {(pen: Pen, series: Series) => void} */
function paintLine(pen, series) {
  const { ctx, x, y } = pen;
  const runs = runsOf(series, series.y ?? []);
  const width = x(series.x.at(-1) ?? 0) - x(series.x[0]);
  const isSparse = width >= px(DOTTED_FROM) * (series.x.length - 1);
  ctx.lineWidth = px(width > px(2) * series.x.length ? 1.5 : 1);
  ctx.setLineDash(series.style === "dashed" ? [px(5), px(4)] : []);
  ctx.beginPath();
  for (const run of runs) {
    ctx.moveTo(x(series.x[run[0]]), y(Number(series.y?.[run[0]])));
    for (const i of run) ctx.lineTo(x(series.x[i]), y(Number(series.y?.[i])));
  }
  ctx.stroke();
  const isDotted = isSparse && !series.every && series.style !== "dashed";
  paintDots(pen, series, runs.filter((run) => isDotted || run.length === 1).flat(), isDotted ? 2.5 : 1.25);
}

/**
 * Bars of several series stand side by side at each x.
 * @type {(pen: Pen, series: Series, among: Series[]) => void}
 */
function paintBars({ ctx, x, y }, series, among) {
  const room = 0.7 * (x(series.x[1] ?? series.x[0] + 1) - x(series.x[0]));
  const width = room / among.length;
  series.y?.forEach((value, i) => {
    const left = x(series.x[i]) - room / 2 + among.indexOf(series) * width;
    if (value != null) ctx.fillRect(left, y(value), Math.max(width - px(1), 1), y(0) - y(value));
  });
}

/** @type {(pen: Pen, mark: Mark) => void} */
function paintMark({ ctx, x, box: { top, height } }, { start, end = start, tone }) {
  ctx.fillStyle = colour(tone);
  ctx.globalAlpha = 0.07;
  ctx.fillRect(x(start), top, x(end) - x(start), height);
  ctx.globalAlpha = 0.7;
  ctx.fillRect(x(start), top, px(1), height);
  ctx.fillRect(x(start), top, x(end) - x(start), px(2));
  ctx.globalAlpha = 1;
}

/** @type {(pen: Pen, level: Level) => void} */
function paintLevel({ ctx, y, box: { left, width } }, { value, tone }) {
  ctx.strokeStyle = colour(tone);
  ctx.lineWidth = px(1);
  ctx.setLineDash([px(5), px(4)]);
  ctx.beginPath();
  ctx.moveTo(left, y(value));
  ctx.lineTo(left + width, y(value));
  ctx.stroke();
}

/** @type {(plot: import("uplot"), content: import("./chart.js").Content) => void} */
export function paint(plot, { series, marks = [], levels = [] }) {
  const { ctx, bbox: box } = plot;
  /** @type {(axis: string) => Scale} */
  const scale = (axis) => (value) => plot.valToPos(value, axis, true);
  const pen = { ctx, box, x: scale("x"), y: scale("y") };
  ctx.save();
  ctx.beginPath();
  ctx.rect(box.left - px(3), box.top, box.width + px(6), box.height);
  ctx.clip();
  ctx.lineJoin = "bevel";
  for (const mark of marks) paintMark(pen, mark);
  for (const level of levels) paintLevel(pen, level);
  const bars = series.filter((each) => each.style === "bars");
  series.forEach((each, index) => {
    ctx.fillStyle = ctx.strokeStyle = colour(colourOf(each, index));
    if (each.low) paintBand(pen, each);
    if (!each.y) return;
    if (each.style === "bars") paintBars(pen, each, bars);
    else if (each.style !== "points") paintLine(pen, each);
    else paintDots(pen, each, runsOf(each, each.y).flat(), each.x.length > 150 ? 1.5 : 2.5);
  });
  ctx.restore();
}
