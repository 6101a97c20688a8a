// Files on their way in. They are kept outside the page, so that looking elsewhere doesn't drop them.
import { ask, create } from "../core/api.js";
import { asBody } from "../core/files.js";
import { session } from "../core/session.js";
import { Store } from "../core/store.js";

/**
 * @typedef {object} Upload
 * @property {number} id
 * @property {string} bridge
 * @property {File} file
 * @property {import("./options.js").Options} options those on screen
 * @property {"checking" | "ready" | "edited" | "refused" | "storing" | "stored" | "known"} state
 * @property {Api<"DatasetOut">} [dataset] how the file reads under exactly these options
 * @property {unknown} [error]
 */

export const uploads = new Store(/** @type {Upload[]} */ ([]));
let lastId = 0;
// One file is sent at a time.
let turn = Promise.resolve();

/** @type {(id: number, changes: Partial<Upload>) => void} */
const update = (id, changes) =>
  uploads.set(uploads.value.map((each) => (each.id === id ? { ...each, ...changes } : each)));

/** @param {Upload} upload */
export const isBusy = ({ state }) => state === "checking" || state === "storing";
/** @param {Upload} upload */
export const isDone = ({ state }) => state === "stored" || state === "known";

/** @type {(upload: Upload, state: Upload["state"], work: () => Promise<Partial<Upload>>) => void} */
function inTurn({ id }, state, work) {
  update(id, { state, error: undefined });
  turn = turn.then(async () => {
    if (!uploads.value.some((each) => each.id === id)) return;
    update(id, await work().catch((error) => ({ state: "refused", dataset: undefined, error })));
  });
}

/** @param {Upload} upload */
export function check(upload) {
  const { bridge, file, options } = upload;
  inTurn(upload, "checking", async () => {
    const dataset = await ask(
      "/bridges/{bridge}/datasets",
      { bridge, ...options, dry_run: true },
      asBody(file),
    );
    return { dataset, state: dataset.id == null ? "ready" : "known" };
  });
}

/** @param {Upload} upload */
export function store(upload) {
  const { bridge, file, options } = upload;
  inTurn(upload, "storing", async () => {
    const { answer, isNew } = await create(
      "/bridges/{bridge}/datasets",
      { bridge, ...options },
      asBody(file),
    );
    return { dataset: answer, state: isNew ? "stored" : "known" };
  });
}

/**
 * The last check no longer holds, so the file can't be stored before the next.
 * @type {(upload: Upload, options: Upload["options"]) => void}
 */
export const edit = ({ id }, options) => update(id, { options, state: "edited", dataset: undefined });

/** @type {(bridge: string, files: File[]) => void} */
export function add(bridge, files) {
  for (const file of files) {
    /** @type {Upload} */
    const upload = { id: ++lastId, bridge, file, options: {}, state: "checking" };
    uploads.set([...uploads.value, upload]);
    check(upload);
  }
}

/** @param {Upload[]} gone */
export const forget = (gone) => uploads.set(uploads.value.filter((each) => !gone.includes(each)));

session.listen(() => uploads.set([]));
addEventListener("beforeunload", (event) => {
  if (uploads.value.some((each) => each.state === "storing")) event.preventDefault();
});
