// How a cost model's method would have fared, had it been trained in earlier years.
import { Chart } from "../charts/chart.js";
import { money, number, percent } from "../core/format.js";
import { html } from "../core/html.js";
import { Badge, Card } from "../ui/layout.js";
import { Empty } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { moneyByYear, moneyRange } from "./money.js";

/** @param {{version: Api<"CostVersion">}} props */
export function Backtest({ version: { backtest, currency } }) {
  if (!backtest) {
    const why = "It needs enough records before the last year. A version from an earlier release has none.";
    return html`<${Card} title="Backtest"><${Empty} title="This version has no backtest">${why}<//><//>`;
  }
  // Cuts come in order, so each year keeps its latest.
  const years = [...new Map(backtest.years.map((each) => [each.year, each])).values()].sort(
    (a, b) => a.year - b.year,
  );
  /** @param {"year" | "predicted_total" | "actual_total" | "lower" | "upper"} name */
  const all = (name) => years.map((each) => each[name]);
  const chart = moneyByYear(
    [
      {
        label: "Expected, with its 90% range",
        x: all("year"),
        y: all("predicted_total"),
        low: all("lower"),
        high: all("upper"),
      },
      { label: "Spent", x: all("year"), y: all("actual_total") },
    ],
    currency,
  );
  return html`
    <${Card} title="Backtest" about="Each year's total, from the method trained on the years before it.">
      <${Chart} label="Expected against spent, by year" height=${300} ...${chart} />
    <//>`;
}

/** @param {{version: Api<"CostVersion">}} props */
export function BacktestYears({ version: { backtest, currency } }) {
  if (!backtest) return null;
  /** @type {import("../ui/table.js").Column<Api<"BacktestYear">>[]} */
  const columns = [
    {
      title: "Year",
      wide: true,
      cell: ({ year, cut }) => html`${year} <span class="muted">from what was known in ${cut}</span>`,
    },
    { title: "Works", numeric: true, cell: (each) => number(each.records) },
    { title: "In their range", numeric: true, cell: (each) => percent(each.interval_coverage) },
    { title: "Expected", numeric: true, cell: (each) => money(each.predicted_total, currency) },
    { title: "90% range", numeric: true, cell: (each) => moneyRange(each.lower, each.upper, currency) },
    { title: "Spent", numeric: true, cell: (each) => money(each.actual_total, currency) },
    {
      title: "Total",
      cell: ({ lower, upper, actual_total: spent }) =>
        lower <= spent && spent <= upper
          ? html`<${Badge} tone="good">In range<//>`
          : html`<${Badge} tone="warning">${spent > upper ? "Above" : "Below"}<//>`,
    },
  ];
  const about = `A year's total was in its range ${backtest.totals_covered} times
    out of ${backtest.years.length}.
    In all, the method expected ${percent(backtest.total_ratio)} of what was spent.`;
  return html`
    <${Card} title="Backtest by year" about=${about}>
      <${Table} label="Backtest" rows=${backtest.years} columns=${columns} />
    <//>`;
}
