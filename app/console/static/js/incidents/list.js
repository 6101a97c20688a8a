import { onBridgeClock } from "../bridges/bridge.js";
import { dateTime } from "../core/clock.js";
import { plural } from "../core/format.js";
import { html } from "../core/html.js";
import { link } from "../core/router.js";
import { may } from "../core/session.js";
import { Button } from "../ui/buttons.js";
import { useSelection } from "../ui/selection.js";
import { Table } from "../ui/table.js";
import { KINDS, Severity, State } from "./labels.js";
import { respondInDialog } from "./respond.js";

/** @typedef {Api<"IncidentOut">} Incident */

/** @param {Incident[]} incidents */
const respondTo = (incidents) =>
  respondInDialog(`Respond to ${plural(incidents.length, "incident")}`, {
    to: { incidents: incidents.map((incident) => incident.id) },
    isSeen: incidents.every((incident) => incident.state !== "open"),
  });

/** @type {(incident: Incident, zone: string) => Children} */
function summary(incident, zone) {
  const others = incident.alarms.length - 1;
  const { cause, work_order } = incident.alarms.find((alarm) => alarm.cause || alarm.work_order) ?? {};
  const outcome = [cause && `Cause: ${cause}`, work_order && `Work order: ${work_order}`].filter(Boolean);
  return html`
    <a href=${link`/incidents/${incident.id}`}>
      ${KINDS[incident.kind]}${others > 0 && `, with ${plural(others, "other alarm")}`}
    </a>
    <p class="muted">${onBridgeClock(incident.summary, zone)}</p>
    <p>${outcome.join(" · ")}</p>`;
}

/**
 * @param {object} props
 * @param {Incident[]} props.incidents
 * @param {(id: string) => {name: string, zone: string}} props.bridgeOf
 * @param {boolean} [props.withBridge]
 * @param {boolean} [props.choosable] whether several can be answered at once
 * @param {Children} [props.empty]
 */
export function IncidentList({ incidents, bridgeOf, withBridge = false, choosable = false, empty }) {
  const answerable = choosable && may("edit") ? incidents.filter((each) => each.state !== "cleared") : [];
  const { chosen, column, allButton } = useSelection(answerable, ({ id }) => `incident ${id}`);
  const zoneOf = (/** @type {Incident} */ incident) => bridgeOf(incident.bridge).zone;
  const respond = html`
    <${Button} kind="primary" onClick=${() => respondTo(chosen)}>Respond to ${chosen.length}…<//>`;
  return html`
    ${answerable.length > 0 && html`<div class="row">${allButton}${chosen.length > 0 && respond}</div>`}
    <${Table}
      label="Incidents" rows=${incidents} rowKey=${(incident) => incident.id} empty=${empty}
      columns=${[
        answerable.length > 0 && column,
        { title: "What happened", wide: true, cell: (each) => summary(each, zoneOf(each)) },
        withBridge && {
          title: "Bridge",
          cell: ({ bridge }) => html`<a href=${link`/bridges/${bridge}`}>${bridgeOf(bridge).name}</a>`,
        },
        { title: "Severity", cell: (each) => html`<${Severity} severity=${each.severity} />` },
        {
          title: "Began",
          cell: (each) => html`<time title=${zoneOf(each)}>${dateTime(each.started_at, zoneOf(each))}</time>`,
          sort: (each) => each.started_at,
        },
        { title: "State", cell: (each) => html`<${State} ...${each} zone=${zoneOf(each)} />` },
      ]}
    />`;
}
