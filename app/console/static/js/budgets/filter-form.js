// Which bridges a forecast is for.
import { useState } from "preact/hooks";
import { BridgePicker, useAllBridges } from "../bridges/choosing.js";
import { number, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { labelOf, shownAs, UNITS } from "../costs/labels.js";
import { Button } from "../ui/buttons.js";
import { ListField, NumberField, SelectField } from "../ui/fields.js";
import { Picker } from "../ui/picker.js";

/** @typedef {Record<string, any>} Filter */

const TEXTS = [
  "owner",
  "location",
  "highway_grade",
  "structure_type",
  "superstructure",
  "material",
  "nbi_state",
  "name",
  "timezone",
];
const NUMBERS = [
  "deck_area_m2",
  "length_m",
  "span_m",
  "year_built",
  "year_rebuilt",
  "daily_traffic",
  "truck_percent",
  "traffic_year",
  "latitude",
  "longitude",
  "nbi_year",
];
const SERVICE = { true: "Those in service", null: "Also closed ones", false: "Only closed ones" };

/** @type {(value: unknown, wanted: any) => boolean} */
function fits(value, wanted) {
  if (wanted == null) return true;
  if (typeof wanted !== "object" || Array.isArray(wanted))
    return [wanted].flat().map(String).includes(String(value));
  return typeof value === "number" && value >= (wanted.min ?? value) && value <= (wanted.max ?? value);
}

/** @param {{name: string, wanted: any, bridges: Filter[], onChange(wanted: any): void}} props */
function Condition({ name, wanted, bridges, onChange }) {
  const label = labelOf(name);
  if (name === "bridges")
    return html`<${BridgePicker} label="Chosen bridges" value=${wanted} onChange=${onChange} />`;
  const chosen = [wanted ?? []].flat().map(String);
  if (TEXTS.includes(name)) {
    const groups = Map.groupBy(
      bridges.flatMap((bridge) => bridge[name] ?? []),
      String,
    );
    const values = [...new Set([...groups.keys(), ...chosen])].sort();
    const options = values.map((value) => ({
      value,
      label: shownAs(name, value) ?? value,
      about: number(groups.get(value)?.length ?? 0),
    }));
    return html`
      <${Picker} label=${label} required options=${options} value=${chosen} onChange=${onChange} />`;
  }
  if (typeof wanted !== "object" || Array.isArray(wanted)) {
    return html`
      <${ListField}
        label=${`${label}, one of`} required value=${chosen} onChange=${(list) => onChange(list ?? [])}
      />`;
  }
  /** @type {(end: "min" | "max", word: string) => Children} */
  const bound = (end, word) => html`
    <${NumberField}
      label=${`${label} ${word}`} unit=${UNITS[name]} value=${wanted[end]}
      required=${wanted.min == null && wanted.max == null}
      onChange=${(value) => onChange({ ...wanted, [end]: value })}
    />`;
  return html`<div class="fields">${bound("min", "from")}${bound("max", "up to")}</div>`;
}

/** @param {{filter: Filter, onChange(filter: Filter): void}} props */
export function FilterForm({ filter, onChange }) {
  /** @type {Filter[] | undefined} */
  const bridges = useAllBridges().data;
  const [next, setNext] = useState(/** @type {string | null} */ (null));
  const { in_service, ...conditions } = filter;
  const known = [...TEXTS, ...NUMBERS].filter((name) => bridges?.some((bridge) => bridge[name] != null));
  /** @type {[string, string][]} */
  const offered = ["bridges", ...known]
    .filter((name) => !(name in filter))
    .map((name) => [name, name === "bridges" ? "A list of bridges" : labelOf(name)]);
  const matching = bridges?.filter((bridge) =>
    Object.entries(filter).every(([name, wanted]) => fits(bridge[name === "bridges" ? "id" : name], wanted)),
  );

  /** @param {string} name */
  function condition(name) {
    const { [name]: wanted, ...others } = filter;
    return html`
      <div class="with-button" key=${name}>
        <${Condition}
          name=${name} wanted=${wanted} bridges=${bridges ?? []}
          onChange=${(own) => onChange({ ...filter, [name]: own })}
        />
        <${Button}
          kind="quiet" icon="trash" label=${`Remove ${labelOf(name)}`} onClick=${() => onChange(others)}
        />
      </div>`;
  }

  function narrow() {
    if (next) onChange({ ...filter, [next]: NUMBERS.includes(next) ? {} : [] });
    setNext(null);
  }
  return html`
    <div class="fields roomy">
      <${SelectField}
        label="Bridges" options=${SERVICE} value=${String(in_service)}
        onChange=${(choice) => onChange({ ...filter, in_service: JSON.parse(String(choice)) })}
      />
      <div class="with-button">
        <${SelectField}
          label="Narrow down by" blank="Choose…" options=${offered} value=${next} onChange=${setNext}
        />
        <${Button} disabled=${!next} onClick=${narrow}>Add<//>
      </div>
    </div>
    ${
      Object.keys(conditions).length > 0 &&
      html`<div class="columns">${Object.keys(conditions).map(condition)}</div>`
    }
    ${
      matching &&
      html`
        <p class="muted" role="status">
          ${plural(matching.length, "bridge matches", "bridges match")}. Any without a deck area or an
          inspection is left out, and listed with the forecast.
        </p>`
    }`;
}
