import { Chart } from "../charts/chart.js";
import { get, getFile } from "../core/api.js";
import { dateTime, fromField, iso, seconds, toField } from "../core/clock.js";
import { fixed, percent } from "../core/format.js";
import { html } from "../core/html.js";
import { SELDOM, useLoad, useSettled } from "../core/loading.js";
import { useQuery } from "../core/router.js";
import { Button } from "../ui/buttons.js";
import { ExportButton } from "../ui/downloads.js";
import { TextField } from "../ui/fields.js";
import { Card } from "../ui/layout.js";
import { Loaded, Notice } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { toast } from "../ui/toasts.js";

/** @type {Record<string, string>} */
export const REASONS = {
  gaps: "too little was recorded",
  clipping: "a sensor was at its limit",
  flat: "the sensors were constant",
  rate_too_low: "the sample rate was too low",
  no_clear_mode: "no mode stood out",
};
// By the verdicts that each stands for. The last is drawn on top.
const POLES = [
  {
    label: "Unstable or implausible",
    colour: "border-strong",
    verdicts: ["damping", "complex_shape", "unstable"],
  },
  { label: "Stable, but no mode", colour: "series-2", verdicts: ["few_orders", "duplicate", "no_peak"] },
  { label: "A machine's tone", colour: "series-4", verdicts: ["tone"] },
  { label: "A mode", colour: "series-1", verdicts: ["kept"] },
];

/** @param {{diagram: Api<"Stabilisation">, settings: Api<"AnalysisIn">, zone: string}} props */
function Diagram({ diagram: { columns, modes, reason, time }, settings, zone }) {
  const series = POLES.map(({ verdicts, ...look }) => {
    const isOwn = (/** @type {unknown} */ _, /** @type {number} */ i) =>
      verdicts.includes(columns.verdict[i]);
    return { ...look, x: columns.frequency_hz.filter(isOwn), y: columns.order.filter(isOwn) };
  }).filter(({ x }) => x.length);
  const [low, high] = settings.band_hz.map(Number);
  const why = reason && `The window from ${dateTime(time, zone)} gave nothing: ${REASONS[reason]}.`;
  return html`
    ${why && html`<${Notice}>${why}<//>`}
    <${Chart}
      label="Stabilisation diagram" height=${340} empty="No poles"
      x=${{ label: "Frequency (Hz)", range: [low, high] }}
      y=${{ label: "Model order", whole: true, range: [0, settings.max_order + 2] }}
      series=${series.map((each) => ({ ...each, style: "points" }))}
    />
    <${Table}
      label="Modes of this window" rows=${modes} empty=${null}
      columns=${[
        { title: "Mode", wide: true, cell: (mode) => mode.channel ?? "Not tracked" },
        { title: "Frequency", numeric: true, cell: (mode) => `${fixed(mode.frequency_hz, 3)} Hz` },
        { title: "Damping", numeric: true, cell: (mode) => percent(mode.damping_ratio, 2) },
        { title: "Stable in", numeric: true, cell: (mode) => `${percent(mode.quality)} of orders` },
        { title: "Shape's agreement", numeric: true, cell: (mode) => fixed(mode.mac, 4) },
      ]}
    />`;
}

/** @param {{bridge: Bridge, analysis: Api<"AnalysisOut">}} props */
export function Stabilisation({ bridge: { id, zone }, analysis }) {
  const [query, setQuery] = useQuery();
  const chosen = query.get("window");
  const ids = { bridge: id, name: analysis.name };
  const wanted = { ...ids, time: useSettled(chosen) };
  const load = () => get("/bridges/{bridge}/modal-analyses/{name}/stabilisation", wanted);
  const loading = useLoad(load, [wanted, analysis.settings, analysis.windows], SELDOM);
  const time = chosen ?? loading.data?.time;

  /** @param {boolean} isEarlier */
  async function step(isEarlier) {
    const bound = isEarlier ? { end: time, reverse: true } : { start: iso(seconds(time ?? 0) + 0.001) };
    const { items } = await get("/bridges/{bridge}/modal-analyses/{name}/windows", {
      ...ids,
      ...bound,
      limit: 1,
    });
    if (items.length) setQuery({ window: items[0].time });
    else toast(`There is no ${isEarlier ? "earlier" : "later"} window.`);
  }
  /** @param {string | null} text */
  const pick = (text) => text && setQuery({ window: iso(fromField(text, zone)) });

  const actions = html`
    <div class="toolbar">
      <${Button} icon="left" label="Earlier window" onClick=${() => step(true)} />
      <${TextField}
        label="Window" type="datetime-local" value=${time && toField(time, zone)}
        onChange=${pick}
      />
      <${Button} icon="right" label="Later window" onClick=${() => step(false)} />
      <${Button} disabled=${!chosen} onClick=${() => setQuery({ window: null })}>Latest<//>
      <${ExportButton}
        name=${`${analysis.name}-poles`} about="Every pole of this window, with its verdict."
        load=${(format) =>
          getFile("/bridges/{bridge}/modal-analyses/{name}/stabilisation", { ...wanted, format })}
      />
    </div>`;
  return html`
    <${Card} title="Stabilisation diagram" about="A mode stays put as the order rises." actions=${actions}>
      <${Loaded} from=${loading} height=${400}>
        ${(diagram) => html`<${Diagram} diagram=${diagram} settings=${analysis.settings} zone=${zone} />`}
      <//>
    <//>`;
}
