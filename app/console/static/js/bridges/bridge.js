import { get, getAll } from "../core/api.js";
import { DAY, date, dateTime, now, seconds } from "../core/clock.js";
import { html } from "../core/html.js";
import { link } from "../core/router.js";
import { Badge } from "../ui/layout.js";

/** @param {string} id */
export async function loadBridge(id) {
  const [facts, status, channels] = await Promise.all([
    get("/bridges/{bridge}", { bridge: id }),
    get("/bridges/{bridge}/status", { bridge: id }),
    getAll("/bridges/{bridge}/channels", { bridge: id }),
  ]);
  const [name, zone] = [facts.name ?? id, facts.timezone ?? "UTC"];
  return { id, name, zone, href: link`/bridges/${id}`, facts, status, channels };
}

/** @type {(bridge: Bridge, name: string | null) => Api<"ChannelOut"> | undefined} */
export const channelOf = (bridge, name) => bridge.channels.find((channel) => channel.name === name);

/** @param {Bridge} bridge */
export const hasReadings = (bridge) => bridge.channels.some((channel) => channel.end);

/**
 * From the first reading of these channels to their latest, without rows that a wrong clock dated ahead.
 * @param {Bridge} bridge
 * @param {string[]} [names] by default, all
 * @returns {Period}
 */
export function extentOf(bridge, names) {
  const own = bridge.channels.filter((channel) => !names || names.includes(channel.name));
  const times = own.flatMap(({ start, end }) => (start && end ? [seconds(start), seconds(end)] : []));
  if (!times.length) return { start: Math.floor(now() / DAY) * DAY, end: Math.ceil(now() / DAY) * DAY };
  const [start, last] = [Math.min(...times), Math.max(...times)];
  const sound = last > now() + DAY ? seconds(bridge.status.latest_reading ?? last) : last;
  return { start, end: sound > start ? sound : last };
}

/**
 * The API's sentences give times in UTC.
 * @type {(sentence: string, zone: string | null | undefined) => string}
 */
export const onBridgeClock = (sentence, zone) =>
  sentence
    .replace(/(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d)( UTC|[:.\d]*Z)/g, (_all, day, time) =>
      dateTime(`${day}T${time}Z`, zone ?? "UTC"),
    )
    .replace(/(?<=since about )\d{4}-\d\d-\d\d/, (day) => date(`${day}T00:00Z`, "UTC"));

/** @param {Api<"BridgeSummary">} status */
export const isWatched = (status) => status.behaviour !== "unknown" || status.need > 0;

/** @type {(status: Api<"BridgeSummary">) => {label: string, tone: Tone}} */
export function standingOf(status) {
  const { behaviour, need } = status;
  if (behaviour === "abnormal") return { label: need === 5 ? "Critical" : "Abnormal", tone: "danger" };
  if (!isWatched(status)) return { label: "Not watched", tone: "neutral" };
  if (behaviour === "unknown") return { label: "Can't tell", tone: "warning" };
  return need ? { label: "Sensor fault", tone: "warning" } : { label: "Normal", tone: "good" };
}

/** @param {{status: Api<"BridgeSummary">}} props */
export function Standing({ status }) {
  const { label, tone } = standingOf(status);
  return html`<${Badge} tone=${tone} title=${onBridgeClock(status.reason, status.timezone)}>${label}<//>`;
}
