// What is known of a bridge apart from its readings.
import { PlannedWorks } from "../budgets/plan.js";
import { getAll } from "../core/api.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { withQuery } from "../core/router.js";
import { may } from "../core/session.js";
import { Inspections } from "../costs/inspections.js";
import { labelOf, shownAs } from "../costs/labels.js";
import { RecordForm } from "../costs/record-form.js";
import { recordColumns } from "../costs/records.js";
import { Button } from "../ui/buttons.js";
import { openDialog } from "../ui/dialogs.js";
import { Card, Facts } from "../ui/layout.js";
import { Loaded } from "../ui/states.js";
import { Table } from "../ui/table.js";

const FACTS = /** @type {const} */ ([
  "owner",
  "location",
  "structure_type",
  "superstructure",
  "material",
  "length_m",
  "span_m",
  "deck_area_m2",
  "year_built",
  "year_rebuilt",
  "highway_grade",
  "daily_traffic",
  "truck_percent",
  "traffic_year",
  "latitude",
  "longitude",
  "nbi_state",
  "nbi_year",
  "in_service",
]);

/** @param {{bridge: string}} props */
function CostRecords({ bridge }) {
  const records = useLoad(() => getAll("/cost-records", { bridge }), [bridge]);
  const add = () => openDialog(html`<${RecordForm} bridge=${bridge} />`);
  const actions = html`
    <${Button} icon="coins" href=${withQuery("#/estimates", { bridge })}>Estimate a cost<//>
    ${may("edit") && html`<${Button} icon="plus" onClick=${add}>Add a record<//>`}`;
  return html`
    <${Card} title="Past works" actions=${actions}>
      <${Loaded} from=${records}>
        ${(rows) => html`
          <${Table}
            label="Cost records" rows=${rows.toSorted((a, b) => b.year - a.year)}
            columns=${recordColumns(rows, false)} empty="No cost is recorded for this bridge"
          />`}
      <//>
    <//>`;
}

/** @param {{bridge: Bridge}} props */
export function BridgeRecord({ bridge: { id, facts, href } }) {
  const shown = Object.fromEntries(FACTS.map((name) => [labelOf(name), shownAs(name, facts[name])]));
  const edit = may("edit") && html`<${Button} icon="edit" href=${`${href}/settings`}>Edit<//>`;
  const plan = useLoad(() => getAll("/planned-works", { bridge: id }), [id]);
  const empty = html`<p class="muted">The plan has no work for this bridge.</p>`;
  return html`
    <${Card} title="Facts" actions=${edit}><${Facts} items=${shown} /><//>
    <${Card} title="Planned work">
      <${Loaded} from=${plan}>${(works) => html`<${PlannedWorks} works=${works} empty=${empty} />`}<//>
    <//>
    ${may("network") && html`<${CostRecords} bridge=${id} />`}
    <${Inspections} bridge=${id} />`;
}
