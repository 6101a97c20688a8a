"""A simulated year of one-minute readings over HTTP, beside COPY into a wide PostgreSQL table."""

import statistics

import numpy as np
import pandas as pd
import psycopg
from sqlalchemy import create_engine

from app.simulation.cable_stayed import simulate_cable_stayed
from benchmarks.harness import database_megabytes, each_database, median_seconds, print_table, timed
from tests.support.calls import frame, new_bridge, ok
from tests.support.servers import Postgres

ROWS, REPEATS = 525_600, 5


def year_of_readings():
    coarse = simulate_cable_stayed(seed=7, rows=ROWS // 10 + 1).readings.drop(columns="sun")
    readings = coarse.resample("min").interpolate()[:ROWS]
    return (readings + np.random.default_rng(0).normal(0, 0.05, readings.shape)).round(3)


def measure_copy(url, content, readings):
    columns = ", ".join(f'"{name}" double precision' for name in readings)
    loads = []
    with psycopg.connect(url, autocommit=True) as connection:

        def load():
            with connection.cursor().copy("COPY wide FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(content)

        for _ in range(REPEATS):
            connection.execute(
                f"DROP TABLE IF EXISTS wide; CREATE TABLE wide (time timestamptz PRIMARY KEY, {columns})"
            )
            connection.execute("CHECKPOINT")
            loads.append(timed(load)[0])
        size = connection.execute("SELECT pg_total_relation_size('wide')").fetchone()[0]
    engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    read = median_seconds(lambda: pd.read_sql("SELECT * FROM wide ORDER BY time", engine), 3)
    return statistics.median(loads), size / 1e6, read


def measure_spanwatch(server, content, readings):
    client, before = server.client, database_megabytes(server)
    bridges = [new_bridge(client) for _ in range(REPEATS)]
    loads = [
        timed(lambda b=b: ok(client.post(f"/bridges/{b}/datasets", content=content), 201))[0] for b in bridges
    ]
    path = f"/bridges/{bridges[0]}/readings"
    assert np.array_equal(frame(client, path)[list(readings)], readings)
    return (
        statistics.median(loads),
        (database_megabytes(server) - before) / REPEATS,
        median_seconds(lambda: frame(client, path)),
    )


def main():
    readings = year_of_readings()
    content = readings.to_csv(date_format="%Y-%m-%dT%H:%M:%SZ").encode()
    print(f"{readings.shape[1]} channels × {len(readings):,} rows, {len(content) / 1e6:.0f} MB")
    with Postgres() as postgres:
        results = {"COPY, and SELECT into pandas": measure_copy(postgres.new_database(), content, readings)}
    for database, server in each_database():
        results[f"Spanwatch on {database}"] = measure_spanwatch(server, content, readings)
    load, disk, read = next(iter(results.values()))
    print_table(
        ["", "Load, s", "Times faster", "Disk, MB", "Share", "Read back, s", "Times faster"],
        [(name, a, load / a, b, b / disk, c, read / c) for name, (a, b, c) in results.items()],
    )


if __name__ == "__main__":
    main()
