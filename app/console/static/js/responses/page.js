import { extentOf } from "../bridges/bridge.js";
import { editChannels } from "../channels/edit.js";
import { PeriodBar, usePeriod } from "../charts/period.js";
import { getAll, getFile } from "../core/api.js";
import { date } from "../core/clock.js";
import { amount, signed, words } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { link, useQuery } from "../core/router.js";
import { may } from "../core/session.js";
import { IncidentList } from "../incidents/list.js";
import { Button } from "../ui/buttons.js";
import { ExportButton } from "../ui/downloads.js";
import { BackLink, Card, Tile } from "../ui/layout.js";
import { Empty, Loaded, Pending } from "../ui/states.js";
import { acceptLevel } from "./accept.js";
import { ResponseCharts } from "./charts.js";
import { fitnessOf, inTolerances, offsetRange, rateOf, rateRange, rateTitle, useTrends } from "./trend.js";

/** @param {{bridge: Bridge, trend: Api<"TrendOut">}} props */
function Response({ bridge, trend }) {
  const { channel, model, version, unit } = trend;
  const view = usePeriod(extentOf(bridge, [channel]), bridge.zone, "quarter");
  const incidents = useLoad(
    () => getAll("/incidents", { bridge: bridge.id, channel, reverse: true }),
    [channel],
  );
  const fitness = fitnessOf(bridge, trend);
  const flags = { model, target: channel, ...view.query };
  const own = bridge.channels.filter(({ name }) => name === channel);
  const changes = html`
    <${Button} icon="edit" onClick=${() => editChannels(bridge, own)}>Tolerance and limits<//>
    <${Button} onClick=${() => acceptLevel(bridge, channel)}>Accept the level…<//>`;
  return html`
    <header class="section-header">
      <div><${BackLink} href=${bridge.href} label="All responses" /><h2>${channel}</h2></div>
      <div class="row">
        ${may("edit") && changes}
        <${ExportButton}
          name=${channel} about="Each measurement in view, with its control value, limits and flag."
          load=${(format) => getFile("/models/{model}/residual-flags", { ...flags, format })}
        />
      </div>
    </header>
    <div class="tiles">
      <${Tile}
        label=${`Offset since ${date(trend.baseline_at, bridge.zone)}`} value=${signed(trend.offset, unit)}
        about=${offsetRange(trend)} tone=${inTolerances(trend) >= 1 ? "danger" : undefined}
      />
      <${Tile} label=${rateTitle(trend)} value=${rateOf(trend)} about=${rateRange(trend)} />
      <${Tile}
        label="Tolerance" value=${amount(trend.tolerance, unit)}
        about=${trend.is_default_tolerance ? "By default; the channel states none" : "As stated"}
      />
      <${Tile}
        label="Model" value=${words(fitness?.verdict ?? "")} about=${`${model}, version ${version}`}
        href=${link`/bridges/${bridge.id}/models/${model}/versions/${version}`}
      />
    </div>
    <${Card}>
      <${PeriodBar} view=${view} />
      <${ResponseCharts} bridge=${bridge} ...${{ model, version, channel, view }} />
      ${fitness && html`<p class="muted">About the model: ${fitness.reason}</p>`}
    <//>
    <${Card} title="Its incidents">
      <${Loaded} from=${incidents}>
        ${(all) => html`<${IncidentList} incidents=${all} bridgeOf=${() => bridge} empty="None so far" />`}
      <//>
    <//>`;
}

/** @param {{bridge: Bridge, channel: string}} props */
export function ResponsePage({ bridge, channel }) {
  const model = useQuery()[0].get("model");
  const trends = useTrends(bridge);
  if (!trends.data) return html`<${Pending} from=${trends} height=${480} />`;
  const own = trends.data.filter((each) => each.channel === channel);
  const trend = own.find((each) => each.model === model) ?? own[0];
  if (!trend) return html`<${Empty} icon="info" title=${`No live model watches ${channel}`} />`;
  return html`<${Response} bridge=${bridge} trend=${trend} />`;
}
