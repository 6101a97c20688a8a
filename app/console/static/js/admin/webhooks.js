import { scopeInWords } from "../bridges/choosing.js";
import { get, getAll, patch, post, remove } from "../core/api.js";
import { dateTime, now, seconds } from "../core/clock.js";
import { html } from "../core/html.js";
import { useLoad, usePages } from "../core/loading.js";
import { go, link } from "../core/router.js";
import { Button } from "../ui/buttons.js";
import { confirmFirst, openDialog } from "../ui/dialogs.js";
import { Card, Facts, Page } from "../ui/layout.js";
import { Empty, Loaded, Pending } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { toast } from "../ui/toasts.js";
import { Deliveries, reportTest, SendingState, SendingTrouble } from "./deliveries.js";
import { changeInWords, RotationForm, WebhookForm } from "./webhook-form.js";

/** @typedef {Api<"WebhookOut">} Webhook */

const BACK = { href: "#/admin/webhooks", label: "Webhooks" };
const PAUSED =
  "Paused, by an admin or because the receiver said that it is gone. Changes wait until it resumes.";

/** @param {Webhook} webhook */
const changesOf = ({ types }) => types?.map(changeInWords).join(" · ") ?? "All changes";

/** @type {import("../ui/table.js").Column<Webhook>[]} */
const COLUMNS = [
  {
    title: "Receiver",
    wide: true,
    cell: (each) => html`
      <a href=${link`/admin/webhooks/${each.id}`}>${each.url}</a><small>${changesOf(each)}</small>`,
  },
  { title: "Bridges", cell: (each) => scopeInWords(each.bridges) },
  { title: "State", cell: (each) => html`<${SendingState} sender=${each} />` },
];

export function WebhooksPage() {
  const webhooks = useLoad(() => getAll("/webhooks", {}), []);
  const open = () => openDialog(html`<${WebhookForm} />`);
  const add = html`<${Button} kind="primary" icon="plus" onClick=${open}>New webhook<//>`;
  const empty = html`
    <${Empty} icon="link" title="There are no webhooks">
      A webhook sends alarms, plans and other changes to another system, such as one for work orders.
    <//>`;
  return html`
    <${Page}
      title="Webhooks" about="Other systems that are sent each change, signed and in order." actions=${add}
    >
      <${Card}>
        <${Loaded} from=${webhooks}>
          ${(rows) => html`<${Table} label="Webhooks" rows=${rows} columns=${COLUMNS} empty=${empty} />`}
        <//>
      <//>
    <//>`;
}

/** @param {Webhook} webhook */
function deleteWebhook({ id, url }) {
  confirmFirst({
    title: "Delete this webhook?",
    consequences: `${url} gets nothing more, not even the changes that are waiting for it.`,
    action: "Delete the webhook",
    async onConfirm() {
      await remove("/webhooks/{webhook_id}", { webhook_id: id });
      go(BACK.href);
      toast("The webhook is deleted.");
    },
  });
}

/** @param {{id: string}} props */
export function WebhookPage({ id }) {
  const own = { webhook_id: Number(id) };
  const loading = useLoad(() => get("/webhooks/{webhook_id}", own), [id]);
  const deliveries = usePages(
    (cursor) => get("/webhooks/{webhook_id}/deliveries", { ...own, cursor, reverse: true, limit: 30 }),
    [id],
  );
  const webhook = loading.data;
  if (!webhook) return html`<${Page} title="Webhook" back=${BACK}><${Pending} from=${loading} /><//>`;
  const test = async () => reportTest(await post("/webhooks/{webhook_id}/test", own));
  const toggle = () => patch("/webhooks/{webhook_id}", own, { is_enabled: !webhook.is_enabled });
  const actions = html`
    <${Button} kind="primary" icon="link" onClick=${test}>Send a test<//>
    <${Button} icon="edit" onClick=${() => openDialog(html`<${WebhookForm} webhook=${webhook} />`)}>Edit<//>
    <${Button} icon="key" onClick=${() => openDialog(html`<${RotationForm} id=${webhook.id} />`)}>
      Replace the secret
    <//>
    <${Button} onClick=${toggle}>${webhook.is_enabled ? "Pause" : "Resume"}<//>
    <${Button} kind="danger" icon="trash" label="Delete" onClick=${() => deleteWebhook(webhook)} />`;
  const until = webhook.old_secret_until;
  const facts = {
    Changes: changesOf(webhook),
    Bridges: scopeInWords(webhook.bridges),
    "The old secret signs until": until && seconds(until) > now() && dateTime(until),
  };
  return html`
    <${Page}
      title=${new URL(webhook.url).host} back=${BACK} badge=${html`<${SendingState} sender=${webhook} />`}
      about=${webhook.url} actions=${actions}
    >
      <${SendingTrouble} sender=${webhook} paused=${PAUSED} />
      <${Card}><${Facts} items=${facts} /><//>
      <${Deliveries} from=${deliveries} what=${(delivery) => changeInWords(delivery.type)} />
    <//>`;
}
