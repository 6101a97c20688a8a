"""What derived channels cost, and what dropping high-rate readings takes and frees. Inputs are simulated."""

import json
import statistics

import pandas as pd

from app.simulation.arch import ambient_frame, simulate_ambient
from app.simulation.cable_stayed import simulate_cable_stayed
from benchmarks.harness import each_database, getting, median_seconds, print_table, timed
from tests.support.calls import define, finished, new_bridge, ok

YEAR, APPENDS, HOURS = 52_560, 96, 6


def derived_channels(client):
    readings = simulate_cable_stayed(seed=610, rows=YEAR + APPENDS).readings
    rows = json.loads(readings[YEAR:].reset_index().to_json(orient="records", date_format="iso"))
    paths, defining = {}, []
    for count in (0, 1, 10):
        bridge = new_bridge(client, readings[:YEAR])
        paths[count] = f"/bridges/{bridge}/readings"
        for number in range(count):
            formula = f"D - at(D, {readings.index[0].isoformat()}) - {number} * T1"
            defining.append(timed(lambda: define(client, bridge, f"d{number}", formula))[0])  # noqa: B023
    yield "Defining one over a year of ten-minute rows, ms", 1e3 * statistics.median(defining)
    seconds = {count: [] for count in paths}
    # In turns, so that a busy moment slows all alike.
    for row in rows:
        for count, path in paths.items():
            seconds[count].append(timed(lambda: ok(client.post(path, json=[row])))[0])  # noqa: B023
    for count, each in seconds.items():
        yield f"Appending a row of 22 channels with {count} derived, ms", 1e3 * statistics.median(each)


def retention(client):
    record = simulate_ambient((1.5, 2.6), sample_rate_hz=100, minutes=60 * HOURS, channels=4, seed=0)
    readings = ambient_frame(record, 100, pd.Timestamp("2024-05-01", tz="UTC"))
    bridge = new_bridge(client, readings)
    path, policy = f"/bridges/{bridge}", {"raw_readings": "30d"}
    yield (
        "Defining a difference of two at 100 Hz, s",
        timed(lambda: define(client, bridge, "B", "A1 - A2"))[0],
    )
    ok(client.delete(f"{path}/derived-channels/B"))
    by_minute = getting(client, f"{path}/readings", every="1min", stat="std")
    yield "Each minute's `std` from raw readings, ms", 1e3 * median_seconds(by_minute)
    seconds, preview = timed(lambda: ok(client.put(f"{path}/retention?dry_run=true", json=policy)))
    yield "Previewing retention, ms", 1e3 * seconds
    job = finished(client, {"id": ok(client.put(f"{path}/retention", json=policy))["job"]})
    assert job["result"]["readings"] == readings.size, job
    yield (
        "Dropping them, with the job's start, s",
        (pd.Timestamp(job["finished_at"]) - pd.Timestamp(job["started_at"])).total_seconds(),
    )
    before = sum(channel["bytes"] for channel in preview["high_rate"])
    yield "Raw readings, MB", before / 1e6
    yield "Their summaries, MB", (before - job["result"]["bytes"]) / 1e6
    yield "Each minute's `std` from summaries, ms", 1e3 * median_seconds(by_minute)


def main():
    figures = {
        name: dict([*derived_channels(server.client), *retention(server.client)])
        for name, server in each_database()
    }
    print_table(
        ["", *figures], [(what, *(each[what] for each in figures.values())) for what in figures["SQLite"]]
    )


if __name__ == "__main__":
    main()
