// A channel's cycles, and how one channel follows another.
import { channelOf, extentOf } from "../bridges/bridge.js";
import { channelNames } from "../channels/options.js";
import { Chart } from "../charts/chart.js";
import { PeriodBar, usePeriod } from "../charts/period.js";
import { boundsOf } from "../charts/series.js";
import { get } from "../core/api.js";
import { duration, HOUR } from "../core/clock.js";
import { amount, number, signed } from "../core/format.js";
import { html } from "../core/html.js";
import { SELDOM, useLoad, useSettled } from "../core/loading.js";
import { useQuery } from "../core/router.js";
import { NumberField, SelectField } from "../ui/fields.js";
import { Card, Facts } from "../ui/layout.js";
import { Loaded } from "../ui/states.js";
import { useChosenChannels } from "./compare.js";
import { ReadingsFrame } from "./frame.js";

const WINDOWS = {
  "1s": "1 second",
  "1min": "1 minute",
  "10min": "10 minutes",
  "1h": "1 hour",
  "1d": "1 day",
};
const STATS = {
  mean: "Mean",
  min: "Lowest",
  max: "Highest",
  std: "Standard deviation",
  rms: "Root mean square",
  sum: "Sum",
  count: "Number of readings",
};

/** Choices that are kept in the address. */
function useChoices() {
  const [query, setQuery] = useQuery();
  /** @type {<T extends string>(name: string, usual: T) => import("../ui/form.js").Bound<T>} */
  return (name, usual) => ({
    value: /** @type {typeof usual} */ (query.get(name) ?? usual),
    onChange: (value) => setQuery({ [name]: value }),
  });
}

const MEAN = /** @type {keyof typeof STATS} */ ("mean");

/** @param {{bridge: Bridge}} props */
export function CyclesPage({ bridge }) {
  const choice = useChoices();
  const [first = channelNames(bridge)[0]] = useChosenChannels(bridge);
  const [channel, every, stat] = [choice("of", first), choice("every", String("1h")), choice("stat", MEAN)];
  const view = usePeriod(extentOf(bridge, [channel.value]), bridge.zone, "year");
  const query = {
    bridge: bridge.id,
    channel: channel.value,
    every: every.value,
    stat: stat.value,
    ...view.query,
  };
  const spectrum = useLoad(() => get("/bridges/{bridge}/spectrum", query), [query], SELDOM);
  const unit = channelOf(bridge, channel.value)?.unit;

  /** @param {Api<"Spectrum">} spectrum */
  function show({ columns, peaks }) {
    const named = peaks.map((peak) => [
      `Every ${duration(peak.period_hours * HOUR)}`,
      `± ${amount(peak.amplitude, unit)}`,
    ]);
    return html`
      <${Chart}
        label="Power against period" height=${340} legend=${false}
        x=${{ label: "Period (hours)", log: true }} y=${{ label: "Power", log: true, format: number }}
        series=${[{ label: "Power", x: columns.period_hours, y: columns.power.map((each) => each || null) }]}
      />
      <h3>Strongest cycles</h3>
      ${named.length ? html`<${Facts} items=${Object.fromEntries(named)} />` : "None stands out."}`;
  }

  return html`
    <${ReadingsFrame} bridge=${bridge}>
      <${Card}>
        <div class="fields">
          <${SelectField} label="Channel" options=${channelNames(bridge)} ...${channel} />
          <${SelectField} label="Take its" options=${STATS} ...${stat} />
          <${SelectField} label="Window" options=${WINDOWS} ...${every} />
        </div>
        <${PeriodBar} view=${view} />
        <${Loaded} from=${spectrum} height=${400}>${show}<//>
      <//>
    <//>`;
}

/** @param {{bridge: Bridge}} props */
export function RelationPage({ bridge }) {
  const choice = useChoices();
  const [address, setAddress] = useQuery();
  const names = channelNames(bridge);
  const [first = names[0], second = names.find((name) => name !== first) ?? first] =
    useChosenChannels(bridge);
  const [y, x, every] = [choice("y", first), choice("x", second), choice("every", String("1h"))];
  const [yStat, xStat] = [choice("y-stat", MEAN), choice("x-stat", MEAN)];
  const least = address.has("least") ? Number(address.get("least")) : null;
  const view = usePeriod(extentOf(bridge, [y.value]), bridge.zone);
  const pair = { x: x.value, y: y.value, x_stat: xStat.value, y_stat: yStat.value, x_min: useSettled(least) };
  const query = { bridge: bridge.id, ...pair, every: every.value, ...view.query };
  const relation = useLoad(() => get("/bridges/{bridge}/relation", query), [query], { every: SELDOM.every });
  const [xUnit, yUnit] = [x, y].map(({ value }) => channelOf(bridge, value)?.unit);

  /** @param {Api<"Relation">} relation */
  function show({ columns, slope, intercept, correlation, residual_sigma, windows }) {
    const ends = boundsOf([columns.x]) ?? [];
    const facts = {
      Slope: signed(slope, yUnit) + (xUnit ? ` per ${xUnit}` : ""),
      "At zero": amount(intercept, yUnit),
      Correlation: number(correlation, 2),
      "Scatter about the line": amount(residual_sigma, yUnit),
      Windows: number(windows),
    };
    return html`
      <${Chart}
        label=${`${y.value} against ${x.value}`} height=${380} x=${{ label: x.value }} y=${{ label: y.value }}
        series=${[
          { label: "Windows", x: columns.x, y: columns.y, style: "points" },
          { label: "Best line", x: ends, y: ends.map((at) => intercept + slope * at), style: "dashed" },
        ]}
      />
      <${Facts} items=${facts} />`;
  }

  return html`
    <${ReadingsFrame} bridge=${bridge}>
      <${Card}>
        <div class="fields">
          <${SelectField} label="Channel" options=${names} ...${y} />
          <${SelectField} label="Take its" options=${STATS} ...${yStat} />
          <${SelectField} label="Against" options=${names} ...${x} />
          <${SelectField} label="Take that one's" options=${STATS} ...${xStat} />
          <${SelectField} label="Window" options=${WINDOWS} ...${every} />
          <${NumberField}
            label="Leave out its values below" unit=${xUnit} value=${least}
            onChange=${(least) => setAddress({ least })}
          />
        </div>
        <${PeriodBar} view=${view} />
        <${Loaded} from=${relation} height=${440}>${show}<//>
      <//>
    <//>`;
}
