// What notifications and webhooks share: how sending is going, and each try.
import { ago, dateTime, LOCAL_ZONE } from "../core/clock.js";
import { plural } from "../core/format.js";
import { html } from "../core/html.js";
import { Badge, Card } from "../ui/layout.js";
import { Empty, Notice } from "../ui/states.js";
import { PagedTable } from "../ui/table.js";
import { toast } from "../ui/toasts.js";

/** @typedef {{is_enabled?: boolean, failures: number, next_try_at: string}} Sender */
/** @typedef {{at: string, error: string | null}} Delivery */

/** @param {{sender: Sender}} props */
export function SendingState({ sender }) {
  if (!sender.is_enabled) return html`<${Badge}>Paused<//>`;
  return sender.failures ? html`<${Badge} tone="danger">Failing<//>` : html`<${Badge} tone="good">On<//>`;
}

/** @param {{sender: Sender, paused: string}} props `paused` says what happens meanwhile */
export function SendingTrouble({ sender: { is_enabled, failures, next_try_at }, paused }) {
  if (!is_enabled) return html`<${Notice}>${paused}<//>`;
  if (!failures) return null;
  const next = ago(next_try_at).startsWith("in ") ? ago(next_try_at) : "shortly";
  return html`
    <${Notice} tone="danger">
      ${plural(failures, "try", "tries")} in a row failed. Nothing is lost, and the next comes ${next}.
    <//>`;
}

/** @param {Delivery} delivery */
export function reportTest({ error }) {
  if (error) throw new Error(`The test didn't arrive. ${error}`);
  toast("The test was delivered.");
}

/**
 * @template {Delivery} Row
 * @param {{from: import("../core/loading.js").Pages<Row>, what: (row: Row) => Children}} props
 */
export function Deliveries({ from, what }) {
  /** @type {import("../ui/table.js").Column<Row>[]} */
  const columns = [
    {
      title: "Message",
      wide: true,
      cell: (row) => html`${what(row)}${row.error && html`<small>${row.error}</small>`}`,
    },
    {
      title: "Outcome",
      cell: ({ error }) =>
        html`<${Badge} tone=${error ? "danger" : "good"}>${error ? "Failed" : "Delivered"}<//>`,
    },
    { title: "When", cell: (row) => dateTime(row.at) },
  ];
  const empty = html`<${Empty} icon="mail" title="Nothing has been sent">Send a test to see it arrive.<//>`;
  return html`
    <${Card} title="Deliveries" about=${`Every try of the last 30 days. Times in ${LOCAL_ZONE}.`}>
      <${PagedTable} label="Deliveries" from=${from} columns=${columns} empty=${empty} />
    <//>`;
}
