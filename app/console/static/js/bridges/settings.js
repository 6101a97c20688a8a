import { patch, remove } from "../core/api.js";
import { plural } from "../core/format.js";
import { html } from "../core/html.js";
import { go } from "../core/router.js";
import { GRADES } from "../costs/labels.js";
import { Button } from "../ui/buttons.js";
import { confirmFirst } from "../ui/dialogs.js";
import { Checkbox, DurationField, NumberField, SelectField, TextField, ZoneField } from "../ui/fields.js";
import { Form, useForm } from "../ui/form.js";
import { Card, Disclosure } from "../ui/layout.js";
import { toast } from "../ui/toasts.js";
import { LoggerOptions } from "../uploads/options.js";
import { hasReadings } from "./bridge.js";
import { ReadingRetention } from "./retention.js";

/** @param {{bridge: Bridge}} props */
function Description({ bridge }) {
  const { bind, changed } = useForm(bridge.facts);

  async function save() {
    await patch("/bridges/{bridge}", { bridge: bridge.id }, changed());
    toast("The bridge is saved.");
  }

  return html`
    <${Form} submit="Save" onSubmit=${save}>
      <h3>Identity</h3>
      <div class="fields">
        <${TextField} label="Name" ...${bind("name")} />
        <${TextField} label="Owner" ...${bind("owner")} />
        <${TextField} label="Location" ...${bind("location")} />
        <${NumberField} label="Latitude" unit="° N" min=${-90} max=${90} ...${bind("latitude")} />
        <${NumberField} label="Longitude" unit="° E" min=${-180} max=${180} ...${bind("longitude")} />
      </div>
      <h3>Monitoring</h3>
      <div class="fields">
        <${ZoneField} label="Time zone" hint="For plots, and files that state none" ...${bind("timezone")} />
        <${DurationField} label="Ring after a silence of" placeholder="1" ...${bind("stale_after")} />
        <${Checkbox} label="In service" hint="A closed bridge may be silent" ...${bind("in_service")} />
      </div>
      <h3>Structure</h3>
      <div class="fields">
        <${TextField} label="Type of structure" ...${bind("structure_type")} />
        <${TextField} label="Superstructure" ...${bind("superstructure")} />
        <${TextField} label="Material of the main span" ...${bind("material")} />
        <${NumberField} label="Length" unit="m" min=${0} ...${bind("length_m")} />
        <${NumberField} label="Longest span" unit="m" min=${0} ...${bind("span_m")} />
        <${NumberField} label="Deck area" unit="m²" min=${0} ...${bind("deck_area_m2")} />
        <${NumberField} label="Year built" whole ...${bind("year_built")} />
        <${NumberField} label="Year rebuilt" whole ...${bind("year_rebuilt")} />
      </div>
      <h3>Traffic</h3>
      <div class="fields">
        <${SelectField} label="Highway grade" blank="Unknown" options=${GRADES} ...${bind("highway_grade")} />
        <${NumberField} label="Vehicles a day" whole min=${0} ...${bind("daily_traffic")} />
        <${NumberField} label="Of them lorries" unit="%" min=${0} max=${100} ...${bind("truck_percent")} />
        <${NumberField} label="Year counted" whole ...${bind("traffic_year")} />
      </div>
    <//>`;
}

/** @param {{bridge: Bridge}} props */
function UploadDefaults({ bridge }) {
  const form = useForm(
    /** @type {import("../uploads/options.js").Options} */ (bridge.facts.import_settings ?? {}),
  );

  async function save() {
    const stated = Object.entries(form.values).filter(([, value]) => value != null);
    await patch("/bridges/{bridge}", { bridge: bridge.id }, { import_settings: Object.fromEntries(stated) });
    toast("Later uploads are read with these settings.");
  }

  return html`
    <${Form} submit="Save the defaults" onSubmit=${save}>
      <${LoggerOptions} options=${form.values} onChange=${form.set} />
    <//>`;
}

/** @param {Bridge} bridge */
function deleteBridge({ id, name, channels }) {
  const readings = channels.reduce((sum, channel) => sum + channel.count, 0);
  confirmFirst({
    title: `Delete ${name}?`,
    consequences: `Its ${plural(readings, "reading")} in ${plural(channels.length, "channel")} are deleted,
      with its models, alarms, events, inspections and planned work. This can't be undone.`,
    action: "Delete the bridge",
    typed: id,
    async onConfirm() {
      await remove("/bridges/{bridge}", { bridge: id });
      go("#/");
      toast(`${name} is deleted.`);
    },
  });
}

/** @param {{bridge: Bridge}} props */
export function BridgeSettings({ bridge }) {
  const button = html`<${Button} kind="danger" onClick=${() => deleteBridge(bridge)}>Delete…<//>`;
  return html`
    <${Card} title="Settings"><${Description} bridge=${bridge} /><//>
    <${Card} title="Defaults for uploads" about="For a logger whose files always need the same settings.">
      <${Disclosure} title="Show the settings"><${UploadDefaults} bridge=${bridge} /><//>
    <//>
    ${hasReadings(bridge) && html`<${ReadingRetention} bridge=${bridge} />`}
    <${Card} title="Delete this bridge" about="With its readings, models and alarms." actions=${button} />`;
}
