import { extentOf } from "../bridges/bridge.js";
import { channelNames } from "../channels/options.js";
import { PeriodBar, usePeriod } from "../charts/period.js";
import { Swatch } from "../charts/readout.js";
import { median } from "../charts/series.js";
import { timeTicks } from "../charts/ticks.js";
import { get } from "../core/api.js";
import { DAY, dateTime, duration, HOUR, MINUTE, seconds } from "../core/clock.js";
import { percent } from "../core/format.js";
import { html } from "../core/html.js";
import { SELDOM, useLoad } from "../core/loading.js";
import { withQuery } from "../core/router.js";
import { Card } from "../ui/layout.js";
import { Loaded } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { ReadingsFrame } from "./frame.js";

/** @import {View} from "../charts/period.js" */

const MOST_CELLS = 300;
// A window with this share of a channel's usual readings counts as complete.
const COMPLETE = 0.8;

/** @param {Period} period */
function windowFor({ start, end }) {
  const unit = end - start > 6 * HOUR ? HOUR : 10 * MINUTE;
  return Math.min(Math.ceil((end - start) / MOST_CELLS / unit) * unit, 365 * DAY);
}

/**
 * The stretches in which a channel has all of its usual readings, or some.
 * @type {(times: number[], counts: number[], step: number) => (Period & {isComplete: boolean})[]}
 */
function stretchesOf(times, counts, step) {
  const usual = median(counts.filter(Boolean));
  const stretches = /** @type {ReturnType<typeof stretchesOf>} */ ([]);
  counts.forEach((count, i) => {
    if (!count) return;
    const [last, isComplete] = [stretches.at(-1), count >= COMPLETE * usual];
    if (last?.end === times[i] && last.isComplete === isComplete) last.end += step;
    else stretches.push({ start: times[i], end: times[i] + step, isComplete });
  });
  return stretches;
}

/** @param {{bridge: Bridge, view: View, profile: Api<"BridgeProfile"> | undefined}} props */
function Strips({ bridge, view, profile }) {
  const { period, zone } = view;
  const step = windowFor(period);
  async function load() {
    const every = `${step / MINUTE}min`;
    const table = await get("/bridges/{bridge}/readings", {
      bridge: bridge.id,
      every,
      stat: ["count"],
      ...view.query,
    });
    return { step, counts: table.columns, times: table.columns.time.map((time) => seconds(String(time))) };
  }
  const loading = useLoad(load, [bridge.id, view.query], SELDOM);
  const share = (/** @type {number} */ time) => (100 * (time - period.start)) / (period.end - period.start);
  const { ticks, labels } = timeTicks(period, innerWidth < 800 ? 4 : 9, zone);

  /** @type {(name: string, data: Awaited<ReturnType<typeof load>>) => Children} */
  function strip(name, { step, counts, times }) {
    const own = profile?.channels.find((channel) => channel.name === name);
    const faults = own?.faults.filter(({ kind }) => kind !== "gap" && kind !== "silent") ?? [];
    /** @type {(part: Period, looks: string, title: string) => Children} */
    const block = ({ start, end }, looks, title) => html`
      <i
        class=${looks} title=${title} style=${{ left: `${share(start)}%`, right: `${100 - share(end)}%` }}
      />`;
    return html`
      <a href=${withQuery(`${bridge.href}/readings`, { channel: name, ...view.query })}>${name}</a>
      <div class="strip" role="img" aria-label=${`When ${name} has readings`}>
        ${stretchesOf(times, (counts[name] ?? []).map(Number), step).map((each) => {
          const title = `${dateTime(each.start, zone)} to ${dateTime(each.end, zone)}`;
          return block(each, each.isComplete ? "complete" : "partial", title);
        })}
        ${faults.map(({ start, end, summary }) =>
          block({ start: seconds(start), end: seconds(end) }, "fault", summary),
        )}
      </div>
      <span class="numeric">${own && percent(own.availability)}</span>`;
  }

  return html`
    <ul class="legend">
      <li><${Swatch} token="series-3" shape="bars" />Complete</li>
      <li><${Swatch} token="series-3" shape="area" />Some missing</li>
      <li><${Swatch} token="border" shape="bars" />No readings</li>
      <li><${Swatch} token="series-2" shape="bars" />Stuck, impossible or jumping</li>
      <li>In windows of ${duration(step)}. Shares count from a channel's first reading.</li>
    </ul>
    <${Loaded} from=${loading} height=${400}>
      ${(data) => html`
        <div class="strips">
          <div class="strip-axis">
            ${ticks.map((tick, i) => html`<small style=${{ left: `${share(tick)}%` }}>${labels[i]}</small>`)}
          </div>
          ${channelNames(bridge).map((name) => strip(name, data))}
        </div>`}
    <//>`;
}

/** @param {{bridge: Bridge}} props */
export function AvailabilityPage({ bridge }) {
  const view = usePeriod(extentOf(bridge), bridge.zone, "quarter");
  const query = { bridge: bridge.id, ...view.query };
  const profile = useLoad(() => get("/bridges/{bridge}/profile", query), [query], { every: SELDOM.every });
  return html`
    <${ReadingsFrame} bridge=${bridge}>
      <${Card}>
        <${PeriodBar} view=${view} /><${Strips} bridge=${bridge} view=${view} profile=${profile.data} />
      <//>
      <${Card} title="Outages" about="When no channel reported.">
        <${Loaded} from=${profile}>
          ${({ outages }) => html`
            <${Table}
              label="Outages" rows=${outages} empty="None in this period"
              columns=${[
                { title: "From", cell: ({ start }) => dateTime(start, bridge.zone) },
                { title: "Until", cell: ({ end }) => dateTime(end, bridge.zone) },
                {
                  title: "Lasted",
                  wide: true,
                  cell: ({ start, end }) => duration(seconds(end) - seconds(start)),
                },
              ]}
            />`}
        <//>
      <//>
    <//>`;
}
