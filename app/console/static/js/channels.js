import { get, iso, seconds } from "./api.js";
import { chart, number } from "./charts.js";
import { badge, button, card, panel, quiet, table, when } from "./dom.js";
import { rangeButtons } from "./ranges.js";

const POINTS = 2000;

/** Each window's lowest and highest value, so that no spike is averaged away. */
async function plot(bridge, channel, view, onZoom) {
  const spacing = (seconds(channel.end) - seconds(channel.start)) / channel.count;
  const wanted = Math.max((view.end - view.start) / POINTS, spacing, 0.001);
  // Multiples of ten minutes are served from summaries.
  const every = wanted > 300 ? `${10 * Math.ceil(wanted / 600)}min` : `${Math.ceil(wanted * 1e3)}ms`;
  const query = { channel: channel.name, start: iso(view.start), end: iso(view.end), every };
  const [low, high] = await Promise.all(["min", "max"].map(async (stat) => (await get(`${bridge.address}/readings`, { ...query, stat })).columns));
  if (!low.time.length) return quiet("There are no readings in this range.");
  const [times, lows, highs] = [low.time.map(seconds), low[channel.name], high[channel.name]];
  const marks = times.flatMap((start, i) => (lows[i] == null && lows[i - 1] != null ? [{ start, end: times[lows.findIndex((v, j) => j > i && v != null)], label: "" }] : []));
  const series = [{ label: channel.name, values: lows.flatMap((value, i) => [value, highs[i]]) }];
  const y = `${channel.name} (${channel.unit ?? "no unit set"})`;
  return chart({ title: `${channel.name}: ${marks.length ? `${marks.length} gaps, shaded` : "no gaps at this scale"}`, y, xs: times.flatMap((time) => [time, time]), series, zone: bridge.zone, marks, onZoom });
}

export async function channelsTab(bridge) {
  const channels = await bridge.channels();
  const filled = channels.filter((channel) => channel.count);
  if (!filled.length) return card("Channels", quiet("There are no readings yet. Upload a file first."));
  const viewer = panel((channel = filled[0]) => {
    const [first, last] = [seconds(channel.start), seconds(channel.end) + 1];
    const view = { start: first, end: last };
    const show = (start, end) => Object.assign(view, { start, end }) && figure.reload();
    const figure = panel(() => plot(bridge, channel, view, show));
    return [rangeButtons(view, first, last, show), figure];
  });
  const rows = channels.map((channel) => [
    channel.count ? button(channel.name, () => viewer.reload(channel).then(() => scrollTo(0, 0))) : channel.name,
    channel.unit ?? "–",
    badge(channel.health),
    number(channel.count),
    when(channel.start, bridge.zone),
    when(channel.end, bridge.zone),
  ]);
  return [card("Readings", viewer), card("Channels", table(["Channel", "Unit", "Health, last day", "Readings", "First", "Last"], rows))];
}
