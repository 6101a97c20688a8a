/** @param {File} file */
export function asBody(file) {
  const body = new FormData();
  body.set("file", file);
  return body;
}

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
