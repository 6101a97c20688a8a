import { channelOptions } from "../channels/options.js";
import { put, remove } from "../core/api.js";
import { listed, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { go, withQuery } from "../core/router.js";
import { confirmFirst, FormDialog } from "../ui/dialogs.js";
import { DurationField, NumberField, TextField } from "../ui/fields.js";
import { useForm } from "../ui/form.js";
import { Disclosure } from "../ui/layout.js";
import { Picker } from "../ui/picker.js";
import { Notice } from "../ui/states.js";

/** @typedef {Api<"AnalysisOut">} Analysis */

/** @param {Analysis} analysis */
const lossOf = ({ windows, modes }) =>
  `The results of ${plural(windows, "window")} are discarded and worked out again, with the history of
  ${listed(modes.map((mode) => mode.channel)) || "its modes"}. A mode outside the new band is lost, and
  with other accelerometers the modes may get other numbers.`;

/** @param {{bridge: Bridge, all: Analysis[], analysis?: Analysis}} props */
export function AnalysisDialog({ bridge, all, analysis }) {
  const { band_hz: band, ...settings } = analysis?.settings ?? /** @type {Sent<"AnalysisIn">} */ ({});
  const form = useForm({
    ...settings,
    name: analysis?.name ?? (all.length ? `modes${all.length + 1}` : "modes"),
    low: /** @type {number | undefined} */ (band?.[0]),
    high: /** @type {number | undefined} */ (band?.[1]),
  });
  const { bind } = form;
  const sensors = channelOptions(bridge).filter(
    ({ value }) => !all.some(({ name }) => value.startsWith(`${name}.`)),
  );

  async function analyse() {
    const { name, low, high, ...rest } = form.values;
    if (!analysis && all.some((each) => each.name === name)) {
      throw new Error(`There is already an analysis '${name}'. Choose another name, or change its settings.`);
    }
    const stated = Object.fromEntries(Object.entries(rest).filter(([, value]) => value != null));
    await put(
      "/bridges/{bridge}/modal-analyses/{name}",
      { bridge: bridge.id, name },
      { ...stated, band_hz: [low ?? 0, high ?? 0] },
    );
    go(withQuery(`${bridge.href}/modes`, { analysis: name }));
  }

  const hertz = { unit: "Hz", min: 0, required: true };
  const share = { unit: "%", scale: 100, min: 0, max: 100 };
  return html`
    <${FormDialog}
      title=${analysis ? `The settings of ${analysis.name}` : "Track modes"} onSubmit=${analyse}
      submit=${analysis ? "Discard and analyse again" : "Analyse"} danger=${!!analysis}
    >
      ${!analysis && html`<${TextField} label="Name" required ...${bind("name")} />`}
      <${Picker} label="Accelerometers" required options=${sensors} ...${bind("channels")} />
      <div class="fields" data-name="band_hz" data-label="Frequencies">
        <${NumberField} label="Lowest frequency" ...${hertz} ...${bind("low")} />
        <${NumberField} label="Highest frequency" ...${hertz} ...${bind("high")} />
      </div>
      <${Disclosure} title="Advanced settings">
        <div class="fields">
          <${DurationField} label="Window" unit="min" placeholder="10" ...${bind("window")} />
          <${NumberField}
            label="Least of it recorded" ...${share} placeholder="90" ...${bind("min_coverage")}
          />
          <${NumberField} label="Least damping" ...${share} placeholder="0.03" ...${bind("min_damping")} />
          <${NumberField} label="Most damping" ...${share} placeholder="10" ...${bind("max_damping")} />
          <${NumberField} label="Highest model order" whole placeholder="50" ...${bind("max_order")} />
          <${NumberField} label="Block rows" whole placeholder="Automatic" ...${bind("block_rows")} />
        </div>
      <//>
      ${analysis && html`<${Notice} tone="warning">${lossOf(analysis)}<//>`}
    <//>`;
}

/** @type {(bridge: Bridge, analysis: Analysis) => void} */
export const deleteAnalysis = (bridge, { name, windows, modes }) =>
  confirmFirst({
    title: `Delete the analysis ${name}?`,
    consequences: `Its ${plural(modes.length, "mode")} and their history over ${plural(windows, "window")} are
      deleted. The acceleration stays.`,
    action: "Delete the analysis",
    onConfirm: () => remove("/bridges/{bridge}/modal-analyses/{name}", { bridge: bridge.id, name }),
  });
