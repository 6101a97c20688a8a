// Every address, and the menu. The first route that matches, and that the key allows, is shown.
import { BridgeFrame } from "./bridges/frame.js";
import { BridgeSettings } from "./bridges/settings.js";
import { BridgeIncidents, InboxPage, useOpenIncidentCount } from "./incidents/inbox.js";
import { IncidentPage } from "./incidents/page.js";
import { useActiveJobs } from "./jobs/active.js";
import { JobsPage } from "./jobs/page.js";
import { PortfolioPage } from "./portfolio/page.js";
import { ComparePage } from "./readings/compare.js";
import { OverviewPage } from "./responses/overview.js";
import { ResponsePage } from "./responses/page.js";

/** @typedef {import("./core/session.js").Right} Right */
/** @typedef {import("preact").FunctionComponent<any>} View it is given the path's ids by their names */
/** @typedef {{path: string, view: View, needs: Right[], frame?: View}} Route */

/** @type {(path: string, view: View, ...needs: Right[]) => Route} */
const page = (path, view, ...needs) => ({ path, view, needs });

/**
 * A page under a bridge's heading and tabs. Its view is given the loaded `bridge`.
 * @type {typeof page}
 */
const ofBridge = (path, view, ...needs) => ({
  ...page(`/bridges/:bridge${path}`, view, "read", ...needs),
  frame: BridgeFrame,
});

export const ROUTES = [
  page("/", PortfolioPage, "read"),
  page("/incidents", InboxPage, "read"),
  page("/incidents/:id", IncidentPage, "read"),
  page("/jobs", JobsPage, "read"),

  ofBridge("", OverviewPage),
  ofBridge("/responses/:channel", ResponsePage),
  ofBridge("/readings", ComparePage),
  ofBridge("/incidents", BridgeIncidents),
  ofBridge("/settings", BridgeSettings, "edit"),
];

/**
 * @type {{group: string, label: string, href: string, icon: import("./ui/icon.js").IconName, needs: Right[],
 *   useCount?: () => string | number}[]}
 */
export const MENU = [
  { group: "Monitoring", label: "Portfolio", href: "#/", icon: "bridge", needs: ["read"] },
  {
    group: "Monitoring",
    label: "Incidents",
    href: "#/incidents",
    icon: "bell",
    needs: ["read"],
    useCount: useOpenIncidentCount,
  },
  {
    group: "Monitoring",
    label: "Jobs",
    href: "#/jobs",
    icon: "clock",
    needs: ["read"],
    useCount: () => useActiveJobs().length,
  },
];
