import numpy as np
import pandas as pd
import pytest
from sqlalchemy import text, update

from app.core.database import now
from app.readings.service import window_means
from app.retention import readings
from app.retention.tables import BridgeRetention
from app.simulation.arch import ambient_frame, simulate_ambient
from app.vibration import references
from app.vibration.scheduling import schedule_analyses
from tests.support import inline
from tests.support.calls import as_table, define, frame, new_bridge, ok, refusal, series
from tests.support.inline import only_sqlite, run_jobs
from tests.support.watched import send

START = pd.Timestamp("2024-05-01 00:00:20", tz="UTC")
STATS = ["mean", "min", "max", "count", "sum"]


def fast(start=START, rows=72_000, seed=0):
    times = pd.date_range(start, periods=rows, freq="100ms", name="time")
    return pd.Series(np.random.default_rng(seed).normal(5, 1, rows).round(3), times, name="A")


def retain(client, bridge, **policy):
    stated = ok(client.put(f"/bridges/{bridge}/retention", json={"raw_readings": "30d"} | policy))
    return run_jobs(client, {"id": stated["job"]})["readings"]


def check_windows(client, bridge, truth, name="A", stats=STATS):
    for every in ("1min", "10min"):
        answer = frame(client, f"/bridges/{bridge}/readings", channel=name, every=every, stat=stats)
        np.testing.assert_allclose(answer.iloc[:, 1:], truth.resample(every).agg(stats), atol=1e-9)


def test_old_fast_readings_go_and_their_statistics_stay(client, monkeypatch):
    monkeypatch.setattr(readings, "PIECE_VALUES", 30_000)
    first = fast()
    correction = first[30_050:30_500] + 50
    bridge = new_bridge(client, first.to_frame().assign(T=first[::600]))
    corrected = send(client, bridge, correction.to_frame())
    truth, path = correction.combine_first(first), f"/bridges/{bridge}"
    ok(client.patch(f"{path}/channels", json={"name": "A", "valid_range": {"high": 8}}))
    spans = [(each["start"], each["end"]) for each in ok(client.get(f"{path}/channels"))["items"]]
    assert ok(client.get(f"{path}/retention")) == dict.fromkeys(("raw_readings", "channels", "job")) | {
        "high_rate": []
    }

    (due,) = ok(client.put(f"{path}/retention?dry_run=true", json={"raw_readings": "30d"}))["high_rate"]
    assert (due["name"], due["readings"]) == ("A", pytest.approx(72_000, rel=0.02))
    assert (run_jobs(client), len(series(client, bridge, "A"))) == (None, 72_000)
    assert retain(client, bridge) == 72_000
    raw = ok(client.get(f"{path}/readings"))
    assert (set(raw["columns"]["A"]), len(raw["columns"]["T"]), list(raw["summarised_until"])) == (
        {None},
        120,
        ["A"],
    )
    assert [(each["start"], each["end"]) for each in ok(client.get(f"{path}/channels"))["items"]] == spans
    check_windows(client, bridge, truth)
    with client.app.state.database.read() as session:
        grid = START.floor("1h").value, START.ceil("3h").value, 600 * 10**9
        (means,) = window_means(session, bridge, ("A",), *grid)
    np.testing.assert_allclose(means[:13], truth[truth <= 8].resample("10min").mean())

    # A few readings that come again aren't counted twice, and whole minutes replace their summaries.
    ok(client.post(f"{path}/readings", json=as_table(first[:100].to_frame())))
    again = first["2024-05-01 01:00":"2024-05-01 01:09"] + 1
    send(client, bridge, again.to_frame())
    check_windows(client, bridge, again.combine_first(truth))
    assert retain(client, bridge) == len(again)
    ok(client.delete(f"{path}/datasets/{corrected}"))
    check_windows(client, bridge, again.combine_first(truth).drop(correction.index))


@only_sqlite
def test_it_goes_on_each_day_spares_the_young_and_reuses_the_space(client, database):
    edge = pd.Timestamp(now()).floor("min") - pd.Timedelta(days=30)
    bridge = new_bridge(client, fast(edge - pd.Timedelta("10min"), 12_000).to_frame())
    retain(client, bridge)
    assert edge <= series(client, bridge, "A").index[0] <= pd.Timestamp(now()) - pd.Timedelta(days=30)
    pages = []
    for day in range(4):
        send(client, bridge, fast(START + pd.Timedelta(days=day), 200_000).to_frame())
        with database.write() as session:
            session.execute(update(BridgeRetention).filter_by(bridge=bridge).values(next_at=now()))
            pages.append(session.scalar(text("PRAGMA page_count")))
        readings.schedule_drops(database)
        run_jobs(client)
    assert series(client, bridge, "A", end="2025-01-01T00:00Z").empty
    # Each day's readings take about 90 pages.
    assert pages[-1] - pages[0] < 30


@only_sqlite
def test_derived_channels_keep_their_summaries_and_new_ones_use_the_means(client):
    first = fast(rows=12_000) - 5
    bridge = new_bridge(client, first[:-100].to_frame())
    last = send(client, bridge, first[-100:].to_frame())
    define(client, bridge, "size", "abs(A)")
    assert retain(client, bridge, channels=["A"]) == 24_000
    ok(client.patch(f"/bridges/{bridge}/channels", json={"name": "A", "valid_range": {"high": 99}}))
    check_windows(client, bridge, first.abs(), "size")
    changed = client.put(f"/bridges/{bridge}/derived-channels/size", json={"formula": "A"})
    assert "another name" in refusal(changed, 409)

    assert "dropped" in define(client, bridge, "scaled", "3 * A + 1")["notes"][0]
    assert list(series(client, bridge, "scaled")) == pytest.approx(
        list(3 * first.resample("1min").mean() + 1)
    )
    define(client, bridge, "energy", "A ^ 2")
    assert series(client, bridge, "energy").empty
    ok(client.delete(f"/bridges/{bridge}/datasets/{last}"))
    # The last minute was shared with the other file, and what is left of it can't be told.
    check_windows(client, bridge, first[:-200].abs(), "size")
    upload = ok(client.get(f"/bridges/{bridge}/datasets"))["items"][0]
    ok(client.delete(f"/bridges/{bridge}/datasets/{upload['id']}"))
    assert frame(client, f"/bridges/{bridge}/readings", every="1h").empty


@only_sqlite
def test_nothing_is_dropped_before_it_is_analysed_and_no_mode_is_lost_after(client, monkeypatch):
    def recorded(minute, minutes):
        record = simulate_ambient((1.5, 2.6), sample_rate_hz=20, minutes=minutes, channels=2, seed=minute)
        return ambient_frame(record, 20, START.floor("h") + pd.Timedelta(minutes=minute))

    def analyse(**more):
        return client.put(f"{path}/modal-analyses/m", json={"channels": ["A*"], "band_hz": [0.8, 4]} | more)

    def modes():
        windows = ok(client.get(f"{path}/modal-analyses/m/windows"))["items"]
        return windows, ok(client.get(f"{path}/readings?channel=m.*"))

    bridge = new_bridge(client, recorded(0, 20))
    path = f"/bridges/{bridge}"
    run_jobs(client, ok(analyse()))
    assert retain(client, bridge) == 0
    assert "settled" in ok(client.get(f"{path}/retention"))["high_rate"][0]["held_by"]
    monkeypatch.setattr(references, "SETTLED_WINDOWS", 2)
    run_jobs(client, ok(analyse()))
    later = send(client, bridge, recorded(20, 10))
    with monkeypatch.context() as late:
        late.setattr(inline, "schedule_analyses", lambda _: None)
        assert retain(client, bridge) == 2 * 24_000
    schedule_analyses(client.app.state.database)
    (held, _) = ok(client.get(f"{path}/retention"))["high_rate"]
    assert (held["readings"], held["held_from"]) == (0, "2024-05-01T00:20:00Z")
    run_jobs(client)
    assert retain(client, bridge) == 2 * 12_000
    before = modes()
    assert before[1]["columns"]["m.f2"] == pytest.approx([2.6] * 3, rel=0.01)

    stray = send(client, bridge, recorded(0, 30)[::10_000])
    run_jobs(client)
    ok(client.delete(f"{path}/datasets/{stray}"))
    run_jobs(client, ok(analyse(band_hz=[0.8, 5])))
    assert modes() == before
    assert "another name" in refusal(analyse(window="5min"), 409)
    assert "dropped" in refusal(client.get(f"{path}/modal-analyses/m/stabilisation"), 404)
    define(client, bridge, "ratio", "m.f2 / m.f1")
    assert "'ratio' reads" in refusal(client.delete(f"{path}/modal-analyses/m"), 409)
    ok(client.delete(f"{path}/datasets/{later}"))
    assert list(series(client, bridge, "ratio")) == pytest.approx([2.6 / 1.5] * 2, rel=0.01)


@only_sqlite
def test_a_close_view_of_dropped_readings_shows_each_minutes_envelope(client):
    truth = fast(rows=3_000)
    bridge = new_bridge(client, truth.to_frame())
    retain(client, bridge)
    period = {"start": "2024-05-01T00:01Z", "end": "2024-05-01T00:03Z", "points": 5_000}
    (drawn,) = ok(client.get(f"/bridges/{bridge}/traces", params=period))["items"]
    assert (drawn["trace"]["every"], drawn["trace"]["high"]) == (60, list(truth.resample("1min").max()[1:3]))


@only_sqlite
def test_readings_that_came_in_small_appends_are_dropped_too(client, bridge):
    sent = fast(rows=48)
    for first in range(0, len(sent), 12):
        ok(client.post(f"/bridges/{bridge}/readings", json=as_table(sent[first : first + 12].to_frame())))
    assert retain(client, bridge) == len(sent)
    assert ok(client.get(f"/bridges/{bridge}/readings"))["columns"]["A"] == []
    check_windows(client, bridge, sent)
