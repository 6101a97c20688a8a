import { post } from "../core/api.js";
import { now, toField } from "../core/clock.js";
import { html } from "../core/html.js";
import { FormDialog } from "../ui/dialogs.js";
import { NumberField, TextField } from "../ui/fields.js";
import { useForm } from "../ui/form.js";
import { toast } from "../ui/toasts.js";

/** @param {{bridge: Bridge}} props */
export function ByHandDialog({ bridge: { id, zone, channels } }) {
  const form = useForm({
    time: toField(now(), zone),
    channel: "",
    value: /** @type {number | null} */ (null),
  });
  const { time, channel, value } = form.values;
  const known = channels.find(({ name }) => name === channel);

  async function submit() {
    const rows = [{ time, [channel]: value }];
    const { replaced } = await post("/bridges/{bridge}/readings", { bridge: id, timezone: zone }, rows);
    toast(replaced ? "The reading has replaced the one at that time." : "The reading is stored.");
  }

  return html`
    <${FormDialog} title="Enter a reading" submit="Store the reading" onSubmit=${submit}>
      <${TextField}
        label="Channel" required suggestions=${channels.map(({ name }) => name)} ...${form.bind("channel")}
        hint=${channel && !known && "This makes a new channel."}
      />
      <div class="fields">
        <${TextField} label="Time" type="datetime-local" required hint=${zone} ...${form.bind("time")} />
        <${NumberField} label="Value" required unit=${known?.unit} ...${form.bind("value")} />
      </div>
    <//>`;
}
