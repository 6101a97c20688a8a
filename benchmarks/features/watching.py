"""Profiles, watching, derived channels, the console's traces, and reports."""

from itertools import count

from benchmarks.features.uploads import STREAMED, logged
from benchmarks.harness import getting
from tests.support.calls import finished, new_bridge, ok

# Watching needs two weeks.
_ROWS = (3_024, *STREAMED[1:])
_REPORTED_DAYS = (4, 40, 400)
_BRIDGES = (2, 20, 200)


def from_profile_to_report(server, size, seed):
    client, readings = server.client, logged(seed, _ROWS[size])
    bridge, first, turns = new_bridge(client, readings, timezone="Europe/Berlin"), readings.index[0], count()
    path, whole = f"/bridges/{bridge}", {"start": first.isoformat()}
    yield "Profile of rows", _ROWS, getting(client, f"{path}/profile")
    by_month = {"every": "1mo", "stat": ["min", "max"]}
    yield "Monthly extremes of rows", _ROWS, getting(client, f"{path}/readings", **by_month)
    yield "Traces of rows, to draw", _ROWS, getting(client, f"{path}/traces", channel="*", **whole)

    def derive():
        ok(client.put(f"{path}/derived-channels/gradient", json={"formula": f"T1 - T2 + {next(turns)}"}))

    yield "Derive a channel from rows", _ROWS, derive
    ok(client.delete(f"{path}/derived-channels/gradient"))

    def watch():
        # Without its live version, the bridge is set up anew.
        client.delete(f"/models/{bridge}-responses/live")
        assert finished(client, ok(client.post(f"{path}/watch")))["result"]["watched"] == ["D"]
        ok(client.delete(f"{path}/watch"))

    yield "Watch a bridge, on rows", _ROWS, watch
    yield "Its trends, after rows", _ROWS, getting(client, f"{path}/trends")
    residuals = getting(client, f"/models/{bridge}-responses/residual-traces", **whole)
    yield "Its residuals to draw, on rows", _ROWS, residuals
    period = {
        "start": readings.index[-144 * _REPORTED_DAYS[size]].isoformat(),
        "end": readings.index[-1].isoformat(),
    }
    for format in ("html", "xlsx"):
        yield (
            f"Its report as {format}, on days",
            _REPORTED_DAYS,
            getting(client, f"{path}/report", **period, format=format),
        )

    month = logged(seed, 31 * 144).to_parquet()
    for _ in range(_BRIDGES[size]):
        new_bridge(client, month, owner="City")
    reporting = getting(client, "/portfolio/report", month=f"{first:%Y-%m}", owner="City")
    yield "A month's report, on bridges without models", _BRIDGES, reporting
