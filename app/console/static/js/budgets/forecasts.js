import { useEffect } from "preact/hooks";
import { get } from "../core/api.js";
import { dateTime } from "../core/clock.js";
import { listed, number } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad, usePages } from "../core/loading.js";
import { go, link, useQuery, withQuery } from "../core/router.js";
import { withLabels } from "../costs/labels.js";
import { JobProgress, Jobs } from "../jobs/progress.js";
import { Button } from "../ui/buttons.js";
import { Badge, Card, Page } from "../ui/layout.js";
import { Empty, Loaded, Notice } from "../ui/states.js";
import { PagedTable } from "../ui/table.js";
import { Comparison } from "./comparison.js";
import { FORECASTS } from "./forecast-form.js";
import { forecastName, moneyInWords, periodOf } from "./measures.js";

/** @param {number | string} id */
export const loadForecast = (id) => get("/budget-forecasts/{forecast_id}", { forecast_id: Number(id) });

export function ForecastsPage() {
  const [query, setQuery] = useQuery();
  const forecasts = usePages((cursor) => get("/budget-forecasts", { cursor, reverse: true, limit: 30 }), []);
  const chosen = query.getAll("chosen");
  /** @param {string} id */
  const toggle = (id) =>
    setQuery({ chosen: chosen.includes(id) ? chosen.filter((each) => each !== id) : [...chosen, id] });
  const isSeveral = Number(forecasts.data?.length) > 1;
  /** @type {(import("../ui/table.js").Column<Api<"ListedForecast">> | false)[]} */
  const columns = [
    isSeveral && {
      title: "",
      cell: (each) => html`
        <input
          type="checkbox" aria-label=${`Compare ${forecastName(each)}`}
          checked=${chosen.includes(String(each.forecast))}
          onChange=${() => toggle(String(each.forecast))}
        />`,
    },
    {
      title: "Forecast",
      wide: true,
      cell: (each) => html`
        <a href=${link`/forecasts/${each.forecast}`}>${forecastName(each)}</a>
        <small>${each.scenarios.join(" · ")}</small>`,
    },
    {
      title: "In the plan",
      cell: ({ adopted }) => (adopted.length ? html`<${Badge} tone="good">${listed(adopted)}<//>` : null),
    },
    { title: "Years", cell: (each) => `${each.start_year} to ${each.start_year + each.years - 1}` },
    { title: "Bridges", numeric: true, cell: (each) => number(each.bridges) },
    { title: "Priced by", cell: (each) => `${each.model}, version ${each.version}` },
    { title: "Made", cell: (each) => dateTime(each.created_at) },
  ];
  const compare = () => go(withQuery("#/forecasts/compared", { forecast: chosen }));
  const actions = html`
    ${isSeveral && html`<${Button} disabled=${chosen.length < 2} onClick=${compare}>Compare the ticked<//>`}
    <${Button} kind="primary" icon="plus" href="#/forecasts/new">New forecast<//>`;
  const empty = html`
    <${Empty} icon="chart" title="There are no forecasts yet">
      A forecast shows what a budget buys over the years, or what budget a target needs, and lists the works.
    <//>`;
  return html`
    <${Page}
      title="Forecasts" about="What upkeep will cost, and the condition that it buys." actions=${actions}
    >
      <${Jobs} kind="budget_forecast" />
      <${Card}><${PagedTable} label="Forecasts" from=${forecasts} columns=${columns} empty=${empty} /><//>
    <//>`;
}

/**
 * Leads on to the forecast once it is there.
 * @param {{id: string}} props
 */
export function ForecastJobPage({ id }) {
  const loading = useLoad(() => get("/jobs/{job_id}", { job_id: Number(id) }), [id], { every: 1 });
  const forecast = Number(loading.data?.result?.forecast);
  useEffect(() => {
    if (forecast) go(link`/forecasts/${forecast}`, { replace: true });
  }, [forecast]);
  const back = html`<${Button} small href="#/forecasts/new">Back to the form<//>`;
  /** @param {Api<"JobOut">} job */
  function state(job) {
    if (job.status === "cancelled") return html`<${Notice} action=${back}>The forecast was cancelled.<//>`;
    if (job.status !== "failed") return html`<${JobProgress} job=${job} />`;
    return html`
      <${Notice} tone="danger" action=${back}>
        The forecast failed. ${withLabels(job.error ?? "")}
      <//>`;
  }
  return html`
    <${Page}
      title="Forecast" back=${FORECASTS} about="It goes on if you leave, and is then among the forecasts."
    >
      <${Loaded} from=${loading}>${state}<//>
    <//>`;
}

/** @param {Api<"ForecastOut">[]} forecasts */
function differences(forecasts) {
  /** @type {Record<string, (forecast: Api<"ForecastOut">) => unknown>} */
  const aspects = {
    "their bridges": (each) => [each.bridges, each.request?.filter],
    "their years": periodOf,
    "their money": (each) => [each.currency, moneyInWords(each)],
    "their discount rates": (each) => each.discount_rate,
    "the version that priced them": (each) => [each.model, each.version],
    "their condition scales": (each) => each.condition_scale,
  };
  return Object.keys(aspects).filter(
    (name) => new Set(forecasts.map((each) => JSON.stringify(aspects[name](each)))).size > 1,
  );
}

export function ComparedForecastsPage() {
  const ids = useQuery()[0].getAll("forecast");
  const loading = useLoad(() => Promise.all(ids.map(loadForecast)), ids, { every: 0 });
  /** @param {Api<"ForecastOut">[]} forecasts */
  function content(forecasts) {
    if (!forecasts.length) return html`<${Empty} title="Tick some forecasts to compare" />`;
    const differing = differences(forecasts);
    const names = forecasts.map(forecastName);
    const entries = forecasts.flatMap((forecast, i) => {
      const isTwin = names.indexOf(names[i]) !== names.lastIndexOf(names[i]);
      const name = isTwin ? `${names[i]} (${forecast.forecast})` : names[i];
      return forecast.scenarios.map((scenario) => ({
        forecast,
        scenario,
        label: `${name}: ${scenario.name}`,
      }));
    });
    return html`
      ${
        differing.length > 0 &&
        html`<${Notice} tone="warning">These forecasts also differ in ${listed(differing, 9)}.<//>`
      }
      <${Comparison} entries=${entries} />`;
  }
  return html`
    <${Page} title="Forecasts compared" back=${FORECASTS}><${Loaded} from=${loading}>${content}<//><//>`;
}
