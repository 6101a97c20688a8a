"""A 1 GB upload: the server's peak memory, and how long other requests wait meanwhile. Linux only."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.harness import embedded_server, peak_megabytes, print_table, timed
from tests.support.calls import new_bridge, ok

ROWS = 500_000


def write(path, writer):
    random, file = np.random.default_rng(0), None
    for part in range(1_000):
        times = pd.date_range("2024-01-01", periods=ROWS, freq="10ms", tz="UTC") + part * ROWS * pd.Timedelta(
            "10ms"
        )
        table = pa.table({"time": times} | {f"A{i}": random.normal(size=ROWS).round(6) for i in range(12)})
        file = file or writer(path, table.schema)
        file.write_table(table)
        if path.stat().st_size > 1e9:
            return file.close()
    return None


def measure(path):
    with embedded_server() as server, ThreadPoolExecutor() as pool, path.open("rb") as file:
        client, waits = server.client, []
        large, other = new_bridge(client), new_bridge(client)
        upload = pool.submit(timed, lambda: ok(client.post(f"/bridges/{large}/datasets", content=file), 201))
        while not upload.done():
            waits.append(
                timed(
                    lambda: ok(
                        client.post(
                            f"/bridges/{other}/readings", json=[{"time": "2024-01-01T00:00Z", "T": 1}]
                        )
                    )
                )[0]
            )
            time.sleep(0.05)
        return (
            path.stat().st_size / 1e9,
            upload.result()[0],
            peak_megabytes(server.process.pid),
            1e3 * np.median(waits),
            round(1e3 * max(waits)),
        )


if __name__ == "__main__":
    rows = []
    for name, writer in (("CSV", pyarrow.csv.CSVWriter), ("Parquet", pyarrow.parquet.ParquetWriter)):
        with TemporaryDirectory() as folder:
            write(Path(folder) / name, writer)
            rows.append((name, *measure(Path(folder) / name)))
    print_table(
        ["On SQLite", "GB", "Seconds", "Peak memory, MB", "Another append: median, ms", "Longest, ms"], rows
    )
