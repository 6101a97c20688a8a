import { askPut, get, put } from "../core/api.js";
import { listed, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { confirmFirst } from "../ui/dialogs.js";
import { AgeField } from "../ui/fields.js";
import { Form, useForm } from "../ui/form.js";
import { Card, Page } from "../ui/layout.js";
import { Loaded, Notice } from "../ui/states.js";
import { toast } from "../ui/toasts.js";

const RECORDS = /** @type {const} */ ([
  ["jobs", "Jobs", "job", "Unfinished ones stay, and the latest of each analysis and schedule."],
  ["forecasts", "Forecasts", "forecast", "Those that were adopted stay."],
  ["versions", "Versions of models", "version", "Live and newest ones stay, and those behind an alarm."],
  ["changes", "The change feed", "change", "What a webhook or a recipient has yet to get stays."],
  ["audit", "The audit trail", "audit record", "Check what your archive rules ask for."],
]);

/** @param {{stored: Api<"ServiceRetentionOut">}} props */
function Ages({ stored }) {
  const { bind, changed } = useForm(/** @type {Api<"Ages">} */ (stored));

  async function save() {
    const ages = changed();
    const { due } = await askPut("/retention", { dry_run: true }, ages);
    const going = RECORDS.flatMap(([name, , one]) => (due[name] ? plural(due[name], one) : []));
    async function onConfirm() {
      await put("/retention", {}, ages);
      toast("Saved. Older records are deleted each hour.");
    }
    if (!going.length) return onConfirm();
    const consequences = `${listed(going, 5)} will be deleted now. This can't be undone.`;
    confirmFirst({ title: "Delete what is older?", consequences, action: "Save and delete", onConfirm });
  }

  const field = (/** @type {(typeof RECORDS)[number]} */ [name, label, , hint]) =>
    html`<${AgeField} label=${label} hint=${hint} placeholder="For good" ...${bind(name)} />`;
  const holders = stored.changes_held_by;
  return html`
    ${
      holders.length > 0 &&
      html`<${Notice} tone="warning">Old changes can't go until they have reached ${listed(holders)}.<//>`
    }
    <${Form} submit="Save" onSubmit=${save}><div class="fields">${RECORDS.map(field)}</div><//>`;
}

export function CleanUpPage() {
  const retention = useLoad(() => get("/retention", {}), [], { every: 60 });
  return html`
    <${Page} title="Clean-up" about="How long the service keeps its own records.">
      <${Card} title="Keep for" about="You are told what would go before anything does.">
        <${Loaded} from=${retention}>${(stored) => html`<${Ages} stored=${stored} />`}<//>
      <//>
      <${Card} title="Readings">
        <p>
          Readings are kept for good. To save space, a bridge's settings can reduce its old high-rate readings
          to a summary of each minute.
        </p>
      <//>
    <//>`;
}
