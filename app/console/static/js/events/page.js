import { channelOptions } from "../channels/options.js";
import { getAll, post, put, remove } from "../core/api.js";
import { dateTime, toField } from "../core/clock.js";
import { listed } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { may } from "../core/session.js";
import { Button } from "../ui/buttons.js";
import { confirmFirst, FormDialog, openDialog } from "../ui/dialogs.js";
import { Checkbox, SelectField, TextField } from "../ui/fields.js";
import { useForm } from "../ui/form.js";
import { Badge, Card } from "../ui/layout.js";
import { Picker } from "../ui/picker.js";
import { Empty, Loaded } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { toast } from "../ui/toasts.js";
import { EVENT_KINDS, eventTitle } from "./labels.js";

/** @typedef {Api<"EventOut">} BridgeEvent */

/** @param {{bridge: Bridge, event?: BridgeEvent}} props */
function EventDialog({ bridge, event }) {
  const typed = (/** @type {string} */ time) => toField(time, bridge.zone);
  const form = useForm({
    kind: /** @type {keyof typeof EVENT_KINDS} */ (event?.kind ?? "works"),
    start: event ? typed(event.start) : "",
    end: event && event.end !== event.start ? typed(event.end) : null,
    channels: event?.channels ?? [],
    note: event?.note,
    new_baseline: event?.new_baseline ?? false,
  });
  const { bind, values } = form;

  async function save() {
    const body = {
      ...values,
      channels: values.channels.length ? values.channels : null,
      timezone: bridge.zone,
    };
    if (event)
      await put("/bridges/{bridge}/events/{event_id}", { bridge: bridge.id, event_id: event.id }, body);
    else await post("/bridges/{bridge}/events", { bridge: bridge.id }, body);
    toast("The event is saved.");
  }

  return html`
    <${FormDialog} title=${event ? "Edit the event" : "Record an event"} submit="Save" onSubmit=${save}>
      <div class="fields">
        <${SelectField} label="Kind" wide options=${EVENT_KINDS} ...${bind("kind")} />
        <${TextField} label="From" type="datetime-local" required hint=${bridge.zone} ...${bind("start")} />
        <${TextField} label="Until" type="datetime-local" hint="Empty if it took no time" ...${bind("end")} />
      </div>
      <${TextField} label="Note" lines=${2} ...${bind("note")} />
      <${Picker}
        label="Only these channels" hint="Choose none if it concerns all" options=${channelOptions(bridge)}
        ...${bind("channels")}
      />
      <${Checkbox}
        label="It begins a new baseline" hint="Later training starts after it" ...${bind("new_baseline")}
      />
    <//>`;
}

/** @param {{bridge: Bridge}} props */
export function EventsPage({ bridge }) {
  const { id, zone } = bridge;
  const events = useLoad(() => getAll("/bridges/{bridge}/events", { bridge: id }), [id]);
  const open = (/** @type {BridgeEvent | undefined} */ event) =>
    openDialog(html`<${EventDialog} bridge=${bridge} event=${event} />`);

  /** @param {BridgeEvent} event */
  function buttons(event) {
    const drop = () =>
      confirmFirst({
        title: "Delete this event?",
        consequences: `${eventTitle(event)}, ${dateTime(event.start, zone)}. Later training no longer
          leaves it out. Versions that were trained around it stay as they are.`,
        action: "Delete the event",
        onConfirm: () => remove("/bridges/{bridge}/events/{event_id}", { bridge: id, event_id: event.id }),
      });
    const edit = html`<${Button} small kind="quiet" icon="edit" label="Edit" onClick=${() => open(event)} />`;
    return html`
      ${event.kind !== "accepted_level" && edit}
      <${Button} small kind="quiet" icon="trash" label="Delete" onClick=${drop} />`;
  }
  /** @param {BridgeEvent} event */
  const what = (event) => html`
    <strong>${eventTitle(event)}</strong>
    ${event.new_baseline && html` <${Badge} tone="info">New baseline<//>`}
    <p class="muted">${event.note}</p>`;

  const add = html`
    <${Button} kind="primary" icon="plus" onClick=${() => open(undefined)}>Record an event<//>`;
  return html`
    <${Card}
      title="Events" actions=${may("edit") && add}
      about="Works, closures and sensor swaps are drawn on plots and left out of training."
    >
      <${Loaded} from=${events}>
        ${(all) => html`
          <${Table}
            label="Events" rows=${all.toSorted((a, b) => b.start.localeCompare(a.start))}
            empty=${html`<${Empty} icon="calendar" title="No event has been recorded" />`}
            columns=${[
              { title: "Event", wide: true, cell: what },
              { title: "Channels", cell: ({ channels }) => (channels ? listed(channels, 1) : "All") },
              { title: "From", cell: ({ start }) => dateTime(start, zone) },
              { title: "Until", cell: ({ start, end }) => (end === start ? null : dateTime(end, zone)) },
              may("edit") && { title: "", cell: buttons },
            ]}
          />`}
      <//>
    <//>`;
}
