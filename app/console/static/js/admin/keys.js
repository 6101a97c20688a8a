import { ScopeField, scopeInWords } from "../bridges/choosing.js";
import { getAll, post, remove } from "../core/api.js";
import { date } from "../core/clock.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { useQuery, withQuery } from "../core/router.js";
import { caller, ROLE_NAMES } from "../core/session.js";
import { Button, Segmented } from "../ui/buttons.js";
import { confirmFirst, FormDialog, openDialog } from "../ui/dialogs.js";
import { SelectField, TextField } from "../ui/fields.js";
import { useForm } from "../ui/form.js";
import { Card, Page } from "../ui/layout.js";
import { Empty, Loaded } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { toast } from "../ui/toasts.js";
import { showSecret } from "./secret.js";

/** @typedef {Api<"KeyOut">} Key */

const ROLE_RIGHTS = {
  read: "Sees readings, alarms and plans, and asks for estimates and forecasts.",
  ingest: "Sends readings, cost records and inspections, and sees nothing. For a logger.",
  engineer: "Also uploads, edits, trains, deletes, answers alarms and adopts plans.",
  admin: "Does everything, on all bridges, and manages keys and notifications.",
};

function NewKey() {
  const { values, bind } = useForm(/** @type {Sent<"KeyIn">} */ ({ role: "read" }));
  const isAdmin = values.role === "admin";
  async function create() {
    const made = await post("/keys", {}, { ...values, bridges: isAdmin ? null : values.bridges });
    const use = "A person signs in here with it, and a logger or a program sends it with each call.";
    showSecret({ title: `The key for ${made.name}`, secret: made.key, use });
  }
  const scopeNote = "Cost records, cost models and forecasts need a key for all bridges.";
  return html`
    <${FormDialog} title="New key" submit="Make the key" onSubmit=${create}>
      <div class="fields">
        <${TextField}
          label="Whose it is" hint="The audit trail shows this" required wide ...${bind("name")}
        />
        <${SelectField}
          label="Role" options=${ROLE_NAMES} hint=${ROLE_RIGHTS[values.role ?? "read"]} ...${bind("role")}
        />
        ${!isAdmin && html`<${ScopeField} ...${bind("bridges")} />`}
      </div>
      ${!isAdmin && values.bridges && html`<p class="muted">${scopeNote}</p>`}
    <//>`;
}

/** @param {Key} key */
function revoke({ id, name, role }) {
  const mayBeOwn = name === caller.value?.name && role === caller.value.role;
  confirmFirst({
    title: `Revoke the key of ${name}?`,
    consequences: html`
      <p>It stops working at once: a person is signed out, and a logger's uploads are refused.</p>
      <p>This can't be undone, but you can make a new key.</p>
      ${
        mayBeOwn &&
        html`
        <strong>You are signed in under this name. Have another admin's key at hand.</strong>`
      }`,
    action: "Revoke the key",
    async onConfirm() {
      await remove("/keys/{key_id}", { key_id: id });
      toast(`The key of ${name} is revoked.`);
    },
  });
}

/** @type {(isRevoked: boolean) => (import("../ui/table.js").Column<Key> | false)[]} */
const columnsFor = (isRevoked) => [
  { title: "Whose", wide: true, sort: (key) => key.name, cell: (key) => html`<strong>${key.name}</strong>` },
  { title: "Role", sort: (key) => key.role, cell: (key) => ROLE_NAMES[key.role] },
  {
    title: "Bridges",
    cell: (key) => html`<span title=${key.bridges?.join(", ")}>${scopeInWords(key.bridges)}</span>`,
  },
  { title: "Made", sort: (key) => key.id, cell: (key) => date(key.created_at) },
  isRevoked && { title: "Revoked", cell: (key) => date(key.revoked_at) },
  {
    title: "",
    cell: (key) => html`
      <${Button} small kind="quiet" href=${withQuery("#/admin/audit", { by: key.name })}>Activity<//>
      ${!isRevoked && html`<${Button} small kind="danger" onClick=${() => revoke(key)}>Revoke…<//>`}`,
  },
];

export function KeysPage() {
  const [query, setQuery] = useQuery();
  const isRevoked = query.get("show") === "revoked";
  const keys = useLoad(() => getAll("/keys", { reverse: true }), []);
  const add = html`
    <${Button} kind="primary" icon="plus" onClick=${() => openDialog(html`<${NewKey} />`)}>New key<//>`;
  const filter = html`
    <${Segmented}
      label="Show" options=${{ working: "Working", revoked: "Revoked" }}
      value=${isRevoked ? "revoked" : "working"} onChange=${(show) => setQuery({ show })}
    />`;
  const empty = isRevoked
    ? "No key has been revoked"
    : html`
      <${Empty} icon="key" title="No keys have been made yet">
        The one in the server's settings isn't listed. Give each person and each logger a key of their own.
      <//>`;
  return html`
    <${Page} title="Keys" about="Who may sign in or send data, and to which bridges." actions=${add}>
      <${Card}>
        ${filter}
        <${Loaded} from=${keys}>
          ${(all) => html`
            <${Table}
              label="Keys" rows=${all.filter((key) => !!key.revoked_at === isRevoked)} empty=${empty}
              columns=${columnsFor(isRevoked)}
            />`}
        <//>
      <//>
    <//>`;
}
