import { Store } from "./store.js";

const KEY = "spanwatch.key";

/** @type {Store<{key: string | null, wasRefused?: boolean}>} */
export const session = new Store({ key: sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) });
export const caller = new Store(/** @type {Api<"CallerOut"> | null} */ (null));

/**
 * @param {string} key
 * @param {boolean} isRemembered whether it outlasts this tab
 */
export function signIn(key, isRemembered) {
  (isRemembered ? localStorage : sessionStorage).setItem(KEY, key);
  session.set({ key });
}

export function signOut(wasRefused = false) {
  for (const storage of [sessionStorage, localStorage]) {
    if (storage.getItem(KEY) === session.value.key) storage.removeItem(KEY);
  }
  session.set({ key: null, wasRefused });
  caller.set(null);
}

export const ROLE_NAMES = { read: "Viewer", ingest: "Uploader", engineer: "Engineer", admin: "Admin" };

const ROLES = {
  read: ["read", "engineer", "admin"],
  upload: ["ingest", "engineer", "admin"],
  edit: ["engineer", "admin"],
  admin: ["admin"],
};

/** @typedef {keyof typeof ROLES | "network"} Right `network` is that of a key that sees every bridge */

/**
 * Whether the signed-in key has all of these rights.
 * @param {Right[]} rights
 */
export function may(...rights) {
  const me = caller.value;
  return (
    !!me && rights.every((right) => (right === "network" ? !me.bridges : ROLES[right].includes(me.role)))
  );
}
