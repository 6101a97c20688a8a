import { useRef } from "preact/hooks";
import { save } from "../core/files.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { Button } from "../ui/buttons.js";
import { Loaded } from "../ui/states.js";

/**
 * One of the API's printable pages, which holds no scripts and is allowed none.
 * @param {object} props
 * @param {string} props.name the file's, without its ending
 * @param {() => Promise<Blob>} props.load
 * @param {unknown[]} props.inputs what `load` depends on
 * @param {Children} [props.choices] fields for the toolbar
 * @param {Children} [props.actions] further buttons
 */
export function ReportViewer({ name, load, inputs, choices, actions }) {
  const report = useLoad(async () => (await load()).text(), inputs, { every: 0 });
  const frame = useRef(/** @type {HTMLIFrameElement | null} */ (null));
  const print = () => frame.current?.contentWindow?.print();
  const download = () => save(new Blob([report.data ?? ""], { type: "text/html" }), `${name}.html`);
  return html`
    <div class="toolbar">
      ${choices}
      <span class="spacer" />
      ${actions}
      <${Button} icon="download" disabled=${!report.data} onClick=${download}>Save the page<//>
      <${Button} icon="document" disabled=${!report.data} onClick=${print}>Print<//>
    </div>
    <${Loaded} from=${report} height=${600}>
      ${(page) => html`
        <iframe
          class="report" title="Report" ref=${frame} sandbox="allow-same-origin allow-modals" srcdoc=${page}
        />`}
    <//>`;
}
