"""Modal identification: accuracy through the API, and speed beside pyOMA2 and koma.

The peers are not dependencies: `pip install pyoma-2 koma-python` first, or their rows are left out.
"""

import contextlib
import io
import logging
from importlib.util import find_spec

import numpy as np
import pandas as pd
from scipy.signal import resample_poly

from app.analysis.modal.settings import ModalSettings
from app.analysis.modal.window import identify
from app.simulation.arch import FREQUENCIES_HZ, ambient_frame, simulate_ambient
from benchmarks.harness import embedded_server, median_seconds, print_table
from tests.support.calls import SHARED_DATA, finished, new_bridge, ok

PALISADEN, PUBLISHED_HZ = SHARED_DATA / "palisaden_ambient_100hz.parquet", (1.882, 2.421, 2.689)
RATE, BLOCK_ROWS, MAX_ORDER = 20, 40, 50


def analyse(client, bridge, band):
    path = f"/bridges/{bridge}/modal-analyses/m"
    finished(client, ok(client.put(path, json={"channels": ["A*"], "band_hz": band})))
    return ok(client.get(path))["modes"], ok(client.get(f"{path}/windows"))["items"]


def real(client):
    bridge = new_bridge(client)
    ok(
        client.post(
            f"/bridges/{bridge}/datasets?start=2024-01-01T00:00Z&sample_rate=100",
            content=PALISADEN.read_bytes(),
        )
    )
    (modes, windows), rows = analyse(client, bridge, [1, 8]), []
    for hz in PUBLISHED_HZ:
        mode = min(modes, key=lambda mode: abs(mode["frequency_hz"] - hz))
        each = [
            found["frequency_hz"]
            for window in windows
            for found in window["modes"]
            if found["channel"] == mode["channel"]
        ]
        rows.append(
            (
                str(hz),
                100 * abs(mode["frequency_hz"] / hz - 1),
                100 * np.abs(np.array(each) / hz - 1).max(),
                f"{len(each)} of {len(windows)}",
            )
        )
    print_table(["Palisaden, Hz", "Error, %", "Worst window, %", "Found in"], rows)


def simulated(client):
    rows = []
    for truth, channels in ((FREQUENCIES_HZ, 1), (FREQUENCIES_HZ, 3), (FREQUENCIES_HZ, 8), ((), 1), ((), 8)):
        record = simulate_ambient(truth, minutes=240, channels=channels, seed=400 + channels)
        modes, windows = analyse(
            client, new_bridge(client, ambient_frame(record, 50, "2024-01-01")), [0.5, 5]
        )
        pairs = [(min(modes, key=lambda mode, hz=hz: abs(mode["frequency_hz"] - hz)), hz) for hz in truth]
        stray = sum(found["channel"] is None for window in windows for found in window["modes"])
        errors = [
            max((100 * abs(error) for error in each), default="")
            for each in (
                [m["frequency_hz"] / hz - 1 for m, hz in pairs],
                [m["damping_ratio"] / 0.012 - 1 for m, _ in pairs],
            )
        ]
        rows.append((len(truth), channels, len(modes), *errors, stray))
    print_table(
        [
            "Simulated modes",
            "Channels",
            "Tracked",
            "Frequency error, %",
            "Damping error, %",
            "Stray modes in 24 windows",
        ],
        rows,
    )


def with_koma(window):
    from koma import clustering, oma

    orders = np.arange(2, MAX_ORDER + 1, 2)
    poles, shapes, by_pole = oma.covssi(window.T, RATE, BLOCK_ROWS, orders, showinfo=False)
    stable = oma.find_stable_poles(poles, shapes, by_pole, 2)
    return clustering.PoleClusterer(*stable[:3], min_cluster_size=5, min_samples=3).postprocess()


def with_pyoma(window):
    from pyoma2.algorithms import SSI
    from pyoma2.setup import SingleSetup

    setup = SingleSetup(window.T, RATE)
    algorithm = SSI(name="ssi", method="cov", br=BLOCK_ROWS, ordmax=MAX_ORDER, step=2)
    setup.add_algorithms(algorithm)
    # Without its picking, which can only flatter it.
    setup.run_by_name("ssi")


def speed():
    windows = np.split(
        resample_poly(pd.read_parquet(PALISADEN).to_numpy(float).T, 1, 100 // RATE, axis=1), 9, axis=1
    )
    settings = ModalSettings(band_hz=(1, 8), block_rows=BLOCK_ROWS, max_order=MAX_ORDER)
    tools = {"Spanwatch": lambda window: identify(window, RATE, settings)}
    tools |= {name: tool for name, tool in (("koma", with_koma), ("pyoma2", with_pyoma)) if find_spec(name)}
    logging.disable()
    with contextlib.redirect_stderr(io.StringIO()):
        seconds = {
            name: median_seconds(lambda tool=tool: list(map(tool, windows))) / 9
            for name, tool in tools.items()
        }
    print_table(
        ["Tool", "ms a window", "Spanwatch is faster by"],
        [(name, 1e3 * s, s / seconds["Spanwatch"]) for name, s in seconds.items()],
    )


if __name__ == "__main__":
    with embedded_server() as server:
        simulated(server.client)
        if SHARED_DATA.is_dir():
            real(server.client)
    if SHARED_DATA.is_dir():
        speed()
