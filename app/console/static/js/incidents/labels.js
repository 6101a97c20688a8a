import { date } from "../core/clock.js";
import { html } from "../core/html.js";
import { Badge } from "../ui/layout.js";

/** @typedef {Api<"AlarmOut">} Alarm */

export const KINDS = {
  structural: "Structural change",
  threshold: "Limit crossed",
  sensor: "Sensor fault",
  stale: "Readings stopped",
};
export const SEVERITIES = { critical: "Critical", warning: "Warning" };
const WITHDRAWN = "The readings or limits that raised it have since changed";

/** @type {(alarm: Pick<Alarm, "kind">) => Tone} */
export const toneOf = ({ kind }) => (kind === "structural" || kind === "threshold" ? "danger" : "warning");

/**
 * Until when all that isn't closed is shelved, or null.
 * @param {Alarm[]} alarms
 */
export function shelvedUntil(alarms) {
  const times = alarms.filter((alarm) => alarm.state !== "cleared").map((alarm) => alarm.shelved_until);
  return times.every(Boolean) ? (times.sort()[0] ?? null) : null;
}

/** @param {{state: Alarm["state"], alarms: Alarm[], zone: string}} props */
export function State({ state, alarms, zone }) {
  const until = shelvedUntil(alarms);
  if (alarms.every((alarm) => alarm.is_withdrawn)) return html`<${Badge} title=${WITHDRAWN}>Withdrawn<//>`;
  if (until) return html`<${Badge}>Shelved until ${date(until, zone)}<//>`;
  if (state === "cleared") return html`<${Badge} tone="good">Closed<//>`;
  return state === "open" ? html`<${Badge} tone="info">Open<//>` : html`<${Badge}>Acknowledged<//>`;
}

/** @param {Pick<Alarm, "severity">} props */
export function Severity({ severity }) {
  return html`<${Badge} tone=${severity === "critical" ? "danger" : "warning"}>${SEVERITIES[severity]}<//>`;
}
