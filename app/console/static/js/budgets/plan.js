import { recordLink, useAllBridges } from "../bridges/choosing.js";
import { Chart } from "../charts/chart.js";
import { getAll } from "../core/api.js";
import { dateTime } from "../core/clock.js";
import { capitalised, money, number, percent, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { SELDOM, useLoad } from "../core/loading.js";
import { link, withQuery } from "../core/router.js";
import { may } from "../core/session.js";
import { everyYear, moneyByYear, sum } from "../costs/money.js";
import { Button } from "../ui/buttons.js";
import { Card, Page, Tile } from "../ui/layout.js";
import { Empty, Loaded } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { undoAdoption } from "./adoption.js";
import { forecastName } from "./measures.js";
import { totalOf, WorkList } from "./work-list.js";

/** @import {Column} from "../ui/table.js" */
/** @typedef {Api<"PlannedWorkOut"> & {name?: string | null}} Work */

/** @param {{forecast: number, scenario: string}} origin */
function scenarioLink({ forecast, scenario }) {
  const href = may("network") ? withQuery(link`/forecasts/${forecast}/programme`, { scenario }) : undefined;
  return html`<a href=${href}>${scenario}</a>`;
}

/** @type {Column<Work>[]} */
const COLUMNS = [
  { title: "Year", sort: (work) => work.year, cell: (work) => work.year },
  { title: "Work", cell: (work) => work.treatment && capitalised(work.treatment) },
  { title: "From the scenario", cell: scenarioLink },
  {
    title: "Likelihood",
    numeric: true,
    sort: (work) => work.probability,
    cell: (work) => percent(work.probability),
  },
  {
    title: "Cost",
    numeric: true,
    sort: (work) => work.cost,
    cell: (work) => money(work.cost, work.currency),
  },
];

/**
 * Those of one bridge.
 * @param {{works: Work[], empty: Children}} props
 */
export const PlannedWorks = ({ works, empty }) =>
  html`<${Table} label="Planned work" rows=${works} columns=${COLUMNS} empty=${empty} />`;

/** @param {{works: Work[], currency: string}} props */
function Spending({ works, currency }) {
  const x = everyYear(works.map((work) => work.year));
  const y = x.map((year) => sum(works.filter((work) => work.year === year).map((work) => work.cost)));
  const chart = moneyByYear([{ label: "Planned", x, y, style: "bars" }], currency);
  return html`
    <${Card} title="Planned by year">
      <${Chart} label="Planned by year" height=${190} legend=${false} ...${chart} />
    <//>`;
}

/** @param {{works: Work[]}} props */
function Plan({ works }) {
  const names = new Map(useAllBridges().data?.map(({ id, name }) => [id, name]));
  const named = works
    .map((work) => ({ ...work, name: names.get(work.bridge) }))
    .sort((a, b) => a.year - b.year);
  const [first, last] = [named[0].year, named[named.length - 1].year];
  const thisYear = new Date().getFullYear();
  const next = named.find((work) => work.year >= thisYear)?.year ?? last;
  const soon = named.filter((work) => work.year === next);
  /** @type {Column<Work>} */
  const bridge = {
    title: "Bridge",
    wide: named.some((work) => work.name),
    sort: (work) => work.name ?? work.bridge,
    cell: (work) => recordLink(work.bridge, work.name),
  };
  const bridges = new Set(works.map((work) => work.bridge)).size;
  return html`
    <div class="tiles">
      <${Tile} label="Expected cost" value=${totalOf(works)} about=${`${first} to ${last}`} />
      <${Tile} label="Works" value=${number(works.length)} about=${`On ${plural(bridges, "bridge")}`} />
      <${Tile} label=${`In ${next}`} value=${totalOf(soon)} about=${plural(soon.length, "work")} />
    </div>
    <div class="columns">
      ${[...Map.groupBy(works, (work) => work.currency)].map(
        ([currency, own]) => html`<${Spending} works=${own} currency=${currency} />`,
      )}
    </div>
    <${Card} title="Works"><${WorkList} works=${named} columns=${[bridge, ...COLUMNS]} empty="" /><//>`;
}

function Adoptions() {
  const load = () => Promise.all([getAll("/adoptions", { reverse: true }), getAll("/budget-forecasts", {})]);
  const [adoptions, forecasts] = useLoad(load, [], SELDOM).data ?? [[], []];
  if (!adoptions.length) return null;
  /** @param {Api<"AdoptionOut">} adoption */
  const nameOf = (adoption) =>
    forecastName(forecasts.find((each) => each.forecast === adoption.forecast) ?? adoption);
  /** @type {(Column<Api<"AdoptionOut">> | false)[]} */
  const columns = [
    {
      title: "Scenario",
      wide: true,
      cell: (each) => html`${scenarioLink(each)}<small>${nameOf(each)}</small>`,
    },
    { title: "Adoption", numeric: true, cell: (each) => each.id },
    { title: "When", cell: (each) => dateTime(each.adopted_at) },
    may("edit") && {
      title: "",
      cell: (each) =>
        html`<${Button} small label=${`Undo ${each.scenario}`} onClick=${() => undoAdoption(each)}>Undo…<//>`,
    },
  ];
  return html`
    <${Card}
      title="How the plan came about"
      about="Each adoption replaced the plan for its forecast's bridges. The newest is first."
    >
      <${Table}
        label="Adoptions" rows=${adoptions} columns=${columns} firstRows=${5} rowKey=${(each) => each.id}
      />
    <//>`;
}

export function PlanPage() {
  const plan = useLoad(() => getAll("/planned-works", {}), [], SELDOM);
  const action = may("network") && html`<${Button} kind="primary" href="#/forecasts">Go to the forecasts<//>`;
  const empty = html`
    <${Card}>
      <${Empty} icon="calendar" title="No work is planned" action=${action}>
        When a forecast's scenario is adopted, its programme becomes the plan.
      <//>
    <//>`;
  return html`
    <${Page} title="Plan" about="The works that have been adopted.">
      <${Loaded} from=${plan}>${(works) => (works.length ? html`<${Plan} works=${works} />` : empty)}<//>
      ${may("network") && html`<${Adoptions} />`}
    <//>`;
}
