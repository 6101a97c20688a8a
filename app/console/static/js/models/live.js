// Changes to what watches a bridge. Each first says what it costs.
import { get, put, remove } from "../core/api.js";
import { date, seconds } from "../core/clock.js";
import { listed } from "../core/format.js";
import { html } from "../core/html.js";
import { confirmFirst } from "../ui/dialogs.js";
import { toast } from "../ui/toasts.js";
import { loadVersion, targetsOf } from "./version.js";

/** @import {Version} from "./version.js" */

/** @type {(bridge: Bridge, next: Version, live: Version | null) => (string | false)[]} */
function consequencesOf({ status, zone }, next, live) {
  const dropped = live ? targetsOf(live).filter((name) => !(name in next.metrics)) : [];
  const undone = (live?.accepted ?? []).filter(
    ({ channel, start }) =>
      seconds(start) > seconds(next.trained_until) &&
      !next.accepted.some((each) => each.channel === channel && each.start === start),
  );
  const ringing = status.open_alarms.filter(
    (alarm) => alarm.model === next.model && alarm.kind === "structural",
  );
  const learned = ringing.filter((alarm) => seconds(alarm.started_at) < seconds(next.trained_until));
  const atRisk = ringing.filter((alarm) => !learned.includes(alarm));
  const unfit = targetsOf(next).filter((name) => next.fitness[name].verdict === "unfit");
  /** @param {{channel: string | null}[]} items */
  const channels = (items) => listed([...new Set(items.map(({ channel }) => channel ?? ""))]);
  return [
    `Readings since ${date(next.trained_until, zone)} are judged again, and offsets count from its baseline.`,
    dropped.length > 0 && `${listed(dropped)} will no longer be watched by this model.`,
    undone.length > 0 && `The accepted level of ${channels(undone)} is undone, and may ring again.`,
    learned.length > 0 &&
      `It was trained past the change of ${channels(learned)}, and may take that as normal.`,
    atRisk.length > 0 && `The open alarm of ${channels(atRisk)} is withdrawn unless it finds the same.`,
    unfit.length > 0 && `It is unfit for ${listed(unfit)}: its limits there say next to nothing.`,
    !!live && `Version ${live.version} is kept, and can be made live again.`,
  ];
}

/** @type {(bridge: Bridge, model: string, version: number) => Promise<void>} */
export async function makeLive(bridge, model, version) {
  const { live_version } = await get("/models/{model}", { model });
  const [next, live] = await Promise.all([
    loadVersion(model, version),
    live_version ? loadVersion(model, live_version) : null,
  ]);
  const lines = consequencesOf(bridge, next, live).filter(Boolean);
  confirmFirst({
    title: `Make version ${version} of ${model} live?`,
    consequences: html`<ul>${lines.map((line) => html`<li>${line}</li>`)}</ul>`,
    action: "Make it live",
    danger: false,
    async onConfirm() {
      await put("/models/{model}/live", { model }, { version });
      toast(`Version ${version} is live.`);
    },
  });
}

/** @type {(bridge: Bridge, model: string) => string} */
function unwatched({ status }, model) {
  const own = status.fitness.filter((each) => each.model === model).map((each) => each.channel);
  return own.length ? `It will no longer watch ${listed(own)}, or ring for them.` : "";
}

/** @type {(bridge: Bridge, model: string) => void} */
export const stopWatching = (bridge, model) =>
  confirmFirst({
    title: `Stop watching with ${model}?`,
    consequences: `${unwatched(bridge, model)} Its versions are kept.`,
    action: "Stop watching",
    onConfirm: () => remove("/models/{model}/live", { model }),
  });

/** @type {(bridge: Bridge, model: string) => void} */
export const deleteModel = (bridge, model) =>
  confirmFirst({
    title: `Delete ${model}?`,
    consequences: `All its versions, their reports and its schedule are deleted, and its jobs cancelled.
      ${unwatched(bridge, model)} The readings stay. This can't be undone.`,
    action: "Delete the model",
    onConfirm: () => remove("/models/{model}", { model }),
  });

/** @type {(version: Version, afterwards: () => void) => void} */
export const deleteVersion = ({ model, version }, afterwards) =>
  confirmFirst({
    title: `Delete version ${version} of ${model}?`,
    consequences: "It can't be made live again, and its report goes with it. This can't be undone.",
    action: "Delete the version",
    onConfirm: () => remove("/models/{model}/versions/{version}", { model, version }).then(afterwards),
  });
