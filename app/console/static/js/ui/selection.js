import { useState } from "preact/hooks";
import { html } from "../core/html.js";
import { Button } from "./buttons.js";

/**
 * Lets people choose some of a table's rows: gives those, a column of boxes, and a button for all or none.
 * @template Row
 * @param {Row[]} rows those that can be chosen
 * @param {(row: Row) => string} nameOf tells a row from the others, and is read out
 */
export function useSelection(rows, nameOf) {
  const [ticked, setTicked] = useState(/** @type {string[]} */ ([]));
  const chosen = rows.filter((row) => ticked.includes(nameOf(row)));
  const isAll = chosen.length > 0 && chosen.length === rows.length;

  /** @param {Row} row */
  function cell(row) {
    if (!rows.includes(row)) return "";
    const name = nameOf(row);
    const isTicked = ticked.includes(name);
    const toggle = () => setTicked(isTicked ? ticked.filter((each) => each !== name) : [...ticked, name]);
    return html`
      <input type="checkbox" aria-label=${`Choose ${name}`} checked=${isTicked} onChange=${toggle} />`;
  }

  const toggleAll = () => setTicked(isAll ? [] : rows.map(nameOf));
  const allButton = html`<${Button} onClick=${toggleAll}>${isAll ? "Choose none" : "Choose all"}<//>`;
  return { chosen, column: { title: "", cell }, allButton };
}
