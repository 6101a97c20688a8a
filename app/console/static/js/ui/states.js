// What stands in for content: while it loads, when it failed, and when there is none.
import { classes, html } from "../core/html.js";
import { inPlainWords } from "../core/wording.js";
import { Button } from "./buttons.js";
import { Icon } from "./icon.js";

/** @import {Loading} from "../core/loading.js" */
/** @import {IconName} from "./icon.js" */

/** @param {{tone?: Tone, action?: Children, children: Children}} props */
export function Notice({ tone = "info", action, children }) {
  const isTrouble = tone === "danger" || tone === "warning";
  const calm = tone === "good" ? "check" : "info";
  return html`
    <div class=${classes("notice", tone)} role=${tone === "danger" ? "alert" : "status"}>
      <${Icon} name=${isTrouble ? "alert" : calm} />
      <div>${children}</div>
      ${action}
    </div>`;
}

/** @param {{title: string, icon?: IconName, action?: Children, children?: Children}} props */
export function Empty({ title, icon, action, children }) {
  return html`
    <div class="empty">
      ${icon && html`<${Icon} name=${icon} />`}
      <strong>${title}</strong>
      ${children && html`<p class="muted">${children}</p>`}
      ${action}
    </div>`;
}

/**
 * Stands in for what `useLoad` hasn't given: its place while it loads, or why it failed.
 * @param {{from: Loading<unknown>, height?: number}} props `height` is in pixels
 */
export function Pending({ from, height = 120 }) {
  const size = { height: `${height}px` };
  if (!from.error) return html`<div class="skeleton" role="status" aria-label="Loading" style=${size} />`;
  const retry = html`<${Button} small onClick=${from.reload}>Try again<//>`;
  return html`<${Notice} tone="danger" action=${retry}>${inPlainWords(from.error.message)}<//>`;
}

/**
 * Shows what `useLoad` gave, once it is there.
 * @template T
 * @param {{from: Loading<T>, height?: number, children: (data: T) => Children}} props
 */
export function Loaded({ from, height, children }) {
  if (from.data === undefined) return html`<${Pending} from=${from} height=${height} />`;
  return html`<div class="loaded" aria-busy=${from.isLoading}>${children(from.data)}</div>`;
}
