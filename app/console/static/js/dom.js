// Building blocks. Text only ever becomes text nodes, so nothing that a user wrote can become markup.

export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...nodes(children));
  return element;
}

const nodes = (children) => [children].flat(Infinity).filter((child) => child != null && child !== false);
export const quiet = (text) => el("p", { className: "quiet" }, text);
export const card = (title, ...children) => el("section", {}, el("h2", {}, title), children);
export const row = (...children) => el("div", { className: "row" }, children);
export const link = (text, href) => el("a", { href }, text);
export const button = (text, onclick) => el("button", { type: "button", onclick }, text);
export const field = (label, name, properties) => el("label", {}, label, el("input", { name, ...properties }));

export function choice(label, name, options, properties) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return el("label", {}, label, el("select", { name, ...properties }, pairs.map(([value, text]) => el("option", { value }, text))));
}

const TONES = { good: ["normal", "ok", "live"], bad: ["abnormal", "critical", "open", "stuck", "silent", "out_of_range"] };

export function badge(word) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(word));
  return el("span", { className: `badge ${tone ?? ""}` }, word.replaceAll("_", " "));
}

export function table(header, rows, ifEmpty) {
  if (!rows.length) return ifEmpty && quiet(ifEmpty);
  const line = (cells, tag) => el("tr", {}, cells.map((cell) => el(tag, {}, cell)));
  const parts = [el("thead", {}, line(header, "th")), el("tbody", {}, rows.map((cells) => line(cells, "td")))];
  return el("div", { className: "scroll", tabIndex: 0 }, el("table", {}, parts));
}

/** Fills `place` with what `load` gives, or with its error. Of several loads, the last one started wins. */
export async function fill(place, load) {
  const turn = (place.turn = Symbol());
  if (!place.firstChild) place.append(quiet("Loading…"));
  const content = await Promise.resolve().then(load).catch((error) => el("p", { className: "error", role: "alert" }, error.message));
  if (place.turn === turn) place.replaceChildren(...nodes(content));
}

/** An element that loads itself, and again on `reload(...)`. */
export function panel(load) {
  const place = el("div");
  place.reload = (...args) => fill(place, () => load(...args));
  queueMicrotask(place.reload);
  return place;
}

/** `submit` gets the filled fields and an element for its progress. What it returns is shown below. */
export function form(action, fields, submit) {
  const output = el("output");
  const go = el("button", { type: "submit" }, action);
  async function onsubmit(event) {
    event.preventDefault();
    const data = new FormData(event.target);
    const read = (name) => (event.target.elements[name].multiple ? data.getAll(name) : data.get(name));
    const values = Object.fromEntries([...data.keys()].map((name) => [name, read(name)]).filter(([, value]) => value !== ""));
    go.disabled = true;
    output.replaceChildren();
    await fill(output, () => submit(values, output));
    go.disabled = false;
  }
  return el("form", { onsubmit }, fields, go, output);
}

export function when(time, timeZone) {
  return time ? new Date(time).toLocaleString("sv", { timeZone, dateStyle: "short", timeStyle: "short" }) : "–";
}
