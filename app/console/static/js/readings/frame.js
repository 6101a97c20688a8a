import { hasReadings } from "../bridges/bridge.js";
import { html } from "../core/html.js";
import { useQuery, withQuery } from "../core/router.js";
import { may } from "../core/session.js";
import { Button } from "../ui/buttons.js";
import { Card, Tabs } from "../ui/layout.js";
import { Empty } from "../ui/states.js";

const VIEWS = {
  "": "Compare",
  "/availability": "Availability",
  "/cycles": "Cycles",
  "/relation": "Relation",
};
const CARRIED = ["channel", "range", "start", "end"];

/** @param {{bridge: Bridge}} props */
export function NoReadings({ bridge }) {
  const action = may("edit") && html`<${Button} kind="primary" href=${`${bridge.href}/setup`}>Set it up<//>`;
  return html`
    <${Card}>
      <${Empty} icon="chart" title="This bridge has no readings yet" action=${action}>
        Once a logger's files are uploaded, they show here and the bridge can be watched.
      <//>
    <//>`;
}

/**
 * The ways to look at readings. The period and the channels go along from one to the next.
 * @param {{bridge: Bridge, actions?: Children, children: Children}} props
 */
export function ReadingsFrame({ bridge, actions, children }) {
  const [query] = useQuery();
  if (!hasReadings(bridge)) return html`<${NoReadings} bridge=${bridge} />`;
  const carried = Object.fromEntries(CARRIED.map((name) => [name, query.getAll(name)]));
  const links = Object.entries(VIEWS).map(([path, label]) => ({
    href: withQuery(`${bridge.href}/readings${path}`, carried),
    label,
  }));
  return html`
    <div class="toolbar">
      <${Tabs} minor label="Readings" links=${links} /><span class="spacer" />${actions}
    </div>
    ${children}`;
}
