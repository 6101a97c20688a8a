import { get, remove } from "../core/api.js";
import { date } from "../core/clock.js";
import { percent, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { SELDOM, useLoad } from "../core/loading.js";
import { go, link, withQuery } from "../core/router.js";
import { may } from "../core/session.js";
import { useActiveJobs } from "../jobs/active.js";
import { Jobs } from "../jobs/progress.js";
import { Button } from "../ui/buttons.js";
import { confirmFirst, openDialog } from "../ui/dialogs.js";
import { Badge, Card, Page } from "../ui/layout.js";
import { Empty, Loaded, Notice, Pending } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { useCostSummary } from "./fields.js";
import { importButton } from "./records.js";
import { TrainingForm } from "./training.js";
import {
  loadCostModels,
  loadVersion,
  loadVersions,
  makeLive,
  methodName,
  typicalMiss,
  versionLink,
  yearsOf,
} from "./versions.js";

/** @import {Column} from "../ui/table.js" */
/** @import {Version} from "./versions.js" */

const BACK = { href: "#/cost-models", label: "Cost models" };

async function loadWithLive() {
  const withLive = (await loadCostModels()).map(async (model) => ({
    ...model,
    live: model.live_version ? await loadVersion(model.name, model.live_version) : null,
  }));
  return Promise.all(withLive);
}

/** @param {{model: Api<"ModelOut">}} props */
function State({ model: { name, live_version } }) {
  if (useActiveJobs({ kind: "train", model: name }).length) return html`<${Badge} tone="info">Training<//>`;
  if (!live_version) return html`<${Badge} tone="warning">Nothing live<//>`;
  return html`<${Badge} tone="good">Version ${live_version} live<//>`;
}

/** @type {Column<Awaited<ReturnType<typeof loadWithLive>>[number]>[]} */
const MODEL_COLUMNS = [
  { title: "Model", wide: true, cell: ({ name }) => html`<a href=${link`/cost-models/${name}`}>${name}</a>` },
  { title: "State", cell: (model) => html`<${State} model=${model} />` },
  { title: "Currency", cell: ({ live }) => live?.currency },
  {
    title: "Learned from",
    cell: ({ live }) => live && `${plural(live.records, "record")}, ${yearsOf(live)}`,
  },
  { title: "Typical miss", numeric: true, cell: ({ live }) => typicalMiss(live?.metrics) },
];

export function CostModelsPage() {
  const models = useLoad(loadWithLive, [], SELDOM);
  const hasNoRecords = useCostSummary().data?.years.length === 0;
  const open = () => openDialog(html`<${TrainingForm} />`);
  const add =
    may("edit") &&
    !hasNoRecords &&
    html`<${Button} kind="primary" icon="plus" onClick=${open}>New cost model<//>`;
  const empty = html`
    <${Empty}
      icon="coins" title="There are no cost models yet" action=${hasNoRecords && importButton("records")}
    >
      ${
        hasNoRecords
          ? "A model learns from what past works cost, so import those first."
          : "Training one on your records takes about a minute."
      }
    <//>`;
  return html`
    <${Page} title="Cost models" about="Each learns from past works what a m² of deck costs." actions=${add}>
      <${Card}>
        <${Loaded} from=${models}>
          ${(rows) => html`
            <${Table} label="Cost models" rows=${rows} columns=${MODEL_COLUMNS} empty=${empty} />`}
        <//>
      <//>
    <//>`;
}

/** @type {Column<Version>[]} */
const VERSION_COLUMNS = [
  {
    title: "Version",
    wide: true,
    cell: (each) => html`
      <a href=${versionLink(each)}>Version ${each.version}</a>
      <small>${methodName(each.method)}, ${date(each.created_at)}</small>`,
  },
  {
    title: "Learned from",
    cell: (each) => html`${yearsOf(each)}<small>${plural(each.records, "record")}</small>`,
  },
  {
    title: "Tested on",
    cell: ({ metrics: { first_year, last_year, records } }) =>
      html`${first_year} to ${last_year}<small>${plural(records, "record")}</small>`,
  },
  { title: "Typical miss", numeric: true, cell: (each) => typicalMiss(each.metrics) },
  { title: "In the 90% range", numeric: true, cell: (each) => percent(each.metrics.interval_coverage) },
  {
    title: "Expected, of spent",
    numeric: true,
    cell: ({ metrics }) => percent(metrics.predicted_total / metrics.actual_total),
  },
  { title: "Miss in backtests", numeric: true, cell: (each) => typicalMiss(each.backtest) },
  {
    title: "",
    cell: (each) =>
      each.is_live
        ? html`<${Badge} tone="good">Live<//>`
        : may("edit") && html`<${Button} small onClick=${() => makeLive(each)}>Make live…<//>`,
  },
];

/** @param {{model: string, versions: Version[]}} props */
function Removal({ model, versions }) {
  const switchOff = () =>
    confirmFirst({
      title: "Leave no version live?",
      consequences: "Other systems' estimates and forecasts are refused, unless they name a version.",
      action: "Switch it off",
      onConfirm: () => remove("/models/{model}/live", { model }),
    });
  const erase = () =>
    confirmFirst({
      title: `Delete ${model}?`,
      consequences: `This deletes ${plural(versions.length, "version")} for good, and cancels its jobs.
        The cost records, stored forecasts and the plan stay.`,
      action: "Delete the model",
      typed: model,
      async onConfirm() {
        await remove("/models/{model}", { model });
        go(BACK.href);
      },
    });
  const actions = html`
    ${versions.some((each) => each.is_live) && html`<${Button} onClick=${switchOff}>Switch off…<//>`}
    <${Button} kind="danger" onClick=${erase}>Delete…<//>`;
  return html`<${Card} title="Stop using this model" about="For now, or for good." actions=${actions} />`;
}

/** @param {{model: string}} props */
export function CostModelPage({ model }) {
  const loading = useLoad(
    () => Promise.all([get("/models/{model}", { model }), loadVersions(model)]),
    [model],
    SELDOM,
  );
  if (!loading.data) return html`<${Page} title=${model} back=${BACK}><${Pending} from=${loading} /><//>`;
  const [facts, versions] = loading.data;
  const live = versions.find((each) => each.is_live);
  const train = () => openDialog(html`<${TrainingForm} model=${model} like=${live ?? versions[0]} />`);
  const actions = html`
    ${live && html`<${Button} href=${withQuery("#/estimates", { model })}>Estimate a cost<//>`}
    ${may("edit") && html`<${Button} kind="primary" icon="plus" onClick=${train}>Train a version<//>`}`;
  const tests = new Set(versions.map(({ metrics: m }) => `${m.first_year} ${m.last_year} ${m.records}`));
  const about = "A typical miss of ×\u00a02 means about half or double the real cost. Lower is better.";
  return html`
    <${Page} title=${model} back=${BACK} badge=${html`<${State} model=${facts} />`} actions=${actions}>
      <${Jobs} kind="train" model=${model} />
      <${Card} title="Versions" about=${versions.length > 0 && about}>
        ${
          tests.size > 1 &&
          html`<${Notice}>These were tested on different records, so their figures compare only roughly.<//>`
        }
        <${Table}
          label="Versions" rows=${versions} columns=${VERSION_COLUMNS} empty="No training has finished yet"
        />
      <//>
      ${may("edit") && html`<${Removal} model=${model} versions=${versions} />`}
    <//>`;
}
