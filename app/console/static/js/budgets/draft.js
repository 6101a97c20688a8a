// A forecast as its form holds it, and as the API takes it.
import { withoutNulls } from "../ui/form.js";
import { MEASURES } from "./measures.js";

/**
 * @template T
 * @typedef {{[Name in keyof T]?: T[Name] | null}} Blanks any field may be empty for now
 */
/** @typedef {Blanks<Api<"Treatment">>} Treatment */
/** @typedef {Extract<Api<"Scenario">["policy"], string>} Preset */

/**
 * @typedef {object} ScenarioChoices what was typed under one choice is kept while another is tried
 * @property {Preset | "rule" | "treatments"} policy
 * @property {Treatment[]} treatments
 * @property {"free" | "cap" | "caps" | "target"} funding
 * @property {number} annual_cap
 * @property {Record<string, number | null>} caps
 * @property {import("./measures.js").Measure} measure
 * @property {number} target
 * @property {number} by_year
 * @property {"default" | "none" | "own"} floor
 * @property {number} safety_floor
 */
/**
 * @typedef {Blanks<ScenarioChoices & Omit<Api<"Policy">, "treatments"> &
 *   Pick<Api<"Scenario">, "name" | "objective" | "incidents_first">>} Scenario
 */
/**
 * @typedef {Blanks<Omit<Api<"ForecastIn">, "scenarios" | "filter" | "committed" | "transitions">> & {
 *   model?: string, version?: number | null, transitions?: string | null, scenarios: Scenario[],
 *   filter: Record<string, any>, committed: Blanks<Api<"CommittedWork">>[]}} Draft
 */

const KEPT = "spanwatch.forecast";

/** @returns {Draft} */
export const newDraft = () => ({
  start_year: new Date().getFullYear() + 1,
  years: 10,
  money: "nominal",
  filter: { in_service: true },
  committed: [],
  scenarios: [
    { name: "Do nothing", policy: "do_nothing", funding: "free" },
    { name: "Renew when poor", policy: "act_now", funding: "free" },
  ],
});

/**
 * The last one that this tab edited. So a reload or a failed forecast loses nothing that was typed.
 * @returns {Draft | null}
 */
export const keptDraft = () => JSON.parse(sessionStorage.getItem(KEPT) ?? "null");
/** @param {Draft} draft */
export const keepDraft = (draft) => sessionStorage.setItem(KEPT, JSON.stringify(draft));

/** @param {Draft} draft */
export const yearsOf = ({ start_year, years }) =>
  Array.from({ length: Math.min(Math.max(years ?? 0, 0), 60) }, (_, i) => Number(start_year) + i);

/** @type {(scenario: Api<"Scenario">, firstYear: number) => Scenario} */
function scenarioDraft({ policy, annual_cap: cap, target, safety_floor, ...plain }, firstYear) {
  /** @type {Scenario} */
  const draft = { ...plain, funding: "free" };
  if (typeof policy === "string") draft.policy = policy;
  else Object.assign(draft, policy, { policy: policy.treatments.length ? "treatments" : "rule" });

  if (typeof safety_floor === "string") draft.floor = safety_floor;
  else Object.assign(draft, { floor: "own", safety_floor });

  if (target) {
    const [measure, value] =
      Object.entries(target).find(([name, each]) => name in MEASURES && each != null) ?? [];
    Object.assign(draft, { funding: "target", measure, target: value, by_year: target.by_year });
  } else if (typeof cap === "number") {
    Object.assign(draft, { funding: "cap", annual_cap: cap });
  } else if (cap) {
    const first = Object.entries(cap).findLast(([year]) => Number(year) <= firstYear)?.[1];
    Object.assign(draft, { funding: "caps", caps: { ...cap, [firstYear]: first } });
  }
  return draft;
}

/** @type {(forecast: Api<"ForecastOut">, request: Api<"ForecastIn">) => Draft} */
export const draftOf = ({ model, version }, request) => ({
  ...request,
  model,
  version,
  filter: { ...withoutNulls(request.filter), in_service: request.filter.in_service },
  transitions: request.transitions?.map((row) => row.join(" ")).join("\n"),
  scenarios: request.scenarios.map((each) => scenarioDraft(each, request.start_year)),
});

/** @param {Scenario} scenario */
function policyOf({ policy, treatments, trigger, restores_to, work_type, condition_scale, defer_years }) {
  if (policy === "rule") return { trigger, restores_to, work_type, condition_scale, defer_years };
  return policy === "treatments" ? { treatments, condition_scale, defer_years } : policy;
}

/** @type {(scenario: Scenario, years: number[]) => object} */
function fundingOf({ funding, annual_cap, caps, measure, target, by_year }, years) {
  if (funding === "cap") return { annual_cap };
  if (funding === "caps")
    return { annual_cap: Object.fromEntries(years.map((year) => [year, caps?.[year]])) };
  return funding === "target" ? { target: { [measure ?? "poor_area_share"]: target, by_year } } : {};
}

/** @param {string} text a row on each line */
function matrixIn(text) {
  const rows = text.split("\n").map((line) => line.trim().split(/[\s;]+|,\s/));
  const matrix = rows.map((row) => row.map((cell) => Number(cell.replace(",", "."))));
  if (matrix.flat().some(Number.isNaN))
    throw new Error("The chances must be numbers, with spaces between them.");
  return matrix;
}

/**
 * @param {Draft} draft
 * @returns {Sent<"ForecastIn">}
 */
export function requestOf({ model: _, version: __, transitions, ...draft }) {
  /** @param {Scenario} each */
  function scenario(each) {
    const { name, objective, incidents_first, floor, safety_floor } = each;
    const priorities = { objective, incidents_first, safety_floor: floor === "own" ? safety_floor : floor };
    if (each.policy === "do_nothing") return { name, policy: each.policy };
    return { name, policy: policyOf(each), ...priorities, ...fundingOf(each, yearsOf(draft)) };
  }
  const scenarios = /** @type {Sent<"Scenario">[]} */ (draft.scenarios.map(scenario));
  const request = withoutNulls({
    ...draft,
    scenarios,
    transitions: transitions ? matrixIn(transitions) : null,
  });
  return { ...request, filter: { ...request.filter, in_service: draft.filter.in_service } };
}
