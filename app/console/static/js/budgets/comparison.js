// Scenarios side by side, of one forecast or of several.
import { Chart } from "../charts/chart.js";
import { Swatch } from "../charts/readout.js";
import { colourOf } from "../charts/series.js";
import { money, percent } from "../core/format.js";
import { html } from "../core/html.js";
import { link, useQuery, withQuery } from "../core/router.js";
import { moneyByYear, moneyRange } from "../costs/money.js";
import { Segmented } from "../ui/buttons.js";
import { SelectField } from "../ui/fields.js";
import { Card } from "../ui/layout.js";
import { Table } from "../ui/table.js";
import { MEASURES, measureAxis, measureOptions, periodOf } from "./measures.js";

/** @typedef {{label: string, forecast: Api<"ForecastOut">, scenario: Api<"ScenarioOut">}} Entry */
/** @typedef {Api<"ForecastYear">} Year */

// More bands than this hide each other.
const MOST_BANDS = 4;

/** @param {Entry} entry */
const lastYear = ({ scenario: { years } }) => years[years.length - 1];

/** @param {Entry} entry */
function budgetOf({ scenario: { years, target }, forecast: { currency } }) {
  const caps = years.flatMap((year) => year.cap ?? []);
  if (!caps.length) return target ? "No budget reaches its target" : "No limit";
  const [least, most] = [Math.min(...caps), Math.max(...caps)];
  return `${least === most ? money(most, currency) : moneyRange(least, most, currency)} a year`;
}

/** @param {{entries: Entry[], action?: (entry: Entry) => Children}} props */
function Totals({ entries, action }) {
  const ends = new Set(entries.map(({ forecast }) => periodOf(forecast).last));
  const end = ends.size > 1 ? "at the end" : `in ${[...ends][0]}`;
  /** @param {Entry} entry */
  const programme = ({ forecast, scenario }) =>
    withQuery(link`/forecasts/${forecast.forecast}/programme`, { scenario: scenario.name });
  /** @type {(import("../ui/table.js").Column<Entry> | false)[]} */
  const columns = [
    {
      title: "Scenario",
      wide: true,
      cell: (entry) => html`
        <${Swatch}
          token=${colourOf({}, entries.indexOf(entry))}
        /> <a href=${programme(entry)}>${entry.label}</a>
        ${entry.scenario.total.upper > 0 && html`<small>${budgetOf(entry)}</small>`}`,
    },
    {
      title: "Cost",
      numeric: true,
      cell: ({ scenario: { total }, forecast: { currency } }) => html`
        <strong>${money(total.cost, currency)}</strong>
        ${total.upper > 0 && html`<small>${moneyRange(total.lower, total.upper, currency)}</small>`}`,
    },
    {
      title: `Poor ${end}`,
      numeric: true,
      cell: (entry) => html`
        ${percent(lastYear(entry).poor_area_share, 1)} of deck
        <small>${MEASURES.poor_bridges.show(lastYear(entry).poor_bridges)} bridges</small>`,
    },
    {
      title: `Backlog ${end}`,
      numeric: true,
      cell: (entry) => money(lastYear(entry).backlog, entry.forecast.currency),
    },
    {
      title: "All told",
      numeric: true,
      cell: ({ scenario, forecast }) => money(scenario.end_state?.cost_with_liability, forecast.currency),
    },
    !!action && { title: "", cell: action },
  ];
  const about = `With the 90% range of each cost. Compare by “All told”, which adds lost service and
    postponed renewals.`;
  return html`
    <${Card} title="Scenarios" about=${about}>
      <${Table} label="Scenarios" rows=${entries} columns=${columns} />
    <//>`;
}

/**
 * A line for each scenario.
 * @param {Entry[]} entries
 * @param {(year: Year) => (number | null | undefined)[]} figures a value, and perhaps its interval's ends
 * @returns {import("../charts/series.js").Series[]}
 */
function linesOf(entries, figures, scale = 1) {
  return entries.map(({ label, scenario: { years } }) => {
    const [y, low, high] = [0, 1, 2].map((i) =>
      years.map(figures).map((own) => (own[i] == null ? null : own[i] * scale)),
    );
    const band = entries.length <= MOST_BANDS && low[0] != null && { low, high };
    return { label, x: years.map((each) => each.year), y, ...band };
  });
}

/** @param {{entries: Entry[], action?: (entry: Entry) => Children}} props */
export function Comparison({ entries, action }) {
  const [query, setQuery] = useQuery();
  const measures = measureOptions("label").filter(([name]) =>
    entries.some((entry) => lastYear(entry)[name] != null),
  );
  const [measure] = measures.find(([name]) => name === query.get("measure")) ?? measures[0];
  /** @param {Record<string, any>} year */
  const condition = (year) => [year[measure], year[`${measure}_lower`], year[`${measure}_upper`]];
  const conditions = linesOf(entries, condition, MEASURES[measure].scale);
  const isBacklog = query.get("money") === "backlog";
  /** @param {Year} year */
  const amounts = (year) => (isBacklog ? [year.backlog] : [year.cost]);
  const { currency } = entries[0].forecast;
  const measureChoice = html`
    <div class="toolbar">
      <${SelectField}
        label="Show" options=${measures} value=${measure} onChange=${(measure) => setQuery({ measure })}
      />
    </div>`;
  const moneyChoice = html`
    <${Segmented}
      label="Show" options=${{ spending: "Spending", backlog: "Backlog" }}
      value=${isBacklog ? "backlog" : "spending"}
      onChange=${(money) => setQuery({ money })}
    />`;
  const moneyCard = html`
    <${Card}
      title="Money" about=${isBacklog ? "Works that are due, and not done." : "Expected in each year."}
      actions=${moneyChoice}
    >
      <${Chart} label="Money by year" height=${280} ...${moneyByYear(linesOf(entries, amounts), currency)} />
    <//>`;
  return html`
    <${Totals} entries=${entries} action=${action} />
    <div class="columns">
      <${Card}
        title="Condition" about=${conditions[0].low ? "Bands are 90% ranges." : "At each year's end."}
        actions=${measureChoice}
      >
        <${Chart}
          label="Condition by year" height=${280}
          series=${conditions}
          x=${{ whole: true }} y=${measureAxis(measure)}
        />
      <//>
      ${entries.every((entry) => entry.forecast.currency === currency) && moneyCard}
    </div>`;
}
