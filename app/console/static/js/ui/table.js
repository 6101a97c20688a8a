import { useState } from "preact/hooks";
import { DASH, number } from "../core/format.js";
import { classes, html } from "../core/html.js";
import { Button } from "./buttons.js";
import { Empty, Loaded } from "./states.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title empty for a column of buttons
 * @property {(row: Row) => Children} cell
 * @property {boolean} [numeric]
 * @property {boolean} [wide] takes the room that is left, and a whole line on a phone
 * @property {(row: Row) => string | number | null | undefined} [sort] lets people sort by this column
 */

/**
 * @template Row
 * @typedef {object} Look
 * @property {string} label
 * @property {(Column<Row> | false)[]} columns
 * @property {Children} [empty] a sentence, or an `Empty`
 * @property {(row: Row) => string | number} [rowKey] needed if cells hold state and rows come and go
 */

const FIRST_ROWS = 100;
const collator = new Intl.Collator("en", { numeric: true });

/** @type {<Row>(rows: Row[], by: Column<Row>["sort"], direction: number) => Row[]} */
function sorted(rows, by, direction) {
  if (!by) return rows;
  return rows.toSorted((first, second) => {
    const [a, b] = [by(first), by(second)];
    if (a == null || b == null) return Number(a == null) - Number(b == null);
    return direction * (typeof a === "number" ? a - Number(b) : collator.compare(a, String(b)));
  });
}

/**
 * On a phone, each row becomes a block with its cells labelled.
 * @template Row
 * @param {Look<Row> & {rows: Row[], firstRows?: number}} props
 */
export function Table({ label, rows, columns, empty = "Nothing to show.", rowKey, firstRows = FIRST_ROWS }) {
  const [order, setOrder] = useState({ title: "", direction: 1 });
  const [moreRows, setMoreRows] = useState(0);
  if (!rows.length) return typeof empty === "string" ? html`<${Empty} title=${empty} />` : empty;
  const shown = columns.filter((column) => column !== false);
  const by = shown.find((column) => column.title === order.title)?.sort;
  const visible = sorted(rows, by, order.direction).slice(0, firstRows + moreRows);
  /** @param {Column<Row>} column */
  const looks = ({ numeric, wide, title }) =>
    classes(numeric && "numeric", wide && "wide", !title && "actions");

  /** @param {Column<Row>} column */
  function heading(column) {
    const { title, sort } = column;
    const direction = title === order.title ? order.direction : 0;
    const toggle = () => setOrder({ title, direction: -direction || 1 });
    const named = /** @type {const} */ (["descending", undefined, "ascending"])[direction + 1];
    return html`
      <th class=${looks(column)} scope="col" aria-sort=${sort && named}>
        ${sort ? html`<button type="button" onClick=${toggle}>${title}</button>` : title}
      </th>`;
  }

  /** @type {(row: Row, column: Column<Row>) => Children} */
  const cell = (row, column) =>
    html`<td class=${looks(column)} data-label=${column.title}>${column.cell(row) ?? DASH}</td>`;

  return html`
    <div class="table">
      <table aria-label=${label}>
        <thead><tr>${shown.map(heading)}</tr></thead>
        <tbody>
          ${visible.map((row) => html`<tr key=${rowKey?.(row)}>${shown.map((each) => cell(row, each))}</tr>`)}
        </tbody>
      </table>
    </div>
    ${
      visible.length < rows.length &&
      html`
        <div class="more">
          <span class="muted">${number(visible.length)} of ${number(rows.length)}</span>
          <${Button} small onClick=${() => setMoreRows(moreRows + 5 * FIRST_ROWS)}>Show more<//>
        </div>`
    }`;
}

/**
 * A table of what `usePages` gave.
 * @template Row
 * @param {Look<Row> & {from: import("../core/loading.js").Pages<Row>}} props
 */
export function PagedTable({ from, ...look }) {
  return html`
    <${Loaded} from=${from}>
      ${(rows) => html`<${Table} ...${look} rows=${rows} firstRows=${Infinity} />`}
    <//>
    ${from.more && html`<div class="more"><${Button} small onClick=${from.more}>Show more<//></div>`}`;
}
