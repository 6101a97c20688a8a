// Fields that name bridges.
import { get, getAll } from "../core/api.js";
import { listed } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad, useSettled } from "../core/loading.js";
import { link } from "../core/router.js";
import { SelectField, TextField } from "../ui/fields.js";
import { Picker } from "../ui/picker.js";
import { Loaded } from "../ui/states.js";

/** @import {FieldProps} from "../ui/fields.js" */
/** @import {Bound} from "../ui/form.js" */

/** Loaded once for each view, since a state has thousands. */
export const useAllBridges = () => useLoad(() => getAll("/bridges", {}), [], { every: 0 });

/** @type {(id: string, name?: string | null) => Children} */
export const recordLink = (id, name) => html`
  <a href=${link`/bridges/${id}/record`}>${name ?? id}</a>${name && html`<small>${id}</small>`}`;

/** @param {string[] | null | undefined} bridges */
export const scopeInWords = (bridges) => (bridges ? listed(bridges) : "All bridges");

/**
 * One bridge's id. Typing part of its name suggests it too.
 * @param {FieldProps<string> & {placeholder?: string}} props
 */
export function BridgeField(props) {
  const search = useSettled(props.value ?? null);
  const found = useLoad(() => get("/portfolio", { search, limit: 20 }), [search], { every: 0, keep: true });
  const named = new Map(found.data?.items.map(({ bridge, name }) => [bridge, name]));
  return html`
    <${TextField} ...${props} suggestions=${[...named.keys()]} describe=${(id) => named.get(id)} />`;
}

/** @param {Bound<string[] | null | undefined> & {label: string}} props */
export function BridgePicker({ label, ...bound }) {
  /** @param {Api<"BridgeOut">[]} bridges */
  function picker(bridges) {
    // A chosen one may have been deleted, or be yet to come.
    const names = new Map(bound.value?.map((id) => [id, /** @type {string | null | undefined} */ (null)]));
    for (const { id, name } of bridges) names.set(id, name);
    const options = [...names].map(([value, name]) => ({
      value,
      label: name ?? value,
      about: name && value,
    }));
    return html`<${Picker} label=${label} required options=${options} ...${bound} />`;
  }
  return html`<${Loaded} from=${useAllBridges()}>${picker}<//>`;
}

/**
 * All bridges, as null, or some. It goes into an element of the class `fields`.
 * @param {Bound<string[] | null | undefined>} bound
 */
export function ScopeField(bound) {
  return html`
    <${SelectField}
      label="Bridges" options=${{ all: "All, also those added later", some: "Only some" }}
      value=${bound.value ? "some" : "all"} onChange=${(scope) => bound.onChange(scope === "all" ? null : [])}
    />
    ${bound.value && html`<div class="wide"><${BridgePicker} label="Which bridges" ...${bound} /></div>`}`;
}
