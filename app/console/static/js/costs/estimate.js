// One estimate, with all that it rests on.
import { amount, formatted, listed, money } from "../core/format.js";
import { classes, html } from "../core/html.js";
import { inPlainWords } from "../core/wording.js";
import { Card, Tile } from "../ui/layout.js";
import { Notice } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { COMPONENTS, labelOf, shownAs, withLabels } from "./labels.js";
import { moneyRange } from "./money.js";
import { RecordButton } from "./record-form.js";

/** @import {Column} from "../ui/table.js" */

const SOURCES = {
  given: "As typed",
  bridge: "The bridge",
  inspection: "Its inspection",
  series: "The economic series",
  unknown: "Not known",
};
const RATINGS = ["condition", ...COMPONENTS];

/** @param {Api<"Estimate">} estimate */
export const workName = ({ bridge, year }) => `${bridge ?? "A work"} in ${year}`;

/** @param {Api<"Estimate">} estimate */
function cautions({ warnings, extrapolated, unseen, unused }) {
  /** @type {(names: string[], sentence: string) => string[]} */
  const naming = (names, sentence) =>
    names.length ? [`${sentence}: ${listed(names.map(labelOf), 9)}.`] : [];
  const categories = unseen.filter((name) => name !== "bridge" && name !== "work_type");
  return [
    ...warnings.map(withLabels),
    ...naming(extrapolated, "Outside the range of the records"),
    ...naming(categories, "No record has this value of"),
    ...naming(unused, "Typed, but no factor of this version"),
  ];
}

/** @param {{estimate: Api<"Estimate">}} props */
function Factors({ estimate: { factors, sources, contributions, inspection_year } }) {
  /** @param {string} name */
  const pull = (name) => Math.abs(Math.log(contributions[name]));
  const names = Object.keys(factors).sort((a, b) => pull(b) - pull(a));
  /** @param {string} name */
  function effect(name) {
    const change = contributions[name] - 1;
    const text = formatted(change, { style: "percent", signDisplay: "exceptZero" });
    const width = `${(100 * pull(name)) / (pull(names[0]) || 1)}%`;
    const looks = classes("meter", change > 0 ? "warning" : "info");
    return html`${text} <span class=${looks}><i style=${{ width }} /></span>`;
  }
  /** @param {string} name */
  function value(name) {
    const shown = shownAs(name, factors[name]);
    return shown && RATINGS.includes(name) ? `${shown} of 9` : shown;
  }
  /** @type {Column<string>[]} */
  const columns = [
    { title: "Factor", wide: true, cell: labelOf },
    { title: "Value", cell: value },
    {
      title: "From",
      cell: (name) =>
        SOURCES[sources[name]] + (sources[name] === "inspection" ? ` of ${inspection_year}` : ""),
    },
    { title: "Effect on the price", numeric: true, cell: effect },
  ];
  return html`<${Table} label="Factors" rows=${names} columns=${columns} />`;
}

/** @param {{estimate: Api<"Estimate">, answer: Api<"Estimates">}} props */
export function Estimate({ estimate, answer }) {
  const { currency, deck_area_m2: area, unit_cost, lower, upper } = estimate;
  /** @type {Column<Api<"Precedent">>[]} */
  const similar = [
    { title: "Record", cell: (each) => html`<${RecordButton} id=${each.record_id} />` },
    { title: "Year", cell: (each) => each.year },
    { title: "Per m²", numeric: true, cell: (each) => money(each.unit_cost, currency) },
  ];
  const warnings = cautions(estimate);
  const assumptions = [...new Set([answer.price_rise.sentence, ...answer.assumptions])];
  return html`
    <h2>${workName(estimate)} <span class="muted">· ${amount(area, "m²")}, in that year's money</span></h2>
    <div class="tiles">
      <${Tile}
        label="To budget" value=${money(estimate.total_cost, currency)}
        about=${`The mean, at ${money(estimate.expected_unit_cost, currency)} per m²`}
      />
      <${Tile}
        label="Half of such works cost less than" value=${money(unit_cost * area, currency)}
        about=${`${money(unit_cost, currency)} per m²`}
      />
      <${Tile}
        label="Nine in ten cost" value=${moneyRange(lower * area, upper * area, currency)}
        about=${`${moneyRange(lower, upper, currency)} per m²`}
      />
    </div>
    ${
      warnings.length > 0 &&
      html`
      <${Notice} tone="warning">${warnings.map((each) => html`<p>${each}</p>`)}<//>`
    }
    <div class="with-aside">
      <${Card}
        title="Factors used"
        about=${`Each raises or lowers a base of ${money(estimate.base_unit_cost, currency)} per m².`}
      >
        <${Factors} estimate=${estimate} />
      <//>
      <div class="stack">
        <${Card} title="Similar past works">
          <${Table} label="Similar works" rows=${estimate.similar} columns=${similar} />
        <//>
        <${Card} title="Assumptions">${assumptions.map((each) => html`<p>${inPlainWords(each)}</p>`)}<//>
      </div>
    </div>`;
}
