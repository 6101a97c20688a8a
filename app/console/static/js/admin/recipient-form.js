import { ScopeField } from "../bridges/choosing.js";
import { patch, post } from "../core/api.js";
import { html } from "../core/html.js";
import { go, link } from "../core/router.js";
import { FormDialog } from "../ui/dialogs.js";
import { Checkbox, DurationField, SelectField, TextField } from "../ui/fields.js";
import { useForm } from "../ui/form.js";
import { toast } from "../ui/toasts.js";
import { DestinationFields, urlOf } from "./services.js";

/** @typedef {NonNullable<Api<"NotificationOut">["kinds"]>[number]} Kind */

/** @type {Record<Kind, string>} */
export const KINDS = {
  structural: "Structural changes",
  threshold: "Limits passed",
  sensor: "Sensor faults",
  stale: "Silent bridges",
};
export const SEVERITIES = { warning: "Warnings and critical incidents", critical: "Only critical incidents" };
export const REPORTS = { bridges: "One for each bridge", portfolio: "One for all its bridges" };
const ALL_KINDS = /** @type {Kind[]} */ (Object.keys(KINDS));

/** @param {{recipient?: Api<"NotificationOut">}} props without one, it makes a new one */
export function RecipientForm({ recipient }) {
  /** @type {Sent<"NotificationIn">} */
  const initial = recipient ?? { severity: "warning", tells_of_end: true };
  const { values, bind, set, changed } = useForm(initial);
  const destination = useForm(
    /** @type {import("./services.js").Destination} */ ({
      service: recipient ? null : "email",
      security: "starttls",
    }),
  );
  const kinds = ALL_KINDS.filter((kind) => values.kinds?.includes(kind) ?? true);

  async function save() {
    const url = destination.values.service ? urlOf(destination.values) : undefined;
    if (!kinds.length && !values.monthly_report) {
      throw new Error("This recipient would hear of nothing. Choose some incidents, or a monthly report.");
    }
    if (recipient) {
      const address = { notification_id: recipient.id };
      await patch("/notifications/{notification_id}", address, { ...changed(), url });
    } else {
      const made = await post("/notifications", {}, { ...values, url });
      go(link`/admin/notifications/${made.id}`);
    }
    toast(url ? "Saved. Send a test to see that it arrives." : "Saved.");
  }

  /** @param {Kind} kind */
  function kindBox(kind) {
    /** @param {boolean} isOn */
    function toggle(isOn) {
      const chosen = ALL_KINDS.filter((each) => (each === kind ? isOn : kinds.includes(each)));
      set({ kinds: chosen.length === ALL_KINDS.length ? null : chosen });
    }
    return html`<${Checkbox} label=${KINDS[kind]} value=${kinds.includes(kind)} onChange=${toggle} />`;
  }

  const incidentFields = html`
    <div class="fields">
      <${SelectField} label="Severity" options=${SEVERITIES} ...${bind("severity")} />
      <${DurationField}
        label="Remind every" unit="h" placeholder="Never" hint="Until someone acknowledges"
        ...${bind("remind_every")}
      />
      <${DurationField}
        label="Only if unanswered for" unit="min" placeholder="At once" hint="For a second in line"
        ...${bind("unacknowledged_for")}
      />
      <${Checkbox} label="Also say when an incident is over" wide ...${bind("tells_of_end")} />
    </div>`;
  return html`
    <${FormDialog}
      title=${recipient ? `Edit ${recipient.name}` : "New recipient"} wide submit="Save" onSubmit=${save}
    >
      <div class="fields">
        <${TextField} label="Who it is" required wide placeholder="Duty engineer" ...${bind("name")} />
        <${DestinationFields} form=${destination} current=${recipient?.service} />
      </div>
      <h3>What they hear of</h3>
      <div class="row checkboxes">${ALL_KINDS.map(kindBox)}</div>
      ${kinds.length > 0 && incidentFields}
      <div class="fields">
        <${SelectField}
          label="Monthly report" blank="None" options=${REPORTS} hint="Sent on the 1st, at 06:00"
          ...${bind("monthly_report")}
        />
        <${ScopeField} ...${bind("bridges")} />
      </div>
    <//>`;
}
