import { html } from "../core/html.js";
import { ScaleField } from "../costs/fields.js";
import { Button } from "../ui/buttons.js";
import { Checkbox, NumberField, SelectField, TextField } from "../ui/fields.js";
import { bindTo } from "../ui/form.js";
import { Disclosure } from "../ui/layout.js";
import { MEASURES, measureOptions } from "./measures.js";
import { Treatments } from "./treatments.js";

/**
 * @typedef {object} Props
 * @property {import("./draft.js").Scenario} scenario
 * @property {(changes: import("./draft.js").Scenario) => void} onChange
 * @property {Api<"CostVersion">} pricing
 * @property {number[]} years
 */

const POLICIES = {
  act_now: "Renew poor bridges",
  defer: "Wait five years, then renew",
  as_before: "Go on as in the past",
  do_nothing: "Do nothing",
  rule: "One rule of our own",
  treatments: "Several treatments",
};
const FUNDING = {
  free: "No limit",
  cap: "The same each year",
  caps: "Year by year",
  target: "Whatever a target needs",
};
const FLOORS = { default: "Critical ones", own: "Those at a condition of…", none: "None" };

/** @param {Props} props */
function Funding({ scenario, onChange, pricing, years }) {
  const bind = bindTo(scenario, onChange);
  const millions = { unit: `million ${pricing.currency}`, scale: 1e-6, min: 0 };
  const { funding, caps } = scenario;
  if (funding === "cap")
    return html`<${NumberField} label="Each year" required ...${millions} ...${bind("annual_cap")} />`;
  if (funding === "caps") {
    /** @type {(year: number, index: number) => Children} */
    function field(year, index) {
      const before = years.slice(0, index).findLast((each) => caps?.[each] != null);
      return html`
        <${NumberField}
          label=${String(year)} required=${!index} scale=${1e-6} min=${0} value=${caps?.[year]}
          placeholder=${before ? String(Number(caps?.[before]) / 1e6) : undefined}
          onChange=${(cap) => onChange({ caps: { ...caps, [year]: cap } })}
        />`;
    }
    return html`
      <div class="wide prose">
        <div class="fields years">${years.map(field)}</div>
        <small>In ${millions.unit}. A year that is left empty has the budget of the one before.</small>
      </div>`;
  }
  if (funding !== "target") return null;
  const measure = scenario.measure ?? "poor_area_share";
  const { unit, scale } = MEASURES[measure];
  const last = years.at(-1);
  return html`
    <${SelectField}
      label="Target for" options=${measureOptions("label")} value=${measure}
      onChange=${(measure) => onChange({ measure, target: null })}
    />
    <${NumberField}
      label=${measure.startsWith("poor") ? "At most" : "At least as good as"} required unit=${unit}
      scale=${scale}
      min=${0} max=${unit ? 100 : undefined} ...${bind("target")}
    />
    <${NumberField}
      label="By the end of" whole min=${years[0]} max=${last} placeholder=${String(last)}
      ...${bind("by_year")}
    />`;
}

/** @param {Props} props */
function OwnPolicy({ scenario, onChange, pricing }) {
  const bind = bindTo(scenario, onChange);
  const types = pricing.work_types ?? [];
  const rule = html`
    <${NumberField} label="Due at condition" placeholder="Poor" hint="Or worse" ...${bind("trigger")} />
    <${NumberField} label="Restores to" placeholder="Very good" ...${bind("restores_to")} />
    ${
      !!(types.length || scenario.work_type) &&
      html`
      <${TextField} label="Priced as" suggestions=${types} ...${bind("work_type")} />`
    }`;
  return html`
    <div class="fields">
      ${scenario.policy === "rule" && rule}
      <${ScaleField} blank="That of the inspections" ...${bind("condition_scale")} />
      <${NumberField}
        label="No work for the first" unit="years" whole min=${0} placeholder="0" ...${bind("defer_years")}
      />
    </div>
    ${
      scenario.policy === "treatments" &&
      html`
        <${Treatments}
          treatments=${scenario.treatments ?? []} pricing=${pricing}
          onChange=${(treatments) => onChange({ treatments })}
        />`
    }`;
}

/** @param {Props & {title: string, onCopy?: () => void, onRemove?: () => void}} props */
export function ScenarioForm({ title, onCopy, onRemove, ...props }) {
  const { scenario, onChange } = props;
  const bind = bindTo(scenario, onChange);
  const isIdle = scenario.policy === "do_nothing";
  /** @param {keyof typeof POLICIES | null} policy */
  const choose = (policy) =>
    onChange({ policy, treatments: scenario.treatments?.length ? scenario.treatments : [{}] });
  /** @type {[NonNullable<typeof scenario.objective>, string][]} */
  const objectives = [...measureOptions("aim"), ["worst_first", "The worst bridges first"]];
  const usual = scenario.funding === "target" ? "What the target needs" : "As usual";
  const priorities = html`
    <${Disclosure} title="Priorities, when money is short">
      <div class="fields">
        <${SelectField} label="Spend for" blank=${usual} options=${objectives} ...${bind("objective")} />
        <${SelectField}
          label="Bridges that come first" options=${FLOORS} ...${bind("floor")}
          value=${scenario.floor ?? "default"}
        />
        ${
          scenario.floor === "own" &&
          html`<${NumberField} label="Come first at" hint="Or worse" required ...${bind("safety_floor")} />`
        }
        <${Checkbox}
          label="Bridges with an open structural incident are due at once" wide ...${bind("incidents_first")}
        />
      </div>
    <//>`;
  return html`
    <div class="part" role="group" aria-label=${title}>
      <header>
        <strong>${title}</strong>
        ${onCopy && html`<${Button} small kind="quiet" label=${`Copy ${title}`} onClick=${onCopy}>Copy<//>`}
        ${
          onRemove &&
          html`<${Button} small kind="quiet" icon="trash" label=${`Remove ${title}`} onClick=${onRemove} />`
        }
      </header>
      <div class="fields roomy">
        <${TextField} label="Name" required ...${bind("name")} />
        <${SelectField} label="What is done" options=${POLICIES} ...${bind("policy")} onChange=${choose} />
        ${
          !isIdle &&
          html`
            <${SelectField}
              label="Budget" options=${FUNDING} ...${bind("funding")}
            /><${Funding} ...${props} />`
        }
      </div>
      ${
        (scenario.policy === "rule" || scenario.policy === "treatments") && html`<${OwnPolicy} ...${props} />`
      }
      ${!isIdle && priorities}
    </div>`;
}
