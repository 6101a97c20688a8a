"""A cable-stayed bridge that is watched from its file. A thermometer sticks, and later the deck drops."""

import pandas as pd

from app.demo.tour import Tour
from app.simulation.cable_stayed import PAPER_ROWS, SimulatedBridge, simulate_cable_stayed

_DROP_MM = 8
_DAY = pd.Timedelta(days=1)


def show(tour: Tour) -> None:
    tour.heading("Harbour bridge (simulated): a logger's file of 330 days, with no channel described")
    # The same weather on any day, moved so that it ends now and the bridge isn't stale.
    simulated = simulate_cable_stayed(start="2024-02-06")
    last = pd.Timestamp.now("UTC").floor("10min")
    times = pd.date_range(end=last, periods=PAPER_ROWS + 1, freq="10min", name="time")[:-1]
    bridge = SimulatedBridge(simulated.readings.set_axis(times), simulated.truth.set_axis(times))
    sticks, drops = times[-25 * 144], times[-10 * 144]
    readings = bridge.with_fault("T4", "stuck", sticks).with_damage(drops, -_DROP_MM).readings
    readings = readings.rename(columns={"D": "deflection"}).assign(battery=12.4 + readings["T1"] / 50)

    tour.call("PUT", "/bridges/harbour", json={"name": "Harbour bridge (simulated)", "timezone": "UTC"})
    tour.call("POST", "/bridges/harbour/datasets", content=readings[: sticks - _DAY].to_csv())
    tour.call("PATCH", "/bridges/harbour/channels", json={"name": "deflection", "unit": "mm"})
    healthy = {"end": (sticks - 30 * _DAY).isoformat()}
    outcome = tour.wait_for(tour.call("POST", "/bridges/harbour/watch", json=healthy))
    tour.say(outcome["summary"])
    for remark in outcome["left_out"]:
        tour.say(f"  {remark['channel']}: {remark['reason']}")
    version = tour.call("GET", "/models/harbour-responses/versions/1")
    rmse, step = version["metrics"]["deflection"]["rmse"], version["detection"]["deflection"]["smallest_step"]
    tour.say(f"RMSE {rmse:.2f} mm on rows that it hadn't seen; the simulated noise is 2 mm.")
    tour.say(f"It finds a lasting step of {step:.1f} mm 9 times in 10.")

    tour.heading("The last month's readings arrive, and incidents follow by themselves")
    tour.say(f"Thermometer T4 sticks on {sticks:%d %B}. The deck drops by {_DROP_MM} mm on {drops:%d %B}.")
    tour.call("POST", "/bridges/harbour/datasets", content=readings[sticks - _DAY :].to_csv())
    cursor, awaited = "0", {"sensor", "structural"}
    while awaited and (page := tour.call("GET", "/changes", params={"after": cursor, "wait": 30}))["items"]:
        cursor = page["next"]
        for alarm in (change["data"] for change in page["items"] if change["type"] == "alarm.opened"):
            if alarm["kind"] in awaited:
                awaited.remove(alarm["kind"])
                tour.say(f"  {alarm['kind']} alarm at {alarm['confirmed_at']}: {alarm['summary']}")

    flags = tour.frame("/models/harbour-responses/residual-flags", start=healthy["end"])
    since = pd.to_datetime(flags["time"]) - drops
    tour.heading("Control values and flags, in mm, before and after the drop")
    columns = ["time", "measured", "control", "lower", "upper", "flagged"]
    tour.table(columns, flags.loc[since.isin(pd.to_timedelta([-48, -24, 24, 48], "h")), columns].to_numpy())
    before, after = flags["flagged"][since < pd.Timedelta(0)], flags["flagged"][since >= _DAY]
    tour.say(
        f"Flagged: {before.mean():.1%} of the healthy rows after training, and {after.mean():.1%} from a "
        "day after the drop."
    )

    tour.heading("The owner's report on the last 30 days")
    period = {"start": f"{last - 30 * _DAY:%Y-%m-%d}"}
    report = tour.call("GET", "/bridges/harbour/report", params=period | {"format": "json"})
    for sentence in (report["headline"], *report["remarks"]):
        tour.say(f"  {sentence}")
    tour.say(f"The whole report is in the console, at {tour.address}/#/bridges/harbour/report")
