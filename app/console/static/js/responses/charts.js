import { channelOf } from "../bridges/bridge.js";
import { Chart } from "../charts/chart.js";
import { fromTrace } from "../charts/series.js";
import { get } from "../core/api.js";
import { html } from "../core/html.js";
import { SELDOM, useLoad } from "../core/loading.js";
import { POINTS, resolutionOf } from "../readings/charts.js";
import { limitsOf, useMarks } from "../readings/marks.js";
import { Loaded } from "../ui/states.js";

/** @typedef {Api<"ResidualTraces">} Traces */

/**
 * The band that a model allows, around its control value or around zero.
 * @type {(limit: Api<"Trace">, around?: Api<"Trace">) => import("../charts/series.js").Series}
 */
function band(limit, around) {
  const middle = (/** @type {number} */ i) => around?.value[i] ?? 0;
  return fromTrace("Expected range", limit, {
    y: undefined,
    every: null,
    low: limit.value.map((width, i) => middle(i) - width),
    high: limit.value.map((width, i) => middle(i) + width),
    colour: "neutral",
  });
}

/** @param {Traces} traces */
export const measuredSeries = ({ limit, control, measured }) => [
  fromTrace("Measured", measured),
  fromTrace("Control value", control, { low: undefined, high: undefined }),
  band(limit, control),
];

/** @param {Traces} traces */
export const residualSeries = ({ limit, residual }) => [fromTrace("Residual", residual), band(limit)];

/**
 * A response against what its model expects.
 * @param {object} props
 * @param {Bridge} props.bridge
 * @param {string} props.model
 * @param {string} props.channel
 * @param {number} [props.version] by default, the live one
 * @param {import("../charts/series.js").Mark[]} [props.marks] besides the channel's own
 * @param {import("../charts/period.js").View} props.view
 */
export function ResponseCharts({ bridge, model, channel, version, view, marks: further = [] }) {
  const query = { model, version, target: channel, points: POINTS.large, ...view.query };
  const traces = useLoad(() => get("/models/{model}/residual-traces", query), [query], SELDOM);
  const own = channelOf(bridge, channel);
  const marks = [...further, ...useMarks(bridge)(channel)];
  const shared = { group: "response", x: view.axis, y: { withoutPeaks: true }, marks, onZoom: view.show };

  /** @param {Traces} each */
  function charts(each) {
    const flagged = { label: "Flagged", x: each.flagged.time, y: each.flagged.value, colour: "danger" };
    return html`
      <section>
        <header class="chart-title">
          <h3>Measured and expected</h3><span>${own?.unit}</span><small>${resolutionOf(each.measured)}</small>
        </header>
        <${Chart}
          label=${`${channel} against its control value`} ...${shared} height=${230}
          series=${measuredSeries(each)} levels=${limitsOf(own)}
        />
      </section>
      <section>
        <header class="chart-title"><h3>What the model doesn't explain</h3><span>${own?.unit}</span></header>
        <${Chart}
          label=${`The residual of ${channel}`} ...${shared} height=${200}
          series=${[...residualSeries(each), { ...flagged, style: "points" }]}
        />
      </section>`;
  }
  return html`<${Loaded} from=${traces} height=${540}>${({ items }) => items.map(charts)}<//>`;
}
