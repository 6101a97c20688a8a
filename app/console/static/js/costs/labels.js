// The fields of records, inspections and bridges, which are also the factors of cost models.
import { amount, number, words } from "../core/format.js";
import { inPlainWords } from "../core/wording.js";

/** @type {Record<string, string>} */
export const LABELS = {
  record_id: "Record number",
  deck_area_m2: "Deck area",
  condition_scale: "Condition scale",
  gdp_growth: "GDP growth",
  length_m: "Length",
  span_m: "Longest span",
  work_type: "Type of work",
  year_built: "Year built",
  year_rebuilt: "Year rebuilt",
  highway_grade: "Highway grade",
  condition_class: "Condition class",
  deck_rating: "Deck rating",
  superstructure_rating: "Superstructure rating",
  substructure_rating: "Substructure rating",
  culvert_rating: "Culvert rating",
  in_service: "In service",
  timezone: "Time zone",
  structure_type: "Type of structure",
  daily_traffic: "Vehicles a day",
  truck_percent: "Share of lorries",
  traffic_year: "Year counted",
  size_grade: "Size class",
  nbi_state: "NBI state code",
  nbi_year: "Year of the NBI file",
};

/** @type {Record<string, string>} */
export const UNITS = {
  deck_area_m2: "m²",
  length_m: "m",
  span_m: "m",
  age: "years",
  gdp_growth: "%",
  truck_percent: "%",
};

export const GRADES = { high: "High", medium: "Medium", low: "Low" };
export const COMPONENTS = /** @type {const} */ ([
  "deck_rating",
  "superstructure_rating",
  "substructure_rating",
  "culvert_rating",
]);

/** @param {string} name */
export const labelOf = (name) => (Object.hasOwn(LABELS, name) ? LABELS[name] : words(name));

/** @type {(name: string, value: unknown) => string | null} */
export function shownAs(name, value) {
  if (value == null) return null;
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (name === "condition_scale") return scaleInWords(String(value));
  if (name === "highway_grade") return words(String(value));
  if (typeof value !== "number" || /(^|_)year($|_)/.test(name)) return String(value);
  return Object.hasOwn(UNITS, name) ? amount(value, UNITS[name]).replace("\u00a0%", "%") : number(value, 12);
}

/** @param {string} sentence one of the API's, which may name these fields */
export const withLabels = (sentence) => inPlainWords(sentence, LABELS);

/** @type {Record<string, string>} */
export const SCALES = {
  nbi: "NBI, 9 (best) to 0",
  jtg_class: "JTG class, 1 (best) to 5",
  jtg_score: "JTG score, 100 (best) to 0",
};

/** @type {Record<string, number[]>} */
const POINTS = { nbi: [9, 4, 0], jtg_class: [1, 4, 5], jtg_score: [100, 60, 0] };

/**
 * Its best, its first poor and its worst condition. An owner's own scale states them in its name.
 * @param {string} scale
 */
export const pointsOf = (scale) => POINTS[scale] ?? scale.match(/[\d.]+/g)?.map(Number) ?? [];

/** @param {string} scale */
export function scaleInWords(scale) {
  const [best, poor, worst] = pointsOf(scale);
  return SCALES[scale] ?? `${best} (best) to ${worst}, poor from ${poor}`;
}
