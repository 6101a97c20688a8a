// How a file was read.
import { dateTime } from "../core/clock.js";
import { amount, listed, number, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { inPlainWords } from "../core/wording.js";
import { Facts } from "../ui/layout.js";
import { Notice } from "../ui/states.js";
import { DECIMALS, DELIMITERS, OPTION_LABELS } from "./options.js";

/** @typedef {{dataset: Api<"DatasetOut">, zone: string}} Props */

/** @type {(names: Record<string, string>, value: string | null | undefined) => string | null | undefined} */
const named = (names, value) => names[value === "\t" ? "tab" : (value ?? "")] ?? value;

/** @param {Api<"Skipped">} skipped */
function skippedLine({ what, name, count, reason, line }) {
  const subject = {
    column: `The column ${name}`,
    sheet: `The sheet ${name}`,
    rows: plural(count, "row"),
    values: plural(count, "value") + (name ? ` of ${name}` : ""),
  }[what];
  return html`<li>${subject}: ${inPlainWords(reason, OPTION_LABELS)}${line && ` (from line ${line})`}</li>`;
}

/**
 * What it holds, and all that is left out or changed.
 * @param {Props} props
 */
export function Outcome({ dataset, zone }) {
  const { rows, channels, start, end, skipped, replaced, covered, converted } = dataset;
  const effects = [
    replaced > 0 && `It changes ${plural(replaced, "stored value")}.`,
    covered > 0 && `Later uploads cover ${number(covered)} of its values, and still do.`,
    ...converted.map((each) => `${each.name} is converted from ${each.sent_in} to ${each.unit}.`),
  ].filter(Boolean);
  const span = `from ${dateTime(start, zone)} to ${dateTime(end, zone)} (${zone})`;
  return html`
    <p><strong>${plural(rows, "row")} of ${plural(channels.length, "channel")},</strong> ${span}</p>
    ${effects.length > 0 && html`<${Notice} tone="warning">${effects.join(" ")}<//>`}
    ${
      skipped.length > 0 &&
      html`<${Notice} tone="warning"><strong>Left out</strong><ul>${skipped.map(skippedLine)}</ul><//>`
    }`;
}

/** @param {{dataset: Api<"DatasetOut">}} props */
export function Interpretation({ dataset: { read_as: as, channels } }) {
  const items = as && {
    Format: [as.format, ...as.packed_in].join(" in "),
    Sheet: as.sheet,
    [OPTION_LABELS.encoding]: as.encoding,
    [OPTION_LABELS.delimiter]: named(DELIMITERS, as.delimiter),
    [OPTION_LABELS.decimal]: named(DECIMALS, as.decimal),
    [OPTION_LABELS.header_line]: as.header_line,
    [OPTION_LABELS.time_column]: as.time_column,
    [OPTION_LABELS.time_format]: as.time_format,
    "Times taken as": as.timezone ?? "Each states its own zone",
    [OPTION_LABELS.sample_rate]: as.sample_rate && amount(as.sample_rate, "Hz", 6),
    [OPTION_LABELS.channel_column]: as.channel_column,
    "As in earlier uploads": listed(as.remembered.map((name) => named(OPTION_LABELS, name) ?? name)),
  };
  return html`
    ${items && html`<${Facts} items=${items} />`}
    <ul class="chips" aria-label="Channels">
      ${channels.map(({ name, unit }) => html`<li>${name}${unit && html` <small>${unit}</small>`}</li>`)}
    </ul>`;
}
