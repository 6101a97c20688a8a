import { all, call, follow, get, path, seconds } from "./api.js";
import { chart, number } from "./charts.js";
import { card, choice, field, form, panel, quiet, table, when } from "./dom.js";

async function stabilisation(bridge, analysis) {
  const { columns, time, reason } = await get(bridge.address + path`/modal-analyses/${analysis.name}/stabilisation`);
  const poles = [...columns.order.keys()].filter((i) => columns.verdict[i] !== "outside_band").sort((a, b) => columns.frequency_hz[a] - columns.frequency_hz[b]);
  if (!poles.length) return quiet(`The latest window has no poles to show (${reason}).`);
  const orders = (isKept) => poles.map((i) => ((columns.verdict[i] === "kept") === isKept ? columns.order[i] : null));
  const series = [{ label: "Rejected poles", kind: "faint", values: orders(false) }, { label: "Modes", kind: "flags", values: orders(true) }];
  return chart({ title: `Stabilisation diagram, ${when(time, bridge.zone)}`, x: "Frequency (Hz)", y: "Model order", xs: poles.map((i) => columns.frequency_hz[i]), series });
}

async function overTime(bridge, { modes, settings }) {
  const { columns } = await get(`${bridge.address}/readings`, { channel: modes.map((mode) => mode.channel), every: settings.window });
  const series = modes.map((mode) => ({ label: mode.channel, values: columns[mode.channel] }));
  return chart({ title: "Modes over time", y: "Frequency (Hz)", xs: columns.time.map(seconds), series, zone: bridge.zone });
}

function analysisCard(bridge, analysis) {
  const percent = (share) => (share == null ? "–" : `${(100 * share).toFixed(1)}%`);
  const rows = analysis.modes.map((mode) => [mode.channel, number(mode.frequency_hz), percent(mode.damping_ratio), percent(mode.found_share)]);
  const lost = Object.entries(analysis.reasons).map(([reason, count]) => `${count} for ${reason.replaceAll("_", " ")}`);
  return card(
    analysis.name,
    quiet(`${number(analysis.windows)} windows of ${analysis.settings.window}. Without a result: ${lost.join(", ") || "none"}.`),
    table(["Channel", "Frequency (Hz)", "Damping", "Found in"], rows, "No mode was found."),
    rows.length > 0 && panel(() => overTime(bridge, analysis)),
    panel(() => stabilisation(bridge, analysis)),
  );
}

export async function modesTab(bridge) {
  const list = panel(async () => (await all(`${bridge.address}/modal-analyses`)).map((analysis) => analysisCard(bridge, analysis)));
  const hertz = { type: "number", step: "any", min: 0, required: true };
  const fields = [
    field("Name", "name", { value: "modes", required: true }),
    choice("Accelerometers", "channels", (await bridge.channels()).map((channel) => channel.name), { multiple: true, required: true }),
    field("From (Hz)", "low", hertz),
    field("To (Hz)", "high", hertz),
  ];
  return [list, card("Track modes in raw acceleration", form("Analyse", fields, async ({ name, channels, low, high }, progress) => {
    await follow(await call("PUT", bridge.address + path`/modal-analyses/${name}`, { channels, band_hz: [low, high] }), progress);
    list.reload();
  }))];
}
