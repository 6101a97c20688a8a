// A training's options. The server says which of them each method reads.
import { html } from "../core/html.js";
import { Checkbox, ListField, NumberField, SelectField } from "../ui/fields.js";

/** @import {Bound} from "../ui/form.js" */
/** @typedef {Sent<"Options">} Options */

/** @type {Record<keyof Options, string>} */
export const TRAINING_LABELS = {
  rule: "Limits",
  false_flag_rate: "Healthy rows to flag",
  test_share: "Final period to test on",
  recipe: "The papers' methods",
  budget_seconds: "Time for each network",
  layers: "Layers",
  units: "Units in a layer",
  window: "Rows that a network sees",
  epochs: "Most epochs",
  batch_size: "Batch size",
  learning_rate: "Learning rate",
  search: "Try several architectures",
  compare: "Also score every method",
  ablation: "Also score random components",
};
const RECIPES = { fast: "With speed-ups", paper: "As published" };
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

/** @param {{schemas: Schemas} & Bound<Options>} props */
export function OptionFields({ schemas, value: stated, onChange }) {
  const usual = Object.entries(schemas).map(([name, schema]) => [name, schema.default]);
  /** @type {Options} */
  const options = { ...Object.fromEntries(usual), ...stated };
  /** @type {<Name extends keyof Options>(name: Name) => {label: string} & Bound<Options[Name]>} */
  const bind = (name) => ({
    name,
    label: TRAINING_LABELS[name],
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
    rule: html`<${SelectField} options=${RULES} ...${bind("rule")} />`,
    false_flag_rate: html`<${NumberField} ...${share} ...${bind("false_flag_rate")} />`,
    test_share: html`<${NumberField} ...${share} ...${bind("test_share")} />`,
    recipe: html`<${SelectField} options=${RECIPES} ...${bind("recipe")} />`,
    budget_seconds: html`
      <${NumberField} unit="s" min=${1} placeholder="Automatic" ...${bind("budget_seconds")} />`,
    layers: html`<${NumberField} ...${count} ...${bind("layers")} />`,
    units: html`<${NumberField} ...${count} ...${bind("units")} />`,
    window: html`<${NumberField} ...${count} ...${bind("window")} />`,
    epochs: html`<${NumberField} ...${count} ...${bind("epochs")} />`,
    batch_size: html`<${NumberField} ...${count} ...${bind("batch_size")} />`,
    learning_rate: html`<${NumberField} min=${0} placeholder="Automatic" ...${bind("learning_rate")} />`,
    search: html`
      <${Checkbox} ...${bind("search")} value=${!!options.search} />
      ${options.search && [searched("layers", "Layers to try"), searched("units", "Units to try")]}`,
    compare: html`<${Checkbox} ...${bind("compare")} value=${!!options.compare} />`,
    ablation: html`<${Checkbox} ...${bind("ablation")} />`,
  };
  return Object.entries(fields).map(([name, field]) => name in schemas && field);
}
