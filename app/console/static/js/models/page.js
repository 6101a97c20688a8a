import { hasReadings } from "../bridges/bridge.js";
import { median } from "../charts/series.js";
import { get, getAll } from "../core/api.js";
import { ago } from "../core/clock.js";
import { percent } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad, usePages } from "../core/loading.js";
import { link, withQuery } from "../core/router.js";
import { may } from "../core/session.js";
import { inPlainWords } from "../core/wording.js";
import { Jobs } from "../jobs/progress.js";
import { NoReadings } from "../readings/frame.js";
import { Button } from "../ui/buttons.js";
import { Badge, Card } from "../ui/layout.js";
import { Empty, Loaded, Notice } from "../ui/states.js";
import { PagedTable } from "../ui/table.js";
import { deleteModel, makeLive, stopWatching } from "./live.js";
import { Schedule } from "./schedule.js";
import { fitnessCounts, MODEL_KINDS, methodName, trainedOn, versionLink } from "./version.js";

/** @import {Version} from "./version.js" */

/** @type {(bridge: Bridge, model: string, versions: {a?: number | null, b?: number}) => string} */
const compareLink = (bridge, model, versions) =>
  withQuery(link`/bridges/${bridge.id}/models/${model}/compare`, versions);

/**
 * Newer versions that do better than the live ones.
 * @param {{bridge: Bridge}} props
 */
export function Offers({ bridge }) {
  return bridge.status.offers.map(({ model, version, summary }) => {
    const compare = html`<${Button} small href=${compareLink(bridge, model, { b: version })}>Compare<//>`;
    return html`<${Notice} action=${compare}>${inPlainWords(summary)}<//>`;
  });
}

/**
 * Its error beside another version's on the same rows, for the middle response.
 * @param {Version} version
 */
function againstText({ against }) {
  const all = Object.values(against);
  if (!all.length) return null;
  const change = median(all.map((each) => each.rmse / each.its_rmse)) - 1;
  return `${percent(Math.abs(change))} ${change > 0 ? "more" : "less"} than version ${all[0].version}`;
}

/** @param {{bridge: Bridge, model: Api<"ModelOut">}} props */
function ModelCard({ bridge, model: { name: model, kind, live_version, latest_version } }) {
  /** @param {string | undefined} cursor */
  async function load(cursor) {
    const page = await get("/models/{model}/versions", { model, cursor, reverse: true, limit: 8 });
    return { ...page, items: page.items.filter((version) => version.kind !== "cost") };
  }
  const versions = usePages(load, [model]);

  /** @param {Version} version */
  function buttons({ version, is_live }) {
    if (is_live) return "";
    const href = compareLink(bridge, model, { b: version });
    const promote = () => makeLive(bridge, model, version);
    return html`
      ${latest_version > 1 && html`<${Button} small href=${href}>Compare<//>`}
      ${may("edit") && html`<${Button} small onClick=${promote}>Make live…<//>`}`;
  }
  /** @param {Version} version */
  const title = (version) => html`
    <a href=${versionLink(version)}>Version ${version.version}</a>
    ${version.is_live && html` <${Badge} tone="good">Live<//>`}
    <small>${methodName(version.method)} · ${ago(version.created_at)}</small>`;

  const actions = html`
    <${Button} href=${withQuery(`${bridge.href}/models/train`, { model })}>Train again<//>
    ${live_version && html`<${Button} onClick=${() => stopWatching(bridge, model)}>Stop watching…<//>`}
    <${Button}
      kind="quiet" icon="trash" label=${`Delete ${model}`} onClick=${() => deleteModel(bridge, model)}
    />`;
  const about = MODEL_KINDS[kind === "frequency" ? kind : "deflection"] + (live_version ? "" : " · Not live");
  return html`
    <${Card} title=${model} about=${about} actions=${may("edit") && actions}>
      <${PagedTable}
        label=${`Versions of ${model}`} from=${versions} empty="No training has finished yet"
        columns=${[
          { title: "Version", wide: true, cell: title },
          { title: "Learned from", cell: (version) => trainedOn(version, bridge.zone) },
          { title: "Responses", cell: fitnessCounts },
          !!versions.data?.some(againstText) && { title: "Error", cell: againstText },
          { title: "", cell: buttons },
        ]}
      />
      ${live_version && html`<${Schedule} model=${model} zone=${bridge.zone} />`}
    <//>`;
}

/** @param {{bridge: Bridge}} props */
export function ModelsPage({ bridge }) {
  const models = useLoad(() => getAll("/models", { bridge: bridge.id }), [bridge.id]);
  const actions = html`
    <div class="row">
      <${Button} href=${`${bridge.href}/setup?step=watch`}>Guided set-up<//>
      <${Button} kind="primary" icon="plus" href=${`${bridge.href}/models/train`}>Train a model<//>
    </div>`;
  const empty = hasReadings(bridge)
    ? html`<${Card}><${Empty} icon="chart" title="This bridge has no model yet" /><//>`
    : html`<${NoReadings} bridge=${bridge} />`;
  /** @param {Api<"ModelOut">} model */
  const card = (model) => html`<${ModelCard} key=${model.name} bridge=${bridge} model=${model} />`;
  return html`
    <header class="section-header">
      <div><h2>Models</h2><p class="muted">Each model's live version judges readings as they arrive.</p></div>
      ${may("edit") && hasReadings(bridge) && actions}
    </header>
    <${Jobs} bridge=${bridge.id} />
    <${Offers} bridge=${bridge} />
    <${Loaded} from=${models}>${(all) => (all.length ? all.map(card) : empty)}<//>`;
}
