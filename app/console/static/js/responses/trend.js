// A response's offset from its baseline, and its rate.
import { get } from "../core/api.js";
import { amount, DASH, percent, signed, words } from "../core/format.js";
import { classes, html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { link, withQuery } from "../core/router.js";
import { Badge } from "../ui/layout.js";

/** @typedef {Api<"TrendOut">} Trend */

/** @type {Record<Api<"Fitness">["verdict"], Tone>} */
const FITNESS = { sound: "good", weak: "neutral", unfit: "danger" };

/** @param {Bridge} bridge */
export function useTrends({ id, status }) {
  const load = async () => (await get("/bridges/{bridge}/trends", { bridge: id })).items;
  return useLoad(load, [id, status.judged_until, status.fitness], { every: 30, keep: true });
}

/** @param {Trend} trend */
export const inTolerances = ({ offset, tolerance }) => Math.abs(offset ?? 0) / tolerance;

/** @type {(bridge: Bridge, trend: Trend) => string} */
export const responseLink = (bridge, { channel, model }) =>
  withQuery(link`/bridges/${bridge.id}/responses/${channel}`, { model });

/** @param {Trend} trend */
export const rateOf = ({ rate_per_day: rate, unit }) =>
  rate == null ? DASH : `${signed(rate, unit, 2)}/day`;

/**
 * A rate whose interval includes zero may be no movement at all, or one that isn't proven yet.
 * @param {Trend} trend
 */
export const rateTitle = ({ rate_lower: low, rate_upper: high }) =>
  low != null && high != null && low <= 0 && high >= 0 ? "Rate (unproven)" : "Rate";

/** @type {(low: number | null | undefined, high: number | null | undefined) => string} */
const between = (low, high) => (low == null ? "" : `${signed(low)} to ${signed(high)}`);
/** @param {Trend} trend */
export const offsetRange = (trend) => between(trend.offset_lower, trend.offset_upper);
/** @param {Trend} trend */
export const rateRange = (trend) => between(trend.rate_lower, trend.rate_upper);

/**
 * How much of its tolerance the offset has used.
 * @param {{trend: Trend}} props
 */
export function ToleranceBar({ trend }) {
  const share = inTolerances(trend);
  const label = `${percent(share)} of the tolerance of ${amount(trend.tolerance, trend.unit)}`;
  const tone = share >= 1 ? "danger" : share >= 0.7 && "warning";
  return html`
    <span class=${classes("meter", tone)} role="img" aria-label=${label} title=${label}>
      <i style=${{ width: `${100 * Math.min(share, 1)}%` }} />
    </span>`;
}

/** @param {{of: Api<"Fitness"> | undefined}} props */
export function Fitness({ of }) {
  if (!of) return null;
  return html`<${Badge} tone=${FITNESS[of.verdict]} title=${of.reason}>${words(of.verdict)}<//>`;
}

/** @type {(bridge: Bridge, trend: Trend) => Api<"Fitness"> | undefined} */
export const fitnessOf = ({ status }, { channel, model }) =>
  status.fitness.find((each) => each.channel === channel && each.model === model);
