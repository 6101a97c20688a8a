// Where an axis has its ticks, and labels that tell each from its neighbours.
import { DAY, fromClock, HOUR, MINUTE, MONTHS, offsetAt, onClock } from "../core/clock.js";
import { fixed, formatted } from "../core/format.js";

const MONTH = 30.4 * DAY;
const STEPS = [
  [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30],
  [1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  [1, 2, 3, 6, 12].map((count) => count * HOUR),
  [1, 2, 4, 7, 14].map((count) => count * DAY),
  [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200].map((count) => count * MONTH),
].flat();
// 1970 began on a Thursday.
const MONDAY = 4 * DAY;

/** @type {(from: number, to: number, step: number) => number[]} */
function multiples(from, to, step) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** @type {(period: Period, step: number, zone: string) => number[]} */
function roundTimes({ start, end }, step, zone) {
  const ahead = offsetAt(start, zone);
  // These go on evenly through a change of the clocks.
  if (step <= HOUR) return multiples(start + ahead, end + ahead, step).map((shown) => shown - ahead);
  if (step < MONTH) {
    const shown = multiples(start + ahead - MONDAY - HOUR, end + ahead - MONDAY + HOUR, step);
    return shown.map((each) => fromClock(each + MONDAY, zone));
  }
  const [first, last] = [start, end].map((time) => new Date((time + ahead) * 1000));
  const month = (/** @type {Date} */ day) => day.getUTCFullYear() * 12 + day.getUTCMonth();
  return multiples(month(first), month(last), Math.round(step / MONTH)).map((count) =>
    fromClock(Date.UTC(Math.floor(count / 12), count % 12) / 1000, zone),
  );
}

/**
 * A label, and the day or year that it belongs to.
 * @type {(clock: string, step: number) => [string, string]}
 */
function labelParts(clock, step) {
  const [year, month, day] = clock.slice(0, 10).split("-");
  const name = MONTHS[Number(month) - 1];
  if (step >= 12 * MONTH) return [year, ""];
  if (step >= MONTH) return [name, year];
  if (step >= DAY) return [`${Number(day)} ${name}`, year];
  const decimals = Math.max(-Math.floor(Math.log10(step)), 0);
  const length = step >= MINUTE ? 5 : 8 + (decimals && decimals + 1);
  return [clock.slice(11, 11 + length), `${Number(day)} ${name}`];
}

/**
 * Round times on the zone's clock. A label has a second line where the day or the year is new.
 * @param {Period} period
 * @param {number} most
 * @param {string} zone
 */
export function timeTicks(period, most, zone) {
  const step = STEPS.find((each) => (period.end - period.start) / each <= most) ?? Math.max(...STEPS);
  const ticks = roundTimes(period, step, zone).filter((time) => time >= period.start && time <= period.end);
  const parts = ticks.map((time) => labelParts(onClock(time, zone), step));
  const labels = parts.map(([own, wider], i) => (wider === parts[i - 1]?.[1] ? own : `${own}\n${wider}`));
  return { ticks, labels };
}

/** @type {[number, string][]} */
const LARGE_SIZES = [
  [1e9, "B"],
  [1e6, "M"],
];

/**
 * With the fewest decimals that state each tick exactly.
 * @param {number[]} ticks
 */
export function numberLabels(ticks) {
  const step = Math.abs(ticks[1] - ticks[0]) || Math.abs(ticks[0]) || 1;
  const largest = Math.max(...ticks.map(Math.abs));
  const [size, suffix] = LARGE_SIZES.find(([each]) => largest >= each && step >= each / 100) ?? [1, ""];
  const isExact = (/** @type {number} */ decimals) =>
    ticks.every((tick) => Math.abs(Number((tick / size).toFixed(decimals)) * size - tick) < step / 1000);
  const decimals = Array.from({ length: 20 }, (_, i) => i).find(isExact) ?? 20;
  return ticks.map((tick) => fixed(tick / size, decimals) + (tick ? suffix : ""));
}

/**
 * For a logarithmic axis: the powers of ten, with 2 and 5 times each where there are few.
 * @type {(low: number, high: number) => number[]}
 */
export function logTicks(low, high) {
  const decades = Math.log10(high / low);
  const powers = multiples(Math.log10(low) - 1, Math.log10(high), Math.ceil(decades / 7) || 1);
  const ticks = powers.flatMap((power) => (decades > 3 ? [1] : [1, 2, 5]).map((each) => each * 10 ** power));
  return ticks.filter((tick) => tick >= low && tick <= high);
}

/** @param {number[]} ticks */
export function logLabels(ticks) {
  if (ticks[0] < 1e-4) return ticks.map((tick) => tick.toExponential(0).replace("-", "−"));
  return ticks.map((tick) =>
    formatted(tick, { notation: tick < 1e5 ? "standard" : "compact", maximumSignificantDigits: 1 }),
  );
}
