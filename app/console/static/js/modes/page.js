import { extentOf } from "../bridges/bridge.js";
import { PeriodBar, usePeriod } from "../charts/period.js";
import { getAll } from "../core/api.js";
import { duration, lengthOf } from "../core/clock.js";
import { amount, fixed, number, percent, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { useQuery } from "../core/router.js";
import { may } from "../core/session.js";
import { Jobs } from "../jobs/progress.js";
import { ReadingsCharts } from "../readings/charts.js";
import { Button, Segmented } from "../ui/buttons.js";
import { openDialog } from "../ui/dialogs.js";
import { Card } from "../ui/layout.js";
import { Empty, Loaded } from "../ui/states.js";
import { AnalysisDialog, deleteAnalysis } from "./form.js";
import { REASONS, Stabilisation } from "./stabilisation.js";

/** @typedef {Api<"AnalysisOut">} Analysis */

const HISTORIES = { frequency: "Frequency", damping: "Damping", shape: "Shape", level: "Vibration" };

/**
 * How far each sensor moves, and which way. Their places aren't known, so no line joins them.
 * @param {{shape: (number | null)[], sensors: string[]}} props
 */
function Shape({ shape, sensors }) {
  /** @type {(value: number | null, index: number) => Children} */
  function row(value, index) {
    const [left, right] = [Math.min(value ?? 0, 0), Math.max(value ?? 0, 0)];
    return html`
      <span>${sensors[index]}</span>
      <div><i style=${{ left: `${50 + 50 * left}%`, right: `${50 - 50 * right}%` }} /></div>
      <span class="numeric">
        ${fixed(value, 2)}
      </span>`;
  }
  return html`<div class="shape" role="group" aria-label="Mode shape">${shape.map(row)}</div>`;
}

/** @type {(mode: Api<"ModeOut">, sensors: string[]) => Children} */
const modeCard = (mode, sensors) => html`
  <section class="card response">
    <header>
      <h3>${mode.channel}</h3><strong class="frequency">${fixed(mode.frequency_hz, 3)} Hz</strong>
    </header>
    <dl>
      <div><dt>Damping</dt><dd>${percent(mode.damping_ratio, 2)}</dd></div>
      <div><dt>Scatter</dt><dd>${amount(mode.spread_hz, "Hz", 2)}</dd></div>
      <div><dt>Found in</dt><dd>${percent(mode.found_share)}</dd></div>
    </dl>
    ${sensors.length > 1 && html`<${Shape} shape=${mode.shape} sensors=${sensors} />`}
  </section>`;

/** @param {{bridge: Bridge, analysis: Analysis}} props */
function History({ bridge, analysis: { modes, rms_channels } }) {
  const [query, setQuery] = useQuery();
  const show = query.get("show") ?? "frequency";
  /** @type {Record<string, (string | null)[]>} */
  const channels = {
    frequency: modes.map((mode) => mode.channel),
    damping: modes.map((mode) => mode.damping_channel),
    shape: modes.map((mode) => mode.mac_channel),
    level: rms_channels,
  };
  const names = bridge.channels.map(({ name }) => name).filter((name) => channels[show]?.includes(name));
  const view = usePeriod(extentOf(bridge, rms_channels), bridge.zone);
  const choice = html`
    <${Segmented}
      label="Show" options=${HISTORIES} value=${show} onChange=${(show) => setQuery({ show })}
    />`;
  const about = show === "shape" && "Each shape's agreement with its reference, up to 1.";
  return html`
    <${Card} title="Over time" about=${about} actions=${choice}>
      <${PeriodBar} view=${view} />
      <${ReadingsCharts} bridge=${bridge} names=${names} view=${view} small />
    <//>`;
}

/** @param {Analysis} analysis */
function describe({ settings, channels, windows, reasons, is_settled }) {
  const [low, high] = settings.band_hz.map(Number);
  const lost = Object.entries(reasons).map(([reason, count]) => `In ${number(count)}, ${REASONS[reason]}.`);
  return [
    `${plural(channels.length, "sensor")}, ${low} to ${high} Hz.`,
    `${plural(windows, "window")} of ${duration(lengthOf(settings.window))}.`,
    ...lost,
    is_settled ? "" : "More windows may still renumber the modes.",
  ].join(" ");
}

/** @param {{bridge: Bridge, all: Analysis[]}} props */
function Analyses({ bridge, all }) {
  const [query, setQuery] = useQuery();
  const analysis = all.find(({ name }) => name === query.get("analysis")) ?? all.at(0);
  const open = (/** @type {Analysis | undefined} */ own) =>
    openDialog(html`<${AnalysisDialog} bridge=${bridge} all=${all} analysis=${own} />`);
  const add = html`
    <${Button} kind=${analysis ? undefined : "primary"} icon="plus" onClick=${() => open(undefined)}>
      ${analysis ? "Another analysis" : "Track modes"}
    <//>`;
  if (!analysis) {
    return html`
      <${Card}>
        <${Empty} icon="chart" title="No modes are tracked" action=${may("edit") && add}>
          From raw acceleration, each window gives natural frequencies, damping and mode shapes.
        <//>
      <//>`;
  }
  const choice = html`
    <${Segmented}
      label="Analysis" options=${Object.fromEntries(all.map(({ name }) => [name, name]))}
      value=${analysis.name} onChange=${(name) => setQuery({ analysis: name, window: null })}
    />`;
  const drop = () => deleteAnalysis(bridge, analysis);
  const changes = html`
    <${Button} onClick=${() => open(analysis)}>Change the settings…<//>${add}
    <${Button} kind="quiet" icon="trash" label=${`Delete ${analysis.name}`} onClick=${drop} />`;
  const { modes, channels } = analysis;
  const diagram = html`<${Stabilisation} key=${analysis.name} bridge=${bridge} analysis=${analysis} />`;
  return html`
    <header class="section-header">
      <div><h2>${plural(modes.length, "mode")}</h2><p class="muted">${describe(analysis)}</p></div>
      <div class="row">${all.length > 1 && choice}${may("edit") && changes}</div>
    </header>
    <div class="modes">${modes.map((mode) => modeCard(mode, channels))}</div>
    ${modes.length > 0 && html`<${History} bridge=${bridge} analysis=${analysis} />`}
    ${analysis.windows > 0 && diagram}`;
}

/** @param {{bridge: Bridge}} props */
export function ModesPage({ bridge }) {
  const analyses = useLoad(
    () => getAll("/bridges/{bridge}/modal-analyses", { bridge: bridge.id }),
    [bridge.id],
  );
  return html`
    <${Jobs} bridge=${bridge.id} kind="modal_analysis" />
    <${Loaded} from=${analyses} height=${400}>
      ${(all) => html`<${Analyses} bridge=${bridge} all=${all} />`}
    <//>`;
}
