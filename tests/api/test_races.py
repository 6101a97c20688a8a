"""Requests, jobs and scorers that meet a deletion. Nothing runs in the background here."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta

import pandas as pd
import pytest
from fastapi.testclient import TestClient

from app.alarms import scoring
from app.alarms.examining import Examiner
from app.alarms.scoring import Scorer
from app.jobs import leases
from app.jobs.tables import Job
from app.kinds.registry import train
from app.main import create_app
from app.simulation.cable_stayed import simulate_cable_stayed
from tests.support.calls import new_bridge, ok, refusal
from tests.support.servers import AUTHORIZATION

READINGS = simulate_cable_stayed(rows=600).readings[["D", "T1"]]
TRAINING = {"kind": "deflection", "targets": ["D"], "temperatures": ["T1"], "method": "mlr"}


@pytest.fixture(scope="module")
def client(settings, database):
    with TestClient(create_app(settings, database), "http://test/v1", headers=AUTHORIZATION) as client:
        yield client


def start_training(client, bridge, **more):
    return client.post(f"/models/{bridge}/versions", json=TRAINING | {"bridge": bridge}, **more)


def at_once(*calls):
    ready = threading.Barrier(len(calls))

    def run(call):
        ready.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def test_a_model_deleted_while_it_trains_gives_its_namesake_nothing(client, database):
    bridge = new_bridge(client, READINGS)
    running, waiting = (ok(start_training(client, bridge))["id"] for _ in range(2))
    lease = leases.claim(database, running, 60)
    with database.read() as session:
        job = session.get_one(Job, running)
    commit = train(database, job, lambda *_: None)

    def replace_the_model_at_the_last_moment(*_):
        ok(client.delete(f"/models/{bridge}"))
        ok(start_training(client, bridge))
        return [running]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "scalars", replace_the_model_at_the_last_moment)
        lease.succeed(commit)
    assert ok(client.get(f"/models/{bridge}"))["latest_version"] == 0
    for each in (running, waiting):
        ended = ok(client.get(f"/jobs/{each}"))
        assert (ended["status"], "was deleted" in ended["error"]) == ("cancelled", True)


def test_a_key_that_has_filled_its_queue_leaves_room_for_others(client, settings, monkeypatch):
    monkeypatch.setattr(settings, "max_queued_jobs", 1)
    bridge = new_bridge(client, READINGS)
    for _ in range(2):
        key = ok(client.post("/keys", json={"name": "engineer", "role": "engineer"}))["key"]
        headers = {"Authorization": f"Bearer {key}"}
        ok(start_training(client, bridge, headers=headers))
        assert "This key has 1 " in refusal(start_training(client, bridge, headers=headers), 429)


def race_with_deleting(client, database, deleted):
    bridge = new_bridge(client, READINGS)
    path, model = f"/bridges/{bridge}", f"/models/{bridge}"
    ok(client.patch(f"{path}/channels", json={"name": "D", "alarm": {"high": -1e6}}))
    ok(start_training(client, bridge))
    while Scorer(database).score_due():
        pass
    alarm = ok(client.get(f"/alarms?bridge={bridge}"))["items"][0]["id"]
    event = ok(client.post(f"{path}/events", json={"kind": "works", "start": "2024-01-01T00:00Z"}))["id"]
    answers = at_once(
        lambda: client.delete(f"/{deleted}/{bridge}"),
        lambda: client.delete(f"/{deleted}/{bridge}"),
        lambda: client.patch(path, json={"name": "renamed"}),
        lambda: client.patch(f"{path}/channels", json={"name": "D", "tolerance": 1}),
        lambda: client.post(f"{path}/readings", json=[{"time": "2025-01-01T00:00Z", "D": 1}]),
        lambda: client.post(f"{path}/datasets", content="time,D\n2025-02-01T00:00Z,1\n"),
        lambda: client.post(f"{path}/events", json={"kind": "works", "start": "2024-01-01T00:00Z"}),
        lambda: client.delete(f"{path}/events/{event}"),
        lambda: client.post(f"/alarms/{alarm}/resolve"),
        lambda: client.put(f"{model}/schedule", json={"every": "1d"}),
        lambda: client.delete(f"{model}/live"),
    )
    return [answer.status_code for answer in answers]


@pytest.mark.parametrize("deleted", ["bridges", "models"])
def test_whatever_races_a_deletion_comes_wholly_before_or_after_it(client, database, deleted):
    for _ in range(4):
        statuses = race_with_deleting(client, database, deleted)
        assert sorted(statuses[:2]) == [204, 404]
        assert set(statuses) <= {200, 201, 204, 404}


def test_a_bridge_deleted_while_its_alarm_is_stored_makes_no_deadlock(client, database, monkeypatch, caplog):
    bridge = new_bridge(client, READINGS)
    ok(client.patch(f"/bridges/{bridge}/channels", json={"name": "D", "alarm": {"high": -1e6}}))
    reconcile, deletions = scoring.reconcile, []

    def store_during_the_deletion(session, name, look):
        if name == bridge:
            deletions.append(pool.submit(client.delete, f"/bridges/{bridge}"))
            # Time for it to take every lock that it can get.
            assert not wait(deletions, timeout=0.3).done
        reconcile(session, name, look)

    monkeypatch.setattr(scoring, "reconcile", store_during_the_deletion)
    with ThreadPoolExecutor(1) as pool:
        while Scorer(database).score_due():
            pass
    assert [deletion.result().status_code for deletion in deletions] == [204]
    assert "could not be" not in caplog.text


def test_a_killed_scorers_bridge_is_unknown_until_another_has_judged_it(client, database, monkeypatch):
    def behaviour():
        return ok(client.get(f"/bridges/{bridge}/status"))["behaviour"]

    clock = pd.Timestamp.now("UTC")
    bridge = new_bridge(client, f"time,X\n{(clock - timedelta(minutes=1)).isoformat()},1\n")
    ok(client.patch(f"/bridges/{bridge}/channels", json={"name": "X", "alarm": {"high": 10}}))
    while Scorer(database).score_due():
        pass
    assert behaviour() == "normal"
    ok(client.post(f"/bridges/{bridge}/readings", json=[{"time": clock.isoformat(), "X": 12}]))

    def die_after_a_renewal(*_):
        monkeypatch.setattr(Examiner, "examine", examine)
        Scorer(database).score_due()
        assert behaviour() == "unknown"
        monkeypatch.setattr(scoring, "TURN", timedelta())
        killed.renew_turn()
        raise SystemExit

    monkeypatch.setattr(scoring, "_BRIEF_WAIT", timedelta())
    monkeypatch.setattr(scoring, "TURN", timedelta(hours=1))
    killed = Scorer(database)
    examine = Examiner.examine
    monkeypatch.setattr(Examiner, "examine", die_after_a_renewal)
    with pytest.raises(SystemExit):
        killed.score_due()
    assert behaviour() == "unknown"
    Scorer(database).score_due()
    assert behaviour() == "abnormal"


def test_a_bridge_that_cannot_be_judged_holds_up_none_of_its_batch(client, database, monkeypatch):
    row = f"time,X\n{pd.Timestamp.now('UTC').isoformat()},12\n"
    broken, quiet, ringing = bridges = [new_bridge(client, row) for _ in range(3)]
    for bridge, high in zip(bridges, (20, 20, 10), strict=True):
        ok(client.patch(f"/bridges/{bridge}/channels", json={"name": "X", "alarm": {"high": high}}))
    examine = Examiner.examine
    monkeypatch.setattr(Examiner, "examine", lambda own, name: examine(own, None if name == broken else name))
    while Scorer(database).score_due():
        pass
    found = [ok(client.get(f"/bridges/{each}/status"))["behaviour"] for each in (broken, quiet, ringing)]
    assert found == ["unknown", "normal", "abnormal"]
