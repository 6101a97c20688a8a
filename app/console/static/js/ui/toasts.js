import { html } from "../core/html.js";
import { Store, useStore } from "../core/store.js";
import { inPlainWords, messageOf } from "../core/wording.js";
import { Icon } from "./icon.js";

const SHOWN_SECONDS = 6;
const toasts = new Store(/** @type {{text: string, isError: boolean}[]} */ ([]));

/** @param {object} gone */
const dismiss = (gone) => toasts.set(toasts.value.filter((each) => each !== gone));

/**
 * Says that something has been done.
 * @param {string} text
 */
export function toast(text) {
  const added = { text, isError: false };
  toasts.set([...toasts.value, added]);
  setTimeout(() => dismiss(added), 1000 * SHOWN_SECONDS);
}

/**
 * Stays until it is dismissed.
 * @param {unknown} error
 */
export function toastError(error) {
  const text = inPlainWords(messageOf(error));
  toasts.set([...toasts.value.filter((each) => each.text !== text), { text, isError: true }]);
}

export function Toasts() {
  return html`
    <div class="toasts" aria-live="polite">
      ${useStore(toasts).map(
        (each) => html`
          <div class=${each.isError ? "toast danger" : "toast good"}>
            <${Icon} name=${each.isError ? "alert" : "check"} />
            <span>${each.text}</span>
            <button type="button" aria-label="Dismiss" onClick=${() => dismiss(each)}>
              <${Icon} name="close" />
            </button>
          </div>`,
      )}
    </div>`;
}
