/** @param {File} file */
export function asBody(file) {
  const body = new FormData();
  body.set("file", file);
  return body;
}

/**
 * For a call that takes a file or JSON, and so describes no fields.
 * @param {unknown} content
 */
export const asJsonFile = (content) => asBody(new File([JSON.stringify(content)], "typed.json"));

/**
 * A link can't carry the key, so a download is fetched first and saved from memory.
 * @param {Blob} content
 * @param {string} name
 */
export function save(content, name) {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
