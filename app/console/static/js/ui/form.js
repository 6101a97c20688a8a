import { createContext } from "preact";
import { useState } from "preact/hooks";
import { ApiError } from "../core/api.js";
import { classes, html } from "../core/html.js";
import { inPlainWords, messageOf } from "../core/wording.js";
import { Notice } from "./states.js";

/**
 * What ties a field to its value.
 * @template T
 * @typedef {{name?: string, value: T, onChange(value: T | null): void}} Bound
 */

/**
 * Ties fields to values that are kept elsewhere, such as those of one row of a form.
 * @template {Record<string, unknown>} Values
 * @param {Values} values
 * @param {(changes: Partial<Values>) => void} set
 * @returns {<Name extends keyof Values & string>(name: Name) => Bound<Values[Name]>}
 */
export const bindTo = (values, set) => (name) => ({
  name,
  value: values[name],
  onChange: (value) => set(/** @type {{}} */ ({ [name]: value })),
});

/**
 * @template T
 * @typedef {T extends object ? {[Name in keyof T]: Filled<Exclude<T[Name], null>>} : T} Filled
 */

/**
 * Without the fields that were left empty, at any depth, so that the server's defaults count.
 * @template T
 * @param {T} values
 * @returns {Filled<T>}
 */
export const withoutNulls = (values) =>
  JSON.parse(JSON.stringify(values, (_name, value) => value ?? undefined));

/**
 * The values of a form. `bind` ties a field to one; name each as the API does, so that errors find it.
 * @template {Record<string, unknown>} Values
 * @param {Values} initial
 */
export function useForm(initial) {
  const [typed, setTyped] = useState(initial);
  const [edited] = useState(() => new Set(/** @type {string[]} */ ([])));
  /** @param {Partial<Values>} changes */
  function set(changes) {
    for (const name of Object.keys(changes)) edited.add(name);
    setTyped((last) => ({ ...last, ...changes }));
  }
  /** Those that were edited: for a PATCH that leaves other people's edits alone. */
  const changed = () =>
    /** @type {Partial<Values>} */ (Object.fromEntries([...edited].map((name) => [name, typed[name]])));
  return { values: typed, set, bind: bindTo(typed, set), changed };
}

/** The name of the field that the last refusal blamed. */
export const Blamed = createContext("");

/**
 * A failure in the words of the fields within `place`, and the name of the one that it blames.
 * @param {unknown} error
 * @param {Element | null} place
 */
function explained(error, place) {
  const fields = /** @type {HTMLElement[]} */ ([...(place?.querySelectorAll("[data-name]") ?? [])]);
  const labels = Object.fromEntries(fields.map(({ dataset }) => [dataset.name, dataset.label]));
  const message = messageOf(error);
  const named = message.match(/^`?([\w.]+)`?:/)?.[1].split(".") ?? [];
  const blamed = (error instanceof ApiError && error.parameter) || named.findLast((name) => name in labels);
  return { text: inPlainWords(message, labels), blamed: blamed ?? "" };
}

/**
 * @typedef {object} FormProps
 * @property {string} submit the button's words
 * @property {() => unknown} onSubmit a failure is shown in the form, and what was typed stays
 * @property {boolean} [danger]
 * @property {boolean} [disabled]
 * @property {Children} [actions] further buttons
 * @property {Children} [children]
 */

/** @param {FormProps} props */
export function Form({ submit, onSubmit, danger, disabled, actions, children }) {
  const [isBusy, setBusy] = useState(false);
  const [failure, setFailure] = useState({ text: "", blamed: "" });

  /** @param {SubmitEvent} event */
  async function send(event) {
    event.preventDefault();
    event.stopPropagation();
    if (isBusy) return;
    const form = /** @type {HTMLFormElement} */ (event.currentTarget);
    setBusy(true);
    setFailure({ text: "", blamed: "" });
    try {
      await onSubmit();
    } catch (error) {
      setFailure(explained(error, form));
    }
    setBusy(false);
  }

  const looks = classes("button", danger ? "danger" : "primary");
  return html`
    <form class="stack" onSubmit=${send}>
      <${Blamed.Provider} value=${failure.blamed}>${children}<//>
      ${failure.text && html`<${Notice} tone="danger">${failure.text}<//>`}
      <div class="row form-actions">
        <button type="submit" class=${looks} disabled=${disabled} aria-busy=${isBusy}>${submit}</button>
        ${actions}
      </div>
    </form>`;
}
