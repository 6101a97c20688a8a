import { classes, html } from "../core/html.js";
import { Icon } from "../ui/icon.js";

const STEPS = { bridge: "Bridge", files: "Files", channels: "Channels", watch: "Watch" };

/** @param {{current: string, hrefOf?: (step: string) => string | undefined}} props */
export function Steps({ current, hrefOf }) {
  const reached = Object.keys(STEPS).indexOf(current);
  return html`
    <ol class="steps" aria-label="Steps">
      ${Object.entries(STEPS).map(
        ([step, label], index) => html`
          <li
            class=${classes(index < reached && "passed")}
            aria-current=${index === reached ? "step" : undefined}
          >
            <span>${index < reached ? html`<${Icon} name="check" />` : index + 1}</span>
            <a href=${hrefOf?.(step)}>${label}</a>
          </li>`,
      )}
    </ol>`;
}
