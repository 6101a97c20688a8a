"""A server to measure, a stopwatch, and tables to paste into the docs."""

import re
import statistics
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from tests.support.servers import Postgres, Server

RELEASED = "76b1063"


@contextmanager
def embedded_server(**environment):
    with TemporaryDirectory() as folder, Server({"SPANWATCH_DATA_DIR": folder} | environment) as server:
        yield server


@contextmanager
def released_code():
    """The environment in which a server runs release 0.1.0, from this clone's history."""
    with TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASED], cwd=Path(__file__).parents[1])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield {"PYTHONPATH": folder}


def each_database(**environment):
    """A fresh server on each database in turn, with that one's name."""
    with embedded_server(**environment) as server:
        yield "SQLite", server
    with (
        Postgres() as postgres,
        embedded_server(SPANWATCH_DATABASE_URL=postgres.new_database(), **environment) as server,
    ):
        yield "PostgreSQL", server


def database_megabytes(server):
    if url := server.environment.get("SPANWATCH_DATABASE_URL"):
        with psycopg.connect(url) as connection:
            return connection.execute("SELECT pg_database_size(current_database())").fetchone()[0] / 1e6
    return Path(server.environment["SPANWATCH_DATA_DIR"], "spanwatch.db").stat().st_size / 1e6


def peak_megabytes(pid):
    """Linux only."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024


def getting(client, path, **query):
    """An action that receives an answer to its last byte and drops it, so that no client's buffer is
    timed.
    """

    def get():
        with client.stream("GET", path, params=query) as response:
            assert response.status_code == 200, response.read()
            assert sum(map(len, response.iter_raw()))

    return get


def posting(client, path, content):
    return lambda: client.post(
        path, content=content, headers={"Content-Type": "application/json"}
    ).raise_for_status()


def timed(action):
    started = time.perf_counter()
    result = action()
    return time.perf_counter() - started, result


def median_seconds(action, repeats=5, prepare=lambda: None):
    """`prepare` runs before each repeat, and is not timed."""
    seconds = []
    for _ in range(repeats):
        prepare()
        seconds.append(timed(action)[0])
    return statistics.median(seconds)


def print_table(header, rows):
    def cell(value):
        return f"{value:.3g}" if isinstance(value, float) else str(value)

    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(cell, row)), "|")
    print(flush=True)
