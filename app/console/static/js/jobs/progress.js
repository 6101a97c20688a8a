import { get, post } from "../core/api.js";
import { ago } from "../core/clock.js";
import { percent, words } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { may } from "../core/session.js";
import { inPlainWords } from "../core/wording.js";
import { Button } from "../ui/buttons.js";
import { Notice } from "../ui/states.js";
import { isAmong, useActiveJobs } from "./active.js";

/** @type {Record<string, string>} */
const KINDS = { train: "Training", budget_forecast: "Forecast", watch: "Set-up" };

/** @param {Api<"JobOut">} job */
export const jobTitle = ({ kind, model }) => (KINDS[kind] ?? words(kind)) + (model ? ` (${model})` : "");

/** @param {{job: Api<"JobOut">}} props */
export function JobProgress({ job }) {
  const cancel = () => post("/jobs/{job_id}/cancel", { job_id: job.id });
  return html`
    <div class="job" role="status">
      <div>
        <strong>${jobTitle(job)}</strong>
        <span class="muted">${percent(job.progress)} · ${job.stage}</span>
        <progress value=${job.progress} aria-label=${jobTitle(job)} />
      </div>
      ${may("edit") && html`<${Button} small onClick=${cancel}>Cancel<//>`}
    </div>`;
}

/**
 * The progress of such jobs while any runs, and otherwise why the last one failed, if it did.
 * @param {import("./active.js").JobFilter} filter
 */
export function Jobs(filter) {
  const running = useActiveJobs(filter);
  const { kind, bridge } = filter;
  const latest = useLoad(() => get("/jobs", { kind, bridge, reverse: true, limit: 1 }), [kind, bridge]);
  if (running.length) return running.map((job) => html`<${JobProgress} key=${job.id} job=${job} />`);
  const last = latest.data?.items[0];
  if (last?.status !== "failed" || !isAmong(last, filter)) return null;
  return html`
    <${Notice} tone="danger">
      <strong>${jobTitle(last)} failed ${ago(last.finished_at)}.</strong> ${inPlainWords(last.error ?? "")}
    <//>`;
}
