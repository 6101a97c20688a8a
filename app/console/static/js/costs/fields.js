import { useState } from "preact/hooks";
import { get } from "../core/api.js";
import { html } from "../core/html.js";
import { SELDOM, useLoad } from "../core/loading.js";
import { may } from "../core/session.js";
import { NumberField, SelectField, TextField } from "../ui/fields.js";
import { GRADES, labelOf, SCALES, scaleInWords, UNITS } from "./labels.js";

/** @import {Bound} from "../ui/form.js" */

/** @type {Api<"CostSummary">} */
const NOTHING = { years: [], work_types: [], scales: [] };

/** The records' years, types of work and scales. A key that may not see them gets none. */
export const useCostSummary = () =>
  useLoad(async () => (may("read", "network") ? get("/cost-summary", {}) : NOTHING), [], SELDOM);

/** @param {Api<"CostSummary"> | undefined} summary */
export const currenciesOf = (summary) => [...new Set(summary?.years.map((each) => each.currency))];

const OWN_POINTS = /** @type {const} */ ([
  ["best", "Best condition"],
  ["poor", "First that counts as poor"],
  ["worst", "Worst condition"],
]);

/** @param {Record<string, number | null>} points */
function scaleOf(points) {
  const isWhole = OWN_POINTS.every(([name]) => points[name] != null);
  return isWhole ? OWN_POINTS.map(([name]) => `${name}=${points[name]}`).join(" ") : null;
}

/**
 * A known scale, or an owner's own by three of its points. It goes into an element of the class `fields`.
 * @param {Bound<string | null | undefined> & {blank: string, required?: boolean}} props
 */
export function ScaleField({ blank, required, ...bound }) {
  const inUse = useCostSummary().data?.scales.map((each) => each.condition_scale) ?? [];
  const [typed, setPoints] = useState(/** @type {Record<string, number | null> | null} */ (null));
  const points = typed && scaleOf(typed) === (bound.value ?? null) ? typed : null;
  const scales = new Set([
    ...inUse,
    ...Object.keys(SCALES),
    ...(!points && bound.value ? [bound.value] : []),
  ]);
  const options = Object.fromEntries([...scales].map((scale) => [scale, scaleInWords(scale)]));

  /** @param {string | null} choice */
  function choose(choice) {
    setPoints(choice === "own" ? {} : null);
    bound.onChange(choice === "own" ? null : choice);
  }

  /** @param {Record<string, number | null>} changed */
  function define(changed) {
    setPoints(changed);
    bound.onChange(scaleOf(changed));
  }

  const point = (/** @type {(typeof OWN_POINTS)[number]} */ [name, label]) => html`
    <${NumberField}
      label=${label} required min=${0} value=${points?.[name]}
      onChange=${(value) => define({ ...points, [name]: value })}
    />`;
  return html`
    <${SelectField}
      label="Condition scale" name=${bound.name} blank=${blank} required=${required}
      options=${{ ...options, own: "Our own scale…" }} value=${points ? "own" : bound.value}
      onChange=${choose}
    />
    ${points && OWN_POINTS.map(point)}`;
}

const NUMBERS = ["cost", "condition", "year_built", "year", ...Object.keys(UNITS)];

/**
 * A field of a record or of a planned work, by its name.
 * @param {Bound<any> & {name: string, isNumber?: boolean, suggestions?: string[],
 *   placeholder?: string, required?: boolean}} props
 */
export function FactorField({ isNumber, suggestions, placeholder, ...field }) {
  const { name } = field;
  const label = labelOf(name);
  if (name === "highway_grade") {
    return html`
      <${SelectField} label=${label} blank=${placeholder ?? "Unknown"} options=${GRADES} ...${field} />`;
  }
  const shared = { ...field, label, placeholder };
  if (!(isNumber || NUMBERS.includes(name)))
    return html`<${TextField} ...${shared} suggestions=${suggestions} />`;
  return html`<${NumberField} ...${shared} unit=${UNITS[name]} whole=${name.startsWith("year")} />`;
}
