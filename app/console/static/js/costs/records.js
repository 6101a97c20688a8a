import { BridgeField, recordLink } from "../bridges/choosing.js";
import { Chart } from "../charts/chart.js";
import { get, getFile } from "../core/api.js";
import { amount, money, number, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { usePages, useSettled } from "../core/loading.js";
import { useQuery } from "../core/router.js";
import { may } from "../core/session.js";
import { Button } from "../ui/buttons.js";
import { openDialog } from "../ui/dialogs.js";
import { ExportButton } from "../ui/downloads.js";
import { NumberField, SelectField, TextField } from "../ui/fields.js";
import { Card, Page, Tabs } from "../ui/layout.js";
import { Empty, Loaded } from "../ui/states.js";
import { PagedTable, Table } from "../ui/table.js";
import { currenciesOf, useCostSummary } from "./fields.js";
import { scaleInWords } from "./labels.js";
import { everyYear, moneyByYear, sum } from "./money.js";
import { RecordButton, RecordForm } from "./record-form.js";

/** @import {Column} from "../ui/table.js" */
/** @import {CostRecord} from "./record-form.js" */

const TABS = [
  { href: "#/records", label: "Cost records" },
  { href: "#/records/inspections", label: "Inspections" },
  { href: "#/records/series", label: "Economic series" },
];

/** @param {{actions?: Children, children: Children}} props */
export function RecordsFrame({ actions, children }) {
  return html`
    <${Page}
      title="Records" about="What cost models and forecasts learn from." actions=${may("edit") && actions}
    >
      <${Tabs} label="Records" links=${TABS} />
      ${children}
    <//>`;
}

/** @param {string} kind */
export const importButton = (kind) =>
  may("edit", "network") &&
  html`<${Button} kind="primary" icon="upload" href=${`#/import?kind=${kind}`}>Import<//>`;

/** @type {(rows: CostRecord[], withBridge: boolean) => (Column<CostRecord> | false)[]} */
export const recordColumns = (rows, withBridge) => [
  { title: "Record", cell: (each) => html`<${RecordButton} id=${String(each.record_id)} />` },
  withBridge && { title: "Bridge", cell: ({ bridge }) => bridge && recordLink(bridge) },
  { title: "Year", cell: ({ year, complete }) => (complete === false ? `${year}, unfinished` : year) },
  rows.some((each) => each.work_type) && { title: "Type of work", cell: (each) => each.work_type },
  rows.some((each) => each.project) && { title: "Project", cell: (each) => each.project },
  { title: "Condition", numeric: true, cell: (each) => each.condition },
  { title: "Deck area", numeric: true, cell: (each) => amount(each.deck_area_m2, "m²") },
  { title: "Cost", numeric: true, cell: (each) => money(Number(each.cost), each.currency) },
  {
    title: "Per m²",
    numeric: true,
    cell: (each) => money(Number(each.cost) / Number(each.deck_area_m2), each.currency),
  },
];

/** @param {{spent: Api<"SpentYear">[], currency: string}} props */
function Spending({ spent, currency }) {
  const x = everyYear(spent.map((each) => each.year));
  const y = x.map((year) => spent.find((each) => each.year === year)?.cost);
  const [records, cost] = [sum(spent.map((each) => each.records)), sum(spent.map((each) => each.cost))];
  const chart = moneyByYear([{ label: "Spent", x, y, style: "bars" }], currency);
  return html`
    <${Card}
      title="Spent by year"
      about=${`${money(cost, currency)} in ${plural(records, "record")}, in each year's money.`}
    >
      <${Chart} label="Spent by year" height=${170} legend=${false} ...${chart} />
    <//>`;
}

/** @param {{summary: Api<"CostSummary">}} props */
function RecordList({ summary }) {
  const [query, setQuery] = useQuery();
  /** @param {string} name */
  const bind = (name) => ({
    value: query.get(name),
    onChange: (/** @type {string | number | null} */ value) => setQuery({ [name]: value }),
  });
  const [from, to] = ["from", "to"].map((name) => Number(query.get(name)) || null);
  /** @param {number | null} year it may be half typed */
  const whole = (year) => (year && year >= 1800 ? year : null);
  const filter = useSettled({
    bridge: query.get("bridge"),
    project: query.get("project"),
    currency: query.get("currency"),
    work_type: query.get("work"),
    start: whole(from),
    end: whole(to) && Number(to) + 1,
  });
  const records = usePages((cursor) => get("/cost-records", { ...filter, cursor, limit: 50 }), [filter]);
  /** @type {(label: string, name: string, values: string[]) => Children} */
  const choice = (label, name, values) =>
    values.length > 1 &&
    html`<${SelectField} label=${label} blank="Any" options=${values.map(asOption)} ...${bind(name)} />`;
  const exporting = html`
    <${ExportButton}
      name="cost-records" about="All records that match the filters, with their further columns."
      load=${(format) => getFile("/cost-records", { ...filter, format })}
    />`;
  return html`
    <${Card} title="Records" actions=${exporting}>
      <div class="fields filters">
        <${BridgeField} label="Bridge" ...${bind("bridge")} />
        <${TextField} label="Project" ...${bind("project")} />
        ${choice("Type of work", "work", summary.work_types)}
        ${choice("Currency", "currency", currenciesOf(summary))}
        <${NumberField} label="From year" whole ...${bind("from")} value=${from} />
        <${NumberField} label="To year" whole ...${bind("to")} value=${to} />
      </div>
      <${PagedTable}
        label="Cost records" from=${records} columns=${recordColumns(records.data ?? [], true)}
        empty="No record matches" rowKey=${(each) => String(each.record_id)}
      />
    <//>`;
}

/** @type {(value: string) => [string, string]} */
export const asOption = (value) => [value, value];

export function RecordsPage() {
  const actions = html`
    <${Button} icon="plus" onClick=${() => openDialog(html`<${RecordForm} />`)}>Add a record<//>
    ${importButton("records")}`;
  const empty = html`
    <${Card}>
      <${Empty} icon="coins" title="There are no cost records yet" action=${importButton("records")}>
        Import what past works cost. From 20 records on, a model can learn to price new ones.
      <//>
    <//>`;
  /** @param {Api<"CostSummary">} summary */
  const content = (summary) => html`
    <div class="columns">
      ${[...Map.groupBy(summary.years, (each) => each.currency)].map(
        ([currency, spent]) => html`<${Spending} spent=${spent} currency=${currency} />`,
      )}
    </div>
    <${RecordList} summary=${summary} />`;
  return html`
    <${RecordsFrame} actions=${actions}>
      <${Loaded} from=${useCostSummary()}>
        ${(summary) => (summary.years.length ? content(summary) : empty)}
      <//>
    <//>`;
}

/** @type {Column<Api<"InspectedScale">>[]} */
const SCALE_COLUMNS = [
  { title: "Condition scale", wide: true, cell: (each) => scaleInWords(each.condition_scale) },
  { title: "Inspections", numeric: true, cell: (each) => number(each.inspections) },
  { title: "Bridges", numeric: true, cell: (each) => number(each.bridges) },
  { title: "Years", cell: (each) => `${each.first_year} to ${each.last_year}` },
];

export function InspectionsPage() {
  const empty = html`
    <${Empty} icon="list" title="There are no inspections yet" action=${importButton("inspections")}>
      A forecast learns from them how fast bridges deteriorate. They may be on your own scale.
    <//>`;
  return html`
    <${RecordsFrame} actions=${importButton("inspections")}>
      <${Card} title="Inspections" about="Each bridge's own are under its Record tab.">
        <${Loaded} from=${useCostSummary()}>
          ${({ scales }) => html`
            <${Table} label="Scales" rows=${scales} columns=${SCALE_COLUMNS} empty=${empty} />`}
        <//>
      <//>
    <//>`;
}
