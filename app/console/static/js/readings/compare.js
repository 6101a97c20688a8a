import { channelOf, extentOf } from "../bridges/bridge.js";
import { channelNames, channelOptions } from "../channels/options.js";
import { PeriodBar, usePeriod } from "../charts/period.js";
import { getFile } from "../core/api.js";
import { plural } from "../core/format.js";
import { html } from "../core/html.js";
import { useQuery } from "../core/router.js";
import { Segmented } from "../ui/buttons.js";
import { ExportButton } from "../ui/downloads.js";
import { Card } from "../ui/layout.js";
import { Picker } from "../ui/picker.js";
import { Empty } from "../ui/states.js";
import { ReadingsCharts } from "./charts.js";
import { ReadingsFrame } from "./frame.js";

const LAYOUTS = { apart: "A chart each", together: "Together by unit" };

/**
 * Those in the address; or a response and an input; or the first few.
 * @param {Bridge} bridge
 */
export function useChosenChannels(bridge) {
  const [query] = useQuery();
  const { watched, inputs, worst_change } = bridge.status;
  const first = channelNames(bridge);
  const usual = watched.length ? [worst_change?.channel ?? watched[0], inputs[0]] : first.slice(0, 3);
  return (query.has("channel") ? query.getAll("channel") : usual).filter((name) => channelOf(bridge, name));
}

/** @param {{bridge: Bridge}} props */
export function ComparePage({ bridge }) {
  const [query, setQuery] = useQuery();
  const names = useChosenChannels(bridge);
  const view = usePeriod(extentOf(bridge, names), bridge.zone);
  const layout = query.get("layout") ?? "apart";
  const wanted = { bridge: bridge.id, channel: names, ...view.query };
  // An empty name stands for the choice of none.
  const choose = (/** @type {string[]} */ chosen) => setQuery({ channel: chosen.length ? chosen : "" });

  const actions = html`
    <${Segmented}
      label="Layout" options=${LAYOUTS} value=${layout} onChange=${(layout) => setQuery({ layout })}
    />
    <${ExportButton}
      name=${`${bridge.id}-readings`} about=${`Every reading of ${plural(names.length, "channel")} in view.`}
      load=${(format) => getFile("/bridges/{bridge}/readings", { ...wanted, format })}
    />`;
  const charts = html`
    <${ReadingsCharts} bridge=${bridge} names=${names} view=${view} together=${layout === "together"} />`;
  return html`
    <${ReadingsFrame} bridge=${bridge} actions=${names.length > 0 && actions}>
      <div class="with-picker">
        <${Picker} label="Channels" options=${channelOptions(bridge)} value=${names} onChange=${choose} />
        <${Card}>
          <${PeriodBar} view=${view} />
          ${names.length ? charts : html`<${Empty} icon="chart" title="Choose channels to compare" />`}
        <//>
      </div>
    <//>`;
}
