import numpy as np
import pandas as pd
import pytest

from app.simulation.cable_stayed import simulate_cable_stayed
from tests.support.calls import frame, new_bridge, ok, train


def trace_of(client, bridge, **query):
    (item,) = ok(client.get(f"/bridges/{bridge}/traces", params=query))["items"]
    return item["trace"]


def test_readings_that_fit_come_as_they_are_whatever_lies_outside_the_range(client):
    times = pd.date_range("2026-06-01T00:07Z", periods=168, freq="h")
    week = pd.DataFrame({"T": np.sin(np.arange(168) * np.pi / 12).round(3)}, times.rename("time"))
    bridge = new_bridge(client, week)
    ok(client.post(f"/bridges/{bridge}/readings", json=[{"time": "2000-01-01T00:00Z", "T": 5}]))
    trace = trace_of(client, bridge, start="2026-06-01T00:00Z", end="2026-06-08T00:00Z", points=168)
    assert trace["every"] is None
    assert trace["time"] == [time.timestamp() for time in times]
    assert trace["value"] == list(week["T"])
    assert trace_of(client, bridge, start="2010-01-01T00:00Z", end="2011-01-01T00:00Z")["time"] == []


def test_an_envelope_keeps_a_spike_and_leaves_a_gap_empty(client):
    times = pd.date_range("2026-06-01T00:00Z", periods=6_000, freq="min", name="time")
    readings = pd.DataFrame({"A": np.where(np.arange(6_000) == 90, 61.0, 1.0)}, times)
    bridge = new_bridge(client, readings.drop(times[600:1_200]))
    trace = trace_of(client, bridge, points=100)
    hours = [(time - times[0].timestamp()) / 3_600 for time in trace["time"]]
    assert (trace["every"], hours) == (3_600, [hour + 0.5 for hour in range(100) if not 10 <= hour < 20])
    assert [trace[part][1] for part in ("low", "value", "high")] == [1, 2, 61]


def test_a_daily_cycle_gives_no_slower_wave_in_the_means(client):
    times = pd.date_range("2026-01-01T00:00Z", periods=120 * 24, freq="h", name="time")
    bridge = new_bridge(client, pd.DataFrame({"T": np.sin(times.hour * np.pi / 12)}, times))
    assert trace_of(client, bridge, points=100)["value"] == pytest.approx([0] * 60, abs=1e-9)


def test_residual_traces_agree_with_the_flags(client):
    simulated = simulate_cable_stayed(rows=900)
    readings = simulated.with_damage(simulated.readings.index[800], 4_000).readings
    bridge = new_bridge(client, readings.assign(E=-readings["D"]))
    request = {"kind": "deflection", "targets": ["D", "E"], "temperatures": ["T1", "T2"], "method": "mlr"}
    train(client, "drawn", bridge=bridge, end=readings.index[700].isoformat(), **request)
    period = {"start": readings.index[600].isoformat(), "end": readings.index[-1].isoformat()}
    flags = frame(client, "/models/drawn/residual-flags", target="E", **period)
    whole, thinned = (
        ok(client.get("/models/drawn/residual-traces", params=period | {"points": points}))["items"][1]
        for points in (1_000, 20)
    )
    assert whole["measured"]["value"] == pytest.approx(list(-readings["D"].iloc[600:-1]))
    assert whole["flagged"]["time"] == [time.timestamp() for time in flags["time"][flags["flagged"]]] != []
    assert len(thinned["residual"]["time"]) <= 21
    assert min(thinned["residual"]["low"]) == flags["residual"].min()
    assert ok(client.get("/jobs", params={"bridge": bridge, "kind": "train"}))["items"][0]["model"] == "drawn"

    ok(client.post(f"/bridges/{bridge}/readings", json=[{"time": "2000-01-01T00:00Z", "D": 0, "E": 0}]))
    everything = ok(
        client.get("/models/drawn/residual-traces", params=period | {"start": "2000-01-01T00:00Z"})
    )
    assert everything["items"][1]["measured"]["value"] == pytest.approx(list(-readings["D"].iloc[:-1]))
