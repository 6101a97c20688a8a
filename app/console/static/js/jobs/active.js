// The server's jobs are the only record of what is running, so a reload or a network cut loses nothing.
import { useEffect, useRef } from "preact/hooks";
import { announceChange, get, getAll, isPassing } from "../core/api.js";
import { useLoad } from "../core/loading.js";
import { Store, useStore } from "../core/store.js";

/** @typedef {{kind?: string, bridge?: string, model?: string}} JobFilter */

const active = new Store(/** @type {Api<"JobOut">[]} */ ([]));

async function loadActive() {
  // In this order, since a job that starts between the two is then seen twice, and not missed.
  const queued = await getAll("/jobs", { status: "queued" });
  const running = await getAll("/jobs", { status: "running" });
  return [...new Map([...queued, ...running].map((job) => [job.id, job])).values()];
}

/** @type {(job: Api<"JobOut">, filter: JobFilter) => boolean} */
export const isAmong = (job, { kind = job.kind, bridge = job.bridge, model = job.model }) =>
  job.kind === kind && job.bridge === bridge && job.model === model;

/** For the shell: follows the jobs, and has every view load again when one ends. */
export function useJobWatch() {
  const { data } = useLoad(loadActive, [], { every: useStore(active).length ? 1 : 5 });
  const seen = useRef(active.value);
  useEffect(() => {
    if (!data) return;
    const hasEnded = seen.current.some((job) => !data.some((each) => each.id === job.id));
    if (data.length || seen.current.length) active.set(data);
    seen.current = data;
    if (hasEnded) announceChange();
  }, [data]);
}

/**
 * Those that are waiting or running.
 * @param {JobFilter} [filter]
 */
export const useActiveJobs = (filter = {}) => useStore(active).filter((job) => isAmong(job, filter));

/**
 * For each request whose answer was lost: the newest job before it was sent.
 * @type {Map<string, number>}
 */
const unanswered = new Map();

/**
 * Starts a job, but no second one like it. A repeat of a request that did arrive gives that one's job.
 * @param {JobFilter} like
 * @param {() => Promise<Api<"JobOut">>} start
 */
export async function startJob(like, start) {
  const key = JSON.stringify(like);
  const { items } = await get("/jobs", { kind: like.kind, bridge: like.bridge, reverse: true, limit: 5 });
  const arrived = items.find((job) => isAmong(job, like) && job.id > (unanswered.get(key) ?? Infinity));
  unanswered.delete(key);
  if (arrived) {
    announceChange();
    return arrived;
  }
  if ((await loadActive()).some((job) => isAmong(job, like))) {
    announceChange();
    throw new Error("This is already under way. Wait for it to end, or cancel it first.");
  }
  return start().catch((error) => {
    if (isPassing(error)) unanswered.set(key, items[0]?.id ?? 0);
    throw error;
  });
}
