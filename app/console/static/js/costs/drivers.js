// Which factors a version leans on, and how the records' costs vary with each.
import { Chart } from "../charts/chart.js";
import { median } from "../charts/series.js";
import { money, number } from "../core/format.js";
import { html } from "../core/html.js";
import { useQuery } from "../core/router.js";
import { Button } from "../ui/buttons.js";
import { Card } from "../ui/layout.js";
import { Empty } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { labelOf, shownAs, UNITS } from "./labels.js";

const SIZES = ["deck_area_m2", "length_m", "span_m"];

/** @param {{version: Api<"CostVersion">, factor: string}} props */
function Relation({ version: { exploration, currency }, factor }) {
  const costs = exploration.columns.unit_cost;
  const known = (exploration.columns[factor] ?? []).flatMap((value, i) =>
    value == null ? [] : { value, cost: Number(costs[i]) },
  );
  if (!known.length) return html`<${Empty} title="This version keeps no sample of this factor" />`;
  if (known.every(({ value }) => typeof value === "number")) {
    const [x, y] = [known.map((each) => Number(each.value)), known.map((each) => each.cost)];
    const label = labelOf(factor) + (UNITS[factor] ? ` (${UNITS[factor]})` : "");
    return html`
      <${Chart}
        label=${`Cost against ${label}`} series=${[{ label: "A work", x, y, style: "points" }]} height=${340}
        x=${{ label, log: SIZES.includes(factor), whole: factor === "year" }} legend=${false}
        y=${{ label: `${currency}/m²`, log: true }}
      />`;
  }
  const groups = [...Map.groupBy(known, (each) => each.value)]
    .map(([value, own]) => ({ value, count: own.length, cost: median(own.map((each) => each.cost)) }))
    .sort((a, b) => b.count - a.count);
  /** @type {import("../ui/table.js").Column<(typeof groups)[number]>[]} */
  const columns = [
    { title: labelOf(factor), wide: true, cell: (each) => shownAs(factor, each.value) },
    { title: "Records", numeric: true, sort: (each) => each.count, cell: (each) => number(each.count) },
    {
      title: "Median per m²",
      numeric: true,
      sort: (each) => each.cost,
      cell: (each) => money(each.cost, currency),
    },
  ];
  return html`<${Table} label="Cost by category" rows=${groups} columns=${columns} firstRows=${10} />`;
}

/** @param {{version: Api<"CostVersion">}} props */
export function Drivers({ version }) {
  const [query, setQuery] = useQuery();
  const ranked = version.importances.toSorted((a, b) => b.importance - a.importance);
  const factor = query.get("factor") ?? ranked[0]?.factor ?? "year";
  /** @param {Api<"Importance">} each */
  const width = ({ importance }) => `${Math.max((100 * importance) / ranked[0].importance, 0)}%`;
  /** @type {import("../ui/table.js").Column<Api<"Importance">>[]} */
  const columns = [
    {
      title: "Factor",
      wide: true,
      cell: ({ factor: own }) => html`
        <${Button} kind="link" onClick=${() => setQuery({ factor: own })}>
          ${own === factor ? html`<strong>${labelOf(own)}</strong>` : labelOf(own)}
        <//>`,
    },
    {
      title: "Importance",
      cell: (each) => html`
        <span class="meter" role="img" aria-label=${number(each.importance, 2)}>
          <i style=${{ width: width(each) }} />
        </span>`,
    },
    { title: "Used", cell: (each) => (each.kept ? "Yes" : "No") },
  ];
  return html`
    <div class="columns">
      <${Card} title="Factors" about="Choose one to see it in the records.">
        <${Table} label="Factors" rows=${ranked} columns=${columns} />
      <//>
      <${Card}
        title=${`${labelOf(factor)} and cost`} about="In up to 1,000 of the records that it learned from."
      >
        <${Relation} version=${version} factor=${factor} />
      <//>
    </div>`;
}
