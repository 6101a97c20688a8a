import { useState } from "preact/hooks";
import { classes, html } from "../core/html.js";
import { Icon } from "./icon.js";
import { toastError } from "./toasts.js";

/**
 * @typedef {object} ButtonProps
 * @property {"primary" | "danger" | "quiet" | "link"} [kind]
 * @property {import("./icon.js").IconName} [icon]
 * @property {string} [label] its name, where it shows only an icon or needs more words
 * @property {string} [href] makes it a link
 * @property {() => unknown} [onClick] while its promise is pending the button is busy; a failure is shown
 * @property {boolean} [small]
 * @property {boolean} [disabled]
 * @property {Children} [children]
 */

/** @param {ButtonProps} props */
export function Button({ kind, icon, label, href, onClick, small, disabled, children }) {
  const [isBusy, setBusy] = useState(false);
  const looks = {
    class: classes("button", kind, small && "small", !children && "icon-only"),
    "aria-label": label,
    title: label,
  };
  const content = html`${icon && html`<${Icon} name=${icon} />`}${children}`;
  if (href) return html`<a ...${looks} href=${href}>${content}</a>`;

  async function click() {
    const work = isBusy ? null : onClick?.();
    if (!(work instanceof Promise)) return;
    setBusy(true);
    await work.catch(toastError);
    setBusy(false);
  }
  return html`
    <button ...${looks} type="button" disabled=${disabled} aria-busy=${isBusy} onClick=${click}>
      ${content}
    </button>`;
}

/**
 * One of a few choices, all in sight.
 * @template {string} T
 * @param {{label: string, options: Record<T, string>, value: string | null, onChange(value: T): void}} props
 */
export function Segmented({ label, options, value, onChange }) {
  const choices = /** @type {[T, string][]} */ (Object.entries(options));
  return html`
    <div class="segmented" role="group" aria-label=${label}>
      ${choices.map(
        ([name, text]) => html`
          <button type="button" aria-pressed=${name === value} onClick=${() => onChange(name)}>
            ${text}
          </button>`,
      )}
    </div>`;
}
