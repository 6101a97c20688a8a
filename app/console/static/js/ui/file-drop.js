import { useState } from "preact/hooks";
import { classes, html } from "../core/html.js";
import { Icon } from "./icon.js";

/**
 * Hands on every file that is dropped or chosen, so the caller must show what becomes of each.
 * @param {{label: string, about?: string, onFiles: (files: File[]) => void}} props
 */
export function FileDrop({ label, about, onFiles }) {
  const [isOver, setOver] = useState(false);

  /** @param {DragEvent} event */
  function drag(event) {
    event.preventDefault();
    setOver(event.type === "dragover");
    if (event.type === "drop") onFiles([...(event.dataTransfer?.files ?? [])]);
  }

  /** @param {Event} event */
  function choose(event) {
    const input = /** @type {HTMLInputElement} */ (event.currentTarget);
    onFiles([...(input.files ?? [])]);
    // So that the same file can be chosen again.
    input.value = "";
  }

  return html`
    <label
      class=${classes("file-drop", isOver && "over")} onDragOver=${drag} onDragLeave=${drag} onDrop=${drag}
    >
      <${Icon} name="upload" />
      <strong>${label}</strong>
      ${about && html`<span class="muted">${about}</span>`}
      <input class="unseen" type="file" multiple onChange=${choose} />
    </label>`;
}
