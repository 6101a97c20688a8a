import { ScopeField } from "../bridges/choosing.js";
import { patch, post } from "../core/api.js";
import { words } from "../core/format.js";
import { html } from "../core/html.js";
import { go, link } from "../core/router.js";
import { FormDialog } from "../ui/dialogs.js";
import { DurationField, SelectField, TextField } from "../ui/fields.js";
import { useForm } from "../ui/form.js";
import { Picker } from "../ui/picker.js";
import { toast } from "../ui/toasts.js";
import { showSecret } from "./secret.js";

/** @type {Record<string, string>} */
const CHANGES = {
  "alarm.*": "Alarms, every change",
  "alarm.opened": "Alarm opened",
  "alarm.escalated": "Alarm turned critical",
  "alarm.acknowledged": "Alarm acknowledged",
  "alarm.resolved": "Alarm resolved",
  "alarm.cleared": "Alarm cleared",
  "alarm.reopened": "Alarm reopened",
  "alarm.withdrawn": "Alarm withdrawn",
  "alarm.shelved": "Alarm shelved",
  "alarm.unshelved": "Alarm unshelved",
  "planned_work.*": "Planned works",
  "version.*": "Versions of models",
  "model.*": "Models deleted or switched off",
  "job.*": "Jobs, every change",
  "job.succeeded": "Job done",
  "job.failed": "Job failed",
  "dataset.*": "Uploads",
  "derived_channel.*": "Derived channels",
  "event.recorded": "Event recorded",
  "bridge.deleted": "Bridge deleted",
  "webhook.disabled": "Webhook switched off",
  "service.restored": "Backup restored",
};

/** @param {string} type */
export const changeInWords = (type) => CHANGES[type] ?? words(type.replace(".", " "));

/** @param {Api<"NewWebhook">} webhook */
function showSigningSecret({ secret }) {
  const use = "Give this to the receiver, which checks each call's signature with it (Standard Webhooks).";
  showSecret({ title: "The signing secret", secret, use });
}

/** @param {{webhook?: Api<"WebhookOut">}} props without one, it makes a new one */
export function WebhookForm({ webhook }) {
  const { values, bind, set, changed } = useForm(/** @type {Sent<"WebhookIn">} */ (webhook ?? {}));

  async function save() {
    if (webhook) {
      await patch("/webhooks/{webhook_id}", { webhook_id: webhook.id }, changed());
      return toast("Saved.");
    }
    const made = await post("/webhooks", {}, values);
    go(link`/admin/webhooks/${made.id}`);
    showSigningSecret(made);
  }

  const types = [...new Set([...Object.keys(CHANGES), ...(webhook?.types ?? [])])];
  const options = types.map((value) => ({ value, label: changeInWords(value), about: value }));
  const picker = html`
    <${Picker} label="Which changes" required wide options=${options} ...${bind("types")} />`;
  return html`
    <${FormDialog} title=${webhook ? "Edit the webhook" : "New webhook"} submit="Save" onSubmit=${save}>
      <div class="fields">
        <${TextField}
          label="Receiver's address" type="url" required wide placeholder="https://" ...${bind("url")}
        />
        <${SelectField}
          label="Changes" options=${{ all: "All", some: "Only some" }} value=${values.types ? "some" : "all"}
          onChange=${(choice) => set({ types: choice === "all" ? null : ["alarm.*"] })}
        />
        <${ScopeField} ...${bind("bridges")} />
        ${values.types && picker}
      </div>
    <//>`;
}

/** @param {{id: number}} props */
export function RotationForm({ id }) {
  const { values, bind } = useForm(/** @type {Api<"Rotation">} */ ({ overlap: "1d" }));
  const rotate = async () =>
    showSigningSecret(await post("/webhooks/{webhook_id}/secret", { webhook_id: id }, values));
  return html`
    <${FormDialog} title="Replace the secret" submit="Make a new secret" onSubmit=${rotate}>
      <p>For a while, calls are signed with both secrets, so the receiver can change over without a gap.</p>
      <${DurationField}
        label="The old secret signs for" hint="If it has leaked, leave this empty, and it stops at once"
        ...${bind("overlap")}
      />
    <//>`;
}
