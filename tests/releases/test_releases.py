"""Each release's stored data, with a version of every method, opens in this code and answers the same."""

import gzip
import json
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import psycopg
import pytest
from sqlalchemy import make_url

from app.analysis.core.artifacts import Variant
from app.analysis.training.train import HeldOut
from app.analysis.training.upgrade import upgrade_monitor
from app.bridges.service import ANYTHING, touched_since
from app.core import schema
from app.core.database import Database
from app.kinds.registry import KINDS
from tests.support.calls import alarms_of, ok
from tests.support.servers import Server, postgres_programs

FOLDER = Path(__file__).parent
# Stored versions keep their control values, and are given today's limits.
DETECTION = ("lower", "upper", "score", "flagged", "reason")
# `freeze.py` stores these, so the next release's fixtures will hold them.
UNRELEASED = {"SlowMemory", "Spline", "WarmedSpline"}
FIXTURES = sorted(path.name.removesuffix(".db.gz") for path in FOLDER.glob("*.db.gz"))


def unpack(fixture, part):
    return gzip.decompress((FOLDER / f"{fixture}.{part}.gz").read_bytes())


def restore(fixture, folder, request):
    """Puts a fixture into a new database, and gives the environment that points a server at it."""
    if not fixture.endswith("postgresql"):
        (folder / "spanwatch.db").write_bytes(unpack(fixture, "db"))
        return {"SPANWATCH_DATA_DIR": str(folder)}
    url = request.getfixturevalue("postgres").new_database()
    command = [postgres_programs() / "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", url]
    subprocess.run(command, input=unpack(fixture, "db"), check=True, stdout=subprocess.DEVNULL)
    return {"SPANWATCH_DATA_DIR": str(folder), "SPANWATCH_DATABASE_URL": url}


def connect(environment):
    url, folder = environment.get("SPANWATCH_DATABASE_URL"), Path(environment["SPANWATCH_DATA_DIR"])
    return closing(psycopg.connect(url) if url else sqlite3.connect(folder / "spanwatch.db"))


def assert_forecast_and_plan_open(client):
    (planned,) = ok(client.get("/planned-works"))["items"]
    assert (planned["year"], planned["probability"], planned["cost"]) == (2030, 0.75, 12.5)
    assert ok(client.get("/bridges/N00003/status"))["planned_work"] == planned
    assert ok(client.get("/budget-forecasts"))["items"][0]["adopted"] == ["defer"]
    for part in ("workbook", "years?format=csv", "costs"):
        assert client.get(f"/budget-forecasts/1/{part}").is_success
    works = ok(client.get("/budget-forecasts/1"))["scenarios"][0]["works"]
    adopted = ok(client.post("/budget-forecasts/1/adopt", json={"scenario": "act now"}))
    assert 0 < adopted["planned_works"] == sum(work["probability"] >= 0.5 for work in works) < len(works)
    ok(client.delete(f"/adoptions/{adopted['adoption']}"))
    assert ok(client.get("/planned-works"))["items"] == [planned]


def assert_holds(now, then, where):
    """Answers may gain fields. Numbers may differ in their last served digit, as processors round."""
    if isinstance(then, dict):
        for name, value in then.items():
            if "residual-flags" in where and name in DETECTION:
                continue
            assert_holds(now[name], value, f"{where}.{name}")
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair, where)
    else:
        assert now == (pytest.approx(then, rel=1e-6, abs=2e-6) if isinstance(then, float) else then), where


@pytest.mark.parametrize("fixture", FIXTURES)
def test_a_releases_data_opens_and_predicts_the_same(fixture, tmp_path, request):
    environment = restore(fixture, tmp_path, request)
    with connect(environment) as stored:
        stored.execute(
            "INSERT INTO planned_works (bridge, forecast, scenario, year, probability, cost, currency) "
            "VALUES ('N00003', 1, 'defer', 2030, 0.75, 12.5, 'EUR')"
        )
        stored.commit()
    with Server(environment) as server:
        assert_forecast_and_plan_open(server.client)
        for method, path, body, then in json.loads(unpack(fixture, "answers")):
            if not path.startswith("/alarms"):
                assert_holds(ok(server.client.request(method, path, json=body)), then, path)
        for model in ok(server.client.get("/models"))["items"]:
            assert server.client.get(f"/models/{model['name']}/versions/1/report").is_success


@pytest.mark.parametrize("fixture", [name for name in FIXTURES if "-" in name])
def test_stored_alarms_keep_their_notes_and_stored_versions_get_the_new_detection(fixture, tmp_path, request):
    """Bridge `alarmed` has steps of 80 in D, acknowledged, and of 60 in D2, resolved."""
    stored = [
        then for _, path, _, then in json.loads(unpack(fixture, "answers")) if path.startswith("/alarms/")
    ]
    with Server(restore(fixture, tmp_path, request)) as server:
        client = server.client
        structural = alarms_of(client, "alarmed", "structural")
        assert [(each["channel"], each["state"], each["pattern"], each["size"]) for each in structural] == [
            ("D", "acknowledged", "step", pytest.approx(80, abs=8)),
            ("D2", "cleared", "step", pytest.approx(60, abs=8)),
        ]
        for then in stored:
            now = ok(client.get(f"/alarms/{then['id']}"))
            assert now["history"][: len(then["history"])] == then["history"]
            for name in ("kind", "channel", "cause", "work_order", "is_withdrawn", "raised_at"):
                assert now[name] == then[name]
            if then["channel"] in ("T5", "tilt", None):
                assert (now["state"], now["ended_at"]) == (then["state"], then["ended_at"])
        assert len(ok(client.get("/alarms?bridge=alarmed"))["items"]) == sum(
            each["bridge"] == "alarmed" for each in stored
        )
        trends = ok(client.get("/bridges/alarmed/trends"))["items"]
        assert [each["offset"] for each in trends] == pytest.approx([80, 60], abs=8)
        assert ok(client.get("/models/alarmed/versions/1"))["detection"]["D"]["wander_per_root_day"] > 0


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_fixtures_hold_every_method_and_every_stored_class(database, tmp_path_factory, request):
    methods, tags, with_trees = set(), set(), set()
    for fixture in (name for name in FIXTURES if name.endswith(database)):
        folder = tmp_path_factory.mktemp("release")
        with connect(restore(fixture, folder, request)) as stored:
            rows = stored.execute(
                "SELECT CAST(request AS TEXT), content FROM versions "
                "JOIN version_files ON version_id = id WHERE name = 'model.json'"
            ).fetchall()
        for text, content in rows:
            asked = json.loads(text)
            methods.add((asked["kind"], asked["method"]))
            tags.update(re.findall(r'"variant":"([^"]+)"', content.decode()))
            if b'"$file"' in content:
                with_trees.add((asked["kind"], asked["method"]))
    remedy = "Add it in freeze.py, and freeze again under another --release."
    assert methods == {(name, method) for name, kind in KINDS.items() for method in kind.methods[name]}, (
        remedy
    )
    # Other tests declare variants of their own.
    known = {tag for tag, each in Variant.by_tag.items() if each.__module__.startswith("app.")}
    assert tags == known - UNRELEASED, remedy
    assert with_trees >= {("deflection", "auto"), ("cost", "auto")}


def test_a_change_in_a_stored_versions_final_period_is_not_taken_for_its_wander(tmp_path, request):
    """With `refit: false`, that period comes after training."""
    restore("0.1.0-sqlite", tmp_path, request)
    with closing(sqlite3.connect(tmp_path / "spanwatch.db")) as stored:
        query = (
            "SELECT name, content FROM version_files JOIN versions ON version_id = id WHERE model = 'alarmed'"
        )
        files = dict(stored.execute(query))
    held_out = HeldOut.from_files(files, "held_out")
    later = np.arange(len(held_out.times)) > len(held_out.times) / 3
    stepped = held_out.model_copy(
        update={"measured": held_out.measured | {"D": held_out.measured["D"] + 100 * later}}
    )
    healthy, changed = (
        upgrade_monitor(files | each.to_files("held_out"), 0.2, 0.002)[1]["D"] for each in (held_out, stepped)
    )
    assert changed.limit < 1.5 * healthy.limit
    assert changed.shift_limit < 1.5 * healthy.shift_limit


def test_what_a_release_had_swept_away_still_counts_as_changed(tmp_path, request):
    restore("0.1.0-sqlite", tmp_path, request)
    with closing(sqlite3.connect(tmp_path / "spanwatch.db")) as stored, stored:
        stored.execute("DELETE FROM touches WHERE revision <= 5")
    database = Database(make_url(f"sqlite:///{tmp_path}/spanwatch.db"))
    schema.migrate(database)
    with database.read() as session:
        assert [ANYTHING in touched_since(session, "b", seen) for seen in (4, 5)] == [True, False]
    database.engine.dispose()
