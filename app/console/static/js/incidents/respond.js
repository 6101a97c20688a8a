import { post } from "../core/api.js";
import { html } from "../core/html.js";
import { Button, Segmented } from "../ui/buttons.js";
import { closeDialog, Dialog, openDialog } from "../ui/dialogs.js";
import { DurationField, TextField } from "../ui/fields.js";
import { Form, useForm } from "../ui/form.js";
import { toast } from "../ui/toasts.js";

const ACTIONS = { acknowledge: "Acknowledge", resolve: "Resolve", shelve: "Shelve" };
const SUBMITS = { acknowledge: "Mark as seen", resolve: "Close as resolved", shelve: "Put on the shelf" };
const DONE = { acknowledge: "Acknowledged.", resolve: "Resolved.", shelve: "Shelved." };
const MEANINGS = {
  acknowledge: "Records that you have seen it. It stays in the inbox.",
  resolve: "Closes it. The bridge stays abnormal for as long as the change itself goes on.",
  shelve: "Keeps it from being sent or counted for a while. It rings again if it turns critical.",
};

/**
 * @typedef {object} Subject
 * @property {{incidents?: number[], alarms?: number[]}} to
 * @property {boolean} isSeen whether nothing is left to acknowledge
 */

/**
 * One form for all three answers, so that the note goes with whichever is chosen.
 * @param {Subject & {inDialog?: boolean}} props
 */
export function Respond({ to, isSeen, inDialog }) {
  const form = useForm({
    action: /** @type {keyof typeof ACTIONS | null} */ (null),
    note: /** @type {string | null} */ (null),
    cause: /** @type {string | null} */ (null),
    work_order: /** @type {string | null} */ (null),
    duration: "7d",
  });
  const { note, cause, work_order, duration } = form.values;
  const action = form.values.action ?? (isSeen ? "resolve" : "acknowledge");
  const { acknowledge: _, ...further } = ACTIONS;

  async function submit() {
    if (action === "acknowledge") await post("/alarms/acknowledge", {}, { ...to, note });
    if (action === "resolve") await post("/alarms/resolve", {}, { ...to, note, cause, work_order });
    if (action === "shelve") await post("/alarms/shelve", {}, { ...to, note, duration });
    form.set({ action: null, note: null });
    if (inDialog) closeDialog();
    toast(DONE[action]);
  }

  const cancel = inDialog && html`<${Button} onClick=${closeDialog}>Cancel<//>`;
  return html`
    <${Form} submit=${SUBMITS[action]} onSubmit=${submit} actions=${cancel}>
      <${Segmented}
        label="Response" options=${isSeen ? further : ACTIONS} value=${action}
        onChange=${(action) => form.set({ action })}
      />
      <p class="muted">${MEANINGS[action]}</p>
      ${
        action === "resolve" &&
        html`
          <div class="fields">
            <${TextField} label="Cause" ...${form.bind("cause")} />
            <${TextField} label="Work order" ...${form.bind("work_order")} />
          </div>`
      }
      ${action === "shelve" && html`<${DurationField} label="For" required ...${form.bind("duration")} />`}
      <${TextField} label="Note" lines=${3} ...${form.bind("note")} />
    <//>`;
}

/** @type {(title: string, subject: Subject) => void} */
export const respondInDialog = (title, subject) =>
  openDialog(html`<${Dialog} title=${title}><${Respond} ...${subject} inDialog /><//>`);
