// Numbers and words as people read them. What is missing shows as a dash.
export const DASH = "–";

/** @typedef {number | null | undefined} Figure */

/** @type {Map<string, Intl.NumberFormat>} */
const formats = new Map();

/**
 * @param {Figure} value
 * @param {Intl.NumberFormatOptions} options
 */
export function formatted(value, options) {
  if (value == null || !Number.isFinite(value)) return DASH;
  const key = JSON.stringify(options);
  const format = formats.get(key) ?? new Intl.NumberFormat("en", { signDisplay: "negative", ...options });
  formats.set(key, format);
  return format.format(value).replace("-", "−");
}

/**
 * To so many significant digits, but never rounding the whole part.
 * @param {Figure} value
 */
export const number = (value, digits = 3) =>
  formatted(value, {
    maximumSignificantDigits: digits,
    maximumFractionDigits: 0,
    roundingPriority: "morePrecision",
  });

/** @type {(value: Figure, unit?: string | null, digits?: number) => string} */
export const amount = (value, unit, digits) =>
  unit && value != null ? `${number(value, digits)}\u00a0${unit}` : number(value, digits);

/** @type {(value: Figure, unit?: string | null, digits?: number) => string} */
export const signed = (value, unit, digits) => (value && value > 0 ? "+" : "") + amount(value, unit, digits);

/** @type {(value: Figure, decimals: number) => string} */
export const fixed = (value, decimals) =>
  formatted(value, { minimumFractionDigits: decimals, maximumFractionDigits: decimals });

/** @param {Figure} share from 0 to 1 */
export const percent = (share, decimals = 0) =>
  formatted(share, { style: "percent", minimumFractionDigits: decimals, maximumFractionDigits: decimals });

/**
 * Such as "USD 1.25M".
 * @type {(value: Figure, currency: string) => string}
 */
export function money(value, currency) {
  if (value == null) return DASH;
  const isLarge = Math.abs(value) >= 1e6;
  const figure = isLarge
    ? formatted(value, { notation: "compact", maximumSignificantDigits: 3 })
    : number(value);
  return `${currency}\u00a0${figure}`;
}

/** @type {(count: number, one: string, many?: string) => string} */
export const plural = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * One of the API's values, such as out_of_range, as words.
 * @param {string} name
 */
export const words = (name) => capitalised(name.replaceAll("_", " "));

/**
 * Such as "A, B and 4 more".
 * @param {string[]} names
 */
export function listed(names, most = 3) {
  const shown = names.length > most + 1 ? [...names.slice(0, most), `${names.length - most} more`] : names;
  return new Intl.ListFormat("en-GB").format(shown);
}

/**
 * Whether `text` holds `search`, in any alphabet's cases.
 * @type {(text: string, search: string) => boolean}
 */
export const holds = (text, search) => text.toLowerCase().includes(search.trim().toLowerCase());
