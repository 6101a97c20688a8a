// A chart's scales and axes, as uPlot's options.
import { colour } from "../core/theme.js";
import { boundsOf } from "./series.js";
import { logLabels, logTicks, numberLabels, timeTicks } from "./ticks.js";

/** @import {Content} from "./chart.js" */

/**
 * @typedef {object} Axis
 * @property {string} [label] with its unit
 * @property {string} [zone] makes it a time, on this clock
 * @property {[number, number]} [range] by default, that of the series
 * @property {boolean} [log]
 * @property {boolean} [withoutPeaks] whether brief, wild values may lie off the scale
 * @property {boolean} [zero] whether the range includes zero
 * @property {boolean} [whole] years or counts: ticks only at whole numbers, without separators
 * @property {(value: number) => string} [format] for a value under the pointer
 */

const FONT = "11px system-ui, sans-serif";
// In pixels. Ticks with seconds and their fractions need more room.
const [TICK_ROOM, FINE_TICK_ROOM, LETTER] = [75, 110, 6.4];
export const RIGHT_MARGIN = 16;
const WHOLE_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000];
// A limit further from the readings than this many times their spread would flatten them.
const NEAR = 3;

/** @type {(bounds: [number, number] | null, axis: Axis, share: number) => [number, number]} */
function padded(bounds, { range, log, zero }, share) {
  if (range) return range;
  if (!bounds) return log ? [1, 10] : [0, 1];
  if (log) return [Math.max(bounds[0], bounds[1] / 1e12) / 1.2, bounds[1] * 1.2];
  const [low, high] = zero ? [Math.min(bounds[0], 0), Math.max(bounds[1], 0)] : bounds;
  const size = Math.max(Math.abs(low), Math.abs(high));
  const room = high - low > size * 1e-9 ? (high - low) * share : size / 100 || 1;
  return [zero && low === 0 ? 0 : low - room, high + room];
}

/**
 * @param {Content} content
 * @param {[number, number]} [shown]
 */
function rangesOf({ series, levels = [], x = {}, y = {} }, shown) {
  const values = shown ?? boundsOf(series.flatMap((each) => [each.y, each.low, each.high]));
  const [low, high] = values ?? [0, 0];
  const reach = NEAR * (high - low) || Infinity;
  const near = levels.map(({ value }) => value).filter((at) => at > low - reach && at < high + reach);
  const bars = series.find((each) => each.style === "bars");
  const margin = bars ? 0.6 / Math.max(bars.x.length - 1, 1) : 0.02;
  return {
    x: padded(boundsOf(series.map((each) => each.x)), x, margin),
    y: padded(boundsOf([values ?? [], near]), { zero: !!bars, ...y }, 0.08),
  };
}

/** @type {(axis: Axis) => import("uplot").Axis} */
function numberAxis({ log, whole }) {
  if (whole) return { incrs: WHOLE_STEPS, values: (_plot, ticks) => ticks.map(String) };
  if (!log) return { values: (_plot, ticks) => numberLabels(ticks) };
  return {
    splits: (_plot, _index, low, high) => logTicks(low, high),
    filter: (_plot, ticks) => ticks,
    values: (_plot, ticks) => logLabels(ticks),
  };
}

/** @type {(zone: string) => import("uplot").Axis} */
function timeAxis(zone) {
  let labels = /** @type {string[]} */ ([]);
  return {
    size: 38,
    lineGap: 1.2,
    splits(plot, _index, start, end) {
      const most = end - start < 60 ? plot.width / FINE_TICK_ROOM : Math.max(plot.width / TICK_ROOM, 4);
      const found = timeTicks({ start, end }, most, zone);
      /** @type {(label: string, index: number) => boolean} */
      const fits = (label, index) =>
        (plot.width * (end - found.ticks[index])) / (end - start) + RIGHT_MARGIN >
        (LETTER * label.split("\n")[0].length) / 2;
      labels = found.labels.map((label, index) => (fits(label, index) ? label : ""));
      return found.ticks;
    },
    values: () => labels,
  };
}

/**
 * @param {Content} content
 * @param {boolean} isAligned whether it stands among others, whose plots should begin at the same place
 * @param {[number, number]} [shown] the bounds of the values that must fit; by default, of all
 * @returns {Pick<import("uplot").Options, "scales" | "axes">}
 */
export function axesOf(content, isAligned, shown) {
  const { x = {}, y = {} } = content;
  const ranges = rangesOf(content, shown);
  const look = {
    font: FONT,
    labelFont: FONT,
    labelSize: 18,
    stroke: colour("muted"),
    grid: { stroke: colour("grid"), width: 1 },
    ticks: { show: false },
  };
  /** @type {import("uplot").Axis.Size} */
  const fitLabels = (_plot, labels) =>
    Math.max(isAligned ? 56 : 28, ...(labels ?? []).map((label) => 10 + LETTER * label.length));
  /** @type {import("uplot").Axis.Space} */
  const tickRoom = (_plot, _index, _low, _high, height) => (height > 200 ? 34 : 22);
  return {
    scales: {
      x: { time: false, distr: x.log ? 3 : 1, range: () => ranges.x },
      y: { distr: y.log ? 3 : 1, range: () => ranges.y },
    },
    axes: [
      { ...look, label: x.label, size: 26, space: 60, ...(x.zone ? timeAxis(x.zone) : numberAxis(x)) },
      { ...look, label: y.label, size: fitLabels, space: tickRoom, ...numberAxis(y) },
    ],
  };
}
