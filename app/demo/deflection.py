"""A cable-stayed bridge whose thermometer sticks, and whose deck later drops."""

import pandas as pd

from app.demo.tour import Tour
from app.simulation.cable_stayed import PAPER_ROWS, SimulatedBridge, simulate_cable_stayed

_DROP_MM = 5
_DAY = pd.Timedelta(days=1)


def show(tour: Tour) -> None:
    tour.heading(
        "Harbour bridge (simulated): 20 thermometers and a deflection, every ten minutes for 330 days"
    )
    # The same weather on any day, moved so that it ends now and the bridge isn't stale.
    simulated = simulate_cable_stayed(start="2024-02-06")
    times = pd.date_range(
        end=pd.Timestamp.now("UTC").floor("10min"), periods=PAPER_ROWS + 1, freq="10min", name="time"
    )[:-1]
    bridge = SimulatedBridge(simulated.readings.set_axis(times), simulated.truth.set_axis(times))
    trained_until = times[len(times) * 4 // 5]
    sticks = times[-30 * 144]
    drops = times[-10 * 144]
    bridge = bridge.with_fault("T4", "stuck", sticks).with_damage(drops, -_DROP_MM)
    tour.say(
        f"Thermometer T4 sticks on {sticks:%d %B}. The deck drops by {_DROP_MM} mm on {drops:%d %B}; its "
        "noise is 2 mm."
    )

    tour.call("PUT", "/bridges/harbour", json={"name": "Harbour bridge (simulated)", "timezone": "UTC"})
    dataset = tour.call(
        "POST", "/bridges/harbour/datasets", content=bridge.readings[: sticks - _DAY].to_csv()
    )
    tour.call(
        "PATCH", "/bridges/harbour/channels", json={"name": "D", "quantity": "displacement", "unit": "mm"}
    )
    tour.say(
        f"Uploaded {dataset['rows']:,} rows of {len(dataset['channels'])} channels. Training until "
        f"{trained_until:%d %B}:"
    )
    request = {"kind": "deflection", "bridge": "harbour", "targets": ["D"], "temperatures": ["T*"]}
    request |= {"end": trained_until.isoformat()}
    tour.wait_for(
        tour.call(
            "POST", "/models/harbour-deflection/versions", json=request | {"options": {"compare": ["mlr"]}}
        )
    )

    version = tour.call("GET", "/models/harbour-deflection/versions/1")
    for entry in version["comparison"]["D"]:
        tour.say(f"  {entry['method']}: RMSE {entry['rmse']:.2f} mm on rows that it hadn't seen")
    detection = version["detection"]["D"]
    tour.say(f"  It finds a lasting step of {detection['smallest_step']:.1f} mm 9 times in 10.")

    tour.heading("The last month's readings arrive, and alarms follow by themselves")
    tour.call("POST", "/bridges/harbour/datasets", content=bridge.readings[sticks - _DAY :].to_csv())
    cursor, awaited = "0", {"sensor", "structural"}
    while awaited and (page := tour.call("GET", "/changes", params={"after": cursor, "wait": 30}))["items"]:
        cursor = page["next"]
        for alarm in (change["data"] for change in page["items"] if change["type"] == "alarm.opened"):
            if alarm["kind"] in awaited:
                awaited.remove(alarm["kind"])
                tour.say(f"  {alarm['kind']} alarm at {alarm['confirmed_at']}: {alarm['summary']}")

    tour.heading("Control values for the last half hour, in mm")
    columns = ["time", "control", "lower", "upper", "status"]
    tour.table(columns, tour.frame("/models/harbour-deflection/control-values")[columns].tail(3).to_numpy())

    flags = tour.frame("/models/harbour-deflection/residual-flags", start=trained_until.isoformat())
    since = pd.to_datetime(flags["time"]) - drops
    tour.heading("Residual flags, before and after the drop")
    columns = ["time", "measured", "control", "residual", "flagged", "reason"]
    tour.table(columns, flags.loc[since.isin(pd.to_timedelta([-48, -24, 24, 48], "h")), columns].to_numpy())
    healthy = flags["flagged"][since < pd.Timedelta(0)]
    damaged = flags["flagged"][since >= pd.Timedelta(days=1)]
    tour.say(
        f"Flagged: {healthy.mean():.1%} of the healthy rows after training, and {damaged.mean():.1%} from a "
        "day after the drop."
    )
