import { get, remove } from "../core/api.js";
import { ago, dateTime, duration, seconds } from "../core/clock.js";
import { html } from "../core/html.js";
import { usePages } from "../core/loading.js";
import { link, useQuery } from "../core/router.js";
import { may } from "../core/session.js";
import { inPlainWords } from "../core/wording.js";
import { Button, Segmented } from "../ui/buttons.js";
import { confirmFirst } from "../ui/dialogs.js";
import { Badge, Card, Page } from "../ui/layout.js";
import { Empty } from "../ui/states.js";
import { PagedTable } from "../ui/table.js";
import { useActiveJobs } from "./active.js";
import { JobProgress, jobTitle } from "./progress.js";

/** @type {Record<Api<"JobOut">["status"], [string, Tone]>} */
const STATUSES = {
  queued: ["Waiting", "neutral"],
  running: ["Running", "info"],
  succeeded: ["Done", "good"],
  failed: ["Failed", "danger"],
  cancelled: ["Cancelled", "neutral"],
};

/**
 * Where its result is.
 * @param {Api<"JobOut">} job
 */
function placeOf({ kind, bridge, model, result }) {
  if (result?.forecast) return link`/forecasts/${Number(result.forecast)}`;
  if (!bridge) return kind === "train" && model ? link`/cost-models/${model}` : undefined;
  if (kind === "modal_analysis") return link`/bridges/${bridge}/modes`;
  if (!model || !result?.version) return link`/bridges/${bridge}`;
  return link`/bridges/${bridge}/models/${model}/versions/${Number(result.version)}`;
}

/** @param {Api<"JobOut">} job */
function deleteButton(job) {
  const drop = () =>
    confirmFirst({
      title: `Delete this record of ${jobTitle(job)}?`,
      consequences: "It leaves the history. What the job made stays.",
      action: "Delete the record",
      onConfirm: () => remove("/jobs/{job_id}", { job_id: job.id }),
    });
  if (!job.finished_at || !may("edit")) return "";
  return html`<${Button} small kind="quiet" icon="trash" label="Delete" onClick=${drop} />`;
}

/** @type {import("../ui/table.js").Column<Api<"JobOut">>[]} */
const COLUMNS = [
  {
    title: "Job",
    wide: true,
    cell: (job) => html`
      <a href=${placeOf(job)}>${jobTitle(job)}</a>
      ${job.error && html`<p class="muted">${inPlainWords(job.error)}</p>`}`,
  },
  { title: "Bridge", cell: (job) => job.bridge },
  {
    title: "State",
    cell: ({ status }) => html`<${Badge} tone=${STATUSES[status][1]}>${STATUSES[status][0]}<//>`,
  },
  { title: "Asked for", cell: ({ created_at: at }) => html`<time title=${dateTime(at)}>${ago(at)}</time>` },
  {
    title: "Took",
    numeric: true,
    cell: ({ started_at, finished_at }) =>
      started_at &&
      finished_at &&
      duration(Math.max(Math.round(seconds(finished_at) - seconds(started_at)), 1)),
  },
  { title: "", cell: deleteButton },
];

export function JobsPage() {
  const [query, setQuery] = useQuery();
  const status = query.get("show") === "failed" ? "failed" : null;
  const jobs = usePages((cursor) => get("/jobs", { status, cursor, reverse: true, limit: 30 }), [status]);
  const filter = html`
    <${Segmented}
      label="Show" options=${{ all: "All", failed: "Failed" }} value=${status ?? "all"}
      onChange=${(show) => setQuery({ show })}
    />`;
  const empty = html`<${Empty} icon="clock" title=${status ? "No job has failed" : "No job has run yet"} />`;
  return html`
    <${Page} title="Jobs" about="Trainings, analyses and forecasts go on when you leave their page.">
      ${useActiveJobs().map((job) => html`<${JobProgress} key=${job.id} job=${job} />`)}
      <${Card} title="History" actions=${filter}>
        <${PagedTable} label="Jobs" from=${jobs} columns=${COLUMNS} empty=${empty} />
      <//>
    <//>`;
}
