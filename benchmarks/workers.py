"""A batch of single-threaded `auto` trainings on simulated years, with one Celery worker and with two."""

import os
import subprocess
import sys
from contextlib import ExitStack

from app.simulation.cable_stayed import simulate_cable_stayed
from benchmarks.harness import print_table, timed
from tests.support.calls import finished, new_bridge, ok, wait_for_scoring
from tests.support.servers import SPANWATCH, Postgres, Process, Redis, Server, wait_until

JOBS = 40
_BARE = """
from app.simulation.cable_stayed import simulate_cable_stayed
from tests.support.monitors import train_deflection
for seed in range(8):
    train_deflection(simulate_cable_stayed(seed, rows=52_560).readings)
"""


def train_all(client, bridges):
    request = {"kind": "deflection", "targets": ["D"], "temperatures": ["T*"]}
    jobs = [ok(client.post(f"/models/{b}/versions", json=request | {"bridge": b})) for b in bridges]
    assert all(finished(client, job)["status"] == "succeeded" for job in jobs)


def measure(postgres, redis, years, workers):
    """From the first request to the last version, on fresh workers."""
    environment = {
        "SPANWATCH_DATABASE_URL": postgres.new_database(),
        "SPANWATCH_REDIS_URL": redis.url,
        "SPANWATCH_PARALLEL_JOBS": "1",
        "SPANWATCH_JOB_THREADS": "1",
    }
    with Process([SPANWATCH, "migrate"], environment) as migration:
        assert migration.process.wait() == 0, migration.output
    with Server(environment) as server, ExitStack() as stack:
        for _ in range(workers):
            stack.enter_context(Process([SPANWATCH, "worker"], environment))
        bridges = [new_bridge(server.client, year) for year in years]
        wait_until(lambda: len(ok(server.client.get(f"{server.address}/readyz"))["workers"]) == workers)
        wait_for_scoring(server.client)
        return timed(lambda: train_all(server.client, bridges))[0]


def machine_gain():
    """The most that two workers could gain here: two bare processes that train, beside one."""

    def seconds(count):
        environment = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        command = [sys.executable, "-c", _BARE]
        processes = [subprocess.Popen(command, env=environment) for _ in range(count)]
        return timed(lambda: [process.wait() for process in processes])[0]

    return 2 * seconds(1) / seconds(2)


def main():
    years = [simulate_cable_stayed(620 + job, rows=52_560).readings.to_parquet() for job in range(JOBS)]
    with Postgres() as postgres, Redis() as redis:
        seconds = {workers: measure(postgres, redis, years, workers) for workers in (1, 2)}
    print_table(
        ["Workers", f"{JOBS} jobs, s", "Times as fast"],
        [
            *((workers, taken, seconds[1] / taken) for workers, taken in seconds.items()),
            ("Two bare processes, beside one", "", machine_gain()),
        ],
    )


if __name__ == "__main__":
    main()
