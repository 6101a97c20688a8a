import { getAll, getFile, remove } from "../core/api.js";
import { date } from "../core/clock.js";
import { save } from "../core/files.js";
import { plural } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { go, link, useQuery, withQuery } from "../core/router.js";
import { may } from "../core/session.js";
import { inPlainWords } from "../core/wording.js";
import { Button } from "../ui/buttons.js";
import { confirmFirst } from "../ui/dialogs.js";
import { Badge, Page, Tabs } from "../ui/layout.js";
import { Notice, Pending } from "../ui/states.js";
import { toast } from "../ui/toasts.js";
import { adopt } from "./adoption.js";
import { Basis } from "./basis.js";
import { Comparison } from "./comparison.js";
import { draftOf, keepDraft } from "./draft.js";
import { FORECASTS } from "./forecast-form.js";
import { loadForecast } from "./forecasts.js";
import { forecastName, moneyInWords, periodOf } from "./measures.js";
import { Programme, Years } from "./programme.js";
import { Target } from "./target.js";

/** @typedef {{forecast: Api<"ForecastOut">, adoption(scenario: string): Children}} PartProps */

/** @param {PartProps} props */
function Summary({ forecast, adoption }) {
  const { scenarios, left_out, incidents, currency } = forecast;
  const entries = scenarios.map((scenario) => ({ forecast, scenario, label: scenario.name }));
  const notes = [
    left_out.length > 0 && `${plural(left_out.length, "bridge is", "bridges are")} left out.`,
    incidents.length > 0 &&
      `${plural(incidents.length, "bridge had", "bridges had")} an open structural incident.`,
  ].filter(Boolean);
  const which = html`<${Button} small href=${link`/forecasts/${forecast.forecast}/basis`}>See which<//>`;
  const remarks = scenarios.flatMap(({ name, notes }) =>
    notes.map((note) => html`<p><strong>${name}:</strong> ${inPlainWords(note)}</p>`),
  );
  return html`
    ${notes.length > 0 && html`<${Notice} action=${which}>${notes.join(" ")}<//>`}
    <${Comparison} entries=${entries} action=${(entry) => adoption(entry.scenario.name)} />
    ${remarks.length > 0 && html`<${Notice} tone="warning">${remarks}<//>`}
    ${scenarios.map(
      ({ name, target }) =>
        target &&
        html`
      <${Target} name=${name} target=${target} currency=${currency} />`,
    )}`;
}

/** @type {{path: string, label: string, View: (props: PartProps) => Children}[]} */
const PARTS = [
  { path: "", label: "Summary", View: Summary },
  { path: "/programme", label: "Programme", View: Programme },
  { path: "/years", label: "Year by year", View: Years },
  { path: "/basis", label: "What it rests on", View: Basis },
];

/** @param {Api<"ForecastOut">} forecast */
function deleteForecast(forecast) {
  confirmFirst({
    title: `Delete ${forecastName(forecast)}?`,
    consequences: `Its ${plural(forecast.scenarios.length, "scenario")} and their programmes go for good.
      If it was ever adopted, that can't be undone afterwards, and no undoing brings its works back.`,
    action: "Delete the forecast",
    async onConfirm() {
      await remove("/budget-forecasts/{forecast_id}", { forecast_id: forecast.forecast });
      go(FORECASTS.href);
      toast("The forecast is deleted.");
    },
  });
}

/** @param {{id: string, part?: string}} props */
export function ForecastPage({ id, part }) {
  const [query] = useQuery();
  const loading = useLoad(() => loadForecast(id), [id], { every: 0 });
  const listing = useLoad(() => getAll("/budget-forecasts", {}), [], { every: 60 });
  const adopted = listing.data?.find((each) => each.forecast === Number(id))?.adopted ?? [];
  const forecast = loading.data;
  if (!forecast) return html`<${Page} title="Forecast" back=${FORECASTS}><${Pending} from=${loading} /><//>`;

  const { request } = forecast;
  function change() {
    if (forecast && request) keepDraft(draftOf(forecast, request));
    go("#/forecasts/new");
  }
  const download = async () =>
    save(
      await getFile("/budget-forecasts/{forecast_id}/workbook", { forecast_id: Number(id) }),
      `${forecastName(forecast)}.xlsx`,
    );
  /** @param {string} scenario */
  function adoption(scenario) {
    if (adopted.includes(scenario)) return html`<a href="#/plan"><${Badge} tone="good">In the plan<//></a>`;
    const start = () => forecast && adopt(forecast, scenario);
    return may("edit") && html`<${Button} small label=${`Adopt ${scenario}`} onClick=${start}>Adopt…<//>`;
  }
  const actions = html`
    <${Button} icon="download" onClick=${download}>Workbook<//>
    ${request && html`<${Button} icon="edit" onClick=${change}>Change and run again<//>`}
    ${
      may("edit") &&
      !adopted.length &&
      html`
      <${Button} kind="danger" icon="trash" label="Delete" onClick=${() => deleteForecast(forecast)} />`
    }`;
  const { first, last } = periodOf(forecast);
  const about = [
    `${first} to ${last}`,
    plural(forecast.bridges, "bridge"),
    `${forecast.currency}, ${moneyInWords(forecast)}`,
    `Made ${date(forecast.created_at)}`,
  ];
  const links = PARTS.map(({ path, label }) => ({
    label,
    href: withQuery(link`/forecasts/${id}` + path, { scenario: query.get("scenario") }),
  }));
  const { View } = PARTS.find((each) => each.path === `/${part}`) ?? PARTS[0];
  return html`
    <${Page} title=${forecastName(forecast)} back=${FORECASTS} about=${about.join(" · ")} actions=${actions}>
      <${Tabs} label="Forecast" links=${links} />
      <${View} forecast=${forecast} adoption=${adoption} />
    <//>`;
}
