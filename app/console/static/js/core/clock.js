// Times on a bridge's clock. An instant is seconds since 1970, or the API's ISO text.
import { DASH, plural } from "./format.js";

export const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
export const LOCAL_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
export const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/** @typedef {string | number} Instant */

/** @param {Instant} time */
export const seconds = (time) => (typeof time === "string" ? Date.parse(time) / 1000 : time);
/** @param {number} time */
export const iso = (time) => new Date(Math.round(time * 1000)).toISOString();
/** @param {Period} period */
export const isoPeriod = ({ start, end }) => ({ start: iso(start), end: iso(end) });
export const now = () => Date.now() / 1000;

/** @type {Map<string, Intl.DateTimeFormat>} */
const offsetFormats = new Map();

/**
 * How many seconds the zone's clock is ahead of UTC. A zone is a name, or an offset like +01:00.
 * @param {number} time
 * @param {string} zone
 */
export function offsetAt(time, zone) {
  let text = zone;
  if (!/^[+-]/.test(zone)) {
    const format =
      offsetFormats.get(zone) ??
      new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" });
    offsetFormats.set(zone, format);
    text = format.format(time * 1000);
  }
  const [, sign, hours = 0, minutes = 0] = text.match(/([+\-−])(\d\d):(\d\d)/) ?? [];
  return (sign === "+" ? 1 : -1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
}

/**
 * What the zone's clock shows, as 2026-01-31T15:00:00.000.
 * @type {(time: Instant, zone: string) => string}
 */
export const onClock = (time, zone) => iso(seconds(time) + offsetAt(seconds(time), zone)).slice(0, -1);

/**
 * The instant at which the zone's clock shows `shown`, which counts seconds as if it were UTC.
 * @type {(shown: number, zone: string) => number}
 */
export const fromClock = (shown, zone) => shown - offsetAt(shown - offsetAt(shown, zone), zone);

/**
 * To the minute, as a field for a date and a time holds it.
 * @type {(time: Instant, zone: string) => string}
 */
export const toField = (time, zone) => onClock(time, zone).slice(0, 16);
/** @type {(text: string, zone: string) => number} */
export const fromField = (text, zone) => fromClock(seconds(`${text}Z`), zone);

/**
 * Such as "31 Jan 2026".
 * @param {Instant | null | undefined} time
 */
export function date(time, zone = LOCAL_ZONE) {
  if (time == null) return DASH;
  const [year, month, day] = onClock(time, zone).slice(0, 10).split("-").map(Number);
  return `${day}\u00a0${MONTHS[month - 1]}\u00a0${year}`;
}

/**
 * Such as "31 Jan 2026, 15:00". With `isExact`, also the seconds and their fraction where there are any.
 * @param {Instant | null | undefined} time
 */
export function dateTime(time, zone = LOCAL_ZONE, isExact = false) {
  if (time == null) return DASH;
  const clock = onClock(time, zone).slice(11);
  return `${date(time, zone)}, ${isExact ? clock.replace(/(:00)?\.000$/, "") : clock.slice(0, 5)}`;
}

/** @type {[string, number][]} */
const LENGTHS = [
  ["year", 365 * DAY],
  ["month", 30.4 * DAY],
  ["day", DAY],
  ["hour", HOUR],
  ["minute", MINUTE],
];

/**
 * Such as "36 hours".
 * @param {number} length in seconds
 */
export function duration(length) {
  const isWhole = (/** @type {number} */ size) => length === size;
  const [unit, size] = LENGTHS.find(([, size]) => length >= 2 * size || isWhole(size)) ?? ["second", 1];
  return plural(length < 2 ? length : Math.round(length / size), unit);
}

/** @param {Instant | null | undefined} time */
export function ago(time) {
  if (time == null) return DASH;
  const past = now() - seconds(time);
  if (Math.abs(past) < 2 * MINUTE) return "just now";
  return past > 0 ? `${duration(past)} ago` : `in ${duration(-past)}`;
}

/** @type {Record<string, number>} */
const UNIT_SECONDS = { d: DAY, h: HOUR, min: MINUTE, s: 1, ms: 0.001 };

/**
 * The seconds in one of the API's durations, such as 10min.
 * @param {string} text
 */
export const lengthOf = (text) => Number.parseInt(text, 10) * UNIT_SECONDS[text.replace(/[\d\s]/g, "")];
