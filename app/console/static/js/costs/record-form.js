import { BridgeField } from "../bridges/choosing.js";
import { get, orNull, post, put, remove } from "../core/api.js";
import { asJsonFile } from "../core/files.js";
import { money } from "../core/format.js";
import { html } from "../core/html.js";
import { may } from "../core/session.js";
import { Button } from "../ui/buttons.js";
import { confirmFirst, Dialog, FormDialog, openDialog } from "../ui/dialogs.js";
import { SelectField, TextField } from "../ui/fields.js";
import { useForm } from "../ui/form.js";
import { Disclosure, Facts } from "../ui/layout.js";
import { toast } from "../ui/toasts.js";
import { currenciesOf, FactorField, ScaleField, useCostSummary } from "./fields.js";
import { labelOf, shownAs } from "./labels.js";

/** @typedef {Api<"Record-Output">} CostRecord */

const MAIN = ["record_id", "bridge", "year", "cost", "currency", "work_type", "project", "complete"];
const OF_BRIDGE = [
  "deck_area_m2",
  "highway_grade",
  "year_built",
  "length_m",
  "span_m",
  "superstructure",
  "location",
];
const PLACED = [...MAIN, ...OF_BRIDGE, "condition", "condition_scale"];

/** @param {CostRecord} record */
function deleteRecord({ record_id, cost, currency, year }) {
  confirmFirst({
    title: `Delete record ${record_id}?`,
    consequences: `Its ${money(Number(cost), currency)} of ${year} won't count in later trainings.
      Versions that have learned from it stay as they are.`,
    action: "Delete the record",
    async onConfirm() {
      await remove("/cost-records/{record_id}", { record_id: String(record_id) });
      toast("The record is deleted.");
    },
  });
}

/** @param {{record?: CostRecord, bridge?: string}} props without a `record`, it adds one */
export function RecordForm({ record, bridge }) {
  const { values, bind, set } = useForm(
    /** @type {Record<string, any>} */ (record ?? { bridge, gdp_growth: null }),
  );
  const summary = useCostSummary().data;

  async function save() {
    const { record_id } = values;
    if (!record && record_id && (await orNull(get("/cost-records/{record_id}", { record_id })))) {
      throw new Error(`There is already a record ${record_id}. Give another number, or none.`);
    }
    if (record_id) await put("/cost-records/{record_id}", { record_id }, values);
    else if (!(await post("/cost-records", {}, asJsonFile([values]))).created) {
      throw new Error("A record that says the same is already stored. To add a second, give it a number.");
    }
    toast("The record is saved.");
  }

  /** @param {string} name */
  const field = (name) =>
    html`<${FactorField} ...${bind(name)} name=${name} isNumber=${typeof record?.[name] === "number"} />`;
  const further = Object.keys(values).filter((name) => !PLACED.includes(name));
  const actions =
    record &&
    html`<span class="spacer" /><${Button} kind="danger" onClick=${() => deleteRecord(record)}>Delete…<//>`;
  return html`
    <${FormDialog}
      title=${record ? `Record ${record.record_id}` : "New cost record"} wide submit="Save" onSubmit=${save}
      actions=${actions}
    >
      <div class="fields">
        <${BridgeField} label="Bridge" ...${bind("bridge")} />
        <${FactorField} required ...${bind("year")} name="year" />
        <${FactorField} suggestions=${summary?.work_types} ...${bind("work_type")} name="work_type" />
        <${FactorField} required ...${bind("cost")} name="cost" />
        <${TextField} label="Currency" required suggestions=${currenciesOf(summary)} ...${bind("currency")} />
        <${SelectField}
          label="Complete" blank="Not stated"
          options=${{ true: "Yes", false: "No, so it isn't learned from" }}
          value=${String(values.complete ?? "")}
          onChange=${(choice) => set({ complete: choice ? choice === "true" : null })}
        />
        ${field("project")}
        ${!record && field("record_id")}
      </div>
      <h3>The bridge before the work</h3>
      <div class="fields">
        ${field("condition")}
        <${ScaleField} blank="None" required=${values.condition != null} ...${bind("condition_scale")} />
        ${OF_BRIDGE.map(field)}
      </div>
      <small>What is left empty is taken from the bridge and its inspections.</small>
      <${Disclosure} title="Further factors"><div class="fields">${further.map(field)}</div><//>
    <//>`;
}

/** @param {CostRecord} record */
export function openRecord(record) {
  if (may("edit")) return openDialog(html`<${RecordForm} record=${record} />`);
  const facts = Object.entries(record).map(([name, value]) => [labelOf(name), shownAs(name, value)]);
  openDialog(
    html`
      <${Dialog} title=${`Record ${record.record_id}`}><${Facts} items=${Object.fromEntries(facts)} /><//>`,
  );
}

/** @param {{id: string}} props */
export function RecordButton({ id }) {
  const open = async () => openRecord(await get("/cost-records/{record_id}", { record_id: id }));
  return html`<${Button} kind="link" onClick=${open}>${id}<//>`;
}
