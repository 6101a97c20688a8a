// Which of a file's columns is which of our fields.
import { useRef, useState } from "preact/hooks";
import { html } from "../core/html.js";
import { Button } from "../ui/buttons.js";
import { ListField, SelectField, TextField } from "../ui/fields.js";
import { Table } from "../ui/table.js";
import { labelOf } from "./labels.js";

/**
 * @typedef {{mapping: Record<string, string>, ignore: string[]}} Choices `mapping` gives a field's heading
 */
/** @typedef {{choices: Choices, onChange(choices: Partial<Choices>): void}} Choosing */

const [KEPT, LEFT_OUT] = ["further", "ignored"];
const TYPED_FIELDS = [
  "bridge",
  "year",
  "cost",
  "currency",
  "deck_area_m2",
  "condition",
  "length_m",
  "span_m",
];

/** @type {(column: Api<"ImportColumn">, choices: Choices) => string} */
function purposeOf({ header, field, use }, { mapping, ignore }) {
  if (ignore.includes(header)) return LEFT_OUT;
  return Object.keys(mapping).find((name) => mapping[name] === header) ?? field ?? use;
}

/**
 * @type {(start: {columns: Api<"ImportColumn">[], choices: Choices}, header: string, purpose: string) =>
 *   Choices}
 */
function withPurpose({ columns, choices }, header, purpose) {
  const mapping = Object.fromEntries(Object.entries(choices.mapping).filter(([, each]) => each !== header));
  const ignore = choices.ignore.filter((each) => each !== header);
  if (purpose === KEPT) return { mapping, ignore };
  if (purpose === LEFT_OUT) return { mapping, ignore: [...ignore, header] };
  // A field has one column, so the one that had it gives way.
  const rivals = columns.filter((each) => each.header !== header && purposeOf(each, choices) === purpose);
  return {
    mapping: { ...mapping, [purpose]: header },
    ignore: [...ignore, ...rivals.map((each) => each.header)],
  };
}

/** @param {Choosing & {found: Api<"Imported">, keepsOthers: boolean}} props */
export function ColumnChoices({ found: { columns, fields }, keepsOthers, choices, onChange }) {
  // Arrow keys pass through every choice on their way, so each starts from what was before the first.
  const before = useRef({ header: "", columns, choices, after: choices });

  /** @type {(header: string, purpose: string) => void} */
  function choose(header, purpose) {
    const isSameTurn = before.current.header === header && before.current.after.ignore === choices.ignore;
    const start =
      isSameTurn && before.current.after.mapping === choices.mapping ? before.current : { columns, choices };
    const after = withPurpose(start, header, purpose);
    before.current = { ...start, header, after };
    onChange(after);
  }

  const options = {
    ...(keepsOthers && { [KEPT]: "Keep, as a possible factor" }),
    [LEFT_OUT]: "Leave out",
    ...Object.fromEntries(fields.map((name) => [name, labelOf(name)])),
  };
  /** @type {import("../ui/table.js").Column<Api<"ImportColumn">>[]} */
  const look = [
    { title: "In the file", cell: (column) => html`<strong>${column.header}</strong>` },
    {
      title: "Read as",
      cell: (column) => html`
        <div class="toolbar">
          <${SelectField}
            label=${`Column ${column.header}`} options=${options} value=${purposeOf(column, choices)}
            onChange=${(purpose) => choose(column.header, purpose ?? LEFT_OUT)}
          />
        </div>`,
    },
    {
      title: "First cells",
      wide: true,
      cell: ({ examples, unit }) => html`
        <span
          class="muted"
        >${examples.join(" · ")}</span>${unit && html`<small>Converted from ${unit}</small>`}`,
    },
  ];
  if (!fields.length) return null;
  return html`
    <div class="mapping">
      <${Table} label="Columns" rows=${columns} columns=${look} rowKey=${(column) => column.header} />
    </div>`;
}

/**
 * For a file that is refused before its columns can be listed.
 * @param {Choosing} props
 */
export function TypedColumns({ choices, onChange }) {
  const [field, setField] = useState(/** @type {string | null} */ ("cost"));
  const options = Object.fromEntries(TYPED_FIELDS.map((name) => [name, labelOf(name)]));
  /** @param {string | null} header */
  function name(header) {
    const others = Object.entries(choices.mapping).filter(([each]) => each !== field);
    onChange({ mapping: Object.fromEntries(header ? [...others, [field, header]] : others) });
  }
  const isChosen = choices.ignore.length > 0 || Object.keys(choices.mapping).length > 0;
  const reset = () => onChange({ mapping: {}, ignore: [] });
  return html`
    <div class="fields">
      <${ListField}
        label="Columns to leave out" name="ignore" value=${choices.ignore.length ? choices.ignore : null}
        onChange=${(ignore) => onChange({ ignore: ignore ?? [] })}
      />
      <${SelectField} label="Name the column for" options=${options} value=${field} onChange=${setField} />
      <${TextField} label="Its heading" value=${choices.mapping[field ?? ""]} onChange=${name} />
    </div>
    ${isChosen && html`<div><${Button} small onClick=${reset}>Forget my choices of columns<//></div>`}`;
}
