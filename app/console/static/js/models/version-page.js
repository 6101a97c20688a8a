import { extentOf } from "../bridges/bridge.js";
import { PeriodBar, usePeriod } from "../charts/period.js";
import { getFile } from "../core/api.js";
import { dateTime, duration, HOUR, seconds } from "../core/clock.js";
import { amount, percent, signed } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { go } from "../core/router.js";
import { may } from "../core/session.js";
import { inPlainWords } from "../core/wording.js";
import { ReportViewer } from "../reports/viewer.js";
import { ResponseCharts } from "../responses/charts.js";
import { Fitness } from "../responses/trend.js";
import { Button } from "../ui/buttons.js";
import { openDialog } from "../ui/dialogs.js";
import { ExportButton } from "../ui/downloads.js";
import { BackLink, Badge, Card, Tabs } from "../ui/layout.js";
import { Loaded } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { deleteVersion, makeLive } from "./live.js";
import { Settings } from "./settings.js";
import { useChosenTarget } from "./target.js";
import { TryFileDialog } from "./try-file.js";
import { loadVersion, methodName, targetsOf, versionLink } from "./version.js";

/** @import {Version} from "./version.js" */
/** @typedef {{bridge: Bridge, version: Version}} Props */
/** @typedef {{bridge: Bridge, model: string, number: string}} Address */

const FINDINGS = {
  step: "A lasting step",
  trend: "A steady creep",
  spikes: "Spikes",
  stuck: "Stuck",
  absurd: "Impossible values",
  disagrees: "Disagrees with the other sensors",
  unused: "Not used",
};

/** @param {Props} props */
function Targets({ version: { metrics, fitness, detection, units, notes }, version }) {
  /** @param {string} name */
  const about = (name) => html`
    ${name}<small>${inPlainWords([fitness[name].reason, ...(notes[name] ?? [])].join(" "))}</small>`;
  /** @type {(size: string, hours: number) => Children} */
  const found = (size, hours) =>
    html`${size}<small>${hours ? `after ${duration(hours * HOUR)}` : "at once"}</small>`;
  return html`
    <${Table}
      label="Responses" rows=${targetsOf(version)}
      columns=${[
        { title: "Response", wide: true, cell: about, sort: String },
        { title: "Model", cell: (name) => html`<${Fitness} of=${fitness[name]} />` },
        { title: "Typical error", numeric: true, cell: (name) => amount(metrics[name].rmse, units[name]) },
        {
          title: "Smallest step found",
          numeric: true,
          cell: (name) =>
            found(amount(detection[name].smallest_step, units[name]), detection[name].step_found_after_hours),
        },
        {
          title: "Smallest creep found",
          numeric: true,
          cell(name) {
            const { smallest_drift_per_day: rate, drift_found_after_hours: hours } = detection[name];
            return found(`${amount(rate, units[name])} a day`, hours);
          },
        },
      ]}
    />`;
}

/** @param {Props} props */
function Findings({ bridge: { zone }, version: { findings, units } }) {
  return html`
    <${Table}
      label="Findings" rows=${findings} empty="Nothing unusual" firstRows=${20}
      columns=${[
        { title: "Channel", wide: true, cell: ({ channel }) => channel },
        { title: "What", cell: ({ kind }) => FINDINGS[kind], sort: ({ kind }) => kind },
        { title: "Size", numeric: true, cell: ({ size, channel }) => signed(size, units[channel]) },
        { title: "From", cell: ({ start }) => dateTime(start, zone) },
        { title: "Until", cell: ({ end }) => dateTime(end, zone) },
      ]}
    />`;
}

/** @param {Props} props */
function Rivals({ version: { comparison, units } }) {
  const rows = Object.entries(comparison).flatMap(([name, all]) => all.map((each) => ({ name, ...each })));
  if (!rows.length) return null;
  /** @param {(typeof rows)[number]} row */
  const method = ({ method, features }) =>
    methodName(method) + (features === "random" ? ", random components" : "");
  return html`
    <${Card} title="Other methods on the same rows">
      <${Table}
        label="Methods" rows=${rows}
        columns=${[
          { title: "Response", wide: true, cell: ({ name }) => name },
          { title: "Method", cell: method },
          { title: "Typical error", numeric: true, cell: ({ name, rmse }) => amount(rmse, units[name]) },
          { title: "Explains", numeric: true, cell: ({ r2 }) => percent(r2 && Math.max(r2, 0)) },
          { title: "Took", numeric: true, cell: (row) => duration(row.seconds) },
        ]}
      />
    <//>`;
}

/** @param {Props} props */
function Summary({ bridge, version }) {
  const { target, field } = useChosenTarget(targetsOf(version));
  const view = usePeriod(extentOf(bridge, [target]), bridge.zone, "quarter");
  const ids = { model: version.model, version: version.version };
  /** @type {import("../charts/series.js").Mark} */
  const learned = {
    start: seconds(version.trained_from),
    end: seconds(version.trained_until),
    label: "Training period",
    tone: "good",
  };
  const exporting = html`
    <${ExportButton}
      name=${`${ids.model}-${ids.version}-test`} about="The rows that it was tested on, with its predictions."
      load=${(format) => getFile("/models/{model}/versions/{version}/held-out", { ...ids, format })}
    />`;
  return html`
    <${Card}><${Settings} version=${version} zone=${bridge.zone} /><//>
    <${Card}
      title="How good it is" about="On the final period, by a fit that hadn't seen it." actions=${exporting}
    >
      <${Targets} bridge=${bridge} version=${version} />
    <//>
    <${Card} title="What it makes of the readings" actions=${field}>
      <${PeriodBar} view=${view} />
      <${ResponseCharts}
        key=${target} bridge=${bridge} ...${ids} channel=${target} view=${view} marks=${[learned]}
      />
    <//>
    <${Card} title="Found in the training period"><${Findings} bridge=${bridge} version=${version} /><//>
    <${Rivals} bridge=${bridge} version=${version} />`;
}

/** @param {Address & {children: (version: Version) => Children}} props */
function VersionFrame({ bridge, model, number, children }) {
  const loading = useLoad(() => loadVersion(model, Number(number)), [model, number], { every: 30 });
  const models = `${bridge.href}/models`;

  /** @param {Version} version */
  function frame(version) {
    const here = versionLink(version);
    const tabs = [
      { href: here, label: "Summary" },
      { href: `${here}/report`, label: "Report" },
    ];
    const tryFile = () => openDialog(html`<${TryFileDialog} version=${version} zone=${bridge.zone} />`);
    const drop = () => deleteVersion(version, () => go(models));
    const changes = html`
      <${Button} onClick=${() => makeLive(bridge, model, version.version)}>Make live…<//>
      <${Button} kind="quiet" icon="trash" label="Delete this version" onClick=${drop} />`;
    return html`
      <header class="section-header">
        <div>
          <${BackLink} href=${models} label="All models" />
          <div class="row">
            <h2>${model}, version ${number}</h2>${version.is_live && html`<${Badge} tone="good">Live<//>`}
          </div>
        </div>
        <div class="row">
          <${Tabs} minor label="Version" links=${tabs} />
          <${Button} onClick=${tryFile}>Try it on a file…<//>
          ${may("edit") && !version.is_live && changes}
        </div>
      </header>
      ${children(version)}`;
  }
  return html`<${Loaded} from=${loading} height=${400}>${frame}<//>`;
}

/** @param {Address} props */
export function VersionPage(props) {
  return html`
    <${VersionFrame} ...${props}>
      ${(version) => html`<${Summary} bridge=${props.bridge} version=${version} />`}
    <//>`;
}

/** @param {Address} props */
export function VersionReportPage(props) {
  return html`
    <${VersionFrame} ...${props}>
      ${({ model, version }) => html`
        <${ReportViewer}
          name=${`${model}-${version}`} inputs=${[model, version]}
          load=${() => getFile("/models/{model}/versions/{version}/report", { model, version })}
        />`}
    <//>`;
}
