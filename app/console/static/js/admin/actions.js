// The calls in the audit trail, as what somebody did.
import { match } from "../core/router.js";

/** @type {Record<string, string>} */
const ACTIONS = {
  "PUT /bridges/:bridge": "Created or replaced bridge :bridge",
  "PATCH /bridges/:bridge": "Edited bridge :bridge",
  "DELETE /bridges/:bridge": "Deleted bridge :bridge",
  "POST /bridges/import": "Imported an inventory",
  "POST /bridges/:bridge/datasets": "Uploaded readings to :bridge",
  "DELETE /bridges/:bridge/datasets/:id": "Undid upload :id to :bridge",
  "PATCH /bridges/:bridge/channels": "Edited channels of :bridge",
  "PUT /bridges/:bridge/derived-channels/:id": "Set the formula of :id on :bridge",
  "DELETE /bridges/:bridge/derived-channels/:id": "Deleted derived channel :id of :bridge",
  "PUT /bridges/:bridge/modal-analyses/:id": "Started modal analysis :id on :bridge",
  "DELETE /bridges/:bridge/modal-analyses/:id": "Deleted modal analysis :id of :bridge",
  "POST /bridges/:bridge/events": "Recorded an event on :bridge",
  "PUT /bridges/:bridge/events/:id": "Corrected event :id of :bridge",
  "DELETE /bridges/:bridge/events/:id": "Deleted event :id of :bridge",
  "POST /bridges/:bridge/accepted-levels": "Accepted a new level on :bridge",
  "POST /bridges/:bridge/watch": "Started to watch :bridge",
  "DELETE /bridges/:bridge/watch": "Stopped watching :bridge",
  "PUT /bridges/:bridge/retention": "Had old readings of :bridge dropped",
  "DELETE /bridges/:bridge/retention": "Stopped dropping old readings of :bridge",
  "DELETE /bridges/:bridge/inspections/:id": "Deleted the inspection of :bridge in :id",
  "POST /alarms/acknowledge": "Acknowledged alarms",
  "POST /alarms/resolve": "Resolved alarms",
  "POST /alarms/shelve": "Shelved or unshelved alarms",
  "POST /alarms/:id/acknowledge": "Acknowledged alarm :id",
  "POST /alarms/:id/resolve": "Resolved alarm :id",
  "POST /models/:model/versions": "Started to train :model",
  "DELETE /models/:model/versions/:id": "Deleted version :id of :model",
  "PUT /models/:model/live": "Chose the live version of :model",
  "DELETE /models/:model/live": "Left :model without a live version",
  "PUT /models/:model/schedule": "Scheduled the retraining of :model",
  "DELETE /models/:model/schedule": "Stopped retraining :model",
  "DELETE /models/:model": "Deleted model :model",
  "POST /jobs/:id/cancel": "Cancelled job :id",
  "DELETE /jobs/:id": "Deleted job :id",
  "POST /cost-records": "Imported cost records",
  "PUT /cost-records/:id": "Saved cost record :id",
  "DELETE /cost-records/:id": "Deleted cost record :id",
  "POST /inspections": "Stored inspections",
  "PUT /economic-series/:id": "Saved economic series :id",
  "DELETE /economic-series/:id": "Deleted economic series :id",
  "POST /models/:model/budget-forecasts": "Started a forecast with :model",
  "DELETE /budget-forecasts/:id": "Deleted forecast :id",
  "POST /budget-forecasts/:id/adopt": "Adopted a scenario of forecast :id",
  "DELETE /adoptions/:id": "Undid adoption :id",
  "POST /keys": "Made a key",
  "DELETE /keys/:id": "Revoked key :id",
  "POST /notifications": "Added a recipient",
  "PATCH /notifications/:id": "Edited recipient :id",
  "DELETE /notifications/:id": "Deleted recipient :id",
  "POST /notifications/:id/test": "Sent a test to recipient :id",
  "POST /webhooks": "Added a webhook",
  "PATCH /webhooks/:id": "Edited webhook :id",
  "DELETE /webhooks/:id": "Deleted webhook :id",
  "POST /webhooks/:id/secret": "Replaced the secret of webhook :id",
  "POST /webhooks/:id/test": "Sent a test to webhook :id",
  "PUT /retention": "Set how long records are kept",
};

/** @param {Api<"AuditOut">} entry */
export function actionOf({ method, path }) {
  const [address, query] = path.split("?");
  // Earlier releases recorded dry runs too.
  const trial = new URLSearchParams(query).get("dry_run") === "true" ? " (only a check)" : "";
  const call = `${method} ${address.replace(/^.*?\/v1\//, "/")}`;
  for (const [pattern, sentence] of Object.entries(ACTIONS)) {
    const ids = match(pattern, call);
    if (ids) return sentence.replace(/:(\w+)/g, (_all, name) => ids[name]) + trial;
  }
  return call;
}
