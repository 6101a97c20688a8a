"""A simulated day of eight channels at 100 Hz, from a Parquet file to tracked modes, beside a plain script.

The script needs `pip install pyoma-2`. It is told the modes' frequencies, stores nothing, and its imports are
not timed. Spanwatch is told only the band.
"""

import argparse
import contextlib
import io
import logging
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.parquet as parquet

from app.simulation.arch import FREQUENCIES_HZ, ambient_frame, simulate_ambient
from benchmarks.harness import each_database, print_table, timed
from benchmarks.modal import BLOCK_ROWS, MAX_ORDER, RATE, analyse, history
from tests.support.calls import new_bridge, ok

SAMPLE_RATE, CHANNELS, WINDOW_SAMPLES = 100, 8, 60_000
# For this band, Spanwatch's defaults are the script's rate, block rows and orders.
BAND_HZ = [0.5, 8]


def with_script(path):
    """Each mode's frequencies, window by window."""
    from pyoma2.algorithms import SSI
    from pyoma2.setup import SingleSetup

    table = parquet.read_table(path, columns=[f"A{i + 1}" for i in range(CHANNELS)])
    found = []
    for first in range(0, len(table), WINDOW_SAMPLES):
        setup = SingleSetup(np.column_stack(table.slice(first, WINDOW_SAMPLES).columns), SAMPLE_RATE)
        setup.decimate_data(q=SAMPLE_RATE // RATE)
        algorithm = SSI(name="ssi", method="cov", br=BLOCK_ROWS, ordmax=MAX_ORDER, step=2)
        setup.add_algorithms(algorithm)
        setup.run_by_name("ssi")
        setup.mpe("ssi", sel_freq=list(FREQUENCIES_HZ), order_in=MAX_ORDER // 2 + 1)
        found.extend(algorithm.result.Fn)
    return [np.array([hz for hz in found if abs(hz / truth - 1) < 0.05]) for truth in FREQUENCIES_HZ]


def through_api(client, path):
    bridge = new_bridge(client)
    with path.open("rb") as file:
        ok(client.post(f"/bridges/{bridge}/datasets", content=iter(partial(file.read, 2**20), b"")), 201)
    modes, windows = analyse(client, bridge, BAND_HZ)
    return [history(mode, windows) for mode in modes]


def accuracy(histories):
    errors = np.concatenate([each / hz - 1 for each, hz in zip(histories, FREQUENCIES_HZ, strict=True)])
    return len(errors), 100 * np.sqrt(np.mean(errors**2))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, default=24)
    parser.add_argument("--seed", type=int, default=900)
    arguments = parser.parse_args()
    import pyoma2.algorithms  # noqa: F401

    logging.disable()
    with TemporaryDirectory() as folder:
        path = Path(folder, "day.parquet")
        record = simulate_ambient(
            sample_rate_hz=SAMPLE_RATE, minutes=60 * arguments.hours, channels=CHANNELS, seed=arguments.seed
        )
        ambient_frame(record, SAMPLE_RATE, "2024-01-01").to_parquet(path)
        with contextlib.redirect_stderr(io.StringIO()):
            script_seconds, found = timed(lambda: with_script(path))
        rows = [("pyarrow and pyOMA2", script_seconds, 1, *accuracy(found))]
        for database, server in each_database():
            for which in ("a new server's first job", "a later job"):
                seconds, found = timed(partial(through_api, server.client, path))
                rows.append((f"{database}, {which}", seconds, script_seconds / seconds, *accuracy(found)))
    print_table(["From file to modes", "Seconds", "Times faster", "Modes found", "RMS error, %"], rows)


if __name__ == "__main__":
    main()
