import { channelOf, onBridgeClock } from "../bridges/bridge.js";
import { PeriodBar } from "../charts/period.js";
import { dateTime } from "../core/clock.js";
import { amount, listed, number, signed, words } from "../core/format.js";
import { html } from "../core/html.js";
import { link, withQuery } from "../core/router.js";
import { may } from "../core/session.js";
import { ReadingsCharts } from "../readings/charts.js";
import { acceptLevel } from "../responses/accept.js";
import { ResponseCharts } from "../responses/charts.js";
import { Button } from "../ui/buttons.js";
import { Card, Facts } from "../ui/layout.js";

const PATTERNS = {
  step: "A sudden step",
  rate: "A change of rate",
  offset: "A slow move from the baseline",
  excursion: "An excursion",
};

/** @typedef {{bridge: Bridge, alarm: Api<"AlarmDetail">}} Props */

/** @param {Props} props */
function Evidence({ bridge: { id, zone }, alarm }) {
  const { unit, model, version } = alarm;
  const faulty = Object.entries(alarm.inputs).filter(([, health]) => health !== "ok");
  const flagged = alarm.other_responses.filter((other) => other.flagged).map((other) => other.channel);
  const judge = model && version && link`/bridges/${id}/models/${model}/versions/${version}`;
  const items = {
    Pattern: alarm.pattern && PATTERNS[alarm.pattern],
    [alarm.ended_at ? "Size at its end" : "Size now"]: alarm.size != null && signed(alarm.size, unit),
    "At its peak": alarm.peak_size != null && signed(alarm.peak_size, unit),
    Tolerance: alarm.tolerance != null && amount(alarm.tolerance, unit),
    Began: dateTime(alarm.started_at, zone),
    Confirmed: dateTime(alarm.confirmed_at, zone),
    Ended: alarm.ended_at ? dateTime(alarm.ended_at, zone) : "It goes on",
    "How sure": alarm.sigmas != null && `${number(alarm.sigmas, 2)} standard errors`,
    "Measured then": alarm.measured != null && amount(alarm.measured, unit, 5),
    "Expected then": alarm.expected != null && amount(alarm.expected, unit, 5),
    "Faulty inputs":
      Object.keys(alarm.inputs).length > 0 &&
      (listed(faulty.map(([name, health]) => `${name} (${words(health).toLowerCase()})`)) || "None"),
    "Also flagged": alarm.other_responses.length > 0 && (listed(flagged) || "No other response"),
    "Judged by": judge && html`<a href=${judge}>${model}, version ${version}</a>`,
    Cause: alarm.cause,
    "Work order": alarm.work_order,
  };
  return html`<${Facts} items=${items} />`;
}

/** @param {Props & {view: import("../charts/period.js").View}} props */
export function AlarmCard({ bridge, alarm, view }) {
  const { model, kind } = alarm;
  const channel = alarm.channel ?? bridge.status.watched[0];
  const isLive = bridge.status.fitness.some((each) => each.channel === channel && each.model === model);
  const isJudged = kind === "structural" && isLive;
  const accept = () => acceptLevel(bridge, channel);
  const actions = html`
    ${isJudged && !alarm.ended_at && may("edit") && html`<${Button} onClick=${accept}>Accept the level…<//>`}
    <${Button} href=${withQuery(`${bridge.href}/readings`, { channel, ...view.query })}>Compare…<//>`;
  const charts =
    isJudged && model
      ? html`<${ResponseCharts} bridge=${bridge} model=${model} channel=${channel} view=${view} />`
      : html`<${ReadingsCharts} bridge=${bridge} names=${[channel]} view=${view} />`;
  return html`
    <${Card} title=${alarm.channel ?? bridge.name} actions=${actions}>
      <p>${onBridgeClock(alarm.summary, bridge.zone)}</p>
      <${PeriodBar} view=${view} />
      ${channelOf(bridge, channel) && charts}
      <${Evidence} bridge=${bridge} alarm=${alarm} />
    <//>`;
}
