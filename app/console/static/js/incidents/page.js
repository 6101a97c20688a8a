import { extentOf, loadBridge } from "../bridges/bridge.js";
import { usePeriod } from "../charts/period.js";
import { get } from "../core/api.js";
import { DAY, dateTime, seconds } from "../core/clock.js";
import { signed, words } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { useQuery, withQuery } from "../core/router.js";
import { may } from "../core/session.js";
import { eventTitle } from "../events/labels.js";
import { Button } from "../ui/buttons.js";
import { Card, Page } from "../ui/layout.js";
import { Pending } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { AlarmCard } from "./alarm.js";
import { KINDS, Severity, State } from "./labels.js";
import { Respond, respondInDialog } from "./respond.js";

const BACK = { href: "#/incidents", label: "Incidents" };
/** @type {Record<string, string>} */
const STEPS = {
  recorded: "Found after it was over",
  joined: "Joined this incident",
  escalated: "Turned critical",
};

/** @param {{alarm: Api<"AlarmDetail">, zone: string}} props */
function History({ alarm, zone }) {
  const steps = alarm.history.map(({ at, what, by, note }) => ({
    at,
    title: (STEPS[what] ?? words(what)) + (by ? ` by ${by}` : ""),
    note,
  }));
  const events = alarm.events.map((each) => ({ at: each.start, title: eventTitle(each), note: each.note }));
  const all = [...steps, ...events].sort((a, b) => seconds(a.at) - seconds(b.at));
  return html`
    <ol class="timeline">
      ${all.map(
        ({ at, title, note }) => html`
          <li><strong>${title}</strong><time>${dateTime(at, zone)}</time><p>${note}</p></li>`,
      )}
    </ol>`;
}

/** @param {{alarms: Api<"AlarmOut">[], shown: number, zone: string}} props */
function Alarms({ alarms, shown, zone }) {
  /** @param {Api<"AlarmOut">} alarm */
  function name({ id, channel, kind }) {
    if (id === shown) return html`<strong>${channel ?? KINDS[kind]}</strong>`;
    return html`<a href=${withQuery(location.hash, { alarm: id })}>${channel ?? KINDS[kind]}</a>`;
  }
  /** @param {Api<"AlarmOut">} alarm */
  function respondAlone({ id, channel, state }) {
    const subject = { to: { alarms: [id] }, isSeen: state !== "open" };
    const open = () => respondInDialog(`Respond for ${channel} alone`, subject);
    return state === "cleared" ? "" : html`<${Button} small onClick=${open}>Respond…<//>`;
  }
  return html`
    <${Card} title="Alarms in this incident">
      <${Table}
        label="Alarms" rows=${alarms}
        columns=${[
          { title: "Channel", wide: true, cell: name },
          { title: "Size", numeric: true, cell: (alarm) => signed(alarm.size, alarm.unit) },
          { title: "State", cell: (each) => html`<${State} ...${each} alarms=${[each]} zone=${zone} />` },
          may("edit") && { title: "", cell: respondAlone },
        ]}
      />
    <//>`;
}

/** @param {{incident: Api<"IncidentOut">, bridge: Bridge, alarm: Api<"AlarmDetail">}} props */
function Incident({ incident, bridge, alarm }) {
  const { zone } = bridge;
  const { id, alarms, state } = incident;
  const [began, confirmed] = [seconds(alarm.started_at), seconds(alarm.confirmed_at)];
  const extent = extentOf(bridge);
  const around = Math.max(4 * DAY, (confirmed - began) / 2);
  const end = Math.min(confirmed + around, Math.max(extent.end, began) + DAY / 4);
  const view = usePeriod(extent, zone, { start: began - around, end });
  const about = html`<a href=${bridge.href}>${bridge.name}</a> · Incident ${id} · Times in ${zone}`;
  const badges = html`<${Severity} severity=${incident.severity} /><${State} ...${incident} zone=${zone} />`;
  const respond = html`<${Respond} to=${{ incidents: [id] }} isSeen=${state !== "open"} />`;
  return html`
    <${Page} title=${KINDS[incident.kind]} back=${BACK} badge=${badges} about=${about}>
      <div class="with-aside">
        <div class="stack">
          ${alarms.length > 1 && html`<${Alarms} alarms=${alarms} shown=${alarm.id} zone=${zone} />`}
          <${AlarmCard} key=${alarm.id} bridge=${bridge} alarm=${alarm} view=${view} />
        </div>
        <div class="stack">
          ${may("edit") && state !== "cleared" && html`<${Card} title="Respond">${respond}<//>`}
          <${Card} title="History"><${History} alarm=${alarm} zone=${zone} /><//>
        </div>
      </div>
    <//>`;
}

/** @param {{id: string}} props */
export function IncidentPage({ id }) {
  const wanted = Number(useQuery()[0].get("alarm"));
  async function load() {
    const incident = await get("/incidents/{incident_id}", { incident_id: Number(id) });
    const { alarms, summary } = incident;
    const worst = alarms.find((each) => each.summary === summary) ?? alarms[0];
    const [bridge, alarm] = await Promise.all([
      loadBridge(incident.bridge),
      get("/alarms/{alarm_id}", { alarm_id: (alarms.find((each) => each.id === wanted) ?? worst).id }),
    ]);
    return { incident, bridge, alarm };
  }
  const loading = useLoad(load, [id, wanted], { keep: true });
  if (loading.data) return html`<${Incident} ...${loading.data} />`;
  return html`<${Page} title=${`Incident ${id}`} back=${BACK}><${Pending} from=${loading} /><//>`;
}
