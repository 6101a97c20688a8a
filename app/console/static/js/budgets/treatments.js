import { html } from "../core/html.js";
import { Button } from "../ui/buttons.js";
import { Checkbox, NumberField, TextField } from "../ui/fields.js";
import { bindTo } from "../ui/form.js";

/** @import {Treatment} from "./draft.js" */

const MOST_TREATMENTS = 12;

/**
 * @param {object} props
 * @param {Treatment[]} props.treatments
 * @param {Api<"CostVersion">} props.pricing
 * @param {(treatments: Treatment[]) => void} props.onChange
 */
export function Treatments({ treatments, pricing: { currency, work_types }, onChange }) {
  /** @type {(treatment: Treatment, index: number) => Children} */
  function fields(treatment, index) {
    const bind = bindTo(treatment, (changes) =>
      onChange(treatments.with(index, { ...treatment, ...changes })),
    );
    const remove = () => onChange(treatments.toSpliced(index, 1));
    const title = `Treatment ${index + 1}`;
    return html`
      <div class="part" role="group" aria-label=${title}>
        <header>
          <strong>${title}</strong>
          ${
            treatments.length > 1 &&
            html`<${Button} small kind="quiet" icon="trash" label=${`Remove ${title}`} onClick=${remove} />`
          }
        </header>
        <div class="fields">
          <${TextField} label="Treatment's name" required placeholder="Such as sealing" ...${bind("name")} />
          <${NumberField}
            label="Due at condition" required hint="Down to the next treatment's" ...${bind("trigger")}
          />
          <${NumberField} label="Restores to" ...${bind("restores_to")} />
          <${NumberField} label="Or improves by" unit="steps" whole min=${0} ...${bind("improves_by")} />
          <${NumberField}
            label="Slows decay by" unit="%" scale=${100} min=${0} max=${100} ...${bind("slows_by")}
          />
          <${NumberField}
            label="Lasts" unit="years" whole min=${0} hint="It isn't repeated sooner"
            ...${bind("lasts_years")}
          />
          <${NumberField}
            label="Own price" unit=${`${currency}/m²`} min=${0} placeholder="The model's"
            ...${bind("unit_cost")}
          />
          ${
            !!(work_types?.length || treatment.work_type) &&
            html`
              <${TextField} label="Or priced as" suggestions=${work_types ?? []} ...${bind("work_type")} />`
          }
          <${NumberField}
            label="Share of that price" unit="%" scale=${100} min=${0} placeholder="100"
            ...${bind("cost_factor")}
          />
          <${Checkbox} label="Replaces the bridge" hint="Its age starts anew" ...${bind("renews")} />
        </div>
      </div>`;
  }
  const add = () => onChange([...treatments, {}]);
  return html`
    ${treatments.map(fields)}
    <div>
      <${Button} small icon="plus" disabled=${treatments.length >= MOST_TREATMENTS} onClick=${add}>
        Add a treatment
      <//>
    </div>`;
}
