import { button, el } from "./dom.js";

export const key = {
  get: () => sessionStorage.getItem("key"),
  set: (value) => sessionStorage.setItem("key", value),
  forget: () => sessionStorage.removeItem("key"),
};

/** A template tag that escapes ids: path`/bridges/${id}`. */
export const path = (parts, ...ids) => String.raw(parts, ...ids.map(encodeURIComponent));
export const seconds = (time) => Date.parse(time) / 1e3;
export const iso = (time) => new Date(time * 1e3).toISOString();

export async function send(method, address, body, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value ?? []].flat().map((each) => [name, each]));
  const isJson = body && !(body instanceof Blob || body instanceof FormData);
  const headers = { Authorization: `Bearer ${key.get()}`, ...(isJson && { "Content-Type": "application/json" }) };
  const response = await fetch(`v1${address}?${new URLSearchParams(pairs)}`, { method, headers, body: isJson ? JSON.stringify(body) : body })
    .catch(() => Promise.reject(new Error("The server can't be reached. Try again.")));
  if (response.status === 401) key.forget();
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).detail ?? `The server answered ${response.status}.`);
  return response;
}

export const call = async (...request) => (await send(...request)).json();
export const get = (address, query) => call("GET", address, null, query);

export async function all(address, query) {
  const items = [];
  for (let cursor; cursor !== null; ) {
    const page = await get(address, { ...query, cursor });
    items.push(...page.items);
    cursor = page.next;
  }
  return items;
}

/** The job's result, with its progress shown in `place` meanwhile. */
export async function follow(job, place) {
  const [bar, stage] = [el("progress", { max: 1 }), el("span")];
  place.replaceChildren(el("p", {}, bar, " ", button("Cancel", () => send("POST", `/jobs/${job.id}/cancel`)), " ", stage));
  while (["queued", "running"].includes(job.status)) {
    [bar.value, stage.textContent] = [job.progress, job.stage];
    job = await get(`/jobs/${job.id}`, { wait: 0.5 });
  }
  if (job.status !== "succeeded") throw new Error(job.error ?? "The job was cancelled.");
  return job.result;
}

/** A link can't carry the key, so the file is fetched first. Without a name it opens in a new tab. */
export async function open(address, download) {
  const href = URL.createObjectURL(await (await send("GET", address)).blob());
  el("a", download ? { href, download } : { href, target: "_blank" }).click();
}
