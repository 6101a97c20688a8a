// Addresses are hashes, such as #/bridges/b1/readings?range=week, so they work under any prefix.
import { Store, useStore } from "./store.js";

/** @typedef {Record<string, string | number | string[] | null | undefined>} Query null leaves a name out */

export const address = new Store(location.hash);
addEventListener("hashchange", () => address.set(location.hash));

/**
 * A template tag that escapes ids: link`/bridges/${id}`.
 * @param {TemplateStringsArray} parts
 * @param {(string | number)[]} ids
 */
export const link = (parts, ...ids) => `#${String.raw(parts, ...ids.map(encodeURIComponent))}`;

/** @param {string} hash */
export const pathOf = (hash) => hash.slice(1).split("?")[0] || "/";
/** @param {string} hash */
const queryOf = (hash) => new URLSearchParams(hash.split("?")[1]);

/**
 * @param {string} hash
 * @param {Query} changes
 */
export function withQuery(hash, changes) {
  const query = queryOf(hash);
  for (const [name, value] of Object.entries(changes)) {
    query.delete(name);
    for (const each of [value ?? []].flat()) query.append(name, String(each));
  }
  return `#${pathOf(hash)}${query.size ? `?${query}` : ""}`;
}

/** @param {string} hash */
export function go(hash, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", hash);
  address.set(location.hash);
}

/**
 * The address's query, and a way to change it. With `isStep`, the Back button undoes the change.
 * @returns {[URLSearchParams, (changes: Query, isStep?: boolean) => void]}
 */
export function useQuery() {
  const query = queryOf(useStore(address));
  return [query, (changes, isStep) => go(withQuery(location.hash, changes), { replace: !isStep })];
}

/**
 * The ids in `path` by their names in a pattern like /bridges/:bridge, or null if it doesn't match.
 * @param {string} pattern
 * @param {string} path
 * @returns {Record<string, string> | null}
 */
export function match(pattern, path) {
  const found = path.match(`^${pattern.replace(/:(\w+)/g, "(?<$1>[^/]+)")}/?$`);
  if (!found) return null;
  try {
    const ids = Object.entries(found.groups ?? {});
    return Object.fromEntries(ids.map(([name, id]) => [name, decodeURIComponent(id)]));
  } catch {
    return null;
  }
}
