// All of a bridge's responses, side by side.
import { extentOf } from "../bridges/bridge.js";
import { Chart } from "../charts/chart.js";
import { PeriodBar, usePeriod } from "../charts/period.js";
import { get } from "../core/api.js";
import { amount, percent, signed } from "../core/format.js";
import { html } from "../core/html.js";
import { SELDOM, useLoad } from "../core/loading.js";
import { withQuery } from "../core/router.js";
import { KINDS, toneOf } from "../incidents/labels.js";
import { POINTS } from "../readings/charts.js";
import { useMarks } from "../readings/marks.js";
import { Badge } from "../ui/layout.js";
import { Loaded } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { measuredSeries, residualSeries } from "./charts.js";
import {
  Fitness,
  fitnessOf,
  inTolerances,
  offsetRange,
  rateOf,
  rateRange,
  rateTitle,
  responseLink,
  ToleranceBar,
} from "./trend.js";

/** @typedef {{bridge: Bridge, trends: Api<"TrendOut">[]}} Props */

/** @param {Props & {isMeasured: boolean}} props */
export function ResponseGrid({ bridge, trends, isMeasured }) {
  const names = trends.map((trend) => trend.channel);
  const view = usePeriod(extentOf(bridge, names), bridge.zone, "quarter");
  const versions = [...new Map(trends.map((trend) => [trend.model, trend.version]))].sort();
  const marksOf = useMarks(bridge);

  /** @param {[string, number]} live */
  async function loadOne([model, version]) {
    const page = await get("/models/{model}/residual-traces", {
      model,
      version,
      points: POINTS.small,
      ...view.query,
    });
    return page.items.map((traces) => ({ model, ...traces }));
  }
  const load = async () => (await Promise.all(versions.map(loadOne))).flat();
  const loading = useLoad(load, [versions, view.query], SELDOM);
  const period = view.preset ? { range: view.preset } : view.query;

  /** @type {(trend: Api<"TrendOut">, all: Awaited<ReturnType<typeof load>>) => Children} */
  function tile(trend, all) {
    const { channel, model } = trend;
    const traces = all.find((each) => each.model === model && each.target === channel);
    const alarm = bridge.status.open_alarms.find((each) => each.channel === channel);
    const fitness = fitnessOf(bridge, trend);
    const series = traces ? (isMeasured ? measuredSeries : residualSeries)(traces) : [];
    return html`
      <section class="card response" key=${`${model}/${channel}`}>
        <header>
          <h3><a href=${withQuery(responseLink(bridge, trend), period)}>${channel}</a></h3>
          ${alarm && html`<${Badge} tone=${toneOf(alarm)} title=${KINDS[alarm.kind]}>Alarm<//>`}
          ${fitness?.verdict === "unfit" && html`<${Fitness} of=${fitness} />`}
        </header>
        <dl>
          <div><dt>Offset</dt><dd>${signed(trend.offset, trend.unit, 2)}</dd></div>
          <div><dt>${rateTitle(trend)}</dt><dd>${rateOf(trend)}</dd></div>
          <div><dt>Of tolerance</dt><dd>${percent(inTolerances(trend))}</dd></div>
        </dl>
        <${ToleranceBar} trend=${trend} />
        <${Chart}
          label=${channel} group="responses" height=${150} legend=${false} x=${view.axis} series=${series}
          y=${{ withoutPeaks: true }} marks=${marksOf(channel)} onZoom=${view.show}
        />
      </section>`;
  }

  return html`
    <${PeriodBar} view=${view} />
    <${Loaded} from=${loading} height=${480}>
      ${(all) => html`<div class="small-charts">${trends.map((trend) => tile(trend, all))}</div>`}
    <//>`;
}

/** @param {Props} props */
export function ResponseTable({ bridge, trends }) {
  return html`
    <${Table}
      label="Responses" rows=${trends}
      columns=${[
        {
          title: "Response",
          wide: true,
          cell: (trend) => html`<a href=${responseLink(bridge, trend)}>${trend.channel}</a>`,
          sort: (trend) => trend.channel,
        },
        {
          title: "Offset",
          numeric: true,
          cell: (trend) => html`${signed(trend.offset, trend.unit)}<small>${offsetRange(trend)}</small>`,
        },
        { title: "Tolerance", numeric: true, cell: (trend) => amount(trend.tolerance, trend.unit) },
        { title: "Used", cell: (trend) => html`<${ToleranceBar} trend=${trend} />`, sort: inTolerances },
        {
          title: "Rate",
          numeric: true,
          cell: (trend) => html`${rateOf(trend)}<small>${rateRange(trend)}</small>`,
          sort: (trend) => Math.abs(trend.rate_per_day ?? 0) / trend.tolerance,
        },
        { title: "Model", cell: (trend) => html`<${Fitness} of=${fitnessOf(bridge, trend)} />` },
      ]}
    />`;
}
