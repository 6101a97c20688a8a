"""An arch bridge whose modes are found from raw acceleration, and whose repaving shows in their history."""

import pandas as pd

from app.demo.tour import Tour
from app.simulation.arch import FREQUENCIES_HZ, ambient_frame, simulate_ambient, simulate_arch


def show(tour: Tour) -> None:
    tour.heading("Valley arch (simulated): an hour of raw acceleration from four sensors")
    tour.call("PUT", "/bridges/valley", json={"name": "Valley arch (simulated)", "timezone": "UTC"})
    record = ambient_frame(simulate_ambient(minutes=60), 50, "2024-12-30T23:00")
    tour.call("POST", "/bridges/valley/datasets", content=record.to_parquet())
    tour.wait_for(
        tour.call(
            "PUT", "/bridges/valley/modal-analyses/modes", json={"channels": ["A*"], "band_hz": [0.5, 5]}
        )
    )
    modes = tour.call("GET", "/bridges/valley/modal-analyses/modes")["modes"]
    tour.table(
        ["channel", "found, Hz", "damping"],
        [(mode["channel"], f"{mode['frequency_hz']:.3f}", f"{mode['damping_ratio']:.1%}") for mode in modes],
    )
    tour.say(f"The simulated modes are at {', '.join(map(str, FREQUENCIES_HZ))} Hz, with 1.2% damping.")

    trained_until = pd.Timestamp("2024-03-01", tz="UTC")
    repaved = pd.Timestamp("2024-10-01", tz="UTC")
    tour.heading(
        f"Two years of its hourly frequencies, with frost. Repaving lowers them 0.4% on {repaved:%d %B %Y}"
    )
    tour.call(
        "POST", "/bridges/valley/datasets", content=simulate_arch().repaved(repaved).readings.to_parquet()
    )
    request = {
        "kind": "frequency",
        "bridge": "valley",
        "targets": ["f?"],
        "temperatures": ["T*"],
        "traffic": ["R*"],
    }
    tour.wait_for(
        tour.call(
            "POST", "/models/valley-frequency/versions", json=request | {"end": trained_until.isoformat()}
        )
    )
    flags = tour.frame("/models/valley-frequency/residual-flags", start=trained_until.isoformat())
    since = pd.to_datetime(flags["time"]) - repaved
    healthy = flags["flagged"][since < pd.Timedelta(0)]
    changed = flags["flagged"][since >= pd.Timedelta(days=1)]
    tour.say(
        f"Flagged: {healthy.mean():.1%} of the healthy rows after training, and {changed.mean():.1%} from a "
        "day after the repaving."
    )
