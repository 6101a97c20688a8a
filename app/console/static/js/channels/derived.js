// Channels that a formula computes from others.
import { channelOf, extentOf } from "../bridges/bridge.js";
import { Chart } from "../charts/chart.js";
import { findGaps } from "../charts/series.js";
import { ask, get, put, remove } from "../core/api.js";
import { DAY, date, dateTime, iso, seconds } from "../core/clock.js";
import { amount, listed, number } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad, useSettled } from "../core/loading.js";
import { go, useQuery, withQuery } from "../core/router.js";
import { may } from "../core/session.js";
import { inPlainWords } from "../core/wording.js";
import { Button } from "../ui/buttons.js";
import { confirmFirst } from "../ui/dialogs.js";
import { DurationField, SelectField, TextField } from "../ui/fields.js";
import { Form, useForm } from "../ui/form.js";
import { Badge, Card, Facts } from "../ui/layout.js";
import { Empty, Loaded, Notice } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { toast } from "../ui/toasts.js";
import { channelNames } from "./options.js";

/** @typedef {Api<"DerivedChannelOut">} Derived */

const EXAMPLES = {
  "A difference": '"P1 level" - "P2 level"',
  "Zero on a day's mean": "D - mean_between(D, 2026-01-07, 2026-01-08)",
  "A thermistor's ohms": "steinhart_hart(R, 1.4051e-3, 2.369e-4, 1.019e-7)",
  "A vibrating wire": "3.7 * (digits(f) - digits(at(f, 2026-01-07)))",
  "A gauge that was reset": "if(time < 2026-01-29T09:00, D, D - 463)",
  "One that was replaced": "coalesce(old, new + 12.4)",
};
const PREVIEW_DAYS = 365;

/** @param {{bridge: Bridge, channels: Derived[]}} props */
export function DerivedTable({ bridge, channels }) {
  /** @param {Derived} channel */
  function buttons({ name }) {
    const drop = () =>
      confirmFirst({
        title: `Delete ${name}?`,
        consequences: "Its formula and its values are removed. The channels that it reads stay.",
        action: "Delete the channel",
        onConfirm: () => remove("/bridges/{bridge}/derived-channels/{name}", { bridge: bridge.id, name }),
      });
    const href = withQuery(`${bridge.href}/channels/formula`, { name });
    return html`
      <${Button} small kind="quiet" icon="edit" label=${`Edit the formula of ${name}`} href=${href} />
      <${Button} small kind="quiet" icon="trash" label=${`Delete ${name}`} onClick=${drop} />`;
  }
  /** @param {Derived} channel */
  const formula = ({ formula, notes, is_current }) => html`
    <code>${formula}</code> ${!is_current && html`<${Badge} tone="info">Being computed<//>`}
    ${notes.map((note) => html`<small>${inPlainWords(note)}</small>`)}`;
  return html`
    <${Table}
      label="Derived channels" rows=${channels} empty=${null}
      columns=${[
        { title: "Channel", cell: ({ name }) => name },
        { title: "Formula", wide: true, cell: formula },
        { title: "Read by", cell: ({ read_by }) => listed(read_by, 1) || null },
        may("edit") && { title: "", cell: buttons },
      ]}
    />`;
}

/** @param {{bridge: Bridge, definition: Sent<"DerivedChannelIn">}} props */
function Preview({ bridge, definition }) {
  const { id, zone } = bridge;
  const start = iso(extentOf(bridge).end - PREVIEW_DAYS * DAY);
  const load = () => ask("/bridges/{bridge}/derived-channels/preview", { bridge: id, start }, definition);
  const preview = useLoad(load, [definition], { every: 0, keep: true });

  /** @param {Api<"Preview">} preview */
  function show({ columns, count, missing, min, max, notes, references, stopped_at }) {
    const x = columns.time.map(seconds);
    const taken = references.map((each) => [
      `${each.channel} on ${date(each.start, zone)}`,
      number(each.value, 6),
    ]);
    const facts = {
      Values: number(count),
      "Without a value": number(missing),
      Lowest: amount(min, definition.unit, 5),
      Highest: amount(max, definition.unit, 5),
      "Previewed until": stopped_at && dateTime(stopped_at, zone),
      ...Object.fromEntries(taken),
    };
    return html`
      <${Chart}
        label="The formula's values" x=${{ zone }} height=${220} legend=${false} empty="It gives no values"
        series=${[{ label: "Value", x, y: columns.value, afterGap: findGaps(x) }]}
      />
      ${count > x.length && html`<small>An even sample of the last year, which may miss short peaks.</small>`}
      <${Facts} items=${facts} />
      ${notes.map((note) => html`<${Notice} tone="warning">${inPlainWords(note)}<//>`)}`;
  }
  return html`<${Loaded} from=${preview} height=${280}>${show}<//>`;
}

/** @param {{bridge: Bridge, stored: Derived | null}} props */
function FormulaForm({ bridge, stored }) {
  const { name = "", formula = "", unit = null, within = null } = stored ?? {};
  const form = useForm({ name, formula, unit, within });
  const { name: chosenName, ...definition } = form.values;
  const settled = useSettled(definition, 600);
  const back = `${bridge.href}/channels`;

  async function save() {
    if (!stored && channelOf(bridge, chosenName))
      throw new Error(`There is already a channel '${chosenName}'.`);
    await put(
      "/bridges/{bridge}/derived-channels/{name}",
      { bridge: bridge.id, name: chosenName },
      definition,
    );
    toast(`${chosenName} is saved.`);
    go(back);
  }
  /** @param {string | null} channel */
  const insert = (channel) =>
    form.set({
      formula:
        `${definition.formula ?? ""} ${channel?.includes('"') ? `[${channel}]` : `"${channel}"`}`.trim(),
    });

  const readers = stored?.read_by.length
    ? `Another formula changes all its past values, for ${listed(stored.read_by)} too. Retrain models after.`
    : null;
  const cancel = html`<${Button} href=${back}>Cancel<//>`;
  const examples = Object.entries(EXAMPLES).map(([title, text]) => [title, html`<code>${text}</code>`]);
  return html`
    <div class="columns">
      <${Card} title=${stored ? `The formula of ${stored.name}` : "A new derived channel"}>
        <${Form} submit="Save" onSubmit=${save} actions=${cancel}>
          ${readers && html`<${Notice} tone="warning">${readers}<//>`}
          <div class="fields">
            ${!stored && html`<${TextField} label="Name" required ...${form.bind("name")} />`}
            <${TextField} label="Unit" ...${form.bind("unit")} />
            <${TextField} label="Formula" wide lines=${3} required ...${form.bind("formula")} />
            <${SelectField}
              key=${definition.formula} label="Insert a channel" blank="Choose one"
              options=${channelNames(bridge)} value=${null} onChange=${insert}
            />
            <${DurationField}
              label="Pair readings within" unit="min" placeholder="Automatic" ...${form.bind("within")}
            />
          </div>
        <//>
      <//>
      <${Card} title="What it gives">
        ${
          settled.formula
            ? html`<${Preview} bridge=${bridge} definition=${settled} />`
            : html`<${Empty} icon="chart" title="Type a formula to see its values" />`
        }
      <//>
    </div>
    <${Card} title="Examples">
      <div class="examples"><${Facts} items=${Object.fromEntries(examples)} /></div>
    <//>`;
}

/** @param {{bridge: Bridge}} props */
export function FormulaPage({ bridge }) {
  const name = useQuery()[0].get("name");
  const load = async () =>
    name ? get("/bridges/{bridge}/derived-channels/{name}", { bridge: bridge.id, name }) : null;
  return html`
    <${Loaded} from=${useLoad(load, [name], { every: 0 })}>
      ${(stored) => html`<${FormulaForm} bridge=${bridge} stored=${stored} />`}
    <//>`;
}
