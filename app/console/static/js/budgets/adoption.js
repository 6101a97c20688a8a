// Changing the plan, after showing what that does to it.
import { ask, askRemove, post, remove } from "../core/api.js";
import { money, number, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { go } from "../core/router.js";
import { confirmFirst } from "../ui/dialogs.js";
import { Table } from "../ui/table.js";
import { toast } from "../ui/toasts.js";

/** @type {(works: number, cost: number, currency: string) => string | null} */
const worksFor = (works, cost, currency) =>
  works ? `${plural(works, "work")}, ${money(cost, currency)}` : null;

/** @type {import("../ui/table.js").Column<Api<"PlannedYear">>[]} */
const COLUMNS = [
  { title: "Year", cell: (each) => each.year },
  {
    title: "Now",
    numeric: true,
    cell: (each) => worksFor(each.works_before, each.cost_before, each.currency),
  },
  { title: "Afterwards", numeric: true, cell: (each) => worksFor(each.works, each.cost, each.currency) },
];

/** @param {{change: Api<"PlanChange">}} props */
function PlanChange({ change: { added, removed, kept, years } }) {
  return html`
    <p>
      <strong>${plural(removed, "planned work is", "planned works are")} removed</strong>${" "}
      and ${number(added)} added, and ${number(kept)} keep their year.
    </p>
    <${Table} label="The plan by year" rows=${years} columns=${COLUMNS} firstRows=${10} empty=${null} />`;
}

/** @type {(forecast: Api<"ForecastOut">, scenario: string) => Promise<void>} */
export async function adopt({ forecast: forecast_id, bridges }, scenario) {
  const change = await ask(
    "/budget-forecasts/{forecast_id}/adopt",
    { forecast_id, dry_run: true },
    { scenario },
  );
  confirmFirst({
    title: `Adopt “${scenario}”?`,
    consequences: html`
      <p>
        Its programme replaces the plan for these ${plural(bridges, "bridge")}. Other bridges keep theirs.
      </p>
      <${PlanChange} change=${change} />
      <p>Connected systems are told of each change. You can undo this on the plan's page.</p>`,
    action: "Adopt it",
    danger: change.removed > 0,
    async onConfirm() {
      await post("/budget-forecasts/{forecast_id}/adopt", { forecast_id }, { scenario });
      go("#/plan");
      toast(`“${scenario}” is the plan.`);
    },
  });
}

/** @param {Api<"AdoptionOut">} adoption */
export async function undoAdoption({ id: adoption_id, scenario }) {
  const change = await askRemove("/adoptions/{adoption_id}", { adoption_id, dry_run: true });
  confirmFirst({
    title: `Undo the adoption of “${scenario}”?`,
    consequences: html`
      <p>Its bridges get back the plan that they had before.</p><${PlanChange} change=${change} />`,
    action: "Undo it",
    async onConfirm() {
      await remove("/adoptions/{adoption_id}", { adoption_id });
      toast("The earlier plan is back.");
    },
  });
}
