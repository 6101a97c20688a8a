// A few wild readings would flatten the rest of a plot, and hide a step in it.
import { boundsOf, median } from "./series.js";

/** @import {Series, Values} from "./series.js" */

// A peak is at most this many points long.
const BRIEF = 2;
// It is left off the scale only if it would squeeze the rest into less than this share of the plot.
const FLAT = 0.05;

/**
 * Running medians. The newest values stay as they are, since they may be the start of a step.
 * @param {Values} [values]
 */
function lasting(values = []) {
  const known = values.filter((value) => value != null);
  const around = (/** @type {number} */ i) => known.slice(Math.max(i - BRIEF, 0), i + BRIEF + 1);
  return known.map((value, i) => (i < known.length - BRIEF ? median(around(i)) : value));
}

/**
 * The bounds of the series with and without their peaks, or null if these flatten nothing.
 * @param {Series[]} series
 */
export function peaksOf(series) {
  const valuesOf = (/** @type {Series} */ each) => [each.y, each.low, each.high];
  const all = boundsOf(series.flatMap(valuesOf));
  const lines = series.filter((each) => each.style !== "points");
  const rest = boundsOf(lines.flatMap(valuesOf).map(lasting));
  if (!all || !rest) return null;
  return rest[1] - rest[0] < FLAT * (all[1] - all[0]) ? { all, rest } : null;
}
