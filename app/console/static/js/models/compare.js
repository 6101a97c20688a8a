import { extentOf } from "../bridges/bridge.js";
import { Chart } from "../charts/chart.js";
import { PeriodBar, usePeriod } from "../charts/period.js";
import { fromTrace } from "../charts/series.js";
import { get, getAll } from "../core/api.js";
import { amount } from "../core/format.js";
import { html } from "../core/html.js";
import { SELDOM, useLoad } from "../core/loading.js";
import { useQuery } from "../core/router.js";
import { may } from "../core/session.js";
import { POINTS } from "../readings/charts.js";
import { useMarks } from "../readings/marks.js";
import { Fitness } from "../responses/trend.js";
import { Button } from "../ui/buttons.js";
import { SelectField } from "../ui/fields.js";
import { BackLink, Card } from "../ui/layout.js";
import { Empty, Loaded } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { makeLive } from "./live.js";
import { Differences } from "./settings.js";
import { useChosenTarget } from "./target.js";
import { targetsOf, titleOf } from "./version.js";

/** @import {Version} from "./version.js" */
/** @typedef {{bridge: Bridge, pair: Version[]}} Props */

/** @param {Props} props */
function Scores({ pair }) {
  const [first, second] = pair;
  const names = [...new Set(pair.flatMap(targetsOf))];

  /**
   * Both versions' errors on the same rows, where one was scored against the other.
   * @param {string} name
   */
  function sameRows(name) {
    const [ofFirst, ofSecond] = [first.against[name], second.against[name]];
    if (ofSecond?.version === first.version) return [ofSecond.its_rmse, ofSecond.rmse];
    if (ofFirst?.version === second.version) return [ofFirst.rmse, ofFirst.its_rmse];
    const [a, b] = [first.metrics[name], second.metrics[name]];
    return a && b && a.start === b.start && a.end === b.end ? [a.rmse, b.rmse] : null;
  }

  /** @type {(version: Version, side: number) => import("../ui/table.js").Column<string>} */
  const column = (version, side) => ({
    title: titleOf(version),
    cell(name) {
      if (!version.metrics[name]) return "Not watched";
      const [errors, unit] = [sameRows(name), version.units[name]];
      const error = `Error ${amount(errors?.[side] ?? version.metrics[name].rmse, unit)}`;
      return html`
        <${Fitness} of=${version.fitness[name]} />${" "}
        ${errors && errors[side] < errors[1 - side] ? html`<strong>${error}</strong>` : error}
        <small>Finds a step of ${amount(version.detection[name].smallest_step, unit)}</small>`;
    },
  });
  /** @param {string} name */
  function title(name) {
    const isUnfair = pair.every((version) => version.metrics[name]) && !sameRows(name);
    return html`${name}${isUnfair && html`<small>Tested on different periods, so not comparable</small>`}`;
  }
  const columns = [{ title: "Response", wide: true, cell: title }, ...pair.map(column)];
  return html`<${Table} label="Scores" rows=${names} columns=${columns} />`;
}

/** @param {Props & {names: string[]}} props */
function Residuals({ bridge, pair, names }) {
  const { target, field } = useChosenTarget(names);
  const view = usePeriod(extentOf(bridge, [target]), bridge.zone, "quarter");
  const marks = useMarks(bridge)(target);
  /** @param {Version} each */
  async function load(each) {
    const query = { model: each.model, version: each.version, target, points: POINTS.large, ...view.query };
    return fromTrace(titleOf(each), (await get("/models/{model}/residual-traces", query)).items[0].residual);
  }
  const series = useLoad(() => Promise.all(pair.map(load)), [pair.map(titleOf), target, view.query], SELDOM);
  return html`
    <${Card} title="What each doesn't explain" about="The nearer to zero, the better." actions=${field}>
      <${PeriodBar} view=${view} />
      <${Loaded} from=${series} height=${290}>
        ${(both) => html`
          <${Chart} label="Residuals" x=${view.axis} series=${both} marks=${marks} onZoom=${view.show} />`}
      <//>
    <//>`;
}

/** @param {{bridge: Bridge, model: string}} props */
export function CompareVersionsPage({ bridge, model }) {
  const [query, setQuery] = useQuery();
  const load = async () =>
    (await getAll("/models/{model}/versions", { model, reverse: true })).filter(
      (each) => each.kind !== "cost",
    );

  /** @param {Version[]} all */
  function compare(all) {
    if (all.length < 2) return html`<${Empty} icon="info" title="This model has only one version" />`;
    const named = (/** @type {string} */ side) =>
      all.find(({ version }) => String(version) === query.get(side));
    const second = named("b") ?? all[0];
    const others = all.filter((version) => version !== second);
    const first = named("a") ?? others.find((version) => version.is_live) ?? others[0];
    const pair = [first, second];
    const shared = targetsOf(first).filter((name) => name in second.metrics);
    /** @type {[number, string][]} */
    const options = all.map((version) => [version.version, titleOf(version)]);
    const promote = () => makeLive(bridge, model, second.version);
    const promoting = html`<${Button} onClick=${promote}>Make version ${second.version} live…<//>`;
    return html`
      <div class="toolbar">
        <${SelectField}
          label="Compare" options=${options} value=${first.version} onChange=${(a) => setQuery({ a })}
        />
        with
        <${SelectField}
          label="With" options=${options} value=${second.version} onChange=${(b) => setQuery({ b })}
        />
        <span class="spacer" />
        ${may("edit") && !second.is_live && promoting}
      </div>
      <${Card}
        title="How good they are" about="On a final period. The smaller error on the same rows is bold."
      >
        <${Scores} bridge=${bridge} pair=${pair} />
      <//>
      ${shared.length > 0 && html`<${Residuals} bridge=${bridge} pair=${pair} names=${shared} />`}
      <${Card} title="How they differ"><${Differences} pair=${pair} zone=${bridge.zone} /><//>`;
  }

  return html`
    <div><${BackLink} href=${`${bridge.href}/models`} label="All models" /><h2>Versions of ${model}</h2></div>
    <${Loaded} from=${useLoad(load, [model], { every: 30 })} height=${400}>${compare}<//>`;
}
