// What a chart is made of. Each series has x values of its own, so nothing is moved onto a shared grid.

/** @typedef {(number | null | undefined)[]} Values */

/**
 * @typedef {object} Series
 * @property {string} label
 * @property {number[]} x rising, unless it is drawn as points
 * @property {Values} [y] null breaks the line
 * @property {Values} [low] with `high`, a band
 * @property {Values} [high]
 * @property {"line" | "dashed" | "points" | "bars"} [style]
 * @property {string} [colour] a token; by default series-1, series-2 and so on
 * @property {Set<number>} [afterGap] the points before which the line is broken
 * @property {number | null} [every] the seconds that each point stands for, if it is an envelope
 */

/** @typedef {{start: number, end?: number, label: string, tone: Tone}} Mark a stretch of x, or one value */
/** @typedef {{value: number, label: string, tone: Tone}} Level a line across */

const NEIGHBOURS = 4;
// One missing reading doubles the wait.
const LONGEST_WAIT = 1.8;

/** @param {number[]} values */
export const median = (values) => values.toSorted((a, b) => a - b)[(values.length - 1) >> 1] ?? 0;

/**
 * The points that follow a wait much longer than those on either side. So a logger may change its pace.
 * @param {number[]} times
 * @param {number | null} [every] the shortest wait that there could be, if it is known
 */
export function findGaps(times, every) {
  const waits = times.slice(1).map((time, i) => time - times[i]);
  const shortest = every ?? waits.reduce((a, b) => Math.min(a, b), Infinity);
  const gaps = new Set(/** @type {number[]} */ ([]));
  waits.forEach((wait, i) => {
    if (wait <= LONGEST_WAIT * shortest) return;
    const before = median(waits.slice(Math.max(i - NEIGHBOURS, 0), i));
    const after = median(waits.slice(i + 1, i + 1 + NEIGHBOURS));
    if (wait > LONGEST_WAIT * Math.max(before, after)) gaps.add(i + 1);
  });
  return gaps;
}

/**
 * @param {string} label
 * @param {Api<"Trace">} trace
 * @param {Partial<Series>} [look]
 * @returns {Series}
 */
export function fromTrace(label, { time, value, low, high, every }, look) {
  const band = low && high ? { low, high } : {};
  return { label, x: time, y: value, ...band, every, afterGap: findGaps(time, every), ...look };
}

/** @type {(series: {colour?: string}, index: number) => string} */
export const colourOf = (series, index) => series.colour ?? `series-${(index % 8) + 1}`;

/**
 * The lowest and the highest of the values, or null if there are none.
 * @param {(Values | undefined)[]} lists
 * @returns {[number, number] | null}
 */
export function boundsOf(lists) {
  let [low, high] = [Infinity, -Infinity];
  for (const list of lists) {
    for (const value of list ?? []) {
      if (value == null) continue;
      if (value < low) low = value;
      if (value > high) high = value;
    }
  }
  return low <= high ? [low, high] : null;
}
