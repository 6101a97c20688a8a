// How a version was made.
import { date, dateTime, duration, lengthOf } from "../core/clock.js";
import { listed, signed, words } from "../core/format.js";
import { html } from "../core/html.js";
import { Disclosure, Facts } from "../ui/layout.js";
import { Table } from "../ui/table.js";
import { TRAINING_LABELS } from "./options.js";
import { fitnessCounts, methodName, titleOf, trainedOn } from "./version.js";

/** @import {Version} from "./version.js" */

/** @type {(version: Version, zone: string) => Record<string, string>} */
const outline = (version, zone) => ({
  Method: methodName(version.method),
  "Learned from": trainedOn(version, zone),
  Responses: fitnessCounts(version),
  "Judges each": duration(lengthOf(version.interval)),
  Trained: dateTime(version.created_at, zone),
});

/** @type {(version: Version, zone: string) => Record<string, string[]>} */
const lists = ({ request, accepted, units }, zone) => ({
  Thermometers: request.temperatures,
  Traffic: request.traffic,
  "Other causes": request.extra_inputs,
  "Neighbouring responses": request.neighbours,
  "Left out": [
    ...new Set(request.exclude.map(({ start, end }) => `${date(start, zone)} to ${date(end, zone)}`)),
  ],
  "Accepted levels": accepted.map(({ channel, offset }) => `${channel} ${signed(offset, units[channel])}`),
});

/** @param {Version} version */
function advanced({ request: { options, seed, refit } }) {
  /** @param {unknown} value */
  function shown(value) {
    if (value == null) return "Automatic";
    if (typeof value === "string" || typeof value === "number") return words(String(value));
    return value ? "Yes" : "No";
  }
  const names = /** @type {(keyof typeof TRAINING_LABELS)[]} */ (Object.keys(TRAINING_LABELS));
  const stated = Object.fromEntries(names.map((name) => [TRAINING_LABELS[name], shown(options[name])]));
  return { ...stated, "Random seed": shown(seed), "Learned the final period too": shown(refit) };
}

/** @param {{version: Version, zone: string}} props */
export function Settings({ version, zone }) {
  const filled = Object.entries(lists(version, zone)).filter(([, items]) => items.length);
  /** @param {[string, string[]]} list */
  const chips = ([title, items]) => html`
    <div class="prose">
      <h3>${title}</h3><ul class="chips">${items.map((item) => html`<li>${item}</li>`)}</ul>
    </div>`;
  return html`
    <${Facts} items=${outline(version, zone)} />
    ${filled.length > 0 && html`<${Disclosure} title="Inputs and exceptions">${filled.map(chips)}<//>`}`;
}

/** @param {{pair: Version[], zone: string}} props */
export function Differences({ pair, zone }) {
  /** @type {(version: Version, other: Version) => Record<string, string>} */
  function describe(version, other) {
    const theirs = lists(other, zone);
    const alone = Object.entries(lists(version, zone)).map(([title, items]) => {
      const own = items.filter((item) => !theirs[title].includes(item));
      return [title, own.length ? `Also ${listed(own, 6)}` : ""];
    });
    return { ...outline(version, zone), ...Object.fromEntries(alone), ...advanced(version) };
  }
  const both = [describe(pair[0], pair[1]), describe(pair[1], pair[0])];
  const differing = Object.keys(both[0]).filter((name) => both[0][name] !== both[1][name]);
  /** @type {(version: Version, side: number) => import("../ui/table.js").Column<string>} */
  const column = (version, side) => ({
    title: titleOf(version),
    wide: true,
    cell: (name) => both[side][name] || null,
  });
  return html`
    <${Table}
      label="Differences" rows=${differing} empty="They were made in the same way"
      columns=${[{ title: "What", cell: String }, ...pair.map(column)]}
    />`;
}
