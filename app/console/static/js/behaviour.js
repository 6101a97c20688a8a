import { all, get, iso, path, seconds } from "./api.js";
import { chart } from "./charts.js";
import { card, choice, el, link, panel, quiet, row } from "./dom.js";
import { DAY, rangeButtons } from "./ranges.js";

async function marksOf(bridge, target) {
  const [alarms, events] = await Promise.all([all("/alarms", { bridge: bridge.id }), all(`${bridge.address}/events`)]);
  const own = alarms.filter((alarm) => !alarm.is_withdrawn && (alarm.kind === "structural" || alarm.channel === target));
  return [
    ...own.map((alarm) => ({ start: seconds(alarm.started_at), end: seconds(alarm.last_seen_at), label: `${alarm.kind} alarm`, isAlarm: true })),
    ...events.map((event) => ({ start: seconds(event.start), end: seconds(event.end), label: event.kind.replace("_", " ") })),
  ];
}

async function charts(bridge, { model, target, unit }, view, onZoom) {
  const query = { target, start: iso(view.start), end: iso(view.end) };
  const [{ columns }, marks] = await Promise.all([get(path`/models/${model}/residual-flags`, query), marksOf(bridge, target)]);
  if (!columns.measured.some((value) => value != null)) return quiet("There are no measurements in this range.");
  const shared = { xs: columns.time.map(seconds), zone: bridge.zone, sync: "behaviour", onZoom };
  const band = (about) => ["upper", "lower"].map((kind) => ({ label: kind, kind, values: columns[kind].map((value, i) => value == null ? null : value - about(i)) }));
  const flagged = { label: "Flagged", kind: "flags", values: columns.residual.map((value, i) => (columns.flagged[i] ? value : null)) };
  const measured = [{ label: "Measured", values: columns.measured }, { label: "Control value", values: columns.control }];
  return [
    chart({ ...shared, title: "Measured against control value, with its limits", y: `${target} (${unit})`, series: [...measured, ...band(() => 0)] }),
    chart({ ...shared, marks, title: "Residual", y: `Residual (${unit})`, series: [{ label: "Residual", values: columns.residual }, ...band((i) => columns.control[i]), flagged] }),
  ];
}

export async function behaviourCard(bridge) {
  const live = (await all("/models", { bridge: bridge.id })).filter((model) => model.live_version);
  const versions = await Promise.all(live.map((model) => get(path`/models/${model.name}/versions/${model.live_version}`)));
  const watched = versions.flatMap(({ model, kind, units }) =>
    Object.entries(units).map(([target, unit]) => ({ model, target, unit: unit ?? (kind === "frequency" ? "Hz" : "no unit set") })));
  if (!watched.length) return card("Behaviour", el("p", {}, "No model watches this bridge yet. ", link("Train one.", `#${bridge.address}/models`)));

  const first = Math.min(...versions.map((version) => seconds(version.trained_from)));
  const last = Math.max(...versions.map((version) => seconds(version.trained_until)), seconds(bridge.status.latest_reading) + 1 || 0);
  const view = { start: Math.max(last - 30 * DAY, first), end: last };
  const show = (start, end) => Object.assign(view, { start, end }) && plots.reload();
  const picker = choice("Response", "response", watched.map((each, i) => [i, `${each.target} (${each.model})`]), { onchange: () => plots.reload() });
  const plots = panel(() => charts(bridge, watched[picker.lastChild.value], view, show));
  return card("Behaviour", row(picker, rangeButtons(view, first, last, show)), plots, quiet("Drag across a chart to zoom in."));
}
