// The API's messages name its parameters and calls. Here they are put in the words on the screen.
import { words } from "./format.js";

const ABOUT_CALLS = /\s*(?<=^|\. )[^.]*(\b(GET|PUT|POST|PATCH|DELETE) (its )?\/|\/docs\b).*?\.(?=\s|$)/g;
// The first choice passes over quotations, which hold the user's own text.
const PARAMETER = /((?<!\w)'[^']*')|(?:`|\b(?=[a-z_]+=))([a-z][\w.]*)(?:=([^\s,`]*[^\s,.`]))?`?/g;
const FIELD_FIRST = /(?<=^|\. )([a-z][\w.]*): /g;

/**
 * @param {string} message
 * @param {Record<string, string>} [labels] those of the fields on screen, by their names in the API
 */
export function inPlainWords(message, labels = {}) {
  /** @param {string} path such as options.units */
  function label(path) {
    const names = path.split(".").filter((name) => !/^\d+$/.test(name));
    return labels[names.findLast((name) => name in labels) ?? ""] ?? words(names.at(-1) ?? path);
  }
  const plain = (message.replace(ABOUT_CALLS, "") || message)
    .replace(PARAMETER, (_all, quotation, name, value) => {
      if (quotation) return quotation;
      return value && value !== "true" ? `“${label(name)}” to ${value}` : `“${label(name)}”`;
    })
    .replace(FIELD_FIRST, (_all, name) => `“${label(name)}”: `);
  return plain.replace(/\bPass (?=“)/g, "Set ").replace(/\bPass (?=the )/g, "Give ");
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
