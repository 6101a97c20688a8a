// Reports of a period, for the owner.
import { extentOf } from "../bridges/bridge.js";
import { getFile } from "../core/api.js";
import { DAY, iso, LOCAL_ZONE, MONTHS, now, onClock, seconds } from "../core/clock.js";
import { save } from "../core/files.js";
import { html } from "../core/html.js";
import { useSettled } from "../core/loading.js";
import { useQuery } from "../core/router.js";
import { useMeasuredBridges } from "../portfolio/measured.js";
import { Button } from "../ui/buttons.js";
import { Search, SelectField, TextField } from "../ui/fields.js";
import { Page } from "../ui/layout.js";
import { Loaded } from "../ui/states.js";
import { ReportViewer } from "./viewer.js";

/** @typedef {{month?: string, start?: string, end?: string}} Reported */

const MONTHS_OFFERED = 36;

/**
 * The month of `time` and those before it, as 2026-02 and "Feb 2026".
 * @type {(time: number, zone: string) => [string, string][]}
 */
function monthsUpTo(time, zone) {
  const [year, month] = onClock(time, zone).split("-").map(Number);
  return Array.from({ length: MONTHS_OFFERED }, (_, back) => {
    const first = new Date(Date.UTC(year, month - 1 - back));
    return [first.toISOString().slice(0, 7), `${MONTHS[first.getUTCMonth()]} ${first.getUTCFullYear()}`];
  });
}

/**
 * @param {object} props
 * @param {string} props.name
 * @param {number} props.latest the time of the latest reading
 * @param {string} props.zone
 * @param {(period: Reported, format: "html" | "xlsx") => Promise<Blob>} props.load
 * @param {unknown} [props.subject] what else `load` depends on
 * @param {Children} [props.children] further choices
 */
function PeriodReport({ name, latest, zone, load, subject, children }) {
  const [query, setQuery] = useQuery();
  const months = monthsUpTo(Math.min(latest, now()), zone);
  const isUnfinished = months[0][0] === onClock(now(), zone).slice(0, 7);
  const month = query.get("month") ?? months[Number(isUnfinished)][0];
  const isFree = month === "free";
  const first = query.get("first") ?? `${months[0][0]}-01`;
  const last = query.get("last") ?? onClock(latest, zone).slice(0, 10);
  const dayAfter = iso(seconds(`${last}T00:00Z`) + DAY || 0).slice(0, 10);
  const period = useSettled(isFree ? { start: first, end: dayAfter } : { month }, 400);
  const title = `${name}-${isFree ? `${first}-${last}` : month}`;

  /** @type {(name: string, label: string, value: string) => Children} */
  const day = (name, label, value) => html`
    <${TextField}
      label=${label} type="date" value=${value} onChange=${(text) => text && setQuery({ [name]: text })}
    />`;
  const choices = html`
    <${SelectField}
      label="Period" options=${[["free", "Other dates"], ...months]} value=${month}
      onChange=${(month) => setQuery({ month })}
    />
    ${isFree && html`${day("first", "First day", first)} to ${day("last", "Last day", last)}`}
    ${children}`;
  const workbook = async () => save(await load(period, "xlsx"), `${title}.xlsx`);
  return html`
    <${ReportViewer}
      name=${title} load=${() => load(period, "html")} inputs=${[period, subject]} choices=${choices}
      actions=${html`<${Button} icon="download" onClick=${workbook}>Excel<//>`}
    />`;
}

/** @param {{bridge: Bridge}} props */
export function BridgeReportPage({ bridge }) {
  return html`
    <${PeriodReport}
      name=${bridge.id} latest=${extentOf(bridge).end - 1} zone=${bridge.zone}
      load=${(period, format) =>
        getFile("/bridges/{bridge}/report", { bridge: bridge.id, ...period, format })}
    />`;
}

export function PortfolioReportPage() {
  const [query, setQuery] = useQuery();
  const typed = query.get("owner") ?? "";
  const owner = useSettled(typed.trim(), 600) || null;
  /** @param {Api<"BridgeSummary">[]} bridges */
  function report(bridges) {
    const latest = Math.max(...bridges.map((bridge) => seconds(bridge.latest_reading ?? 0)), 0) || now();
    return html`
      <${PeriodReport}
        name="portfolio" latest=${latest} zone=${LOCAL_ZONE} subject=${owner}
        load=${(period, format) => getFile("/portfolio/report", { owner, ...period, format })}
      >
        <div>
          <${Search}
            label="Only this owner" value=${typed} onChange=${(text) => setQuery({ owner: text || null })}
          />
        </div>
      <//>`;
  }
  return html`
    <${Page} title="Reports" about="All bridges, the worst first. Each bridge has a report of its own, too.">
      <${Loaded} from=${useMeasuredBridges()} height=${600}>${report}<//>
    <//>`;
}
