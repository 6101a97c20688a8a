// A training's options. The server says which of them each method reads.
import { html } from "../core/html.js";
import { Checkbox, ListField, NumberField, SelectField } from "../ui/fields.js";

/** @typedef {Sent<"Options">} Options */

const RECIPES = { fast: "With Spanwatch's speed-ups", paper: "Exactly as in the paper" };
const RULES = { calibrated: "Calibrated", three_sigma: "The papers' three sigmas" };

/** @typedef {Record<string, {default?: unknown}>} Schemas */

/**
 * The options that apply, by name.
 * @type {(kind: Api<"KindOut"> | undefined, method: string) => Schemas}
 */
export function optionsOf(kind, method) {
  const own = kind?.methods.find((each) => each.name === method);
  return Object.assign({}, kind?.options.properties, own?.options.properties);
}

/** @param {{schemas: Schemas} & import("../ui/form.js").Bound<Options>} props */
export function OptionFields({ schemas, value: stated, onChange }) {
  const usual = Object.entries(schemas).map(([name, schema]) => [name, schema.default]);
  /** @type {Options} */
  const options = { ...Object.fromEntries(usual), ...stated };
  /** @type {<Name extends keyof Options>(name: Name) => import("../ui/form.js").Bound<Options[Name]>} */
  const bind = (name) => ({
    name,
    value: options[name],
    onChange: (value) => onChange({ ...stated, [name]: value }),
  });
  const count = { whole: true, min: 1, placeholder: "Automatic" };
  const share = { unit: "%", scale: 100, min: 0, max: 100 };
  const search = typeof options.search === "object" ? options.search : {};

  /** @type {(name: "layers" | "units", label: string) => Children} */
  function searched(name, label) {
    /** @param {string[] | null} typed */
    const change = (typed) => bind("search").onChange({ ...search, [name]: typed?.map(Number) });
    const value = search[name]?.map(String);
    return html`<${ListField} label=${label} placeholder="Automatic" value=${value} onChange=${change} />`;
  }

  /** @type {Record<keyof Options, Children>} */
  const fields = {
    rule: html`<${SelectField} label="Limits" options=${RULES} ...${bind("rule")} />`,
    false_flag_rate: html`
      <${NumberField} label="Healthy rows to flag" ...${share} ...${bind("false_flag_rate")} />`,
    test_share: html`<${NumberField} label="Final period to test on" ...${share} ...${bind("test_share")} />`,
    recipe: html`<${SelectField} label="The papers' methods" options=${RECIPES} ...${bind("recipe")} />`,
    budget_seconds: html`
      <${NumberField}
        label="Time for each network" unit="s" min=${1} placeholder="Automatic" ...${bind("budget_seconds")}
      />`,
    layers: html`<${NumberField} label="Layers" ...${count} ...${bind("layers")} />`,
    units: html`<${NumberField} label="Units in a layer" ...${count} ...${bind("units")} />`,
    window: html`<${NumberField} label="Rows that a network sees" ...${count} ...${bind("window")} />`,
    epochs: html`<${NumberField} label="Most epochs" ...${count} ...${bind("epochs")} />`,
    batch_size: html`<${NumberField} label="Batch size" ...${count} ...${bind("batch_size")} />`,
    learning_rate: html`
      <${NumberField} label="Learning rate" min=${0} placeholder="Automatic" ...${bind("learning_rate")} />`,
    search: html`
      <${Checkbox} label="Try several architectures" ...${bind("search")} value=${!!options.search} />
      ${options.search && [searched("layers", "Layers to try"), searched("units", "Units to try")]}`,
    compare: html`
      <${Checkbox} label="Also score every method" ...${bind("compare")} value=${!!options.compare} />`,
    ablation: html`<${Checkbox} label="Also score random components" ...${bind("ablation")} />`,
  };
  return Object.entries(fields).map(([name, field]) => name in schemas && field);
}
