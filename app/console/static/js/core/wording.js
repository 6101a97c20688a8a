// The API's messages name its parameters and calls. Here they are put in the words on the screen.
import { words } from "./format.js";

/** For where no field on screen has the name. */
const USUAL_LABELS = {
  band_hz: "Frequencies",
  budget_seconds: "Time for each network",
  end: "Until",
  every: "Window",
  extra_inputs: "Other causes",
  interval: "Judge each",
  min_coverage: "Least of it recorded",
  neighbours: "Neighbouring responses",
  start: "From",
  targets: "Responses to watch",
  temperatures: "Thermometers",
  test_share: "Final period to test on",
  timezone: "Time zone",
  within: "Pair readings within",
};

const ABOUT_CALLS =
  /\s*(?<=^|\. )[^.]*(\b(GET|PUT|POST|PATCH|DELETE) (its |to )?[/t]|\/docs\b).*?\.(?=\s|$)/g;
// Quotations hold the user's own text, and stay as they are.
const QUOTATION = /((?<!\w)'[^']*')/;
const WITH_VALUE = /`?\b([a-z][a-z_]*)=([^\s,`]*[^\s,.`])`?/g;
const IN_BACKTICKS = /`([a-z][\w.]*)`/g;
const FIELD_FIRST = /(?<=^|\. )([a-z][\w.]*)(?=: )/g;
const BARE = /\b[a-z]+(_[a-z0-9]+)+\b/g;

/**
 * @param {string} message
 * @param {Record<string, string>} [onScreen] the fields' labels, by their names in the API
 */
export function inPlainWords(message, onScreen = {}) {
  const labels = new Map(Object.entries({ ...USUAL_LABELS, ...onScreen }));
  /** @param {string} path such as options.units */
  function label(path) {
    const names = path.split(".").filter((name) => !/^\d+$/.test(name));
    return `“${labels.get(names.findLast((name) => labels.has(name)) ?? "") ?? words(names.at(-1) ?? path)}”`;
  }
  /** @param {string} text */
  const reword = (text) =>
    text
      .replace(WITH_VALUE, (_all, name, value) =>
        value === "true" ? label(name) : `${label(name)} to ${value}`,
      )
      .replace(IN_BACKTICKS, (_all, name) => label(name))
      .replace(FIELD_FIRST, label)
      .replace(BARE, (name) => (labels.has(name) ? label(name) : name))
      .replace(/\bPass (?=“)/g, "Set ")
      .replace(/\bPass (?=the )/g, "Give ");
  const parts = (message.replace(ABOUT_CALLS, "") || message).split(QUOTATION);
  return parts.map((part, index) => (index % 2 ? part : reword(part))).join("");
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
