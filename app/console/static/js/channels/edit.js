import { patch } from "../core/api.js";
import { plural } from "../core/format.js";
import { html } from "../core/html.js";
import { FormDialog, openDialog } from "../ui/dialogs.js";
import { NumberField, SelectField, TextField } from "../ui/fields.js";
import { useForm } from "../ui/form.js";
import { toast } from "../ui/toasts.js";
import { ROLES } from "./labels.js";

/** @typedef {Api<"ChannelOut">} Channel */

const QUANTITIES = ["displacement", "tilt", "strain", "temperature", "acceleration", "frequency", "humidity"];

/** @param {{bridge: Bridge, channels: Channel[]}} props */
function EditDialog({ bridge, channels }) {
  const [first] = channels;
  /** @param {[string, unknown]} entry */
  const isShared = ([name, value]) =>
    channels.every(
      (each) => JSON.stringify(each[/** @type {keyof Channel} */ (name)]) === JSON.stringify(value),
    );
  const form = useForm(
    /** @type {Partial<Channel>} */ (Object.fromEntries(Object.entries(first).filter(isShared))),
  );
  const { bind, values } = form;
  const groups = [...new Set(bridge.channels.flatMap((channel) => channel.group ?? []))];
  const title = channels.length > 1 ? plural(channels.length, "channel") : first.name;

  async function save() {
    const changes = channels.map(({ name }) => ({ ...form.changed(), name }));
    await patch("/bridges/{bridge}/channels", { bridge: bridge.id }, changes);
    toast(`Saved ${title}.`);
  }

  /** @type {(name: "warning" | "alarm" | "valid_range", words: string) => Children} */
  function limits(name, words) {
    /** @type {(side: "low" | "high", label: string) => Children} */
    function field(side, label) {
      /** @param {number | null} value */
      function change(value) {
        const both = { ...values[name], [side]: value };
        form.set({ [name]: both.low == null && both.high == null ? null : both });
      }
      const shown = { name, label, unit: values.unit, value: values[name]?.[side] };
      return html`<${NumberField} ...${shown} onChange=${change} />`;
    }
    return [field("low", `${words} below`), field("high", `${words} above`)];
  }

  return html`
    <${FormDialog} title=${`Edit ${title}`} submit="Save" onSubmit=${save}>
      ${channels.length > 1 && html`<p class="muted">What you change applies to all. The rest stays.</p>`}
      <div class="fields">
        <${TextField} label="Measures" suggestions=${QUANTITIES} ...${bind("quantity")} />
        <${TextField} label="Unit" hint="Stored values are not converted" ...${bind("unit")} />
        <${SelectField} label="Role" blank="Work it out" options=${ROLES} ...${bind("role")} />
        <${TextField} label="Device or pier" suggestions=${groups} ...${bind("group")} />
      </div>
      <h3>When it rings</h3>
      <div class="fields">
        <${NumberField}
          label="Tolerance" wide unit=${values.unit} min=${0} placeholder="Automatic" ...${bind("tolerance")}
          hint="The smallest lasting change that matters, once temperature's part is taken out"
        />
        ${limits("warning", "Warn")}${limits("alarm", "Alarm")}${limits("valid_range", "Sensor fault")}
      </div>
    <//>`;
}

/** @type {(bridge: Bridge, channels: Channel[]) => void} */
export const editChannels = (bridge, channels) =>
  openDialog(html`<${EditDialog} bridge=${bridge} channels=${channels} />`);
