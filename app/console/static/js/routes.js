// Every address, and the menu. The first route that matches, and that the key allows, is shown.
import { AuditPage } from "./admin/audit.js";
import { CleanUpPage } from "./admin/clean-up.js";
import { KeysPage } from "./admin/keys.js";
import { NotificationsPage, RecipientPage } from "./admin/notifications.js";
import { WebhookPage, WebhooksPage } from "./admin/webhooks.js";
import { BridgeFrame } from "./bridges/frame.js";
import { BridgeRecord } from "./bridges/record.js";
import { BridgeSettings } from "./bridges/settings.js";
import { NewForecastPage } from "./budgets/forecast-form.js";
import { ForecastPage } from "./budgets/forecast-page.js";
import { ComparedForecastsPage, ForecastJobPage, ForecastsPage } from "./budgets/forecasts.js";
import { PlanPage } from "./budgets/plan.js";
import { FormulaPage } from "./channels/derived.js";
import { ChannelsPage } from "./channels/page.js";
import { EstimatesPage } from "./costs/estimates.js";
import { ImportPage } from "./costs/import-page.js";
import { CostModelPage, CostModelsPage } from "./costs/models.js";
import { InspectionsPage, RecordsPage } from "./costs/records.js";
import { SeriesPage } from "./costs/series.js";
import { CostVersionPage } from "./costs/version-page.js";
import { EventsPage } from "./events/page.js";
import { BridgeIncidents, InboxPage, useOpenIncidentCount } from "./incidents/inbox.js";
import { IncidentPage } from "./incidents/page.js";
import { useActiveJobs } from "./jobs/active.js";
import { JobsPage } from "./jobs/page.js";
import { CompareVersionsPage } from "./models/compare.js";
import { ModelsPage } from "./models/page.js";
import { TrainPage } from "./models/train.js";
import { VersionPage, VersionReportPage } from "./models/version-page.js";
import { ModesPage } from "./modes/page.js";
import { PortfolioPage } from "./portfolio/page.js";
import { AvailabilityPage } from "./readings/availability.js";
import { ComparePage } from "./readings/compare.js";
import { CyclesPage, RelationPage } from "./readings/explore.js";
import { BridgeReportPage, PortfolioReportPage } from "./reports/pages.js";
import { OverviewPage } from "./responses/overview.js";
import { ResponsePage } from "./responses/page.js";
import { NewBridgePage } from "./setup/new-bridge.js";
import { SetupPage } from "./setup/page.js";
import { UploaderPage, UploadsPage } from "./uploads/page.js";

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

/** @type {typeof page} */
const ofNetwork = (path, view) => page(path, view, "read", "network");

export const ROUTES = [
  page("/", PortfolioPage, "read"),
  page("/", UploaderPage, "upload"),
  page("/setup", NewBridgePage, "edit", "network"),
  page("/reports", PortfolioReportPage, "read"),
  page("/incidents", InboxPage, "read"),
  page("/incidents/:id", IncidentPage, "read"),
  page("/jobs", JobsPage, "read"),

  page("/plan", PlanPage, "read"),
  ofNetwork("/forecasts", ForecastsPage),
  ofNetwork("/forecasts/new", NewForecastPage),
  ofNetwork("/forecasts/compared", ComparedForecastsPage),
  ofNetwork("/forecasts/jobs/:id", ForecastJobPage),
  ofNetwork("/forecasts/:id", ForecastPage),
  ofNetwork("/forecasts/:id/:part", ForecastPage),
  ofNetwork("/estimates", EstimatesPage),
  ofNetwork("/cost-models", CostModelsPage),
  ofNetwork("/cost-models/:model", CostModelPage),
  ofNetwork("/cost-models/:model/versions/:version", CostVersionPage),
  ofNetwork("/cost-models/:model/versions/:version/:part", CostVersionPage),
  ofNetwork("/records", RecordsPage),
  ofNetwork("/records/inspections", InspectionsPage),
  ofNetwork("/records/series", SeriesPage),
  page("/import", ImportPage, "upload", "network"),

  page("/admin/keys", KeysPage, "admin"),
  page("/admin/notifications", NotificationsPage, "admin"),
  page("/admin/notifications/:id", RecipientPage, "admin"),
  page("/admin/webhooks", WebhooksPage, "admin"),
  page("/admin/webhooks/:id", WebhookPage, "admin"),
  page("/admin/audit", AuditPage, "admin"),
  page("/admin/clean-up", CleanUpPage, "admin"),

  ofBridge("", OverviewPage),
  ofBridge("/responses/:channel", ResponsePage),
  ofBridge("/readings", ComparePage),
  ofBridge("/readings/availability", AvailabilityPage),
  ofBridge("/readings/cycles", CyclesPage),
  ofBridge("/readings/relation", RelationPage),
  ofBridge("/modes", ModesPage),
  ofBridge("/incidents", BridgeIncidents),
  ofBridge("/events", EventsPage),
  ofBridge("/models", ModelsPage),
  ofBridge("/models/train", TrainPage, "edit"),
  ofBridge("/models/:model/compare", CompareVersionsPage),
  ofBridge("/models/:model/versions/:number", VersionPage),
  ofBridge("/models/:model/versions/:number/report", VersionReportPage),
  ofBridge("/channels", ChannelsPage),
  ofBridge("/channels/formula", FormulaPage, "edit"),
  ofBridge("/uploads", UploadsPage),
  ofBridge("/report", BridgeReportPage),
  ofBridge("/record", BridgeRecord),
  ofBridge("/setup", SetupPage, "edit"),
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
  { group: "Monitoring", label: "Reports", href: "#/reports", icon: "document", needs: ["read"] },
  {
    group: "Monitoring",
    label: "Jobs",
    href: "#/jobs",
    icon: "clock",
    needs: ["read"],
    useCount: () => useActiveJobs().length,
  },
  { group: "Costs", label: "Plan", href: "#/plan", icon: "calendar", needs: ["read"] },
  { group: "Costs", label: "Forecasts", href: "#/forecasts", icon: "chart", needs: ["read", "network"] },
  { group: "Costs", label: "Estimates", href: "#/estimates", icon: "coins", needs: ["read", "network"] },
  {
    group: "Costs",
    label: "Cost models",
    href: "#/cost-models",
    icon: "sliders",
    needs: ["read", "network"],
  },
  { group: "Costs", label: "Records", href: "#/records", icon: "list", needs: ["read", "network"] },
  { group: "Costs", label: "Import", href: "#/import", icon: "upload", needs: ["upload", "network"] },
  { group: "Admin", label: "Keys", href: "#/admin/keys", icon: "key", needs: ["admin"] },
  { group: "Admin", label: "Notifications", href: "#/admin/notifications", icon: "mail", needs: ["admin"] },
  { group: "Admin", label: "Webhooks", href: "#/admin/webhooks", icon: "link", needs: ["admin"] },
  { group: "Admin", label: "Audit trail", href: "#/admin/audit", icon: "book", needs: ["admin"] },
  { group: "Admin", label: "Clean-up", href: "#/admin/clean-up", icon: "trash", needs: ["admin"] },
];
