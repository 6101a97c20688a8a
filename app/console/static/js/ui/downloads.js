import { save } from "../core/files.js";
import { html } from "../core/html.js";
import { Button } from "./buttons.js";
import { closeDialog, Dialog, openDialog } from "./dialogs.js";

const FORMATS = /** @type {const} */ ([
  ["xlsx", "Excel"],
  ["csv", "CSV"],
  ["parquet", "Parquet"],
]);

/**
 * Saves one of the API's tables in the format that the person chooses.
 * @param {object} props
 * @param {string} props.name the file's, without its ending
 * @param {string} [props.label]
 * @param {string} props.about what it will hold
 * @param {(format: "xlsx" | "csv" | "parquet") => Promise<Blob>} props.load
 */
export function ExportButton({ name, label = "Export", about, load }) {
  /** @param {(typeof FORMATS)[number]} choice */
  function button([format, text]) {
    const download = async () => save(await load(format).finally(closeDialog), `${name}.${format}`);
    return html`<${Button} icon="download" onClick=${download}>${text}<//>`;
  }
  const dialog = html`
    <${Dialog} title="Export"><p>${about}</p><div class="row">${FORMATS.map(button)}</div><//>`;
  return html`<${Button} icon="download" onClick=${() => openDialog(dialog)}>${label}<//>`;
}
