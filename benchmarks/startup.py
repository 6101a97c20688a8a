"""From a command's start to its first answer."""

import os
import statistics
import subprocess
import time
from tempfile import TemporaryDirectory

from app.simulation.cable_stayed import simulate_cable_stayed
from benchmarks.harness import embedded_server, median_seconds, print_table, timed
from tests.support.calls import new_bridge, ok, train
from tests.support.servers import SPANWATCH, Postgres


def first_answer(**environment):
    """Seconds until a call that needs the key and the database is answered."""
    started = time.perf_counter()
    with embedded_server(**environment) as server:
        ok(server.client.get("/bridges"))
        return time.perf_counter() - started


def first_trainings():
    """The first job starts a process and imports its libraries. The second finds them ready."""
    with embedded_server() as server:
        bridge = new_bridge(server.client, simulate_cable_stayed(630, rows=52_560).readings)
        request = {"kind": "deflection", "bridge": bridge, "targets": ["D"], "temperatures": ["T*"]}
        return [timed(lambda: train(server.client, "m", **request))[0] for _ in range(2)]


def demo():
    """Seconds to the first model's error, and to the end."""
    started = time.perf_counter()
    environment = os.environ | {"PYTHONUNBUFFERED": "1"}
    command = [SPANWATCH, "demo", "--exit", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        results = [time.perf_counter() - started for line in process.stdout if "RMSE" in line]
    assert process.returncode == 0
    return results[0], time.perf_counter() - started


def main():
    with Postgres() as postgres, TemporaryDirectory() as folder:
        url = postgres.new_database()
        starts = {
            "a new SQLite database": first_answer,
            "an existing one": lambda: first_answer(SPANWATCH_DATA_DIR=folder),
            "a new PostgreSQL database": lambda: first_answer(SPANWATCH_DATABASE_URL=postgres.new_database()),
            "an existing one there": lambda: first_answer(SPANWATCH_DATABASE_URL=url),
        }
        rows = [
            (f"`spanwatch serve` answers, on {name}", statistics.median(start() for _ in range(5)))
            for name, start in starts.items()
        ]
    rows += zip(
        ("A server's first `auto` training, on a year", "and its second"), first_trainings(), strict=True
    )
    helping = median_seconds(lambda: subprocess.check_output([SPANWATCH, "--help"]))
    first, whole = demo()
    rows += [
        ("`spanwatch --help`", helping),
        ("`spanwatch demo`: the first result", first),
        ("and its end", whole),
    ]
    print_table(["Start", "Seconds"], rows)


if __name__ == "__main__":
    main()
