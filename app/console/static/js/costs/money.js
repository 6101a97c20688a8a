import { boundsOf } from "../charts/series.js";
import { DASH, formatted, money } from "../core/format.js";

/** @import {Series, Values} from "../charts/series.js" */

const STEPS = /** @type {const} */ ([
  [1e9, " billion"],
  [1e6, " million"],
  [1e3, " thousand"],
]);

/**
 * The unit in which the largest of these amounts has few digits.
 * @param {(Values | undefined)[]} amounts
 * @param {string} currency
 */
export function moneyUnit(amounts, currency) {
  const largest = boundsOf(amounts)?.[1] ?? 0;
  const [size, name] = STEPS.find(([size]) => largest >= 3 * size) ?? [1, ""];
  const axis = {
    label: currency + name,
    zero: true,
    format: (/** @type {number} */ value) => money(value * size, currency),
  };
  return { size, axis };
}

/**
 * The series and axes for a `Chart` of amounts by year.
 * @param {Series[]} series
 * @param {string} currency
 */
export function moneyByYear(series, currency) {
  const { size, axis } = moneyUnit(
    series.flatMap((each) => [each.y, each.high]),
    currency,
  );
  /** @param {Values} [values] */
  const scaled = (values) => values?.map((value) => value && value / size);
  return {
    series: series.map((each) => ({
      ...each,
      y: scaled(each.y),
      low: scaled(each.low),
      high: scaled(each.high),
    })),
    x: { whole: true },
    y: axis,
  };
}

/**
 * Such as "USD 1.2M to 3.4M".
 * @type {(low: number | null | undefined, high: number | null | undefined, currency: string) => string}
 */
export function moneyRange(low, high, currency) {
  const brief = (/** @type {number | null | undefined} */ value) =>
    formatted(value, { notation: "compact", maximumSignificantDigits: 3 });
  if (low == null) return DASH;
  // "924 to 140M" would read as millions.
  const again = low < 1000 && Number(high) >= 1000 ? `${currency}\u00a0` : "";
  return `${currency}\u00a0${brief(low)} to ${again}${brief(high)}`;
}

/**
 * Each year from the first of these to the last.
 * @param {number[]} years
 */
export function everyYear(years) {
  const [first, last] = boundsOf([years]) ?? [0, -1];
  return Array.from({ length: last - first + 1 }, (_, i) => first + i);
}

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);
