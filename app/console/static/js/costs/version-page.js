import { scopeInWords } from "../bridges/choosing.js";
import { Chart } from "../charts/chart.js";
import { boundsOf } from "../charts/series.js";
import { getFile } from "../core/api.js";
import { date, duration } from "../core/clock.js";
import { listed, money, number, percent, plural, words } from "../core/format.js";
import { html } from "../core/html.js";
import { SELDOM, useLoad } from "../core/loading.js";
import { link } from "../core/router.js";
import { may } from "../core/session.js";
import { inPlainWords } from "../core/wording.js";
import { ReportViewer } from "../reports/viewer.js";
import { Button } from "../ui/buttons.js";
import { Badge, Card, Facts, Page, Tabs, Tile } from "../ui/layout.js";
import { Notice, Pending } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { Backtest, BacktestYears } from "./backtest.js";
import { Drivers } from "./drivers.js";
import { labelOf } from "./labels.js";
import { RecordButton } from "./record-form.js";
import {
  deleteVersion,
  loadVersion,
  makeLive,
  methodName,
  typicalMiss,
  versionLink,
  yearsOf,
} from "./versions.js";

/** @import {Column} from "../ui/table.js" */
/** @import {Version} from "./versions.js" */

/** @param {{version: Version}} props */
function Accuracy({ version }) {
  const { metrics, tested, currency } = version;
  const [actual, predicted] = [tested.map((each) => each.actual), tested.map((each) => each.predicted)];
  const ends = boundsOf([actual, predicted]) ?? [];
  /** @type {import("../charts/series.js").Series[]} */
  const series = [
    { label: "A tested work", x: actual, y: predicted, style: "points" },
    { label: "Exactly right", x: ends, y: ends, style: "dashed", colour: "muted" },
  ];
  const works = `${plural(metrics.records, "work")} of ${metrics.first_year} to ${metrics.last_year}`;
  /** @type {Column<Api<"CostComparison">>[]} */
  const columns = [
    {
      title: "Method",
      wide: true,
      cell: ({ method, recipe }) => methodName(method) + (recipe === "paper" ? ", as in the paper" : ""),
    },
    { title: "Typical miss", numeric: true, cell: typicalMiss },
    { title: "Within 20%", numeric: true, cell: (each) => percent(each.within_20_percent) },
    { title: "Mean error per m²", numeric: true, cell: (each) => money(each.mae, currency) },
    { title: "Took", numeric: true, cell: (each) => duration(Math.ceil(each.seconds)) },
  ];
  const isRandom = metrics.split === "random";
  return html`
    ${
      isRandom &&
      html`<${Notice} tone="warning">Nearly all records are of one year, so no later year was tested.<//>`
    }
    <div class="tiles">
      <${Tile} label="Typical miss" value=${typicalMiss(metrics)} about="For one work, up or down" />
      <${Tile} label="Within 20%" value=${percent(metrics.within_20_percent)} about="Of the tested works" />
      <${Tile}
        label="In the 90% range" value=${percent(metrics.interval_coverage)} about="Should be near 90%"
      />
      <${Tile}
        label="Expected in all" value=${money(metrics.predicted_total, currency)}
        about=${`They cost ${money(metrics.actual_total, currency)}`}
      />
    </div>
    <div class="columns">
      <${Card} title="Estimated against actual" about=${`For ${works}, which the tested fit had not seen.`}>
        <${Chart}
          label="Estimated against actual cost" series=${series} height=${300}
          x=${{ label: `Actual (${currency}/m²)`, log: true }}
          y=${{ label: `Estimated (${currency}/m²)`, log: true }}
        />
      <//>
      <${Backtest} version=${version} />
    </div>
    ${
      version.comparison.length > 0 &&
      html`
        <${Card} title="Methods compared" about="On the same records.">
          <${Table} label="Methods" rows=${version.comparison} columns=${columns} />
        <//>`
    }
    <${BacktestYears} version=${version} />`;
}

/** @param {{version: Version}} props */
function Making({ version }) {
  const { request, currency, screened, tuning, candidates } = version;
  const facts = {
    Method: methodName(version.method),
    Recipe: request.options.recipe === "paper" && "As in the paper",
    Records: `${number(version.records)}, of ${yearsOf(version)}`,
    "The test's records": request.refit ? "Learned from afterwards" : "Never learned from",
    Bridges: scopeInWords(request.filter.bridges),
    "Types of work": listed(version.work_types ?? [], 8),
    "Prices follow": request.price_series,
    "GDP growth": request.gdp_series,
    "Factors left out": listed(request.options.ignore.map(labelOf), 8),
    "Random seed": version.seed,
    "Fingerprint of the data": version.data_hash.slice(0, 12),
  };
  const leftOut = version.left_out.map(
    ({ records, years, reason }) =>
      html`<li>Left out: ${plural(records, "record")} of ${years.join(", ")} (${inPlainWords(reason)}).</li>`,
  );
  /** @type {Column<Api<"Screened">>[]} */
  const replaced = [
    { title: "Record", wide: true, cell: (each) => html`<${RecordButton} id=${each.record_id} />` },
    { title: "Per m²", numeric: true, cell: (each) => money(each.unit_cost, currency) },
    { title: "Replaced with", numeric: true, cell: (each) => money(each.replaced_with, currency) },
  ];
  /** @type {Column<Api<"CostCandidate">>[]} */
  const fits = [
    { title: "Fit", wide: true, cell: (each) => words(each.name) },
    { title: "Typical miss", numeric: true, cell: typicalMiss },
    { title: "Weight", numeric: true, cell: (each) => percent(each.weight) },
  ];
  /** @param {Api<"Trial">} trial */
  const settingsOf = ({ settings }) =>
    Object.entries(settings).map(([name, value]) => `${words(name)} ${number(value)}`);
  /** @type {Column<Api<"Trial">>[]} */
  const trials = [
    { title: "Stage", cell: (each) => words(each.stage) },
    { title: "Settings", wide: true, cell: (each) => settingsOf(each).join(" · ") },
    { title: "Error", numeric: true, cell: (each) => number(each.error) },
  ];
  /** @type {<Row>(title: string, about: string, rows: Row[], columns: Column<Row>[]) => Children} */
  const table = (title, about, rows, columns) =>
    rows.length > 0 &&
    html`
      <${Card} title=${title} about=${about}>
        <${Table} label=${title} rows=${rows} columns=${columns} firstRows=${10} />
      <//>`;
  const libraries = Object.entries(version.libraries).map((pair) => pair.join(" "));
  return html`
    <${Card} title="Settings">
      <${Facts} items=${facts} />
      <ul>${version.price_rise && html`<li>${inPlainWords(version.price_rise.sentence)}</li>`}${leftOut}</ul>
      <small>Trained with ${libraries.join(", ")}.</small>
    <//>
    ${table(
      "Fits that were tried",
      "Each was judged on later records than it learned from.",
      candidates,
      fits,
    )}
    ${table(
      "Outliers",
      "They were replaced for training. The stored records are unchanged.",
      screened,
      replaced,
    )}
    ${table("Tuning", "The settings that were tried.", tuning, trials)}`;
}

/** @param {{version: Version}} props */
function Report({ version: { model, version } }) {
  const load = () => getFile("/models/{model}/versions/{version}/report", { model, version });
  return html`<${ReportViewer} name=${`${model}-${version}`} load=${load} inputs=${[model, version]} />`;
}

const PARTS = [
  { path: "", label: "Accuracy", View: Accuracy },
  { path: "/factors", label: "What drives the cost", View: Drivers },
  { path: "/settings", label: "How it was made", View: Making },
  { path: "/report", label: "Report", View: Report },
];

/** @param {{model: string, version: string, part?: string}} props */
export function CostVersionPage({ model, version: number, part }) {
  const loading = useLoad(() => loadVersion(model, Number(number)), [model, number], SELDOM);
  const heading = {
    title: `${model}, version ${number}`,
    back: { href: link`/cost-models/${model}`, label: model },
  };
  const version = loading.data;
  if (!version) return html`<${Page} ...${heading}><${Pending} from=${loading} /><//>`;
  const { View } = PARTS.find((each) => each.path === `/${part}`) ?? PARTS[0];
  const actions = html`
    <${Button} kind="primary" onClick=${() => makeLive(version)}>Make live…<//>
    <${Button} kind="danger" icon="trash" label="Delete" onClick=${() => deleteVersion(version)} />`;
  return html`
    <${Page}
      ...${heading} badge=${version.is_live && html`<${Badge} tone="good">Live<//>`}
      about=${`${methodName(version.method)} · ${version.currency} · Trained ${date(version.created_at)}`}
      actions=${may("edit") && !version.is_live && actions}
    >
      <${Tabs}
        label="Version"
        links=${PARTS.map(({ path, label }) => ({ label, href: versionLink(version) + path }))}
      />
      <${View} version=${version} />
    <//>`;
}
