// One scenario of a forecast: its works, and its years.
import { recordLink } from "../bridges/choosing.js";
import { get, getFile } from "../core/api.js";
import { amount, capitalised, money, number, percent, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { link, useQuery } from "../core/router.js";
import { moneyRange } from "../costs/money.js";
import { Segmented } from "../ui/buttons.js";
import { ExportButton } from "../ui/downloads.js";
import { Badge, Card } from "../ui/layout.js";
import { Loaded } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { MEASURES } from "./measures.js";
import { WorkList } from "./work-list.js";

/** @import {Column} from "../ui/table.js" */
/** @import {PartProps} from "./forecast-page.js" */
/** @typedef {Api<"ProgrammedWork">} Work */

/** @param {PartProps} props */
function useScenario({ forecast, adoption }) {
  const [query, setQuery] = useQuery();
  const { scenarios } = forecast;
  const usual = scenarios.find((each) => each.works.length) ?? scenarios[0];
  const scenario = scenarios.find((each) => each.name === query.get("scenario")) ?? usual;
  const options = Object.fromEntries(scenarios.map(({ name }) => [name, name]));
  const toolbar = html`
    <div class="toolbar">
      <${Segmented}
        label="Scenario" options=${options} value=${scenario.name}
        onChange=${(scenario) => setQuery({ scenario })}
      />
      <span class="spacer" />
      ${adoption(scenario.name)}
    </div>`;
  return { scenario, toolbar, own: { forecast_id: forecast.forecast, scenario: scenario.name } };
}

/** @param {Work} work */
function reasonOf({ reason, incident }) {
  if (reason === "committed") return html`<${Badge} tone="info">Committed<//>`;
  if (incident)
    return html`<a href=${link`/incidents/${incident}`}><${Badge} tone="danger">Open incident<//></a>`;
  if (reason === "expected")
    return html`<${Badge} title="Its last inspection doesn't call for it yet">Not due yet<//>`;
  return reason === "safety floor" ? html`<${Badge} tone="warning">Safety first<//>` : null;
}

/** @type {(currency: string) => Column<Work>[]} */
const workColumns = (currency) => [
  {
    title: "Bridge",
    wide: true,
    sort: (work) => work.name ?? work.bridge,
    cell: (work) => recordLink(work.bridge, work.name),
  },
  { title: "Year", sort: (work) => work.rank, cell: (work) => work.year },
  { title: "Work", cell: (work) => html`${capitalised(work.treatment ?? "")} ${reasonOf(work)}` },
  {
    title: "Deck area",
    numeric: true,
    sort: (work) => work.deck_area_m2,
    cell: (work) => amount(work.deck_area_m2, "m²"),
  },
  { title: "Last rated", numeric: true, sort: (work) => work.condition, cell: (work) => work.condition },
  { title: "By then", numeric: true, cell: (work) => work.expected_condition },
  {
    title: "Likelihood",
    numeric: true,
    sort: (work) => work.probability,
    cell: (work) => percent(work.probability),
  },
  { title: "Cost", numeric: true, sort: (work) => work.cost, cell: (work) => money(work.cost, currency) },
  {
    title: "90% range",
    numeric: true,
    cell: (work) => html`<span class="muted">${moneyRange(work.lower, work.upper, currency)}</span>`,
  },
];

/** @param {{works: Api<"WorkOverCap">[], currency: string}} props */
function OverCap({ works, currency }) {
  /** @type {Column<Api<"WorkOverCap">>[]} */
  const columns = [
    { title: "Bridge", wide: true, cell: (work) => recordLink(work.bridge, work.name) },
    { title: "Due in", cell: (work) => work.year },
    { title: "Work", cell: (work) => capitalised(work.treatment) },
    { title: "Condition by then", numeric: true, cell: (work) => work.expected_condition },
    { title: "Cost", numeric: true, cell: (work) => money(work.cost, currency) },
    { title: "Year's budget", numeric: true, cell: (work) => money(work.cap, currency) },
  ];
  return html`
    <${Card}
      title=${`${plural(works.length, "work")} too large for the budget`}
      about="Each costs more than a whole year's budget, so it waits for money of its own."
    >
      <${Table} label="Works over the budget" rows=${works} columns=${columns} firstRows=${5} />
    <//>`;
}

/** @param {PartProps} props */
export function Programme(props) {
  const { scenario, toolbar, own } = useScenario(props);
  const { currency } = props.forecast;
  async function load() {
    const { columns } = await get("/budget-forecasts/{forecast_id}/{part}", { ...own, part: "works" });
    const entries = Object.entries(columns);
    const row = (/** @type {number} */ i) =>
      Object.fromEntries(entries.map(([name, cells]) => [name, cells[i]]));
    return /** @type {Work[]} */ (/** @type {unknown} */ ((columns.bridge ?? []).map((_, i) => row(i))));
  }
  const works = useLoad(load, [own], { every: 0 });
  /** @type {(part: "works" | "costs", label: string, about: string) => Children} */
  const exporting = (part, label, about) => html`
    <${ExportButton}
      label=${label} name=${`${scenario.name} ${part}`} about=${about}
      load=${(format) => getFile("/budget-forecasts/{forecast_id}/{part}", { ...own, part, format })}
    />`;
  const actions = html`
    ${exporting("works", "Works", "All of this scenario's works, in the order of funding.")}
    ${exporting("costs", "Costs by bridge", "This scenario's costs by bridge and year.")}`;
  const about = "In the order of funding. A work's likelihood is that of its being done within the period.";
  return html`
    ${toolbar}
    ${scenario.over_cap.length > 0 && html`<${OverCap} works=${scenario.over_cap} currency=${currency} />`}
    <${Card} title="Programme" about=${about} actions=${actions}>
      <${Loaded} from=${works}>
        ${(rows) => html`
          <${WorkList}
            works=${rows.map((work) => ({ ...work, currency }))} columns=${workColumns(currency)}
            empty="This scenario does no work"
          />`}
      <//>
    <//>`;
}

/** @param {PartProps} props */
export function Years(props) {
  const { scenario, toolbar, own } = useScenario(props);
  const { currency, discount_rate } = props.forecast;
  const { years } = scenario;
  const count = MEASURES.poor_bridges.show;
  const isCapped = years.some((year) => year.cap != null);
  /** @type {(title: string, cell: (year: Api<"ForecastYear">) => Children) => Column<Api<"ForecastYear">>} */
  const figure = (title, cell) => ({ title, numeric: true, cell });
  /** @type {Column<Api<"ForecastYear">>} */
  const first = { title: "Year", cell: (year) => html`<strong>${year.year}</strong>` };
  const spending = [
    first,
    figure("Works", (year) => count(year.works)),
    figure("Cost", (year) => money(year.cost, currency)),
    figure("90% range", (year) => moneyRange(year.lower, year.upper, currency)),
    discount_rate > 0 && figure("Discounted", (year) => money(year.discounted, currency)),
    isCapped && figure("Budget", (year) => money(year.cap, currency)),
    isCapped && figure("Chance of overrun", (year) => percent(year.overrun_chance)),
    figure("Backlog", (year) => money(year.backlog, currency)),
    figure("Bridges waiting", (year) => count(year.backlog_bridges)),
  ];
  const states = Object.keys(years[0].conditions).filter((state) =>
    years.some((year) => year.conditions[state] >= 0.5),
  );
  const conditions = [
    first,
    figure("Poor deck area", (year) => percent(year.poor_area_share, 1)),
    figure("Poor bridges", (year) => count(year.poor_bridges)),
    figure("Critical", (year) => count(year.critical_bridges)),
    figure("Mean", (year) => number(year.mean_condition)),
    ...states.map((state) => figure(`At ${state}`, (year) => count(year.conditions[state]))),
  ];
  const exporting = html`
    <${ExportButton}
      name=${`${scenario.name} years`} about="This scenario's money and condition in each year."
      load=${(format) => getFile("/budget-forecasts/{forecast_id}/{part}", { ...own, part: "years", format })}
    />`;
  return html`
    ${toolbar}
    <${Card} title="Money" actions=${exporting}>
      <${Table} label="Money by year" rows=${years} columns=${spending} />
    <//>
    <${Card}
      title="Condition" about="Expected at each year's end, with the number of bridges at each condition."
    >
      <${Table} label="Condition by year" rows=${years} columns=${conditions} />
    <//>`;
}
