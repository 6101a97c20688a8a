// What the pages of cost models share.
import { get, getAll, put, remove } from "../core/api.js";
import { percent, words } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { go, link } from "../core/router.js";
import { may } from "../core/session.js";
import { Button } from "../ui/buttons.js";
import { confirmFirst } from "../ui/dialogs.js";
import { SelectField } from "../ui/fields.js";
import { Card } from "../ui/layout.js";
import { Empty } from "../ui/states.js";
import { toast } from "../ui/toasts.js";

/** @typedef {Api<"CostVersion">} Version */

/** @type {Record<string, string>} */
const METHODS = {
  auto: "Automatic",
  ann: "Neural network",
  cnn: "Convolutional network",
  quadratic: "Quadratic trend",
};

/** @param {string} method */
export const methodName = (method) => METHODS[method] ?? words(method);
/** @param {{mean_absolute_log_error: number} | null | undefined} errors */
export const typicalMiss = (errors) =>
  errors && `×\u00a0${Math.exp(errors.mean_absolute_log_error).toFixed(2)}`;
/** @param {Version} version */
export const yearsOf = (version) => `${version.trained_from} to ${version.trained_until - 1}`;
/** @param {{model: string, version: number}} version */
export const versionLink = ({ model, version }) => link`/cost-models/${model}/versions/${version}`;

export const loadCostModels = async () =>
  (await getAll("/models", {})).filter((each) => each.kind === "cost");

/** @param {Api<"CostVersion"> | Api<"MonitorVersion">} version */
function asCost(version) {
  if (version.kind !== "cost") throw new Error(`'${version.model}' watches a bridge, and is no cost model.`);
  return version;
}

/** @type {(model: string, version: number) => Promise<Version>} */
export const loadVersion = async (model, version) =>
  asCost(await get("/models/{model}/versions/{version}", { model, version }));

/** @param {string} model */
export const loadVersions = async (model) =>
  (await getAll("/models/{model}/versions", { model, reverse: true })).map(asCost);

/**
 * The version that prices an estimate or a forecast: that which is asked for, or else the first live one.
 * @param {string | null | undefined} model
 * @param {number | null | undefined} number
 */
export function usePricing(model, number) {
  async function load() {
    const models = (await loadCostModels()).filter((each) => each.latest_version);
    const chosen = model ?? (models.find((each) => each.live_version) ?? models[0])?.name;
    if (!chosen) return null;
    const versions = await loadVersions(chosen);
    const version = versions.find((each) => (number ? each.version === number : each.is_live));
    if (!versions.length || (number && !version)) throw new Error(`'${chosen}' has no such version.`);
    return { models, versions, version: version ?? versions[0] };
  }
  return useLoad(load, [model, number], { every: 60, keep: true });
}

/** @typedef {NonNullable<ReturnType<typeof usePricing>["data"]>} Pricing */

/** @param {{pricing: Pricing, onChange(choice: {model: string, version: number | null}): void}} props */
export function PricingFields({ pricing: { models, versions, version: own }, onChange }) {
  /** @type {[number, string][]} */
  const numbers = versions.map(({ version, is_live }) => [version, `${version}${is_live ? ", live" : ""}`]);
  return html`
    <${SelectField}
      label="Cost model" options=${Object.fromEntries(models.map(({ name }) => [name, name]))}
      value=${own.model}
      onChange=${(model) => onChange({ model: String(model), version: null })}
    />
    <${SelectField}
      label="Version" options=${numbers} value=${own.version}
      onChange=${(version) => onChange({ model: own.model, version })}
    />`;
}

export function NoModel() {
  const action =
    may("edit") && html`<${Button} kind="primary" href="#/cost-models">Go to the cost models<//>`;
  return html`
    <${Card}>
      <${Empty} icon="coins" title="No cost model has been trained yet" action=${action}>
        Works are priced by a model that has learned from your cost records.
      <//>
    <//>`;
}

/** @param {Version} version */
const inBrief = (version) =>
  `version ${version.version}, in ${version.currency}, which learned from ${yearsOf(version)}.
  In its test it was typically off ${typicalMiss(version.metrics)},
  with ${percent(version.metrics.interval_coverage)} of costs inside their range.`;

/** @param {Version} next */
export async function makeLive(next) {
  const { model, version } = next;
  const { live_version } = await get("/models/{model}", { model });
  const live = live_version ? await loadVersion(model, live_version) : null;
  confirmFirst({
    title: `Make version ${version} live?`,
    consequences: html`
      <p>New estimates and forecasts will use it, also those that other systems ask for.</p>
      <ul>
        <li>
          <strong>Now:</strong> ${live ? inBrief(live) : "no version is live."}
        </li>
        <li><strong>Then:</strong> ${inBrief(next)}</li>
      </ul>
      <p>Stored forecasts and the plan keep their figures, and you can switch back.</p>`,
    action: "Make it live",
    danger: false,
    async onConfirm() {
      await put("/models/{model}/live", { model }, { version });
      toast(`Version ${version} is live.`);
    },
  });
}

/** @param {Version} own */
export function deleteVersion({ model, version }) {
  confirmFirst({
    title: `Delete version ${version}?`,
    consequences: "Its tests and its report go with it, for good. Forecasts that it priced stay.",
    action: "Delete the version",
    async onConfirm() {
      await remove("/models/{model}/versions/{version}", { model, version });
      go(link`/cost-models/${model}`);
    },
  });
}
