import { askPut, get, put, remove } from "../core/api.js";
import { date } from "../core/clock.js";
import { number, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { SELDOM, useLoad } from "../core/loading.js";
import { Jobs } from "../jobs/progress.js";
import { Button } from "../ui/buttons.js";
import { confirmFirst } from "../ui/dialogs.js";
import { AgeField, ListField } from "../ui/fields.js";
import { Form, useForm } from "../ui/form.js";
import { Card } from "../ui/layout.js";
import { Loaded } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { toast } from "../ui/toasts.js";

/** @param {{channels: Api<"ChannelRetention">[], zone: string}} props */
function Channels({ channels, zone }) {
  /** @type {import("../ui/table.js").Column<Api<"ChannelRetention">>[]} */
  const columns = [
    {
      title: "Channel",
      wide: true,
      cell: ({ name, held_by, held_from }) =>
        html`${name}${held_by && html`<small>Kept from ${date(held_from, zone)}. ${held_by}</small>`}`,
    },
    { title: "Readings to drop", numeric: true, cell: (each) => number(each.readings) },
    { title: "Space", numeric: true, cell: (each) => `${number(each.bytes / 1e6, 2)} MB` },
    { title: "Dropped until", cell: (each) => date(each.summarised_until, zone) },
  ];
  return html`<${Table} label="High-rate channels" rows=${channels} columns=${columns} empty=${null} />`;
}

/** @param {{bridge: Bridge, stored: Api<"RetentionOut">}} props */
function Policy({ bridge: { id: bridge, zone }, stored: { raw_readings, channels, high_rate } }) {
  const { values, bind } = useForm({ raw_readings, channels });

  async function check() {
    const policy = { ...values, raw_readings: values.raw_readings ?? undefined };
    const trial = await askPut("/bridges/{bridge}/retention", { bridge, dry_run: true }, policy);
    const count = trial.high_rate.reduce((sum, each) => sum + each.readings, 0);
    confirmFirst({
      title: "Drop old high-rate readings?",
      consequences: html`
        <p>About ${plural(count, "reading")} will go now, and more each day. This can't be undone.</p>
        <p>Plots, models and modes stay, but those readings can't be exported or analysed again.</p>
        <${Channels} channels=${trial.high_rate} zone=${zone} />`,
      action: "Drop them",
      onConfirm: () => put("/bridges/{bridge}/retention", { bridge }, policy),
    });
  }

  async function stop() {
    await remove("/bridges/{bridge}/retention", { bridge });
    toast("Every reading is kept from now on.");
  }

  const actions = raw_readings && html`<${Button} onClick=${stop}>Keep all from now on<//>`;
  return html`
    <${Form} submit="See what would go" onSubmit=${check} actions=${actions}>
      <div class="fields">
        <${AgeField} label="Drop after" required placeholder="Never" ...${bind("raw_readings")} />
        <${ListField}
          label="Channels" placeholder="All" hint="Names, or patterns like A*" ...${bind("channels")}
        />
      </div>
    <//>
    <${Channels} channels=${high_rate} zone=${zone} />`;
}

/** @param {{bridge: Bridge}} props */
export function ReadingRetention({ bridge }) {
  const retention = useLoad(
    () => get("/bridges/{bridge}/retention", { bridge: bridge.id }),
    [bridge.id],
    SELDOM,
  );
  const about = "An old minute with 30 readings or more can be reduced to its mean, spread and extremes.";
  return html`
    <${Card} title="Old high-rate readings" about=${about}>
      <${Jobs} kind="retention" bridge=${bridge.id} />
      <${Loaded} from=${retention}>
        ${(stored) => html`<${Policy} key=${stored.raw_readings} bridge=${bridge} stored=${stored} />`}
      <//>
    <//>`;
}
