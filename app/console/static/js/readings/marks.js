// What is drawn in behind a channel's readings: its own alarms, events and limits.
import { getAll } from "../core/api.js";
import { seconds } from "../core/clock.js";
import { amount, signed } from "../core/format.js";
import { useLoad } from "../core/loading.js";
import { eventTitle } from "../events/labels.js";
import { KINDS, toneOf } from "../incidents/labels.js";

/** @import {Level, Mark} from "../charts/series.js" */

/**
 * Whether a name, or a pattern such as T*, stands for this channel.
 * @type {(pattern: string, name: string) => boolean}
 */
function standsFor(pattern, name) {
  const escaped = pattern.replace(/[.+^${}()|\\]/g, "\\$&").replaceAll("[!", "[^");
  try {
    return pattern === name || !!name.match(`^${escaped.replaceAll("?", ".").replaceAll("*", ".*")}$`);
  } catch {
    return false;
  }
}

/** @type {(start: string, end: string, label: string, tone: Tone) => Mark} */
const mark = (start, end, label, tone) => ({ start: seconds(start), end: seconds(end), label, tone });

/** @param {Api<"AlarmOut">} alarm */
const ofAlarm = (alarm) =>
  mark(alarm.started_at, alarm.ended_at ?? alarm.last_seen_at, KINDS[alarm.kind], toneOf(alarm));

/** @param {Api<"EventOut">} event */
const ofEvent = (event) =>
  mark(event.start, event.end, eventTitle(event) + (event.note ? `: ${event.note}` : ""), "neutral");

/** @param {Api<"Finding">} finding */
const ofFinding = ({ kind, start, end, size }) =>
  kind === "step"
    ? mark(start, start, `Step found in training: ${signed(size)}`, "info")
    : mark(start, end, `Trend found in training: ${signed(size)}`, "info");

/** @type {(bridge: Bridge) => (channel: string) => Mark[]} */
export function useMarks({ id: bridge, status }) {
  const load = () =>
    Promise.all([getAll("/alarms", { bridge }), getAll("/bridges/{bridge}/events", { bridge })]);
  const { data } = useLoad(load, [bridge, status.open_alarm_count], { every: 30, keep: true });
  const [alarms, events] = data ?? [[], []];
  return (channel) => [
    ...alarms.filter((alarm) => alarm.channel === channel && !alarm.is_withdrawn).map(ofAlarm),
    ...events
      .filter((event) => event.channels?.some((each) => standsFor(each, channel)) ?? true)
      .map(ofEvent),
    ...status.training_findings.filter((finding) => finding.channel === channel).map(ofFinding),
  ];
}

/** @type {(channel: Api<"ChannelOut"> | undefined) => Level[]} */
export function limitsOf(channel) {
  /** @type {(name: string, limits: Api<"Limits"> | null | undefined, tone: Tone) => Level[]} */
  const levels = (name, limits, tone) =>
    [limits?.low, limits?.high]
      .filter((value) => value != null)
      .map((value) => ({ value, tone, label: `${name} at ${amount(value, channel?.unit, 8)}` }));
  return [...levels("Warning", channel?.warning, "warning"), ...levels("Alarm", channel?.alarm, "danger")];
}
