import { hasReadings } from "../bridges/bridge.js";
import { plural } from "../core/format.js";
import { html } from "../core/html.js";
import { useQuery, withQuery } from "../core/router.js";
import { Button } from "../ui/buttons.js";
import { isDone } from "../uploads/queue.js";
import { Uploader, useUploads } from "../uploads/uploader.js";
import { Review } from "./review.js";
import { Steps } from "./steps.js";
import { Watch } from "./watch.js";

/** @param {{bridge: Bridge}} props */
export function SetupPage({ bridge }) {
  const [query] = useQuery();
  const uploads = useUploads(bridge.id);
  const unstored = uploads.filter((upload) => !isDone(upload)).length;
  const usual = uploads.length ? "files" : "channels";
  const step = hasReadings(bridge) ? (query.get("step") ?? usual) : "files";
  /** @param {string} step */
  const hrefOf = (step) =>
    step === "bridge" ? `${bridge.href}/settings` : withQuery(`${bridge.href}/setup`, { step });
  const remark = unstored > 0 && html`<span class="muted">Not stored yet: ${plural(unstored, "file")}</span>`;
  /** @param {string} next */
  const onward = (next) => html`
    <div class="row">${remark}<${Button} kind="primary" href=${hrefOf(next)}>Continue<//></div>`;

  return html`
    <header class="section-header">
      <${Steps} current=${step} hrefOf=${hrefOf} />
      ${hasReadings(bridge) && step !== "watch" && onward(step === "files" ? "channels" : "watch")}
    </header>
    ${step === "files" && html`<${Uploader} bridge=${bridge.id} zone=${bridge.zone} />`}
    ${step === "channels" && html`<${Review} bridge=${bridge} />`}
    ${step === "watch" && html`<${Watch} bridge=${bridge} />`}`;
}
