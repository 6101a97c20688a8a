// What a forecast rests on, and what it leaves out.
import { recordLink } from "../bridges/choosing.js";
import { capitalised, listed, money, number, percent, plural, words } from "../core/format.js";
import { html } from "../core/html.js";
import { link } from "../core/router.js";
import { labelOf, pointsOf, scaleInWords, shownAs, withLabels } from "../costs/labels.js";
import { versionLink } from "../costs/versions.js";
import { Card, Facts } from "../ui/layout.js";
import { Table } from "../ui/table.js";
import { moneyInWords } from "./measures.js";

/** @import {Column} from "../ui/table.js" */

/** @type {Record<string, string>} */
const TRAITS = {
  age: "Twice the age",
  area: "Twice the deck area",
  traffic: "Twice the traffic",
  components: "Twice the worst components",
  recent_fall: "After a recent fall",
};

/** @param {Api<"BridgeFilter"> | undefined} filter */
function filterInWords(filter) {
  const { in_service = true, ...conditions } = filter ?? {};
  const parts = Object.entries(conditions).flatMap(([name, wanted]) => {
    if (wanted == null) return [];
    if (typeof wanted !== "object" || Array.isArray(wanted)) {
      return `${labelOf(name)}: ${listed([wanted].flat().map((each) => String(shownAs(name, each))))}`;
    }
    const [min, max] = [wanted.min, wanted.max].map((end) => shownAs(name, end));
    return [labelOf(name), min && `from ${min}`, max && `up to ${max}`].filter(Boolean).join(" ");
  });
  return [
    { true: "In service", false: "Closed", null: "In service or closed" }[`${in_service}`],
    ...parts,
  ].join(" · ");
}

/** @param {{forecast: Api<"ForecastOut">}} props */
function Deterioration({ forecast: { transitions, deterioration, condition_scale, scenarios } }) {
  const rising = Object.keys(scenarios[0].years[0].conditions).sort((a, b) => Number(a) - Number(b));
  const [best, , worst] = pointsOf(condition_scale);
  const states = best < worst ? rising : rising.toReversed();
  const rows = transitions.slice(0, -1).map((row, i) => ({ state: states[i], falls: 1 - row[i] }));
  /** @type {Column<(typeof rows)[number]>[]} */
  const columns = [
    { title: "Condition", wide: true, cell: (row) => row.state },
    { title: "Yearly chance to fall", numeric: true, cell: (row) => percent(row.falls, 1) },
    {
      title: "Stays for about",
      numeric: true,
      cell: ({ falls }) => (falls > 0.005 ? plural(Math.round(1 / falls), "year") : null),
    },
  ];
  const effects = Object.entries(deterioration?.effects ?? {}).map(([trait, factor]) => [
    TRAITS[trait] ?? words(trait),
    `Odds of a fall ×\u00a0${number(factor)}`,
  ]);
  return html`
    <${Card} title="Deterioration" about="Of the average bridge, without work.">
      ${effects.length > 0 && html`<${Facts} items=${Object.fromEntries(effects)} />`}
      <${Table} label="Deterioration" rows=${rows} columns=${columns} />
    <//>`;
}

/** @param {import("./forecast-page.js").PartProps} props */
export function Basis({ forecast }) {
  const { request, left_out, incidents, currency } = forecast;
  const facts = {
    "Priced by": html`<a href=${versionLink(forecast)}>${forecast.model}, version ${forecast.version}</a>`,
    Money: `${currency}, ${moneyInWords(forecast)}`,
    "Discount rate": `${number(100 * forecast.discount_rate)}% a year`,
    "Condition scale": scaleInWords(forecast.condition_scale),
    Bridges: request && filterInWords(request.filter),
    "Committed works": request?.committed.length || null,
  };
  /** @param {string} sentence */
  const plain = (sentence) =>
    withLabels(sentence.replace(`scale ${forecast.condition_scale}.`, "forecast's scale."));
  /** @type {Column<Api<"LeftOutBridge">>[]} */
  const leftOut = [
    { title: "Bridge", sort: (each) => each.bridge, cell: (each) => recordLink(each.bridge) },
    {
      title: "Why",
      wide: true,
      sort: (each) => each.reason,
      cell: (each) => capitalised(plain(each.reason)),
    },
  ];
  const reasons = [...Map.groupBy(left_out, (each) => each.reason)].map(
    ([why, own]) => `${capitalised(plain(why))} (${number(own.length)})`,
  );
  /** @type {Column<Api<"OpenIncident">>[]} */
  const open = [
    { title: "Bridge", wide: true, cell: (each) => recordLink(each.bridge) },
    {
      title: "Incident",
      cell: ({ incident }) => html`<a href=${link`/incidents/${incident}`}>Incident ${incident}</a>`,
    },
  ];
  /** @type {(title: string, name: keyof Api<"EndState">) => Column<Api<"ScenarioOut">>} */
  const part = (title, name) => ({
    title,
    numeric: true,
    cell: (each) => money(each.end_state?.[name], currency),
  });
  const about = `All discounted. A year in poor condition counts as what a sound bridge costs for a year.
    Left to do is renewing every poor bridge at the end, and the used share of every other's life.`;
  /** @type {Column<Api<"ScenarioOut">>[]} */
  const ends = [
    { title: "Scenario", wide: true, cell: (each) => each.name },
    part("Works, on average", "mean_cost"),
    part("+ Lost service", "lost_service"),
    part("+ Left to do", "discounted"),
    part("= All told", "cost_with_liability"),
  ];
  return html`
    <${Card} title="Assumptions">
      <${Facts} items=${facts} />
      <ul class="prose">${forecast.assumptions.map((each) => html`<li>${plain(each)}</li>`)}</ul>
    <//>
    <div class="columns">
      <${Deterioration} forecast=${forecast} />
      <${Card} title="Bridges left out" about=${reasons.join(" · ")}>
        <${Table}
          label="Left out" rows=${left_out} columns=${leftOut} firstRows=${8} empty="None is left out"
        />
      <//>
    </div>
    ${
      incidents.length > 0 &&
      html`
        <${Card} title="Open structural incidents" about="As they were when the forecast was made.">
          <${Table} label="Incidents" rows=${incidents} columns=${open} />
        <//>`
    }
    <${Card}
      title="What each scenario costs, all told"
      about=${about}
    >
      <${Table} label="End states" rows=${forecast.scenarios} columns=${ends} />
    <//>`;
}
