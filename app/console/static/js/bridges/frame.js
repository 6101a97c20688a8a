import { useEffect } from "preact/hooks";
import { announceChange } from "../core/api.js";
import { dateTime } from "../core/clock.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { pathOf } from "../core/router.js";
import { may } from "../core/session.js";
import { Button } from "../ui/buttons.js";
import { Badge, Page, Tabs } from "../ui/layout.js";
import { Pending } from "../ui/states.js";
import { loadBridge, Standing } from "./bridge.js";

const BACK = { href: "#/", label: "Portfolio" };
const TABS = {
  "": "Overview",
  "/readings": "Readings",
  "/modes": "Modes",
  "/incidents": "Incidents",
  "/events": "Events",
  "/report": "Report",
  "/models": "Models",
  "/channels": "Channels",
  "/uploads": "Uploads",
  "/record": "Record",
};

/** @param {Bridge} bridge */
function describe({ id, name, zone, status }) {
  const latest = status.latest_reading && `Latest reading ${dateTime(status.latest_reading, zone)}`;
  return [id !== name && id, latest, `Times in ${zone}`].filter(Boolean).join(" · ");
}

/**
 * Looks again and again while something goes on, and has every view load again when it ends.
 * @type {(goesOn: boolean | undefined, look: () => void) => void}
 */
function useAwaitedChange(goesOn, look) {
  useEffect(() => {
    if (!goesOn) return;
    const timer = setInterval(() => document.hidden || look(), 1500);
    return () => {
      clearInterval(timer);
      announceChange();
    };
  }, [goesOn]);
}

/**
 * A bridge's heading and tabs, around one of its pages.
 * @param {{bridge: string, view: import("../routes.js").View}} props
 */
export function BridgeFrame({ bridge: id, view: View, ...ids }) {
  const loading = useLoad(() => loadBridge(id), [id]);
  const isBeingJudged = loading.data?.status.is_being_judged;
  useAwaitedChange(isBeingJudged, loading.reload);
  const bridge = loading.data;
  if (!bridge) return html`<${Page} title=${id} back=${BACK}><${Pending} from=${loading} /><//>`;
  const tabs = Object.entries(TABS).map(([path, label]) => ({ href: bridge.href + path, label }));
  const settings = html`<${Button} icon="sliders" href=${`${bridge.href}/settings`}>Settings<//>`;
  const badges = html`
    <${Standing} status=${bridge.status} />${isBeingJudged && html`<${Badge} tone="info">Judging…<//>`}`;
  const isOutside = /\/(setup|settings)$/.test(pathOf(location.hash).slice(bridge.href.length - 1));
  return html`
    <${Page}
      title=${bridge.name} back=${BACK} badge=${badges} about=${describe(bridge)}
      actions=${may("edit") && settings}
    >
      <${Tabs} label="Bridge" links=${tabs} noneCurrent=${isOutside} />
      <${View} ...${ids} key=${JSON.stringify(ids)} bridge=${bridge} />
    <//>`;
}
