import { getAll } from "../core/api.js";
import { dateTime } from "../core/clock.js";
import { amount, holds, number, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { useQuery, withQuery } from "../core/router.js";
import { may } from "../core/session.js";
import { NoReadings } from "../readings/frame.js";
import { Button } from "../ui/buttons.js";
import { Search } from "../ui/fields.js";
import { Badge, Card } from "../ui/layout.js";
import { useSelection } from "../ui/selection.js";
import { Loaded } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { DerivedTable } from "./derived.js";
import { editChannels } from "./edit.js";
import { HEALTH, limitsText, ROLES } from "./labels.js";

/** @typedef {Api<"ChannelOut">} Channel */

/** @param {Channel} channel */
function rules({ tolerance, unit, warning, alarm, valid_range }) {
  const lines = [
    tolerance != null && `Tolerance ${amount(tolerance, unit)}`,
    warning && `Warn ${limitsText(warning)}`,
    alarm && `Alarm ${limitsText(alarm)}`,
    valid_range && `Fault ${limitsText(valid_range)}`,
  ].filter(Boolean);
  return lines.length ? lines.map((line) => html`<div>${line}</div>`) : null;
}

/** @param {{bridge: Bridge}} props */
function ChannelTable({ bridge }) {
  const [query, setQuery] = useQuery();
  const search = query.get("search") ?? "";
  const about = (/** @type {Channel} */ each) =>
    [each.group, each.quantity, each.unit].filter(Boolean).join(" · ");
  const rows = bridge.channels.filter((channel) => holds(`${channel.name} ${about(channel)}`, search));
  const selection = useSelection(rows, (channel) => channel.name);
  const { watched, inputs } = bridge.status;

  /** @param {Channel} channel */
  function use({ name, role }) {
    if (watched.includes(name)) return "Watched";
    return inputs.includes(name) ? "A model's input" : role && ROLES[role];
  }
  /** @param {Channel} channel */
  const name = (channel) => html`
    <a href=${withQuery(`${bridge.href}/readings`, { channel: channel.name })}>${channel.name}</a>
    <small>${about(channel)}</small>`;
  /** @param {Channel} channel */
  const edit = (channel) => html`
    <${Button}
      small kind="quiet" icon="edit" label=${`Edit ${channel.name}`}
      onClick=${() => editChannels(bridge, [channel])}
    />`;

  const actions = html`
    ${
      selection.chosen.length > 0 &&
      html`
        <${Button} kind="primary" onClick=${() => editChannels(bridge, selection.chosen)}>
          Edit ${plural(selection.chosen.length, "channel")}
        <//>`
    }
    ${may("edit") && selection.allButton}
    <${Search} label="Filter" value=${search} onChange=${(text) => setQuery({ search: text || null })} />`;
  return html`
    <${Card} title=${plural(bridge.channels.length, "channel")} actions=${actions}>
      <${Table}
        label="Channels" rows=${rows} rowKey=${(channel) => channel.name} empty="No channel matches"
        columns=${[
          may("edit") && selection.column,
          { title: "Channel", wide: true, cell: name, sort: (channel) => channel.name },
          { title: "Use", cell: use, sort: use },
          { title: "Limits", cell: rules },
          {
            title: "Last day",
            cell: ({ health }) => html`<${Badge} tone=${HEALTH[health][1]}>${HEALTH[health][0]}<//>`,
            sort: ({ health }) => Number(health === "ok"),
          },
          {
            title: "Readings",
            numeric: true,
            cell: ({ count }) => number(count),
            sort: ({ count }) => count,
          },
          { title: "Latest", cell: ({ end }) => dateTime(end, bridge.zone), sort: ({ end }) => end },
          may("edit") && { title: "", cell: edit },
        ]}
      />
    <//>`;
}

/** @param {{bridge: Bridge}} props */
export function ChannelsPage({ bridge }) {
  const derived = useLoad(
    () => getAll("/bridges/{bridge}/derived-channels", { bridge: bridge.id }),
    [bridge.id],
  );
  if (!bridge.channels.length) return html`<${NoReadings} bridge=${bridge} />`;
  const add = html`<${Button} icon="plus" href=${`${bridge.href}/channels/formula`}>Add a formula<//>`;
  return html`
    <${Card}
      title="Derived channels" about="Computed from others, such as the difference of two levels."
      actions=${may("edit") && add}
    >
      <${Loaded} from=${derived} height=${40}>
        ${(all) => html`<${DerivedTable} bridge=${bridge} channels=${all} />`}
      <//>
    <//>
    <${ChannelTable} bridge=${bridge} />`;
}
