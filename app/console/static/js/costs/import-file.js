// One file's way from a preview to the store.
import { useRef } from "preact/hooks";
import { ask, post } from "../core/api.js";
import { asBody } from "../core/files.js";
import { plural } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad, useSettled } from "../core/loading.js";
import { inPlainWords } from "../core/wording.js";
import { Button } from "../ui/buttons.js";
import { Checkbox, TextField } from "../ui/fields.js";
import { Form, useForm } from "../ui/form.js";
import { Disclosure } from "../ui/layout.js";
import { Notice, Pending } from "../ui/states.js";
import { FileOptions, OPTION_LABELS } from "../uploads/options.js";
import { ScaleField } from "./fields.js";
import { ColumnChoices, TypedColumns } from "./import-columns.js";
import { Findings, FirstRows, Omissions } from "./import-findings.js";
import { LABELS } from "./labels.js";

export const IMPORTS = /** @type {const} */ ({
  records: {
    title: "Cost records",
    about: "A row for each past work: its year, its cost, and its bridge or deck area. CSV or Excel.",
    row: "record",
    path: "/cost-records",
    needs: "upload",
    place: "#/records",
  },
  inspections: {
    title: "Inspections",
    about: "A row for each bridge and year, with its condition or its components' ratings. CSV or Excel.",
    row: "inspection",
    path: "/inspections",
    needs: "upload",
    place: "#/records/inspections",
  },
  inventory: {
    title: "Bridges",
    about: "An inventory with a row for each bridge, or an NBI or SNBI file, whose ratings are stored too.",
    row: "bridge",
    path: "/bridges/import",
    needs: "edit",
    place: "#/",
  },
});

/**
 * @typedef {Omit<ParametersOf<"post", "/cost-records">, "mapping"> & import("./import-columns.js").Choices}
 *   Settings
 */

const ON_SCREEN = { ...LABELS, ...OPTION_LABELS, mapping: "How to read the file" };

/** @param {Settings} settings */
const asQuery = ({ mapping, ...rest }) => ({ ...rest, mapping: JSON.stringify(mapping) });

/** @param {{file: File, kind: keyof typeof IMPORTS, onStored(outcome: Api<"Imported">): void}} props */
export function Review({ file, kind, onStored }) {
  const { path, row } = IMPORTS[kind];
  const { values, bind, set } = useForm(/** @type {Settings} */ ({ mapping: {}, ignore: [] }));
  const settled = useSettled(values, 400);
  const check = () => ask(path, { ...asQuery(settled), preview: true }, asBody(file));
  const preview = useLoad(check, [settled], { every: 0, keep: true });
  // A refusal leaves the columns in sight, since the remedy is often among them.
  const last = useRef(preview.data);
  last.current = preview.data ?? last.current;

  const isCurrent = !preview.isLoading && JSON.stringify(settled) === JSON.stringify(values);
  const found = preview.data;
  const count = found ? found.created + found.updated : 0;
  const isReady = isCurrent && count > 0 && (!found?.skipped || !!values.skip_invalid);
  const store = async () => onStored(await post(path, asQuery(values), asBody(file)));

  const isTable = !last.current || last.current.fields.length > 0;
  const retry = html`<${Button} small onClick=${preview.reload}>Check again<//>`;
  const refusal = preview.error && inPlainWords(preview.error.message, ON_SCREEN);
  const needsHelp = useRef(false);
  needsHelp.current ||= !!refusal && !last.current;
  const defaults = html`
    <div class="fields">
      ${
        kind === "records" &&
        html`<${TextField} label="Currency" placeholder="As in the file" ...${bind("currency")} />`
      }
      <${ScaleField} blank="As in the file" ...${bind("condition_scale")} />
    </div>`;
  return html`
    <${Form}
      submit=${count ? `Store ${plural(count, row)}` : "Store"} disabled=${!isReady} onSubmit=${store}
    >
      ${refusal && html`<${Notice} tone="danger" action=${retry}>${refusal}<//>`}
      ${!found && !refusal && html`<${Pending} from=${preview} />`}
      ${
        found &&
        html`<div class="loaded" aria-busy=${!isCurrent}><${Findings} found=${found} row=${row} /></div>`
      }
      ${kind !== "inventory" && defaults}
      ${
        last.current &&
        html`
          <${ColumnChoices}
            found=${last.current} keepsOthers=${kind === "records"} choices=${values} onChange=${set}
          />`
      }
      ${found && html`<${FirstRows} rows=${found.first_rows} />`}
      <${Disclosure} title="How to read the file" open=${needsHelp.current}>
        <div class="fields"><${FileOptions} options=${values} onChange=${set} /></div>
        ${isTable && html`<${TypedColumns} choices=${values} onChange=${set} />`}
      <//>
      ${found && html`<${Omissions} found=${found} />`}
      ${
        !!found?.skipped &&
        html`<${Checkbox} label="Skip the rows that can't be stored" ...${bind("skip_invalid")} />`
      }
    <//>`;
}
