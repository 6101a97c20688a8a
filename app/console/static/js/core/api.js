// Calls to the API. A path is written as in its description, and one object fills both it and the query:
// get("/bridges/{bridge}/events", { bridge, limit: 10 }).
import { session, signOut } from "./session.js";
import { Store } from "./store.js";

/** Counts the changes that this tab has made or seen end. Whatever is on screen loads again after each. */
export const changes = new Store(0);
export const isOffline = new Store(false);
export const announceChange = () => changes.set(changes.value + 1);

export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 if no answer came
   * @param {string} [parameter] the one that would settle it
   */
  constructor(message, status, parameter) {
    super(message);
    this.status = status;
    this.parameter = parameter;
  }
}

/**
 * Whether it is the network's or a server's trouble, and not a refusal.
 * @param {unknown} error
 */
export const isPassing = (error) => error instanceof ApiError && (error.status === 0 || error.status >= 500);

/**
 * @param {string} path
 * @param {any} parameters
 */
function addressOf(path, parameters) {
  const rest = { ...parameters };
  const filled = path.replace(/\{(\w+)\}/g, (_all, name) => {
    delete rest[name];
    return encodeURIComponent(parameters[name]);
  });
  const pairs = Object.entries(rest).flatMap(([name, value]) =>
    [value ?? []].flat().map((each) => [name, String(each)]),
  );
  return `v1${filled}?${new URLSearchParams(pairs)}`;
}

/**
 * A request also fails like this for reasons of its own, so the server is asked before it is blamed.
 * @param {RequestInit} request
 */
async function explainSilence({ method, body }) {
  const isReachable = await fetch("healthz", { cache: "no-store" }).then(
    () => true,
    () => false,
  );
  isOffline.set(!isReachable);
  if (isReachable && body instanceof FormData) {
    return "The file couldn't be sent. It may be too large, or have changed since. Choose it again.";
  }
  const cause = isReachable ? "The connection broke before the answer came." : "The server can't be reached.";
  return method === "GET" ? cause : `${cause} The request may have arrived, so look before you repeat it.`;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} parameters
 * @param {unknown} [body]
 */
async function send(method, path, parameters, body, key = session.value.key) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const headers = { Authorization: `Bearer ${key}`, ...(isJson && { "Content-Type": "application/json" }) };
  const request = { method, headers, body: isJson ? JSON.stringify(body) : body };
  const response = await fetch(addressOf(path, parameters), request).catch(async () => {
    throw new ApiError(await explainSilence(request), 0);
  });
  isOffline.set(false);
  if (response.ok) return response;
  if (response.status === 401 && key === session.value.key) signOut(true);
  const problem = await response.json().catch(() => ({}));
  const message = problem.detail ?? `The server answered with error ${response.status}. Try again.`;
  throw new ApiError(message, response.status, problem.parameter);
}

/** @param {Response} response */
const read = (response) => (response.status === 204 ? undefined : response.json());

/** @type {Call<"get">} */
export const get = async (path, parameters) => read(await send("GET", path, parameters));

/**
 * Every page of a list.
 * @template {PathFor<"get">} P
 * @param {P} path
 * @param {ParametersOf<"get", P>} parameters
 * @returns {Promise<ItemOf<P>[]>}
 */
export async function getAll(path, parameters) {
  const items = [];
  let cursor;
  do {
    const page = await read(await send("GET", path, Object.assign({ limit: 5000, cursor }, parameters)));
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

/**
 * @template {"get" | "post" | "put" | "patch" | "delete"} M
 * @typedef {<P extends PathFor<M>>(
 *   path: P, parameters: ParametersOf<M, P>, body?: BodyOf<M, P>
 * ) => Promise<AnswerOf<M, P>>} Call
 */

/** @type {(method: string) => any} */
const changing =
  (method) =>
  async (/** @type {[string, unknown, unknown]} */ ...request) => {
    const answer = await read(await send(method, ...request));
    announceChange();
    return answer;
  };

/** @type {Call<"post">} */
export const post = changing("POST");
/** @type {Call<"put">} */
export const put = changing("PUT");
/** @type {Call<"patch">} */
export const patch = changing("PATCH");
/** @type {Call<"delete">} */
export const remove = changing("DELETE");

/**
 * A POST that also says whether it made anything, or found it there already.
 * @template {PathFor<"post">} P
 * @param {P} path
 * @param {ParametersOf<"post", P>} parameters
 * @param {FormData} body
 * @returns {Promise<{answer: AnswerOf<"post", P>, isNew: boolean}>}
 */
export async function create(path, parameters, body) {
  const response = await send("POST", path, parameters, body);
  announceChange();
  return { answer: await read(response), isNew: response.status === 201 };
}

/** @type {(method: string) => any} */
const asking =
  (method) =>
  async (/** @type {[string, unknown, unknown]} */ ...request) =>
    read(await send(method, ...request));

/**
 * A POST that changes nothing, such as a dry run or an estimate. The next two are for dry runs too.
 * @type {Call<"post">}
 */
export const ask = asking("POST");
/** @type {Call<"put">} */
export const askPut = asking("PUT");
/** @type {Call<"delete">} */
export const askRemove = asking("DELETE");

/**
 * @param {string} key
 * @returns {Promise<Api<"CallerOut">>}
 */
export const whoIs = async (key) => read(await send("GET", "/me", {}, undefined, key));

/**
 * @template {PathFor<"get">} P
 * @param {P} path
 * @param {ParametersOf<"get", P>} parameters
 */
export async function getFile(path, parameters) {
  return (await send("GET", path, parameters)).blob();
}

/**
 * The answer, or null if there is no such thing.
 * @template T
 * @param {Promise<T>} request
 */
export const orNull = (request) =>
  request.catch((error) =>
    error instanceof ApiError && error.status === 404 ? null : Promise.reject(error),
  );
