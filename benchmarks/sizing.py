"""What 1,000 watched bridges take, on PostgreSQL.

Each has 22 simulated channels and an `auto` model. Linux only.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psycopg

from app.simulation.cable_stayed import simulate_cable_stayed
from benchmarks.harness import embedded_server, median_seconds, peak_megabytes, print_table, timed
from tests.support.calls import as_table, finished, new_bridge, ok, wait_for_scoring
from tests.support.jobs import children
from tests.support.servers import Postgres

# Sixteen rounds hold one merge of small blocks.
HISTORY_ROWS, ROUNDS, STEP = 3_000, 16, pd.Timedelta("10min")
# Each look costs the API some of the CPU time that is measured.
_RARELY = {"pause": 0.25, "seconds": 600}


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def main(count=1_000):
    readings = simulate_cable_stayed(640, rows=HISTORY_ROWS + ROUNDS).readings
    readings.index += pd.Timestamp.now("UTC").floor(STEP) - STEP - readings.index[-1]
    request = {"kind": "deflection", "targets": ["D"], "temperatures": ["T*"]}
    jobs_at_once = {"SPANWATCH_PARALLEL_JOBS": "2", "SPANWATCH_JOB_THREADS": "1"}
    with Postgres() as postgres:
        url = postgres.new_database()
        with embedded_server(SPANWATCH_DATABASE_URL=url, **jobs_at_once) as server:
            client, history = server.client, readings[:HISTORY_ROWS].to_parquet()
            bridges = [new_bridge(client, history) for _ in range(count)]
            jobs = [ok(client.post(f"/models/{b}/versions", json=request | {"bridge": b})) for b in bridges]
            assert all(finished(client, job)["status"] == "succeeded" for job in jobs)
            wait_for_scoring(client, **_RARELY)

            def send_and_judge(row):
                body = as_table(readings[row : row + 1])
                with ThreadPoolExecutor(4) as loggers:
                    list(loggers.map(lambda b: ok(client.post(f"/bridges/{b}/readings", json=body)), bridges))
                wait_for_scoring(client, **_RARELY)

            processes = {"API": server.process.pid, "Scorer": children(server, "workers.watcher")[0]}
            before = {name: cpu_seconds(pid) for name, pid in processes.items()}
            rounds = [
                timed(lambda row=row: send_and_judge(row))[0] for row in range(HISTORY_ROWS, len(readings))
            ]
            rows = [("All send a window at once: seconds until all are judged, median", np.median(rounds))]
            rows.append(("and at worst", max(rounds)))
            for name, pid in processes.items():
                rows.append(
                    (f"{name}: CPU a window, ms", 1e3 * (cpu_seconds(pid) - before[name]) / count / ROUNDS)
                )
                rows.append((f"{name}: peak memory, MB", peak_megabytes(pid)))
            listed = ok(client.get("/portfolio", params={"limit": count}))["items"]
            assert {pd.Timestamp(each["judged_until"]) for each in listed} == {readings.index[-1] + STEP}
            rows.append(
                ("A page of `/portfolio`, ms", 1e3 * median_seconds(lambda: client.get("/portfolio")))
            )
            with psycopg.connect(url) as connection:
                size = "SELECT pg_total_relation_size('versions') + pg_total_relation_size('version_files')"
                rows.append(
                    ("Disk a version, kB", round(connection.execute(size).fetchone()[0] / count / 1e3))
                )
    print_table([f"{count:,} bridges", "Value"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
