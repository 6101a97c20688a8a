import { useState } from "preact/hooks";
import { holds, number } from "../core/format.js";
import { html } from "../core/html.js";
import { Button } from "./buttons.js";
import { Field, Search } from "./fields.js";

const MOST_SHOWN = 300;
const FEW = 8;

/**
 * Any number of many choices, with a filter.
 * @param {import("./fields.js").Labelled & {
 *   options: {value: string, label?: string, about?: string | null}[],
 *   value: string[] | null | undefined,
 *   onChange(value: string[]): void,
 * }} props
 */
export function Picker({ options, value, onChange, ...field }) {
  const [search, setSearch] = useState("");
  const chosen = value ?? [];
  // Those that were chosen at first come first, so that they are in sight. Nothing moves after that.
  const [first] = useState(() => new Set(chosen));
  const ordered = options.toSorted((a, b) => Number(first.has(b.value)) - Number(first.has(a.value)));
  const found = ordered.filter((each) =>
    holds(`${each.value} ${each.label ?? ""} ${each.about ?? ""}`, search),
  );
  const addFound = () => onChange([...new Set([...chosen, ...found.map((each) => each.value)])]);
  /** @param {string} one */
  const toggle = (one) =>
    onChange(chosen.includes(one) ? chosen.filter((each) => each !== one) : [...chosen, one]);

  /** @param {(typeof options)[number]} option */
  const choice = (option) => html`
    <label class="checkbox" key=${option.value}>
      <input
        type="checkbox" checked=${chosen.includes(option.value)} required=${field.required && !chosen.length}
        onChange=${() => toggle(option.value)}
      />
      <span>${option.label ?? option.value}</span>
      ${option.about && html`<small>${option.about}</small>`}
    </label>`;

  return html`
    <${Field} ...${field}>
      ${({ id, required: _, ...wiring }) => html`
        <div class="picker" id=${id} role="group" aria-label=${field.label} ...${wiring}>
          ${options.length > FEW && html`<${Search} label="Filter" value=${search} onChange=${setSearch} />`}
          <div class="choices">
            ${found.slice(0, MOST_SHOWN).map(choice)}
            ${found.length > MOST_SHOWN && html`<p class="muted">Filter to see the others.</p>`}
            ${!found.length && html`<p class="muted">Nothing matches.</p>`}
          </div>
          <footer>
            <span class="muted">${number(chosen.length)} of ${number(options.length)} chosen</span>
            <${Button} kind="quiet" small onClick=${addFound}>${search ? "Add these" : "All"}<//>
            <${Button} kind="quiet" small onClick=${() => onChange([])}>None<//>
          </footer>
        </div>`}
    <//>`;
}
