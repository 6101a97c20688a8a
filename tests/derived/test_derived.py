import numpy as np
import pandas as pd
import pytest

from app.readings import datasets, derived
from tests.support.calls import as_table, define, frame, new_bridge, ok, refusal, series
from tests.support.inline import alarms_of, only_sqlite, train
from tests.support.watched import CHANGE, NOW, READINGS, TRAINED, changed, send

START = pd.Timestamp("2024-01-01", tz="UTC")


def logged(name, minutes, values):
    return pd.DataFrame({name: values}, (START + pd.to_timedelta(minutes, "min")).rename("time"), dtype=float)


def append(client, bridge, readings):
    return client.post(f"/bridges/{bridge}/readings", json=as_table(readings))


def test_a_difference_follows_appends_corrections_and_deletions_on_unlike_clocks(client):
    random = np.random.default_rng(0)
    east = logged("墩-1 east", np.arange(0, 600, 10), random.normal(size=60))
    west = logged("墩-2", np.arange(3, 600, 10), random.normal(size=60)).drop(START + pd.Timedelta("53min"))
    bridge = new_bridge(client, east[:40])
    send(client, bridge, west[:39])
    define(client, bridge, "settlement", '"墩-1 east" - "墩-2"')
    define(client, bridge, "change", "settlement - at(settlement, 2024-01-01T01:00Z)")

    def check(east, west):
        near = {"direction": "nearest", "tolerance": pd.Timedelta("5min")}
        both = pd.merge_asof(east, west, left_index=True, right_index=True, **near).dropna()
        truth = both["墩-1 east"] - both["墩-2"]
        assert series(client, bridge, "settlement").to_dict() == truth.to_dict()
        assert series(client, bridge, "change").to_dict() == (truth - truth["2024-01-01 01:00"]).to_dict()

    check(east[:40], west[:39])
    for row in range(40, 50):
        ok(append(client, bridge, east[row : row + 1]))
        ok(append(client, bridge, west[row - 1 : row]))
    check(east[:50], west[:49])
    for rows in (slice(42, 45), slice(5, 6)):  # The second is the zero's reading.
        correction = send(client, bridge, west[rows] + 1)
        check(east[:50], (west[rows] + 1).combine_first(west[:49]))
        ok(client.delete(f"/bridges/{bridge}/datasets/{correction}"))
        check(east[:50], west[:49])
    for day in ok(client.get(f"/bridges/{bridge}/datasets?kind=appends"))["items"]:
        ok(client.delete(f"/bridges/{bridge}/datasets/{day['id']}"))
    check(east[:40], west[:39])


@only_sqlite
def test_a_replaced_sensor_is_spliced_and_invalid_readings_are_left_out(client):
    bridge = new_bridge(client, logged("old", [0, 10, 20], [1, 900, 3]), timezone="+01:00")
    send(client, bridge, logged("new", [21, 31], [13, 14]))
    zero = "mean_between(old, 2024-01-01 01:00, 2024-01-01 01:30)"
    define(client, bridge, "D", f"coalesce(old, new - 10) - {zero}")
    assert len(series(client, bridge, "D")) == 4
    ok(client.patch(f"/bridges/{bridge}/channels", json={"name": "old", "valid_range": {"high": 100}}))
    assert series(client, bridge, "D").to_dict() == logged("D", [0, 20, 31], [-1, 1, 2])["D"].to_dict()


def test_what_is_in_use_is_neither_overwritten_nor_taken_away(client):
    bridge = new_bridge(client, logged("A-1", [0, 10], [1, 2]))
    path = f"/bridges/{bridge}/derived-channels"
    define(client, bridge, "B", "2 * [A-1]", unit="mm")
    define(client, bridge, "C", "B + 1")

    def put(name, formula):
        return client.put(f"{path}/{name}", json={"formula": formula})

    assert 'as "A-1"' in refusal(put("E", "2 * A-1"))
    assert "from itself" in refusal(put("B", "C"))
    assert "derived channel" in refusal(append(client, bridge, logged("B", [0], [5])), 409)
    for query in ("", "?dry_run=true"):
        sent = client.post(f"/bridges/{bridge}/datasets{query}", content=logged("C", [0], [5]).to_csv())
        assert "`ignore`" in refusal(sent, 409)
    assert "derived channel 'C'" in refusal(client.delete(f"{path}/B"), 409)
    own = ok(client.get(f"/bridges/{bridge}/datasets?kind=formula"))["items"][0]
    assert "derived channel" in refusal(client.delete(f"/bridges/{bridge}/datasets/{own['id']}"), 409)
    ok(put("B", "3 * [A-1]"), 200)
    assert list(series(client, bridge, "C")) == [4, 7]

    (upload,) = ok(client.get(f"/bridges/{bridge}/datasets"))["items"]
    ok(client.delete(f"/bridges/{bridge}/datasets/{upload['id']}"))
    emptied = ok(client.get(f"{path}/B"))
    assert (emptied["notes"], emptied["unit"]) == (["'A-1' has no readings."], "mm")
    send(client, bridge, logged("A-1", [0], [5]).assign(X=1))
    assert list(series(client, bridge, "C")) == [16]
    assert "readings of its own" in refusal(put("X", "B"), 409)
    for name in "CB":
        ok(client.delete(f"{path}/{name}"), 204)
    ok(append(client, bridge, logged("B", [10], [5])))
    assert list(frame(client, f"/bridges/{bridge}/readings")) == ["time", "A-1", "X", "B"]
    assert list(series(client, bridge, "B")) == [5]


@only_sqlite
def test_a_preview_stores_nothing_and_shows_what_is_missing(client):
    bridge = new_bridge(client, "time,A [mm],B [m]\n2024-01-01T00:00Z,4,1\n2024-01-01T00:10Z,-1,1\n")
    body = {"formula": 'sqrt("A [mm]") + "B [m]"'}
    shown = ok(client.post(f"/bridges/{bridge}/derived-channels/preview", json=body))
    assert (shown["columns"]["value"], shown["inputs"]["A [mm]"], shown["missing"]) == ([3, None], [4, -1], 1)
    assert "converts nothing" in shown["notes"][0]
    assert len(ok(client.get(f"/bridges/{bridge}/channels"))["items"]) == 2


def test_a_long_history_is_computed_in_pieces_and_finished_in_the_background(client, database, monkeypatch):
    times = pd.date_range(START, periods=100_000, freq="100ms", name="time")
    fast = pd.DataFrame({"A": np.arange(len(times)) % 1_000}, times)
    bridge = new_bridge(client, fast)
    send(client, bridge, logged("T", np.arange(0, 180, 10), np.arange(18)))
    monkeypatch.setattr(derived, "PIECE_VALUES", 10_000)
    with monkeypatch.context() as killed:
        killed.setattr(datasets, "catch_up", lambda *_: None)
        define(client, bridge, "B", "A - T")
    assert not ok(client.get(f"/bridges/{bridge}/derived-channels/B"))["is_current"]
    while datasets.catch_up_all(database):
        pass
    truth = fast["A"] - (np.arange(len(times)) + 2_999) // 6_000
    np.testing.assert_array_equal(series(client, bridge, "B"), truth)
    send(client, bridge, fast + 1)
    np.testing.assert_array_equal(series(client, bridge, "B"), truth + 1)


@only_sqlite
def test_it_is_modelled_limited_and_judged_like_any_other(client):
    bridge = new_bridge(client, READINGS[:CHANGE])
    define(client, bridge, "sag", "D / 10", unit="cm")
    request = {"targets": ["sag"], "temperatures": ["T*"], "method": "mlr", "end": TRAINED.isoformat()}
    train(client, bridge, kind="deflection", bridge=bridge, **request)
    assert f"model '{bridge}'" in refusal(client.delete(f"/bridges/{bridge}/derived-channels/sag"), 409)
    limit = {"name": "sag", "alarm": {"high": READINGS["D"].max() / 10 + 1}}
    ok(client.patch(f"/bridges/{bridge}/channels", json=limit))
    later = READINGS[CHANGE:NOW].assign(D=changed("D", 500)["D"])

    posted = ok(client.post(f"/models/{bridge}/residual-flags", json=as_table(later[:2])))["columns"]
    assert (posted["measured"], posted["flagged"]) == (pytest.approx(list(later["D"][:2] / 10)), [True, True])
    ok(append(client, bridge, later))
    for kind in ("structural", "threshold"):
        assert {(a["channel"], a["unit"]) for a in alarms_of(client, bridge, kind)} == {("sag", "cm")}
    ok(client.delete(f"/models/{bridge}/live"))
    ok(client.delete(f"/bridges/{bridge}/derived-channels/sag"))
    assert {alarm["state"] for alarm in alarms_of(client, bridge, "threshold")} == {"cleared"}
