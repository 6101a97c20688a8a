// What the pages about monitoring models share.
import { get } from "../core/api.js";
import { date } from "../core/clock.js";
import { link } from "../core/router.js";

/** @typedef {Api<"MonitorVersion">} Version */

export const MODEL_KINDS = { deflection: "Movement and strain", frequency: "Natural frequencies" };
/** @type {Record<string, string>} */
const METHODS = {
  auto: "Automatic",
  mlr: "Linear regression",
  bpnn: "Feed-forward network",
  lstm: "LSTM",
  nlstm: "Nested LSTM",
  lasso: "Lasso",
};

/** @param {string} method */
export const methodName = (method) => METHODS[method] ?? method;

/** @type {(model: string, version: number) => Promise<Version>} */
export async function loadVersion(model, version) {
  const found = await get("/models/{model}/versions/{version}", { model, version });
  if (found.kind === "cost") throw new Error(`'${model}' is a cost model.`);
  return found;
}

/** @param {Version} version */
export const versionLink = ({ bridge, model, version }) =>
  link`/bridges/${bridge}/models/${model}/versions/${version}`;

/** @param {Version} version */
export const titleOf = ({ version, is_live }) => `Version ${version}${is_live ? " (live)" : ""}`;

/** @param {Version} version */
export const targetsOf = (version) => Object.keys(version.metrics);

/** @type {(version: Version, zone: string) => string} */
export const trainedOn = ({ trained_from, trained_until }, zone) =>
  `${date(trained_from, zone)} to ${date(trained_until, zone)}`;

/**
 * Such as "5 sound, 2 weak".
 * @param {Version} version
 */
export function fitnessCounts({ fitness }) {
  const verdicts = Object.values(fitness).map((each) => each.verdict);
  return ["sound", "weak", "unfit"]
    .map((name) => [verdicts.filter((verdict) => verdict === name).length, name])
    .filter(([count]) => count)
    .map((pair) => pair.join(" "))
    .join(", ");
}
