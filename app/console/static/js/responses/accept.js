import { post } from "../core/api.js";
import { html } from "../core/html.js";
import { FormDialog, openDialog } from "../ui/dialogs.js";
import { TextField } from "../ui/fields.js";
import { useForm } from "../ui/form.js";
import { toast } from "../ui/toasts.js";

/** @param {{bridge: string, channel: string}} props */
function AcceptDialog({ bridge, channel }) {
  const form = useForm({ note: /** @type {string | null} */ (null) });
  async function submit() {
    await post("/bridges/{bridge}/accepted-levels", { bridge }, { channel, ...form.values });
    toast(`The present level of ${channel} is now its baseline.`);
  }
  return html`
    <${FormDialog} title="Accept the new level?" submit="Accept the level" onSubmit=${submit}>
      <p>
        The present level of <strong>${channel}</strong> becomes normal, and its structural alarms are closed.
      </p>
      <p>Its model gets a new live version. Making the earlier one live again undoes this.</p>
      <${TextField} label="Why is it sound?" lines=${2} ...${form.bind("note")} />
    <//>`;
}

/** @type {(bridge: Bridge, channel: string) => void} */
export const acceptLevel = (bridge, channel) =>
  openDialog(html`<${AcceptDialog} bridge=${bridge.id} channel=${channel} />`);
