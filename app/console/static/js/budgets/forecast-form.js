import { useEffect, useState } from "preact/hooks";
import { BridgeField } from "../bridges/choosing.js";
import { post } from "../core/api.js";
import { plural } from "../core/format.js";
import { html } from "../core/html.js";
import { go, link } from "../core/router.js";
import { NoModel, PricingFields, usePricing } from "../costs/versions.js";
import { startJob } from "../jobs/active.js";
import { Button } from "../ui/buttons.js";
import { confirmFirst } from "../ui/dialogs.js";
import { NumberField, SelectField, TextField } from "../ui/fields.js";
import { bindTo, Form } from "../ui/form.js";
import { Card, Disclosure, Page } from "../ui/layout.js";
import { Notice, Pending } from "../ui/states.js";
import { keepDraft, keptDraft, newDraft, requestOf, yearsOf } from "./draft.js";
import { FilterForm } from "./filter-form.js";
import { ScenarioForm } from "./scenario-form.js";

/** @import {Draft, Scenario} from "./draft.js" */
/** @typedef {{draft: Draft, set(changes: Partial<Draft>): void, pricing: Api<"CostVersion">}} Editing */

export const FORECASTS = { href: "#/forecasts", label: "Forecasts" };
const MOST_SCENARIOS = 10;
const MONEY = { nominal: "Each year's prices", real: "The first year's prices" };

/** @param {Editing} props */
function Scenarios({ draft, set, pricing }) {
  const { scenarios } = draft;
  const hasRoom = scenarios.length < MOST_SCENARIOS;
  /** @param {Scenario} scenario */
  const add = (scenario) => set({ scenarios: [...scenarios, scenario] });
  /** @type {(scenario: Scenario, index: number) => Children} */
  const form = (scenario, index) => html`
    <${ScenarioForm}
      title=${`Scenario ${index + 1}`} scenario=${scenario} pricing=${pricing} years=${yearsOf(draft)}
      onChange=${(changes) => set({ scenarios: scenarios.with(index, { ...scenario, ...changes }) })}
      onCopy=${hasRoom ? () => add({ ...scenario, name: `${scenario.name ?? "Scenario"}, copy` }) : undefined}
      onRemove=${scenarios.length > 1 ? () => set({ scenarios: scenarios.toSpliced(index, 1) }) : undefined}
    />`;
  const addCapped = () => add({ policy: "act_now", funding: "cap" });
  return html`
    <${Card}
      title="Scenarios"
      about="Each is a way to look after the bridges. They meet the same luck, so they compare fairly."
    >
      ${scenarios.map(form)}
      <div><${Button} icon="plus" disabled=${!hasRoom} onClick=${addCapped}>Add a scenario<//></div>
    <//>`;
}

/** @param {Editing} props */
function CommittedWorks({ draft, set, pricing }) {
  const { committed } = draft;
  const years = yearsOf(draft);
  /** @type {(work: Draft["committed"][number], index: number) => Children} */
  function row(work, index) {
    const bind = bindTo(work, (changes) =>
      set({ committed: committed.with(index, { ...work, ...changes }) }),
    );
    const remove = () => set({ committed: committed.toSpliced(index, 1) });
    return html`
      <div class="with-button" role="group" aria-label=${`Committed work ${index + 1}`}>
        <div class="fields">
          <${BridgeField} label="Bridge" required ...${bind("bridge")} />
          <${NumberField}
            label="Year" required whole min=${years[0]} max=${years.at(-1)} ...${bind("year")}
          />
          <${NumberField}
            label="Cost" unit=${pricing.currency} min=${0} placeholder="The model's" ...${bind("cost")}
          />
        </div>
        <${Button} kind="quiet" icon="trash" label="Remove this work" onClick=${remove} />
      </div>`;
  }
  const add = () => set({ committed: [...committed, { year: years[0] }] });
  return html`
    <${Disclosure} title=${`Works that are already committed (${committed.length || "none"})`}>
      <p class="muted">They are done in every scenario, and are paid for first.</p>
      ${committed.map(row)}
      <div><${Button} small icon="plus" onClick=${add}>Add a committed work<//></div>
    <//>`;
}

export function NewForecastPage() {
  const [draft, setDraft] = useState(() => keptDraft() ?? newDraft());
  useEffect(() => keepDraft(draft), [draft]);
  /** @param {Partial<Draft>} changes */
  const set = (changes) => setDraft((last) => ({ ...last, ...changes }));
  const bind = bindTo(draft, set);
  const loading = usePricing(draft.model, draft.version);
  const startAgain = () =>
    confirmFirst({
      title: "Start again?",
      consequences: `This form's ${plural(draft.scenarios.length, "scenario")} and settings are cleared.
        Stored forecasts stay.`,
      action: "Clear the form",
      onConfirm: () => setDraft(newDraft()),
    });
  const heading = {
    title: "New forecast",
    back: FORECASTS,
    actions: html`<${Button} onClick=${startAgain}>Start again<//>`,
  };
  if (loading.error && draft.model) {
    const action = html`
      <${Button} small onClick=${() => set({ model: undefined, version: null })}>Use the live model<//>`;
    return html`
      <${Page} ...${heading}>
        <${Pending} from=${loading} /><${Notice} action=${action}>What you typed is kept.<//>
      <//>`;
  }
  if (loading.data === undefined) return html`<${Page} ...${heading}><${Pending} from=${loading} /><//>`;
  if (!loading.data) return html`<${Page} title=${heading.title} back=${FORECASTS}><${NoModel} /><//>`;
  const pricing = loading.data.version;

  async function run() {
    const { model, version } = pricing;
    const send = () => post("/models/{model}/budget-forecasts", { model, version }, requestOf(draft));
    const job = await startJob({ kind: "budget_forecast", model }, send);
    go(link`/forecasts/jobs/${job.id}`);
  }

  const editing = { draft, set, pricing };
  const chancesHint = `By default they are learned from the inspections. Paste a row for each
    condition, best first, with its yearly chances of ending in each.`;
  return html`
    <${Page} ...${heading}>
      <${Form} submit="Run the forecast" disabled=${loading.isLoading} onSubmit=${run}>
        <${Card} title="Period and money">
          <div class="fields">
            <${TextField} label="Forecast's name" placeholder="To find it by" ...${bind("name")} />
            <${NumberField} label="First year" required whole ...${bind("start_year")} />
            <${NumberField}
              label="Length" unit="years" required whole min=${1} max=${60} ...${bind("years")}
            />
            <${SelectField} label="Money in" options=${MONEY} ...${bind("money")} />
            <${NumberField}
              label="Discount rate" unit="% a year" scale=${100} min=${0} max=${50} placeholder="0"
              ...${bind("discount_rate")}
            />
            <${PricingFields} pricing=${loading.data} onChange=${set} />
          </div>
        <//>
        <${Card} title="Bridges">
          <${FilterForm} filter=${draft.filter} onChange=${(filter) => set({ filter })} />
          <${CommittedWorks} ...${editing} />
          <${Disclosure} title="Deterioration and chance">
            <div class="fields">
              <${TextField}
                label="Own chances of deterioration" wide lines=${5} hint=${chancesHint}
                ...${bind("transitions")}
              />
              <${NumberField} label="Random seed" whole min=${0} placeholder="0" ...${bind("seed")} />
            </div>
          <//>
        <//>
        <${Scenarios} ...${editing} />
      <//>
    <//>`;
}
