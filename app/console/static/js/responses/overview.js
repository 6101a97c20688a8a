import { useState } from "preact/hooks";
import { channelOf, extentOf, hasReadings, isWatched, onBridgeClock, standingOf } from "../bridges/bridge.js";
import { PeriodBar, usePeriod } from "../charts/period.js";
import { date } from "../core/clock.js";
import { signed } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { link, useQuery } from "../core/router.js";
import { may } from "../core/session.js";
import { loadOutstanding } from "../incidents/inbox.js";
import { IncidentList } from "../incidents/list.js";
import { Jobs } from "../jobs/progress.js";
import { Offers } from "../models/page.js";
import { ReadingsCharts } from "../readings/charts.js";
import { NoReadings } from "../readings/frame.js";
import { Button, Segmented } from "../ui/buttons.js";
import { Card } from "../ui/layout.js";
import { Empty, Loaded, Notice } from "../ui/states.js";
import { ResponseGrid, ResponseTable } from "./grid.js";
import { inTolerances, useTrends } from "./trend.js";

const VIEWS = { residual: "Change", measured: "Measured", table: "Table" };
/** @type {Record<string, string>} */
const MEANINGS = {
  residual: "What is left once temperature's part is taken out. Grey is the range that the model expects.",
  measured: "Measurements in blue and control values in orange. Grey is the range that the model expects.",
  table: "Offsets from the baseline and rates, with their intervals.",
};
const MOST_INCIDENTS = 4;

/** @param {{bridge: Bridge}} props */
function Situation({ bridge }) {
  const { id, status, zone } = bridge;
  const all = useLoad(() => loadOutstanding({ bridge: id }), [id]).data;
  if (!all) return null;
  const shown = all.slice(0, MOST_INCIDENTS);
  const isTold = shown.some((incident) => incident.summary === status.reason);
  const more = all.length > shown.length && html`<a href=${`${bridge.href}/incidents`}>All ${all.length}</a>`;
  const list = html`<${IncidentList} incidents=${shown} bridgeOf=${() => bridge} />`;
  return html`
    ${!isTold && html`<${Notice} tone=${standingOf(status).tone}>${onBridgeClock(status.reason, zone)}<//>`}
    ${shown.length > 0 && html`<${Card} title="To deal with" actions=${more}>${list}<//>`}`;
}

/** @param {{bridge: Bridge}} props */
function TrainingFindings({ bridge }) {
  const { id, zone, status } = bridge;
  if (!status.training_findings.length) return null;
  /** @param {Api<"Finding">} finding */
  function line({ channel, kind, size, start, end }) {
    const by = signed(size, channelOf(bridge, channel)?.unit);
    const what =
      kind === "step"
        ? `stepped by ${by} on ${date(start, zone)}`
        : `crept by ${by} from ${date(start, zone)} to ${date(end, zone)}`;
    return html`<li><a href=${link`/bridges/${id}/responses/${channel}`}>${channel}</a> ${what}.</li>`;
  }
  return html`
    <${Notice}>
      <strong>Found in the training period,</strong> where no alarm rings:
      <ul>${status.training_findings.map(line)}</ul>
    <//>`;
}

/** @param {{bridge: Bridge, trends: Api<"TrendOut">[]}} props */
function Responses({ bridge, trends: unsorted }) {
  const [query, setQuery] = useQuery();
  const show = query.get("show") ?? "residual";
  // The largest changes come first, but nothing changes places while it is being looked at.
  const [order] = useState(() =>
    unsorted.toSorted((a, b) => inTolerances(b) - inTolerances(a)).map((each) => each.channel),
  );
  const trends = unsorted.toSorted((a, b) => order.indexOf(a.channel) - order.indexOf(b.channel));
  return html`
    <header class="section-header">
      <div><h2>Responses</h2><p class="muted">${MEANINGS[show]}</p></div>
      <${Segmented} label="Show" options=${VIEWS} value=${show} onChange=${(show) => setQuery({ show })} />
    </header>
    ${
      show === "table"
        ? html`<${Card}><${ResponseTable} bridge=${bridge} trends=${trends} /><//>`
        : html`<${ResponseGrid} bridge=${bridge} trends=${trends} isMeasured=${show === "measured"} />`
    }`;
}

/** @param {{bridge: Bridge}} props */
function WithoutModel({ bridge }) {
  const names = bridge.status.watched;
  const view = usePeriod(extentOf(bridge, names), bridge.zone);
  const setUp = html`
    <${Button} kind="primary" href=${`${bridge.href}/setup?step=channels`}>Start watching<//>`;
  return html`
    ${
      names.length > 0 &&
      html`
        <${Card} title="Channels with limits">
          <${PeriodBar} view=${view} /><${ReadingsCharts} bridge=${bridge} names=${names} view=${view} />
        <//>`
    }
    <${Card}>
      <${Empty} icon="chart" title="No model watches this bridge yet" action=${may("edit") && setUp}>
        A model learns how each response follows temperature, and rings when that changes.
      <//>
    <//>`;
}

/** @param {{bridge: Bridge}} props */
export function OverviewPage({ bridge }) {
  const trends = useTrends(bridge);
  if (!hasReadings(bridge)) return html`<${NoReadings} bridge=${bridge} />`;
  return html`
    <${Jobs} bridge=${bridge.id} />
    ${isWatched(bridge.status) && html`<${Situation} bridge=${bridge} />`}
    <${Offers} bridge=${bridge} />
    <${TrainingFindings} bridge=${bridge} />
    <${Loaded} from=${trends} height=${480}>
      ${(all) =>
        all.length
          ? html`<${Responses} bridge=${bridge} trends=${all} />`
          : html`<${WithoutModel} bridge=${bridge} />`}
    <//>`;
}
