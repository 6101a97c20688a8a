"""Residual spread, false flags and detection on simulated arches, through the API with default settings."""

import numpy as np
import pandas as pd

from app.simulation.arch import FREQUENCIES_HZ, MODES, simulate_arch
from benchmarks.harness import embedded_server, print_table
from tests.support.calls import SHARED_DATA, as_table, frame, new_bridge, ok, train

REQUEST = {"kind": "frequency", "targets": ["f?"], "temperatures": ["T*"]}


def by_mode(flags, column):
    return flags.pivot(index="time", columns="target", values=column).astype(float)


def trial(client, readings, end, change, **request):
    """The later rows' residuals; per cent of them flagged in any mode; and per cent flagged after a
    change.
    """
    bridge = new_bridge(client, readings)
    later = readings[end:].dropna(how="all")
    train(client, bridge, **REQUEST | request, bridge=bridge, end=end.isoformat())
    healthy = frame(client, f"/models/{bridge}/residual-flags", start=end.isoformat())
    changed = ok(
        client.post(f"/models/{bridge}/residual-flags", json=as_table(later[MODES] * (1 + np.array(change))))
    )
    found = by_mode(pd.DataFrame(changed["columns"]), "flagged")[24:]
    return by_mode(healthy, "residual"), 100 * by_mode(healthy, "flagged").max(axis=1).mean(), 100 * found


def years(client):
    rows = []
    for seed in (201, 202, 203):
        arch = simulate_arch(seed)
        end = arch.readings.index[365 * 24]
        for method in ("auto", "lasso"):
            residuals, false, found = trial(client, arch.readings, end, -0.004, method=method, traffic=["R*"])
            spread = residuals.std().to_numpy()
            ratios = (
                (spread / arch.readings[MODES][end:].std()).max(),
                (spread / (0.0015 * np.array(FREQUENCIES_HZ))).max(),
            )
            rows.append((seed, f"`{method}`", *ratios, false, found.mean().min()))
    print_table(["Seed", "Method", "Spread / raw", "Spread / noise", "False flags, %", "0.4% found, %"], rows)


def one_winter(client):
    """3,000 rows with gaps from November on, erratic frost, no traffic channel, and a hotter summer to
    judge.
    """
    rows = []
    for seed in (211, 212, 213):
        readings = simulate_arch(seed, days=300, start="2023-11-10", frost_scatter=0.4).readings.drop(
            columns=["T8", "R1", "R2", "R3"]
        )
        random = np.random.default_rng(seed)
        readings = readings[np.repeat(random.random(300) < 0.8, 24) & (random.random(len(readings)) < 0.8)]
        _, false, found = trial(client, readings, readings.index[3_000], [-0.01, -0.03, -0.01, -0.015])
        rows.append((seed, false, found.max(axis=1).mean()))
    print_table(["Seed", "False flags, %", "1–3% found, %"], rows)


def mast(client):
    rows = []
    bridge = new_bridge(client, (SHARED_DATA / "mast_hourly.csv").read_bytes(), timezone="UTC")
    for method in ("auto", "lasso"):
        request = REQUEST | {
            "temperatures": ["Pt100*"],
            "traffic": ["rms*"],
            "end": "2026-06-18",
            "method": method,
        }
        train(client, method, **request, bridge=bridge)
        flags = frame(client, f"/models/{method}/residual-flags", start="2026-06-18")
        spread = by_mode(flags, "residual").std() / by_mode(flags, "measured").std()
        rows.append((f"`{method}`", *spread, 100 * by_mode(flags, "flagged").max(axis=1).mean()))
    print_table(["Mast", "Spread / raw: f1", "f2", "f3", "False flags, %"], rows)


if __name__ == "__main__":
    with embedded_server() as server:
        if SHARED_DATA.is_dir():
            mast(server.client)
        one_winter(server.client)
        years(server.client)
