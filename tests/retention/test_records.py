from datetime import timedelta

from sqlalchemy import insert, select, update

from app.budgets.tables import Adoption, Forecast
from app.core.changes import Change
from app.core.database import now
from app.integrations.tables import Webhook
from app.jobs.tables import Job
from app.models.tables import Version
from app.operations.tables import AuditEntry
from app.retention.records import delete_some_old
from app.simulation.cable_stayed import simulate_cable_stayed
from tests.support.calls import new_bridge, ok, refusal
from tests.support.inline import train

READING = "time,T\n2024-01-01T00:00Z,1\n"


def make_old(database, *columns, days=400):
    with database.write() as session:
        for column in columns:
            session.execute(update(column.class_).values({column: now() - timedelta(days=days)}))


def test_old_changes_wait_for_webhooks_and_only_a_cursor_that_missed_some_is_refused(client, database):
    def feed(after, **key):
        return client.get("/changes", params={"after": after}, headers=key)

    quiet = new_bridge(client, READING)
    key = "Bearer " + ok(client.post("/keys", json={"name": "k", "role": "read", "bridges": [quiet]}))["key"]
    behind = ok(feed(0, Authorization=key))["next"]
    new_bridge(client, READING)
    webhook = ok(client.post("/webhooks", json={"url": "http://127.0.0.1:9/"}))
    ok(client.patch(f"/webhooks/{webhook['id']}", json={"is_enabled": False}))
    ok(client.post("/notifications", json={"url": "json://127.0.0.1:9/", "is_enabled": False}))
    owed = new_bridge(client, READING)
    last = ok(feed(0))["next"]
    assert not delete_some_old(database)

    make_old(database, Change.at)
    assert delete_some_old(database)
    assert [change["bridge"] for change in ok(feed(0))["items"]] == [owed]
    assert ok(client.get("/retention"))["changes_held_by"] == [f"webhook {webhook['id']}"]
    with database.write() as session:
        session.execute(update(Webhook).values(position=int(last)))
    assert delete_some_old(database)
    assert (
        ok(feed(0))["items"] == ok(feed(last))["items"] == ok(feed(behind, Authorization=key))["items"] == []
    )
    assert "for their age" in refusal(feed(behind), 410)
    assert feed(behind).json()["next"] == last
    assert "restored" in refusal(feed(int(last) + 5), 410)
    ok(client.post(f"/bridges/{quiet}/datasets", content=READING.replace(",1", ",2")))
    assert len(ok(feed(last))["items"]) == len(ok(feed(behind, Authorization=key))["items"]) == 1


def test_what_is_old_and_unused_is_deleted_once_an_age_is_stated(client, database):
    bridge = new_bridge(client, simulate_cable_stayed(rows=450).readings)
    request = {
        "kind": "deflection",
        "bridge": bridge,
        "targets": ["D"],
        "temperatures": ["T1"],
        "method": "mlr",
    }
    for _ in range(5):
        train(client, "m", **request)
    with database.write() as session:
        empty = {"summary": {}, "bridges": [], "works": b"", "costs": b""}
        adopted, _ = session.scalars(insert(Forecast).returning(Forecast.id), [empty, empty]).all()
        session.add(Adoption(forecast=adopted, scenario="s", replaced=[]))
    make_old(database, Job.finished_at, Version.created_at, Forecast.created_at, AuditEntry.at, days=100)
    ok(client.put("/models/m/live", json={"version": 2}))

    assert "is live" in refusal(client.delete("/models/m/versions/2"), 409)
    ok(client.delete("/models/m/versions/3"), 204)
    for gone in (
        client.get("/models/m/versions/3"),
        client.get("/models/m/control-values?version=3"),
        client.put("/models/m/live", json={"version": 3}),
    ):
        assert "deleted" in refusal(gone, 404)
    ok(client.delete(f"/jobs/{ok(client.get('/jobs'))['items'][0]['id']}"), 204)
    assert not any(ok(client.get("/retention"))["due"].values())

    ages = dict.fromkeys(("jobs", "forecasts", "versions", "audit"), "3mo")
    due = ok(client.put("/retention?dry_run=true", json=ages))["due"]
    assert (due["jobs"], due["forecasts"], due["versions"], due["audit"] > 5) == (4, 1, 1, True)
    assert ok(client.put("/retention", json=ages))["due"] == due
    # The first was live until just now, the second is live, and the fifth is the newest.
    assert [each["version"] for each in ok(client.get("/models/m/versions"))["items"]] == [1, 2, 5]
    assert database.scalars(select(Forecast.id)) == [adopted]
    assert ok(client.get("/jobs"))["items"] == []
    assert ok(client.get("/audit"))["items"][0]["path"] == "/v1/models/m/live"

    waiting = ok(client.post("/models/m/versions", json=request | {"against_version": 1}))
    assert "cancel" in refusal(client.delete(f"/jobs/{waiting['id']}"), 409)
    assert "may need" in refusal(client.delete("/models/m/versions/1"), 409)
