import { ApiError } from "../core/api.js";
import { plural } from "../core/format.js";
import { html } from "../core/html.js";
import { useStore } from "../core/store.js";
import { inPlainWords, messageOf } from "../core/wording.js";
import { Button } from "../ui/buttons.js";
import { FileDrop } from "../ui/file-drop.js";
import { Blamed } from "../ui/form.js";
import { Badge, Card, Disclosure } from "../ui/layout.js";
import { Notice } from "../ui/states.js";
import { LoggerOptions, OPTION_LABELS } from "./options.js";
import { add, check, edit, forget, isBusy, isDone, store, uploads } from "./queue.js";
import { Interpretation, Outcome } from "./reading.js";

/** @import {Upload} from "./queue.js" */

/** @type {Record<Upload["state"], [string, Tone]>} */
const STATES = {
  checking: ["Checking…", "neutral"],
  ready: ["Ready to store", "info"],
  edited: ["Not checked with these settings", "warning"],
  refused: ["Not stored", "danger"],
  storing: ["Storing…", "neutral"],
  stored: ["Stored", "good"],
  known: ["Already there, so nothing changed", "neutral"],
};

/** @param {{upload: Upload, others: Upload[], zone: string}} props `others` could take the same settings */
function FileCard({ upload, others, zone }) {
  const { file, state, dataset, options, error } = upload;
  const [label, tone] = STATES[state];
  const needsCheck = state === "edited" || state === "refused";

  function shareSettings() {
    check(upload);
    for (const other of others) {
      const shared = { ...options, start: other.options.start };
      edit(other, shared);
      check({ ...other, options: shared });
    }
  }

  const actions = html`
    <${Badge} tone=${tone}>${label}<//>
    <${Button}
      kind="quiet" small icon="close" label=${`Take ${file.name} off this list`}
      disabled=${state === "storing"} onClick=${() => forget([upload])}
    />`;
  const settings = html`
    <${Disclosure} title="Read it differently">
      <fieldset class="stack" disabled=${isBusy(upload)}>
        <${Blamed.Provider} value=${(error instanceof ApiError && error.parameter) || ""}>
          <${LoggerOptions}
            forOneFile options=${options} onChange=${(changes) => edit(upload, { ...options, ...changes })}
          />
        <//>
      </fieldset>
    <//>`;
  return html`
    <${Card} title=${file.name} actions=${actions}>
      ${!!error && html`<${Notice} tone="danger">${inPlainWords(messageOf(error), OPTION_LABELS)}<//>`}
      ${dataset && html`<${Outcome} dataset=${dataset} zone=${zone} />`}
      ${dataset && html`<${Disclosure} title="How it was read"><${Interpretation} dataset=${dataset} /><//>`}
      ${state !== "stored" && settings}
      ${
        needsCheck &&
        html`
          <div class="row">
            <${Button} kind="primary" onClick=${() => check(upload)}>Check again<//>
            ${others.length > 0 && html`<${Button} onClick=${shareSettings}>Check all files like this<//>`}
          </div>`
      }
    <//>`;
}

/** @param {string} bridge */
export const useUploads = (bridge) => useStore(uploads).filter((upload) => upload.bridge === bridge);

/** @param {{bridge: string, zone: string}} props */
export function Uploader({ bridge, zone }) {
  const own = useUploads(bridge);
  const ready = own.filter((upload) => upload.state === "ready");
  const editable = own.filter((upload) => !isBusy(upload) && !isDone(upload));
  const done = own.filter(isDone);
  return html`
    <${FileDrop}
      label="Drop a logger's files here, or choose them" onFiles=${(files) => add(bridge, files)}
      about="Text, Excel, Parquet, TDMS, miniSEED or zip. You see how each is read before it is stored."
    />
    ${own.map((upload) => {
      const others = editable.filter((each) => each !== upload);
      return html`<${FileCard} key=${upload.id} upload=${upload} others=${others} zone=${zone} />`;
    })}
    ${
      ready.length + done.length > 0 &&
      html`
        <div class="row pinned">
          ${
            ready.length > 0 &&
            html`
              <${Button} kind="primary" onClick=${() => ready.forEach(store)}>
                Store ${plural(ready.length, "file")}
              <//>`
          }
          ${done.length > 0 && html`<${Button} onClick=${() => forget(done)}>Clear the finished<//>`}
        </div>`
    }`;
}
