// What an import would do or did, with all that it leaves out.
import { capitalised, listed, number, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { Disclosure } from "../ui/layout.js";
import { Notice } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { labelOf, shownAs, withLabels } from "./labels.js";

/** @typedef {{found: Api<"Imported">, row: string}} Found `row` is what one is called */

/** @type {import("../ui/table.js").Column<Api<"BadRow">>[]} */
const BAD_ROW = [
  { title: "Line", numeric: true, cell: (bad) => bad.line || null },
  { title: "Why", wide: true, cell: (bad) => capitalised(withLabels(bad.reason)) },
];

/** @param {Api<"Imported">} found */
function counts({ created, updated, outdated, prefixed }) {
  return [
    updated ? `${number(created)} new, and ${number(updated)} in place of stored ones.` : "all new.",
    outdated && `${number(outdated)} are known from a later file, and only gain what they lack.`,
    prefixed && `${number(prefixed)} have their state's code in front of their id.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** @param {{found: Api<"Imported">, isDone?: boolean}} props */
export function Omissions({ found: { columns, fields, skipped, bad_rows }, isDone }) {
  const ignored = columns.filter((each) => each.use === "ignored").map((each) => each.header);
  const sample = skipped > bad_rows.length ? ` The first ${bad_rows.length} are listed.` : "";
  const unused = fields.length
    ? html`
      <${Notice} tone="warning">
        ${plural(ignored.length, "column")} left out: ${listed(ignored, Infinity)}.
      <//>`
    : html`
      <${Disclosure} title=${`A National Bridge Inventory file. ${plural(ignored.length, "item")} left out`}>
        <small>${ignored.join(", ")}</small>
      <//>`;
  return html`
    ${ignored.length > 0 && unused}
    ${
      skipped > 0 &&
      html`
        <${Notice} tone="warning">
          ${plural(skipped, "row")} ${isDone ? "skipped" : "can't be stored"}.${sample}
        <//>
        <${Table} label="Skipped rows" rows=${bad_rows} columns=${BAD_ROW} firstRows=${5} />`
    }`;
}

/** @param {Found} props */
export function Findings({ found, row }) {
  const missing = found.missing_fields.map((name) => `“${labelOf(name)}”`);
  if (missing.length) {
    const currency = found.missing_fields.includes("currency") ? " A currency can also be typed." : "";
    return html`<${Notice} tone="warning">Say below which column holds ${listed(missing, 9)}.${currency}<//>`;
  }
  const total = found.created + found.updated;
  const others = found.skipped ? ` ${plural(found.skipped, "row")} can't: see below.` : "";
  const tone = found.skipped ? "warning" : "info";
  return html`
    <${Notice} tone=${total ? tone : "danger"}>
      ${
        total
          ? `${plural(total, row)} can be stored: ${counts(found)}${others}`
          : `No ${row} in this file can be stored.${others}`
      }
    <//>`;
}

/** @param {Found} props */
export function Outcome({ found, row }) {
  const total = found.created + found.updated;
  return html`
    <${Notice} tone=${total ? "good" : "danger"}>
      ${total ? `Stored ${plural(total, row)}: ${counts(found)}` : "Nothing was stored."}
    <//>
    <${Omissions} found=${found} isDone />`;
}

/** @param {{rows: Record<string, unknown>[]}} props */
export function FirstRows({ rows }) {
  if (!rows.length) return null;
  /** @type {import("../ui/table.js").Column<Record<string, unknown>>[]} */
  const columns = [...new Set(rows.flatMap(Object.keys))].map((name) => ({
    title: labelOf(name),
    cell: (row) => shownAs(name, row[name]),
  }));
  return html`
    <${Disclosure} title="The first rows, as they are understood" open>
      <${Table} label="First rows" rows=${rows} columns=${columns} />
    <//>`;
}
