import { useState } from "preact/hooks";
import { Chart } from "../charts/chart.js";
import { findGaps } from "../charts/series.js";
import { ask } from "../core/api.js";
import { seconds } from "../core/clock.js";
import { asBody } from "../core/files.js";
import { number, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { Dialog } from "../ui/dialogs.js";
import { SelectField } from "../ui/fields.js";
import { FileDrop } from "../ui/file-drop.js";
import { Loaded } from "../ui/states.js";
import { targetsOf } from "./version.js";

/** @typedef {{version: import("./version.js").Version, zone: string}} Props */

/** @param {Props & {file: File, target: string}} props */
function Judged({ version: { model, version, units }, zone, file, target }) {
  const load = () =>
    ask("/models/{model}/residual-flags", { model, version, target, timezone: zone }, asBody(file));
  const flags = useLoad(load, [target, file.name, file.lastModified], { every: 0 });

  /** @param {Api<"ResidualFlags">} flags */
  function show({ columns: { time, measured, control, lower, upper, flagged } }) {
    const x = time.map(seconds);
    const along = { x, afterGap: findGaps(x) };
    const [judged, outside] = [control.filter((value) => value != null), flagged.filter(Boolean)];
    return html`
      <p>${plural(x.length, "row")}: ${number(judged.length)} judged, ${number(outside.length)} flagged.</p>
      <${Chart}
        label=${`${target} in ${file.name}`} x=${{ zone }} y=${{ label: units[target] ?? undefined }}
        series=${[
          { label: "Measured", ...along, y: measured },
          { label: "Control value", ...along, y: control },
          { label: "Expected range", ...along, low: lower, high: upper, colour: "neutral" },
          {
            label: "Flagged",
            x,
            y: measured.map((value, i) => (flagged[i] ? value : null)),
            style: "points",
            colour: "danger",
          },
        ]}
      />`;
  }
  return html`<h3>${file.name}</h3><${Loaded} from=${flags} height=${320}>${show}<//>`;
}

/** @param {Props} props */
export function TryFileDialog(props) {
  const names = targetsOf(props.version);
  const [files, setFiles] = useState(/** @type {File[]} */ ([]));
  const [target, setTarget] = useState(names[0]);
  return html`
    <${Dialog} wide title="Try it on a file">
      <${FileDrop}
        label="Drop readings here, or choose them" onFiles=${setFiles}
        about="With the inputs alone, you get control values. Nothing is stored, and nothing rings."
      />
      <${SelectField}
        label="Response" options=${names} value=${target}
        onChange=${(name) => setTarget(name ?? target)}
      />
      ${files.map((file) => html`<${Judged} ...${props} file=${file} target=${target} />`)}
    <//>`;
}
