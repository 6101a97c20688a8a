import { get, getAll } from "../core/api.js";
import { DAY, dateTime, fromClock, iso, LOCAL_ZONE, seconds } from "../core/clock.js";
import { html } from "../core/html.js";
import { useLoad, usePages, useSettled } from "../core/loading.js";
import { useQuery } from "../core/router.js";
import { caller } from "../core/session.js";
import { Button } from "../ui/buttons.js";
import { Dialog, openDialog } from "../ui/dialogs.js";
import { SelectField, TextField } from "../ui/fields.js";
import { Card, Facts, Page } from "../ui/layout.js";
import { PagedTable } from "../ui/table.js";
import { actionOf } from "./actions.js";

/** @param {Api<"AuditOut">} entry */
function showDetails(entry) {
  const facts = {
    Who: entry.by,
    Key: entry.key_id ? `Number ${entry.key_id}` : "The one in the server's settings",
    When: dateTime(entry.at, LOCAL_ZONE, true),
    "In the server's log as": entry.request_id,
  };
  openDialog(html`
    <${Dialog} title=${actionOf(entry)}>
      <${Facts} items=${facts} /><pre>${entry.method} ${entry.path}</pre>
    <//>`);
}

/** @type {import("../ui/table.js").Column<Api<"AuditOut">>[]} */
const COLUMNS = [
  {
    title: "What",
    wide: true,
    cell: (entry) => html`<${Button} kind="link" onClick=${() => showDetails(entry)}>${actionOf(entry)}<//>`,
  },
  { title: "Who", cell: (entry) => entry.by },
  { title: "When", cell: (entry) => dateTime(entry.at) },
];

/** @param {string | null} day such as 2026-01-31 */
function endOf(day) {
  const midnight = seconds(`${day}T00:00Z`);
  return Number.isNaN(midnight) ? null : iso(fromClock(midnight + DAY, LOCAL_ZONE));
}

export function AuditPage() {
  const [query, setQuery] = useQuery();
  const [by, typed, until] = ["by", "about", "until"].map((name) => query.get(name));
  const filter = { by, search: useSettled(typed), end: endOf(until) };
  const entries = usePages(
    (cursor) => get("/audit", { ...filter, cursor, reverse: true, limit: 50 }),
    [filter],
  );
  const keys = useLoad(() => getAll("/keys", {}), [], { every: 0 }).data ?? [];
  const names = new Set(
    [caller.value?.name, by, ...keys.map((key) => key.name)].flatMap((name) => name ?? []),
  );
  const people = Object.fromEntries([...names].sort().map((name) => [name, name]));
  const empty = by || typed || until ? "No change matches" : "Nothing has been changed yet";
  const about = `Who changed what, newest first, without loggers' live readings. Times in ${LOCAL_ZONE}.`;
  return html`
    <${Page} title="Audit trail" about=${about}>
      <${Card}>
        <div class="fields">
          <${SelectField}
            label="Who" blank="Anyone" options=${people} value=${by} onChange=${(by) => setQuery({ by })}
          />
          <${TextField}
            label="About" placeholder="A bridge's or a model's id" value=${typed}
            onChange=${(about) => setQuery({ about })}
          />
          <${TextField} label="Up to" type="date" value=${until} onChange=${(until) => setQuery({ until })} />
        </div>
        <${PagedTable} label="Changes" from=${entries} columns=${COLUMNS} empty=${empty} />
      <//>
    <//>`;
}
