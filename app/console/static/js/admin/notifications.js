import { scopeInWords } from "../bridges/choosing.js";
import { get, getAll, patch, post, remove } from "../core/api.js";
import { duration, lengthOf } from "../core/clock.js";
import { capitalised, listed } from "../core/format.js";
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
import { KINDS, REPORTS, RecipientForm, SEVERITIES } from "./recipient-form.js";

/** @typedef {Api<"NotificationOut">} Recipient */

const BACK = { href: "#/admin/notifications", label: "Notifications" };
const PAUSED = "Paused. This recipient won't hear of incidents that open meanwhile, not even afterwards.";

/** @param {string | null | undefined} length */
const inWords = (length) => length && duration(lengthOf(length));

/** @param {Recipient} recipient */
function subjects({ kinds, monthly_report }) {
  const incidents = kinds ? kinds.map((kind) => KINDS[kind]) : ["All incidents"];
  return capitalised(listed([...incidents, ...(monthly_report ? ["monthly reports"] : [])], 5).toLowerCase());
}

/** @param {Recipient} recipient */
const conditions = ({ severity, unacknowledged_for, remind_every }) =>
  [
    severity === "critical" && "Only critical",
    unacknowledged_for && `If unanswered for ${inWords(unacknowledged_for)}`,
    remind_every && `Reminded every ${inWords(remind_every)}`,
  ]
    .filter(Boolean)
    .join(" · ");

/** @type {import("../ui/table.js").Column<Recipient>[]} */
const COLUMNS = [
  {
    title: "Recipient",
    cell: ({ id, name, service }) =>
      html`<a href=${link`/admin/notifications/${id}`}>${name}</a><small>${service}</small>`,
  },
  {
    title: "Hears of",
    wide: true,
    cell: (each) => html`${subjects(each)}<small>${conditions(each)}</small>`,
  },
  { title: "Bridges", cell: (each) => scopeInWords(each.bridges) },
  { title: "State", cell: (each) => html`<${SendingState} sender=${each} />` },
];

export function NotificationsPage() {
  const recipients = useLoad(() => getAll("/notifications", {}), []);
  const open = () => openDialog(html`<${RecipientForm} />`);
  const add = html`<${Button} kind="primary" icon="plus" onClick=${open}>New recipient<//>`;
  const empty = html`
    <${Empty} icon="mail" title="Nobody is told of incidents yet">
      Add a recipient, and an incident reaches them by email, chat or pager within seconds.
    <//>`;
  return html`
    <${Page}
      title="Notifications" about="Who is told of incidents, and who gets monthly reports." actions=${add}
    >
      <${Card}>
        <${Loaded} from=${recipients}>
          ${(rows) => html`<${Table} label="Recipients" rows=${rows} columns=${COLUMNS} empty=${empty} />`}
        <//>
      <//>
    <//>`;
}

/** @param {Recipient} recipient */
function deleteRecipient({ id, name }) {
  confirmFirst({
    title: `Delete ${name}?`,
    consequences: "Its address, its deliveries and any messages that are waiting are deleted.",
    action: "Delete the recipient",
    async onConfirm() {
      await remove("/notifications/{notification_id}", { notification_id: id });
      go(BACK.href);
      toast(`${name} is deleted.`);
    },
  });
}

/** @param {{id: string}} props */
export function RecipientPage({ id }) {
  const own = { notification_id: Number(id) };
  const loading = useLoad(() => get("/notifications/{notification_id}", own), [id]);
  const deliveries = usePages(
    (cursor) =>
      get("/notifications/{notification_id}/deliveries", { ...own, cursor, reverse: true, limit: 30 }),
    [id],
  );
  const recipient = loading.data;
  if (!recipient) return html`<${Page} title="Recipient" back=${BACK}><${Pending} from=${loading} /><//>`;
  const test = async () => reportTest(await post("/notifications/{notification_id}/test", own));
  const toggle = () => patch("/notifications/{notification_id}", own, { is_enabled: !recipient.is_enabled });
  const edit = () => openDialog(html`<${RecipientForm} recipient=${recipient} />`);
  const actions = html`
    <${Button} kind="primary" icon="mail" onClick=${test}>Send a test<//>
    <${Button} icon="edit" onClick=${edit}>Edit<//>
    <${Button} onClick=${toggle}>${recipient.is_enabled ? "Pause" : "Resume"}<//>
    <${Button} kind="danger" icon="trash" label="Delete" onClick=${() => deleteRecipient(recipient)} />`;
  const incidentFacts = recipient.kinds?.length !== 0 && {
    Severity: SEVERITIES[recipient.severity],
    "Only if unanswered for": inWords(recipient.unacknowledged_for),
    Reminders: recipient.remind_every ? `Every ${inWords(recipient.remind_every)}` : "None",
    "Told when it is over": recipient.tells_of_end ? "Yes" : "No",
  };
  const facts = {
    "Hears of": subjects(recipient),
    Bridges: scopeInWords(recipient.bridges),
    ...incidentFacts,
    "Monthly report": recipient.monthly_report && REPORTS[recipient.monthly_report],
  };
  /** @param {Api<"NotificationDeliveryOut">} delivery */
  const what = ({ title, incident }) =>
    incident ? html`<a href=${link`/incidents/${incident}`}>${title}</a>` : title;
  return html`
    <${Page}
      title=${recipient.name} back=${BACK} badge=${html`<${SendingState} sender=${recipient} />`}
      about=${`By ${recipient.service}. The address is secret, and is never shown.`} actions=${actions}
    >
      <${SendingTrouble} sender=${recipient} paused=${PAUSED} />
      <${Card}><${Facts} items=${facts} /><//>
      <${Deliveries} from=${deliveries} what=${what} />
    <//>`;
}
