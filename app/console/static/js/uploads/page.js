import { get, remove } from "../core/api.js";
import { date, dateTime, LOCAL_ZONE } from "../core/clock.js";
import { number, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { usePages } from "../core/loading.js";
import { useQuery } from "../core/router.js";
import { caller, may } from "../core/session.js";
import { Button, Segmented } from "../ui/buttons.js";
import { confirmFirst, Dialog, openDialog } from "../ui/dialogs.js";
import { SelectField, TextField } from "../ui/fields.js";
import { Card, Page } from "../ui/layout.js";
import { PagedTable } from "../ui/table.js";
import { toast } from "../ui/toasts.js";
import { ByHandDialog } from "./by-hand.js";
import { Interpretation, Outcome } from "./reading.js";
import { Uploader } from "./uploader.js";

const KINDS = { upload: "Files", appends: "Live readings" };

/** @type {(dataset: Api<"DatasetOut">, zone: string) => string} */
const nameOf = ({ id, kind, filename, created_at }, zone) =>
  kind === "appends" ? `Received on ${date(created_at, zone)}` : (filename ?? `Upload ${id}`);

/** @type {(bridge: Bridge, dataset: Api<"DatasetOut">) => void} */
function deleteDataset({ id, zone }, dataset) {
  const { rows, start, end } = dataset;
  confirmFirst({
    title: `Delete ${nameOf(dataset, zone)}?`,
    consequences: `Its ${plural(rows, "row")} from ${dateTime(start, zone)} to ${dateTime(end, zone)} are
      removed, and any values that it covered come back. Alarms that rest on it are withdrawn.`,
    action: "Delete the readings",
    async onConfirm() {
      await remove("/bridges/{bridge}/datasets/{dataset_id}", { bridge: id, dataset_id: Number(dataset.id) });
      toast("The readings are deleted.");
    },
  });
}

/** @param {{bridge: Bridge}} props */
function History({ bridge }) {
  const { id, zone } = bridge;
  const [query, setQuery] = useQuery();
  const kind = query.get("kind") === "appends" ? "appends" : "upload";
  const list = usePages(
    (cursor) => get("/bridges/{bridge}/datasets", { bridge: id, kind, cursor, reverse: true, limit: 50 }),
    [id, kind],
  );

  /** @param {Api<"DatasetOut">} dataset */
  function buttons(dataset) {
    const details = html`
      <${Dialog} wide title=${nameOf(dataset, zone)}>
        <${Outcome} dataset=${dataset} zone=${zone} /><${Interpretation} dataset=${dataset} />
      <//>`;
    const drop = () => deleteDataset(bridge, dataset);
    return html`
      <${Button} small onClick=${() => openDialog(details)}>Details<//>
      ${may("edit") && html`<${Button} small kind="quiet" icon="trash" label="Delete" onClick=${drop} />`}`;
  }

  const enter = () => openDialog(html`<${ByHandDialog} bridge=${bridge} />`);
  const actions = html`
    ${may("upload") && html`<${Button} icon="edit" onClick=${enter}>Enter a reading<//>`}
    <${Segmented} label="Show" options=${KINDS} value=${kind} onChange=${(kind) => setQuery({ kind })} />`;
  return html`
    <${Card} title="What is stored" actions=${actions}>
      <${PagedTable}
        label="Uploads" from=${list} empty="Nothing so far"
        columns=${[
          { title: "Source", wide: true, cell: (dataset) => nameOf(dataset, zone) },
          { title: "Rows", numeric: true, cell: (dataset) => number(dataset.rows) },
          { title: "From", cell: (dataset) => dateTime(dataset.start, zone) },
          { title: "To", cell: (dataset) => dateTime(dataset.end, zone) },
          { title: "Stored", cell: (dataset) => date(dataset.created_at, zone) },
          { title: "", cell: buttons },
        ]}
      />
    <//>`;
}

/** @param {{bridge: Bridge}} props */
export function UploadsPage({ bridge }) {
  return html`
    ${may("upload") && html`<${Uploader} bridge=${bridge.id} zone=${bridge.zone} />`}
    <${History} bridge=${bridge} />`;
}

/** All that a key for uploads alone is offered: it may not even list the bridges. */
export function UploaderPage() {
  const [query, setQuery] = useQuery();
  const own = caller.value?.bridges;
  const bridge = query.get("bridge") ?? own?.[0];
  const field = {
    label: "Bridge",
    value: bridge,
    onChange: (/** @type {string | null} */ bridge) => setQuery({ bridge }),
  };
  return html`
    <${Page} title="Upload" about="Your key may upload readings, but not look at them.">
      <div class="fields">
        ${
          own
            ? html`<${SelectField} ...${field} options=${own} />`
            : html`<${TextField} ...${field} hint="Its id" />`
        }
      </div>
      ${bridge && html`<${Uploader} bridge=${bridge} zone=${LOCAL_ZONE} />`}
    <//>`;
}
