import { channelOf } from "../bridges/bridge.js";
import { Chart } from "../charts/chart.js";
import { fromTrace } from "../charts/series.js";
import { get } from "../core/api.js";
import { duration } from "../core/clock.js";
import { listed, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { SELDOM, useLoad } from "../core/loading.js";
import { Loaded } from "../ui/states.js";
import { limitsOf, useMarks } from "./marks.js";

// Past this many, charts are small and stand side by side.
const MOST_STACKED = 6;
export const POINTS = { large: 1500, small: 400 };
// So that a request's address stays short.
const CHANNELS_AT_ONCE = 60;

/**
 * Says whether a plot shows the readings themselves.
 * @param {Api<"Trace">} trace
 */
export const resolutionOf = ({ every, time }) =>
  every ? `Mean and range over each ${duration(every).replace(/^1 /, "")}` : plural(time.length, "reading");

/** @param {ParametersOf<"get", "/bridges/{bridge}/traces"> & {channel: string[]}} query */
async function loadTraces(query) {
  const traces = [];
  for (let first = 0; first < query.channel.length; first += CHANNELS_AT_ONCE) {
    const channel = query.channel.slice(first, first + CHANNELS_AT_ONCE);
    traces.push(...(await get("/bridges/{bridge}/traces", { ...query, channel })).items);
  }
  return traces;
}

/**
 * Channels on one time axis.
 * @param {object} props
 * @param {Bridge} props.bridge
 * @param {string[]} props.names
 * @param {import("../charts/period.js").View} props.view
 * @param {boolean} [props.small] whether even a few stand side by side
 * @param {boolean} [props.together] whether those with the same unit share a chart
 */
export function ReadingsCharts({ bridge, names, view, small, together }) {
  const isMany = !together && (small || names.length > MOST_STACKED);
  const points = names.length > MOST_STACKED ? POINTS.small : POINTS.large;
  const query = { bridge: bridge.id, channel: names, points, ...view.query };
  const traces = useLoad(() => loadTraces(query), [query], SELDOM);
  const marksOf = useMarks(bridge);
  const unitOf = (/** @type {string} */ name) => channelOf(bridge, name)?.unit;
  const tall = names.length === 1 || together ? 320 : 190;

  /**
   * On a shared chart, each alarm says whose it is.
   * @param {string[]} channels
   */
  function marksOfAll(channels) {
    if (channels.length === 1) return marksOf(channels[0]);
    const named = channels.flatMap((name) =>
      marksOf(name).map((each) =>
        each.tone === "neutral" ? each : { ...each, label: `${name}, ${each.label}` },
      ),
    );
    return [...new Map(named.map((each) => [each.label + each.start, each])).values()];
  }

  /** @param {Api<"ChannelTrace">[]} own */
  function chart(own) {
    const channels = own.map(({ channel }) => channel);
    const isShared = own.length > 1;
    const marks = marksOfAll(channels);
    const levels = channels.flatMap((name) => limitsOf(channelOf(bridge, name)));
    return html`
      <section key=${channels[0]}>
        <header class="chart-title">
          <h3>${isShared ? plural(own.length, "channel") : channels[0]}</h3>
          <span>${unitOf(channels[0])}</span>
          ${!isMany && html`<small>${resolutionOf(own[0].trace)}</small>`}
        </header>
        <${Chart}
          label=${listed(channels)} group="readings" height=${isMany ? 140 : tall} x=${view.axis}
          series=${own.map(({ channel, trace }) => fromTrace(channel, trace))} onZoom=${view.show}
          marks=${marks} levels=${levels} legend=${isShared || (!isMany && marks.length + levels.length > 0)}
        />
      </section>`;
  }

  /** @param {Api<"ChannelTrace">[]} all */
  const grouped = (all) => Map.groupBy(all, ({ channel }) => (together ? unitOf(channel) : channel)).values();
  return html`
    <${Loaded} from=${traces} height=${320}>
      ${(all) => html`
        ${isMany && all[0]?.trace.every && html`<p class="muted">${resolutionOf(all[0].trace)}.</p>`}
        <div class=${isMany ? "small-charts" : "stack"}>${[...grouped(all)].map(chart)}</div>`}
    <//>`;
}
