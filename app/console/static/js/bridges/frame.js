import { dateTime } from "../core/clock.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { may } from "../core/session.js";
import { Button } from "../ui/buttons.js";
import { Page, Tabs } from "../ui/layout.js";
import { Pending } from "../ui/states.js";
import { loadBridge, Standing } from "./bridge.js";

const BACK = { href: "#/", label: "Portfolio" };
const TABS = {
  "": "Overview",
  "/readings": "Readings",
  "/incidents": "Incidents",
};

/** @param {Bridge} bridge */
function describe({ id, name, zone, status }) {
  const latest = status.latest_reading && `Latest reading ${dateTime(status.latest_reading, zone)}`;
  return [id !== name && id, latest, `Times in ${zone}`].filter(Boolean).join(" · ");
}

/**
 * A bridge's heading and tabs, around one of its pages.
 * @param {{bridge: string, view: import("../routes.js").View}} props
 */
export function BridgeFrame({ bridge: id, view: View, ...ids }) {
  const loading = useLoad(() => loadBridge(id), [id]);
  const bridge = loading.data;
  if (!bridge) return html`<${Page} title=${id} back=${BACK}><${Pending} from=${loading} /><//>`;
  const tabs = Object.entries(TABS).map(([path, label]) => ({ href: bridge.href + path, label }));
  const actions = html`
    ${may("edit") && html`<${Button} icon="sliders" href=${`${bridge.href}/settings`}>Settings<//>`}`;
  return html`
    <${Page}
      title=${bridge.name} back=${BACK} badge=${html`<${Standing} status=${bridge.status} />`}
      about=${describe(bridge)} actions=${actions}
    >
      <${Tabs} label="Bridge" links=${tabs} />
      <${View} ...${ids} key=${JSON.stringify(ids)} bridge=${bridge} />
    <//>`;
}
