// The figures by which a network's condition is told, and aimed at.
import { number, percent } from "../core/format.js";

/** @typedef {Api<"TargetOut">["measure"]} Measure */

/** @param {number | null | undefined} value */
const count = (value) => number(value == null ? value : Math.round(value));

/** `scale` turns a value into what people type and see. */
export const MEASURES = {
  poor_area_share: {
    label: "Deck area in poor condition",
    aim: "Least deck area in poor condition",
    unit: "%",
    scale: 100,
    show: (/** @type {number | null | undefined} */ share) => percent(share, 1),
  },
  poor_bridges: { label: "Poor bridges", aim: "Fewest poor bridges", unit: null, scale: 1, show: count },
  mean_condition: { label: "Mean condition", aim: "Best mean condition", unit: null, scale: 1, show: number },
  traffic_weighted_condition: {
    label: "Condition, weighted by traffic",
    aim: "Best condition where traffic is",
    unit: null,
    scale: 1,
    show: number,
  },
};

const NAMES = /** @type {Measure[]} */ (Object.keys(MEASURES));

/**
 * @param {"label" | "aim"} wording
 * @returns {[Measure, string][]}
 */
export const measureOptions = (wording) => NAMES.map((name) => [name, MEASURES[name][wording]]);

/** @param {Measure} name */
export function measureAxis(name) {
  const { label, unit, scale, show } = MEASURES[name];
  const format = (/** @type {number} */ value) => show(value / scale);
  return { label: unit ? `${label} (${unit})` : label, zero: name.startsWith("poor"), format };
}

/** @param {{forecast: number, name?: string | null}} forecast */
export const forecastName = ({ forecast, name }) => name ?? `Forecast ${forecast}`;

/** @param {Api<"ForecastOut">} forecast */
export const periodOf = ({ scenarios: [{ years }] }) => ({
  first: years[0].year,
  last: years[years.length - 1].year,
});

/** @param {Api<"ForecastOut">} forecast */
export const moneyInWords = (forecast) =>
  forecast.money === "real" ? `in prices of ${periodOf(forecast).first}` : "in each year's prices";
