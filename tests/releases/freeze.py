"""Stores a release's data on each database as fixtures: `python -m tests.releases.freeze`, once a release."""

import argparse
import gzip
import json
import re
import sqlite3
import subprocess
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from app.estimates.kind import COST
from app.monitors.kind import MONITOR
from app.readings import holding
from app.simulation.arch import ambient_frame, simulate_ambient, simulate_arch
from app.simulation.cable_stayed import simulate_cable_stayed
from app.simulation.dam import simulate_dam
from app.simulation.portfolio import simulate_portfolio
from tests.support.calls import alarms_of, as_table, finished, ok, send_table, train, wait_for_scoring
from tests.support.servers import Postgres, Server, postgres_programs

# Each `add_*` returns the calls whose answers must never change: a path, and a body if it is a POST.


def add_readings(client):
    readings = simulate_arch(days=14, start="2024-01-10").readings[["T1", "T4", "T8", "R1", "f1", "f2"]]
    ok(client.put("/bridges/b", json={"timezone": "UTC"}))
    # Enough that most have been cut into blocks, and the last are still held.
    appended = holding.SLOTS + 20
    ok(client.post("/bridges/b/datasets", content=readings[:-appended].to_csv()))
    for row in range(len(readings) - appended, len(readings)):
        ok(client.post("/bridges/b/readings", json=as_table(readings[row : row + 1])))
    ambient = ambient_frame(simulate_ambient([2], 0.012, 10, 10, 1), 10, "2024-01-10")
    ok(client.post("/bridges/b/datasets", content=ambient.to_csv()))
    settings = {"channels": ["A1"], "band_hz": [1, 4]}
    finished(client, ok(client.put("/bridges/b/modal-analyses/m", json=settings)))
    paths = ("readings?every=6h", "readings?channel=f1", "modal-analyses/m")
    return [(f"/bridges/b/{path}", None) for path in paths]


def add_monitors(client):
    request = {"bridge": "b", "temperatures": ["T*"], "traffic": ["R1"], "end": "2024-01-22"}
    request["options"] = {"units": 4, "epochs": 5}
    names = []
    for kind, methods in MONITOR.methods.items():
        targets = ["f1", "f2"] if kind == "frequency" else ["f1"]
        for method in methods:
            names.append(f"{kind}-{method}")
            train(client, names[-1], kind=kind, method=method, targets=targets, **request)

    # No regression fits this target, so `auto` takes trees, and given time a network too.
    readings = simulate_cable_stayed(rows=1_500, start="2024-05-01").readings[["T1", "T18"]].round(1)
    first, second = ((readings - readings.mean()) / readings.std()).to_numpy().T
    readings["D"] = (20 * np.abs(first - second) + 10 * np.abs(first)).round(1)
    ok(client.put("/bridges/bent"))
    ok(client.post("/bridges/bent/datasets", content=readings.to_parquet()))
    request = {"kind": "deflection", "bridge": "bent", "targets": ["D"], "temperatures": ["T*"]}
    train(client, "trees", **request)
    train(client, "blend", **request, options={"budget_seconds": 120, "units": 16, "epochs": 60})
    return [(f"/models/{name}/residual-flags", None) for name in (*names, "trees", "blend")]


def add_long_record(client):
    """The water's effect grows with the warmth of the last week, so `auto` takes every kind of term."""
    readings = simulate_dam(years=8)
    readings["D"] += (readings["level"] - 215) * readings["T"].ewm(8).mean() / 20
    ok(client.put("/bridges/dam"))
    ok(client.post("/bridges/dam/datasets", content=readings.round(2).to_parquet()))
    inputs = {"temperatures": ["T"], "extra_inputs": ["level"]}
    train(client, "dam", kind="deflection", bridge="dam", targets=["D"], **inputs)
    return [("/models/dam/residual-flags?start=2012-12-01T00:00Z", None)]


def add_costs(client):
    portfolio = simulate_portfolio(bridges=60, records=260)
    records = portfolio.records
    # Only trees can follow this, so `auto` takes them.
    soil, depth = np.random.default_rng(0).uniform(-1, 1, (2, len(records))).round(2)
    cost = (records["cost"] * np.where((soil > 0) & (depth > 0), 6, 1)).round(2)
    send_table(client, "/inspections", portfolio.inspections)
    send_table(client, "/cost-records", records.assign(soil=soil, depth=depth, cost=cost))
    calls = [("/cost-records?limit=3", None), ("/budget-forecasts/1/works", None)]
    item = {"bridge": "N00003", "year": 2026, "soil": 0.5, "depth": 0.5}
    for method in COST.methods["cost"]:
        train(client, method, kind="cost", method=method, options={"units": 4, "steps": 30, "trials": 2})
        calls.append((f"/models/{method}/cost-estimates", {"items": [item]}))
    finished(client, ok(client.post("/models/auto/budget-forecasts", json={"start_year": 2025, "years": 2})))
    return calls


def add_alarms(client):
    """In the last days, two deflections step, a thermometer sticks, and a tilt passes its limit."""
    simulated = simulate_cable_stayed(seed=41, rows=24 * 144, start="2024-08-01").readings
    readings = simulated[["T1", "T5", "T9", "T13", "T17", "T18", "D"]].assign(
        D2=-0.5 * simulated["D"], tilt=1.0
    )
    readings.loc["2024-08-21":, "D"] += 80
    readings.loc["2024-08-22":, "D2"] += 60
    readings.loc["2024-08-23":, "T5"] = readings.loc["2024-08-23", "T5"].iloc[0]
    readings.loc["2024-08-24":, "tilt"] = 10
    ok(client.put("/bridges/alarmed"))
    ok(client.post("/bridges/alarmed/datasets", content=readings.round(2).to_parquet()))
    request = {"kind": "deflection", "bridge": "alarmed", "targets": ["D", "D2"], "temperatures": ["T*"]}
    train(client, "alarmed", **request, end="2024-08-19T00:00Z")
    ok(client.patch("/bridges/alarmed/channels", json={"name": "tilt", "alarm": {"high": 9}}))
    structural = {alarm["channel"]: alarm["id"] for alarm in alarms_of(client, "alarmed", "structural")}
    ok(client.post(f"/alarms/{structural['D']}/acknowledge", json={"note": "Inspection booked"}))
    resolution = {"cause": "bearing seized", "work_order": "WO-1042", "note": "Bearing freed"}
    ok(client.post(f"/alarms/{structural['D2']}/resolve", json=resolution))
    alarms = ok(client.get("/alarms?bridge=alarmed"))["items"]
    return [("/alarms", None), *((f"/alarms/{alarm['id']}", None) for alarm in alarms)]


def fill(environment):
    with Server(environment) as server:
        client = server.client
        parts = (add_readings, add_monitors, add_long_record, add_costs, add_alarms)
        calls = [call for add in parts for call in add(client)]
        wait_for_scoring(client)
        calls = [("POST" if body else "GET", path, body) for path, body in calls]
        return [
            [method, path, body, ok(client.request(method, path, json=body))] for method, path, body in calls
        ]


def freeze_sqlite(environment):
    answers = fill(environment)
    with closing(sqlite3.connect(Path(environment["SPANWATCH_DATA_DIR"], "spanwatch.db"))) as database:
        database.executescript("DELETE FROM workers; VACUUM;")
        return database.serialize(), answers


def freeze_postgresql(environment):
    """As plain SQL, which any later PostgreSQL loads."""
    with Postgres("fsync=off") as postgres:
        url = postgres.new_database()
        answers = fill(environment | {"SPANWATCH_DATABASE_URL": url})
        command = [postgres_programs() / "pg_dump", "--no-owner", "--exclude-table-data=workers", url]
        # Only recent builds of psql know these lines.
        return re.sub(rb"(?m)^\\(un)?restrict \w+$", b"", subprocess.check_output(command)), answers


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", default=version("spanwatch"))
    parser.add_argument("--code", type=Path, help="a checkout of the release to run; default: this one")
    arguments = parser.parse_args()
    code = {"PYTHONPATH": str(arguments.code.resolve())} if arguments.code else {}
    for name, freeze in (("sqlite", freeze_sqlite), ("postgresql", freeze_postgresql)):
        with TemporaryDirectory() as folder:
            data, answers = freeze({"SPANWATCH_DATA_DIR": folder} | code)
        for part, content in (("db", data), ("answers", json.dumps(answers).encode())):
            # Never over an earlier fixture.
            with Path(__file__).with_name(f"{arguments.release}-{name}.{part}.gz").open("xb") as file:
                file.write(gzip.compress(content))


if __name__ == "__main__":
    main()
