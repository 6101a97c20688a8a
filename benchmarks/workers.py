"""A batch of single-threaded `auto` trainings on simulated years, with one Celery worker and with two."""

from contextlib import ExitStack

from app.simulation.cable_stayed import simulate_cable_stayed
from benchmarks.harness import print_table, timed
from tests.support.calls import finished, new_bridge, ok, wait_for_scoring
from tests.support.servers import SPANWATCH, Postgres, Process, Redis, Server, wait_until

JOBS = 40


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


def main():
    years = [simulate_cable_stayed(620 + job, rows=52_560).readings.to_parquet() for job in range(JOBS)]
    with Postgres() as postgres, Redis() as redis:
        seconds = {workers: measure(postgres, redis, years, workers) for workers in (1, 2)}
    print_table(
        ["Workers", f"{JOBS} jobs, s", "Times as fast"],
        [(workers, taken, seconds[1] / taken) for workers, taken in seconds.items()],
    )


if __name__ == "__main__":
    main()
