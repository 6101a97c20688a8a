import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { changes, isPassing } from "./api.js";

/**
 * @template T
 * @typedef {{data: T | undefined, error: Error | null, isLoading: boolean, reload: () => void}} Loading
 */

/**
 * @template T
 * @typedef {Loading<T[]> & {more: (() => void) | null}} Pages
 */

/**
 * @typedef {object} Freshness
 * @property {number} [every] seconds between refreshes; 0 for something that never changes
 * @property {boolean} [keep] whether the last answer stays, dimmed, while that for other `inputs` loads
 */

/** For what is costly to load, such as a plot. */
export const SELDOM = { every: 60, keep: true };
// Readings are judged a moment after they are stored, so after a change the next looks come sooner.
const SECONDS_AFTER_A_CHANGE = [1, 2, 4];

/**
 * What `load` gives, kept up to date: at intervals while the tab is seen, and after every change.
 * @template T
 * @param {() => Promise<T>} load
 * @param {unknown[]} inputs what `load` depends on, as values that JSON can hold
 * @param {Freshness} [freshness]
 * @returns {Loading<T>}
 */
export function useLoad(load, inputs, { every = 10, keep = false } = {}) {
  const key = JSON.stringify(inputs);
  const [state, setState] = useState(/** @type {{key?: string, data?: T, error?: Error}} */ ({}));
  const latest = useRef({ load, every, reload() {} });
  Object.assign(latest.current, { load, every });

  useLayoutEffect(() => {
    let [isWanted, isBusy, isDue, timer] = [true, false, false, 0];
    let soon = /** @type {number[]} */ ([]);

    async function run() {
      isDue = isBusy;
      if (isBusy) return;
      clearTimeout(timer);
      isBusy = true;
      try {
        const data = await latest.current.load();
        if (isWanted) setState({ key, data });
      } catch (caught) {
        const error = /** @type {Error} */ (caught);
        // What is on screen stays through a network cut. It never stands in for other inputs' answer.
        const stays = (/** @type {typeof state} */ last) =>
          last.key === key && !last.error && isPassing(error);
        if (isWanted) setState((last) => (stays(last) ? last : { key, error }));
      }
      isBusy = false;
      if (!isWanted) return;
      const wait = Math.min(soon.shift() ?? Infinity, latest.current.every);
      if (isDue) run();
      else if (wait) timer = setTimeout(refresh, 1000 * wait);
    }

    function refresh() {
      if (latest.current.every && !document.hidden) run();
    }

    const stopListening = changes.listen(() => {
      soon = latest.current.every < SELDOM.every ? [...SECONDS_AFTER_A_CHANGE] : [];
      if (latest.current.every) run();
    });
    document.addEventListener("visibilitychange", refresh);
    latest.current.reload = run;
    run();
    return () => {
      isWanted = false;
      clearTimeout(timer);
      stopListening();
      document.removeEventListener("visibilitychange", refresh);
    };
  }, [key]);

  const isCurrent = state.key === key;
  return {
    data: isCurrent || keep ? state.data : undefined,
    error: (isCurrent && state.error) || null,
    isLoading: !isCurrent,
    reload: () => latest.current.reload(),
  };
}

/**
 * A list that the server gives in pages. `more` loads the next, and is null at the end.
 * @template T
 * @param {(cursor: string | undefined) => Promise<{items: T[], next: string | null}>} loadPage
 * @param {unknown[]} inputs
 * @returns {Pages<T>}
 */
export function usePages(loadPage, inputs) {
  const key = JSON.stringify(inputs);
  const [wanted, setWanted] = useState({ key, pages: 1 });
  const pages = wanted.key === key ? wanted.pages : 1;

  async function load() {
    let { items, next } = await loadPage(undefined);
    for (let count = 1; next && count < pages; count++) {
      const page = await loadPage(next);
      [items, next] = [items.concat(page.items), page.next];
    }
    return { items, next };
  }

  const list = useLoad(load, [key, pages], { keep: true });
  const more = list.data?.next ? () => setWanted({ key, pages: pages + 1 }) : null;
  return { ...list, data: list.data?.items, more };
}

/**
 * `value`, once it has stopped changing: for what is typed.
 * @template T
 * @param {T} value
 */
export function useSettled(value, milliseconds = 250) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [JSON.stringify(value)]);
  return settled;
}
