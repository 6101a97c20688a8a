import { get, getAll, getFile } from "../core/api.js";
import { html } from "../core/html.js";
import { useLoad, usePages } from "../core/loading.js";
import { useQuery } from "../core/router.js";
import { useMeasuredBridges } from "../portfolio/measured.js";
import { Button, Segmented } from "../ui/buttons.js";
import { ExportButton } from "../ui/downloads.js";
import { SelectField } from "../ui/fields.js";
import { Card, Page } from "../ui/layout.js";
import { Empty, Loaded } from "../ui/states.js";
import { KINDS, SEVERITIES, shelvedUntil, toneOf } from "./labels.js";
import { IncidentList } from "./list.js";

/** @typedef {Pick<ParametersOf<"get", "/incidents">, "bridge" | "kind" | "severity">} Filter */

const VIEWS = { inbox: "To deal with", shelved: "Shelved", all: "All" };

/**
 * Those that aren't closed: the unseen first, and then the worst and the newest.
 * @param {Filter} filter
 */
export async function loadOutstanding(filter) {
  const states = /** @type {const} */ (["open", "acknowledged"]);
  const found = await Promise.all(states.map((state) => getAll("/incidents", { ...filter, state })));
  /** @param {Api<"IncidentOut">} incident */
  const urgency = (incident) =>
    4 * Number(incident.state === "open") +
    2 * Number(incident.severity === "critical") +
    Number(toneOf(incident) === "danger");
  const distinct = new Map(found.flat().map((incident) => [incident.id, incident]));
  return [...distinct.values()].sort((a, b) => urgency(b) - urgency(a) || b.id - a.id);
}

export function useOpenIncidentCount() {
  const { data } = useLoad(() => get("/incidents", { state: "open", reverse: true, limit: 99 }), []);
  const count = data?.items.filter((incident) => !shelvedUntil(incident.alarms)).length ?? 0;
  return data?.next ? `${count}+` : count;
}

/**
 * @param {object} props
 * @param {string} [props.bridge] the only one
 * @param {Map<string, {name: string, zone: string}>} props.bridges
 */
function Inbox({ bridge: only, bridges }) {
  const [query, setQuery] = useQuery();
  const view = query.get("view") ?? "inbox";
  const filter = /** @type {Filter} */ ({
    bridge: only ?? query.get("bridge"),
    kind: query.get("kind"),
    severity: query.get("severity"),
  });

  /** @param {string | undefined} cursor */
  async function load(cursor) {
    if (view === "all") return get("/incidents", { ...filter, cursor, reverse: true, limit: 50 });
    const all = await loadOutstanding(filter);
    return { items: all.filter((each) => !!shelvedUntil(each.alarms) === (view === "shelved")), next: null };
  }
  const list = usePages(load, [view, filter]);

  /** @type {(name: keyof Filter, label: string, options: [string, string][]) => Children} */
  const narrow = (name, label, options) => html`
    <${SelectField}
      label=${label} blank=${`Every ${name}`} options=${options} value=${query.get(name)}
      onChange=${(value) => setQuery({ [name]: value })}
    />`;
  const names = [...bridges].map(([id, { name }]) => /** @type {[string, string]} */ ([id, name]));
  const empty =
    view === "inbox" ? html`<${Empty} icon="check" title="Nothing to deal with" />` : "No incident matches";
  return html`
    <div class="toolbar">
      <${Segmented} label="Show" options=${VIEWS} value=${view} onChange=${(view) => setQuery({ view })} />
      ${!only && narrow("bridge", "Bridge", names)}
      ${narrow("kind", "Kind", Object.entries(KINDS))}
      ${narrow("severity", "Severity", Object.entries(SEVERITIES))}
      <span class="spacer" />
      <${ExportButton}
        name="alarms" about="Every alarm of the chosen bridge, kind and severity, whether open or closed."
        load=${(format) => getFile("/alarms", { ...filter, format })}
      />
    </div>
    <${Card}>
      <${Loaded} from=${list}>
        ${(incidents) => html`
          <${IncidentList}
            incidents=${incidents} withBridge=${!only} choosable empty=${empty}
            bridgeOf=${(id) => bridges.get(id) ?? { name: id, zone: "UTC" }}
          />`}
      <//>
      ${list.more && html`<div class="more"><${Button} small onClick=${list.more}>Show more<//></div>`}
    <//>`;
}

export function InboxPage() {
  /** @param {Api<"BridgeSummary">[]} all */
  const byId = (all) =>
    new Map(
      all.map(({ bridge, name, timezone }) => [bridge, { name: name ?? bridge, zone: timezone ?? "UTC" }]),
    );
  return html`
    <${Page} title="Incidents" about="Alarms with one likely cause, each on its own bridge's clock.">
      <${Loaded} from=${useMeasuredBridges()}>${(all) => html`<${Inbox} bridges=${byId(all)} />`}<//>
    <//>`;
}

/** @param {{bridge: Bridge}} props */
export function BridgeIncidents({ bridge }) {
  return html`<${Inbox} bridge=${bridge.id} bridges=${new Map([[bridge.id, bridge]])} />`;
}
