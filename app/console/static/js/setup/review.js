import { channelOf, onBridgeClock } from "../bridges/bridge.js";
import { ROLES } from "../channels/labels.js";
import { get, patch } from "../core/api.js";
import { duration } from "../core/clock.js";
import { percent, plural, words } from "../core/format.js";
import { html } from "../core/html.js";
import { SELDOM, useLoad } from "../core/loading.js";
import { withQuery } from "../core/router.js";
import { inPlainWords } from "../core/wording.js";
import { Button } from "../ui/buttons.js";
import { SelectField } from "../ui/fields.js";
import { Card, Tile } from "../ui/layout.js";
import { Loaded } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { toastError } from "../ui/toasts.js";

/** @typedef {Api<"ChannelProfile">} Profile */

/** @param {Api<"FaultOut">[]} faults */
function faultsText(faults) {
  const told = faults.slice(0, 2).map((fault) => fault.summary);
  return [...told, faults.length > 2 ? `And ${plural(faults.length - 2, "other fault")}.` : ""].join(" ");
}

/** @param {{bridge: Bridge, channels: Profile[]}} props */
function Profiles({ bridge, channels }) {
  const describe = (/** @type {Sent<"ChannelPatch">[]} */ changes) =>
    patch("/bridges/{bridge}/channels", { bridge: bridge.id }, changes);
  const guessed = channels.filter((channel) => !channel.unit && channel.likely_unit);
  const takeUnits = () => describe(guessed.map(({ name, likely_unit }) => ({ name, unit: likely_unit })));
  const fit = (/** @type {string[]} */ ...roles) =>
    channels.filter((channel) => channel.is_fit_to_model && roles.includes(channel.role)).length;
  const used = fit("response", "temperature", "traffic", "input");

  /** @param {Profile} channel */
  const name = ({ name, reason, faults }) => html`
    <a href=${withQuery(`${bridge.href}/readings`, { channel: name, range: "all" })}>${name}</a>
    <small>${inPlainWords(reason)}</small>
    <small class="fault">${onBridgeClock(faultsText(faults), bridge.zone)}</small>`;
  /** @param {Profile} channel */
  const measures = ({ quantity, unit, likely_unit }) => html`
    ${words(quantity ?? "unknown")}<small>${unit ?? (likely_unit && `probably ${likely_unit}`)}</small>`;
  /** @param {Profile} channel */
  const role = ({ name, role }) => html`
    <div class="toolbar">
      <${SelectField}
        label=${`Role of ${name}`} options=${ROLES} value=${channelOf(bridge, name)?.role ?? role}
        onChange=${(role) => describe([{ name, role }]).catch(toastError)}
      />
    </div>`;

  const units = guessed.length > 0 && html`<${Button} onClick=${takeUnits}>Accept the probable units<//>`;
  return html`
    <div class="tiles">
      <${Tile} label="Responses" value=${fit("response")} about="Will be watched" />
      <${Tile} label="Inputs" value=${used - fit("response")} about="Explain the responses" />
      <${Tile} label="Left aside" value=${channels.length - used} about="Not used, or not fit" />
    </div>
    <${Card} title="What each channel seems to be" about="Correct any role that is wrong." actions=${units}>
      <${Table}
        label="Channels" rows=${channels} rowKey=${(channel) => channel.name}
        columns=${[
          { title: "Channel", wide: true, cell: name, sort: (channel) => channel.name },
          { title: "Measures", cell: measures, sort: (channel) => channel.quantity },
          { title: "Read every", cell: ({ interval_s }) => interval_s && duration(interval_s) },
          {
            title: "Available",
            numeric: true,
            cell: (each) => percent(each.availability),
            sort: (each) => each.availability,
          },
          { title: "Role", cell: role, sort: (channel) => channel.role },
        ]}
      />
    <//>`;
}

/** @param {{bridge: Bridge}} props */
export function Review({ bridge }) {
  const profile = useLoad(() => get("/bridges/{bridge}/profile", { bridge: bridge.id }), [bridge.id], SELDOM);
  return html`
    <${Loaded} from=${profile} height=${400}>
      ${({ channels }) => html`<${Profiles} bridge=${bridge} channels=${channels} />`}
    <//>`;
}
