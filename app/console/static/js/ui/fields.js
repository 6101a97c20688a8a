// Labelled inputs. An empty one has the value null. Put several in an element of the class `fields`.
import { useContext, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { LOCAL_ZONE } from "../core/clock.js";
import { classes, html } from "../core/html.js";
import { Blamed } from "./form.js";

/** @typedef {{label: string, name?: string, hint?: Children, required?: boolean, wide?: boolean}} Labelled */
/**
 * @template T
 * @typedef {Labelled & {value: T | null | undefined, onChange(value: T | null): void}} FieldProps
 */
/** @typedef {{id: string, required?: boolean, "aria-invalid": boolean, "aria-describedby": string}} Wiring */

/** @param {Event} event */
const textOf = (event) => /** @type {HTMLInputElement} */ (event.currentTarget).value;

/** @param {Labelled & {children: (wiring: Wiring) => Children}} props */
export function Field({ label, name, hint, required, wide, children }) {
  const id = useId();
  const isBlamed = useContext(Blamed) === name;
  const place = useRef(/** @type {HTMLDivElement | null} */ (null));
  const reveal = () => place.current?.closest("details")?.setAttribute("open", "");
  useLayoutEffect(() => void (isBlamed && reveal()), [isBlamed]);
  return html`
    <div
      class=${classes("field", wide && "wide")} data-name=${name} data-label=${label} ref=${place}
      onInvalidCapture=${reveal}
    >
      <label for=${id}>${label}</label>
      ${children({ id, required, "aria-invalid": isBlamed, "aria-describedby": `${id}-hint` })}
      ${hint && html`<small id=${`${id}-hint`}>${hint}</small>`}
    </div>`;
}

/**
 * Keeps the text as it is typed for as long as it means `value`, so that "1.0" or "a " can be typed.
 * @template T
 * @param {{value: T | null | undefined, onChange(value: T | null): void}} bound
 * @param {(text: string) => T} parse
 * @param {(value: T) => string} show
 */
function useTyped({ value, onChange }, parse, show = String) {
  const [text, setText] = useState("");
  const meaning = (/** @type {string} */ typed) => (typed.trim() ? parse(typed.trim()) : null);
  const isSame = JSON.stringify(meaning(text)) === JSON.stringify(value ?? null);
  const given = value == null ? "" : show(value);
  return {
    value: isSame ? text : given,
    onInput(/** @type {Event} */ event) {
      setText(textOf(event));
      onChange(meaning(textOf(event)));
    },
  };
}

/**
 * Its value comes without surrounding spaces.
 * @param {FieldProps<string> & {placeholder?: string, suggestions?: string[], lines?: number,
 *   describe?: (suggestion: string) => string | null | undefined,
 *   type?: "text" | "password" | "url" | "email" | "date" | "month" | "datetime-local"}} props
 */
export function TextField({ placeholder, suggestions, describe, lines, type = "text", ...field }) {
  const typed = useTyped(field, String);
  /** @param {Wiring} wiring */
  function input(wiring) {
    const shared = { ...wiring, ...typed, placeholder };
    if (lines) return html`<textarea ...${shared} rows=${lines} />`;
    const list = suggestions && `${wiring.id}-list`;
    const offered = suggestions?.map((each) => html`<option value=${each}>${describe?.(each)}</option>`);
    const kind = /** @type {{}} */ ({ type, list });
    return html`
      <input ...${shared} ...${kind} autocomplete="off" spellcheck=${false} />
      ${list && html`<datalist id=${list}>${offered}</datalist>`}`;
  }
  return html`<${Field} ...${field}>${input}<//>`;
}

/**
 * With `scale` 100, people type per cent and the value is a share.
 * @param {FieldProps<number> & {unit?: string | null, min?: number, max?: number, whole?: boolean,
 *   scale?: number, placeholder?: string}} props
 */
export function NumberField({ unit, min, max, whole, scale = 1, placeholder, ...field }) {
  const tidy = (/** @type {number} */ value) => Number(value.toPrecision(15));
  const typed = useTyped(
    field,
    (text) => tidy(Number(text) / scale),
    (value) => String(tidy(value * scale)),
  );
  const limits = { min, max, step: whole ? 1 : "any", placeholder };
  return html`
    <${Field} ...${field}>
      ${(wiring) => html`
        <div class="with-unit">
          <input type="number" ...${wiring} ...${typed} ...${limits} />${unit && html`<span>${unit}</span>`}
        </div>`}
    <//>`;
}

/**
 * Several texts, typed with commas between them.
 * @param {FieldProps<string[]> & {placeholder?: string}} props
 */
export function ListField({ placeholder, ...field }) {
  const split = (/** @type {string} */ text) => text.split(",").flatMap((each) => each.trim() || []);
  const typed = useTyped(field, split, (values) => values.join(", "));
  return html`
    <${Field} ...${field}>
      ${(wiring) => html`<input type="text" ...${wiring} ...${typed} placeholder=${placeholder} />`}
    <//>`;
}

/**
 * `options` are words by value, or a list of values or of pairs. `blank` names the choice of none.
 * @template {string | number} T
 * @param {Labelled & {options: Record<T, string> | ([T, string] | T)[], blank?: string,
 *   value: string | number | null | undefined, onChange(value: NoInfer<T> | null): void}} props
 */
export function SelectField({ options, blank, ...field }) {
  const listed = Array.isArray(options) ? options : Object.entries(options);
  const pairs = /** @type {[T, string][]} */ (
    listed.map((each) => (Array.isArray(each) ? each : [each, each]))
  );
  /** @param {Event} event */
  const choose = (event) =>
    field.onChange(pairs.find(([value]) => String(value) === textOf(event))?.[0] ?? null);
  return html`
    <${Field} ...${field}>
      ${(wiring) => html`
        <select ...${wiring} value=${String(field.value ?? "")} onChange=${choose}>
          ${blank && html`<option value="">${blank}</option>`}
          ${pairs.map(([value, text]) => html`<option value=${String(value)}>${text}</option>`)}
        </select>`}
    <//>`;
}

/** @param {Labelled & {value: boolean | null | undefined, onChange(value: boolean): void}} props */
export function Checkbox({ label, name, hint, wide, value, onChange }) {
  return html`
    <label class=${classes("checkbox", wide && "wide")} data-name=${name} data-label=${label}>
      <input type="checkbox" checked=${!!value} onChange=${() => onChange(!value)} />
      <span>${label}${hint && html`<small>${hint}</small>`}</span>
    </label>`;
}

/** @param {FieldProps<string> & {placeholder?: string}} props */
export function ZoneField(props) {
  const zones = [...new Set([LOCAL_ZONE, "UTC", ...Intl.supportedValuesOf("timeZone")])];
  return html`<${TextField} ...${props} suggestions=${zones} />`;
}

const DURATION_UNITS = { s: "seconds", min: "minutes", h: "hours", d: "days" };

/**
 * One of the API's durations, such as 10min.
 * @param {FieldProps<string> & {placeholder?: string, unit?: keyof typeof DURATION_UNITS,
 *   units?: Record<string, string>}} props
 */
export function DurationField({ placeholder, unit: firstUnit = "d", units = DURATION_UNITS, ...field }) {
  const [emptyUnit, setEmptyUnit] = useState(/** @type {string} */ (firstUnit));
  const [, count = "", unit = emptyUnit] = field.value?.match(/^([\d.]+)(\w+)$/) ?? [];
  /** @type {(count: string, unit: string) => void} */
  function change(count, unit) {
    setEmptyUnit(unit);
    field.onChange(count ? count + unit : null);
  }
  return html`
    <${Field} ...${field}>
      ${(wiring) => html`
        <div class="with-unit">
          <input
            type="number" ...${wiring} min="1" value=${count} placeholder=${placeholder}
            onInput=${(event) => change(textOf(event), unit)}
          />
          <select aria-label="Unit of time" value=${unit} onChange=${(event) => change(count, textOf(event))}>
            ${Object.entries(units).map(([id, text]) => html`<option value=${id}>${text}</option>`)}
          </select>
        </div>`}
    <//>`;
}

const AGE_UNITS = { d: "days", w: "weeks", mo: "months", y: "years" };

/** @param {FieldProps<string> & {placeholder?: string}} props */
export const AgeField = (props) => html`<${DurationField} ...${props} units=${AGE_UNITS} />`;

/** @param {{label: string, value: string, onChange: (value: string) => void}} props */
export function Search({ label, value, onChange }) {
  return html`
    <input
      type="search" class="search" aria-label=${label} placeholder=${label} value=${value}
      onInput=${(event) => onChange(textOf(event))}
    />`;
}
