"""Accuracy, false flags and detection with default settings, through the API.

Every figure is from rows after the training request's `end`. `--networks` adds `nlstm` on two bridges.
"""

import sys

import numpy as np
import pandas as pd

from app.simulation.cable_stayed import THERMOMETERS, simulate_cable_stayed
from benchmarks.harness import embedded_server, print_table
from tests.support.calls import NIBELUNGEN, SHARED_DATA, as_table, frame, new_bridge, ok, train

SEEDS = {101: "2024-01-01", 102: "2024-04-01", 103: "2024-07-01", 104: "2024-10-01"}
NOISE_MM = 2


class Trial:
    """A bridge's readings, of which models learn the first 80%."""

    def __init__(self, client, readings, request):
        self.client, self.request = client, request
        self.earlier = readings[: len(readings) * 4 // 5]
        self.later = readings[len(readings) * 4 // 5 :]
        self.bridge = new_bridge(client, readings)
        self.end = self.later.index[0]

    def flags(self, method="auto"):
        model = f"{self.bridge}-{method}"
        train(self.client, model, **self.request, bridge=self.bridge, method=method, end=self.end.isoformat())
        return frame(self.client, f"/models/{model}/residual-flags", start=self.end.isoformat())

    def flags_if(self, **changed):
        body = as_table(self.later[[]].assign(**changed))
        flags = pd.DataFrame(
            ok(self.client.post(f"/models/{self.bridge}-auto/residual-flags", json=body))["columns"]
        )
        return flags.assign(time=pd.to_datetime(flags["time"]))

    def found(self, target, step):
        flags = self.flags_if(**{target: self.later[target] + step})
        return flagged(
            flags[(flags["target"] == target) & (flags["time"] >= self.end + pd.Timedelta(days=1))]
        )


def flagged(flags):
    return 100 * float(flags["flagged"].dropna().astype(float).mean())


def mse(flags):
    return float((flags["residual"] ** 2).mean())


def real(client):
    readings = pd.read_csv(SHARED_DATA / "nibelungen_bridge.csv", index_col=0, parse_dates=True)
    trial, rows = Trial(client, readings, NIBELUNGEN), []
    auto, mlr = (trial.flags(method).groupby("target", observed=True) for method in ("auto", "mlr"))
    for target, flags in auto:
        half_sigma = trial.earlier[target].std() / 2
        ratio = (mse(flags) / mse(mlr.get_group(target))) ** 0.5
        rows.append(
            (target, ratio, flagged(flags), trial.found(target, half_sigma), trial.found(target, -half_sigma))
        )
    figures = np.array([row[1:] for row in rows])
    rows.append(
        ("Mean (geometric for the ratio)", np.exp(np.log(figures[:, 0]).mean()), *figures[:, 1:].mean(axis=0))
    )
    print_table(
        ["Response", "RMSE, `auto` / `mlr`", "False flags, %", "+σ/2 found, %", "−σ/2 found, %"], rows
    )


def simulated(client, noise_hours, methods):
    rows = []
    for seed, start in SEEDS.items():
        bridge = simulate_cable_stayed(seed, start=start, noise_mm=NOISE_MM, noise_hours=noise_hours)
        trial = Trial(
            client, bridge.readings, {"kind": "deflection", "targets": ["D"], "temperatures": ["T*"]}
        )
        flags, later = trial.flags(), trial.later
        floor = float(((later["D"] - bridge.truth[later.index]) ** 2).mean())
        faults = [
            trial.flags_if(**{name: value})
            for name in THERMOMETERS
            for value in (np.nan, later[name].iloc[0])
        ]
        judged = 100 * min(fault["flagged"].notna().mean() for fault in faults)
        rivals = [mse(trial.flags(method)) if method == "mlr" or len(rows) < 2 else "" for method in methods]
        found = (trial.found("D", 2 * NOISE_MM) + trial.found("D", -2 * NOISE_MM)) / 2
        rows.append(
            (seed, floor, mse(flags), *rivals, flagged(flags), found, judged, max(map(flagged, faults)))
        )
    errors = [f"`{method}`" for method in ("auto", *methods)]
    faulty = ["Worst thermometer fault: judged, %", "and false flags, %"]
    print_table(["Seed", "Noise floor", *errors, "False flags, %", "2σ step found, %", *faulty], rows)


def main():
    with embedded_server() as server:
        if SHARED_DATA.is_dir():
            real(server.client)
        else:
            print("The real bridge is skipped: ../shared/data is missing.")
        print("Simulated, white noise; errors are MSE in mm²")
        simulated(server.client, 0, ["mlr", "nlstm"] if "--networks" in sys.argv else ["mlr"])
        print("Simulated, noise with an autocorrelation of 0.99")
        simulated(server.client, 16.6, ["mlr"])


if __name__ == "__main__":
    main()
