import io

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import func, select

from app.readings import holding
from app.readings.tables import Block
from tests.support.calls import frame, new_bridge, ok, refusal


def test_appends_take_rows_or_a_table_and_can_be_resent(client, bridge):
    path = f"/bridges/{bridge}/readings"
    ok(
        client.post(
            path,
            json=[{"time": "2024-01-01T00:00:00Z", "T": 1}, {"time": "2024-01-01T01:10+01:00", "D": 2.5}],
        )
    )
    table = {"columns": {"time": ["2024-01-01 00:10", "2024-01-01 00:00"], "T": [None, 1.25]}}
    assert [ok(client.post(path, json=table))["replaced"] for _ in range(2)] == [1, 0]
    assert ok(client.get(path))["columns"] == {
        "time": ["2024-01-01T00:00:00Z", "2024-01-01T00:10:00Z"],
        "T": [1.25, None],
        "D": [None, 2.5],
    }


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ([{"time": "2024-01-01T00:00Z", "T": "warm", "D": 1}], "'T' holds text"),
        ([{"time": "yesterday", "T": 1}], "not a time"),
        ([{"T": 1}], "time"),
        ([], "no rows"),
        ({"columns": {"time": ["2024-01-01T00:00Z"], "T": [1, 2]}}, "differ in length"),
    ],
)
def test_a_bad_append_stores_nothing(client, bridge, body, cause):
    assert cause in refusal(client.post(f"/bridges/{bridge}/readings", json=body))
    assert ok(client.get(f"/bridges/{bridge}/channels"))["items"] == []


def test_single_appends_are_merged_and_can_still_be_undone(client, bridge, database, monkeypatch):
    monkeypatch.setattr(holding, "SLOTS", 4)
    for minute in range(50):
        ok(
            client.post(
                f"/bridges/{bridge}/readings", json=[{"time": f"2024-01-01T00:{minute:02}Z", "T": minute}]
            )
        )
    with database.read() as session:
        assert session.scalar(select(func.count()).where(Block.bridge == bridge)) < 5
    assert list(frame(client, f"/bridges/{bridge}/readings")["T"]) == list(range(50))
    for day in ok(client.get(f"/bridges/{bridge}/datasets", params={"kind": "appends"}))["items"]:
        ok(client.delete(f"/bridges/{bridge}/datasets/{day['id']}"))
    assert frame(client, f"/bridges/{bridge}/readings").empty


@pytest.mark.parametrize("every", ["10min", "1h", "7s"])
def test_windows_of_high_rate_data_follow_the_winning_values(client, every):
    random, times = (
        np.random.default_rng(0),
        pd.date_range("2024-01-01 00:03", periods=200_000, freq="50ms", tz="UTC"),
    )
    first = pd.DataFrame({"A": random.normal(size=len(times)).round(3)}, times.rename("time"))
    correction = first.iloc[70_000:75_000] + 5
    bridge = new_bridge(client, first)
    later = ok(client.post(f"/bridges/{bridge}/datasets", content=correction.to_parquet()))

    def check(truth):
        start, end = times[1_234], times[-4_321]
        windows = truth["A"][(times >= start) & (times < end)].resample(every, origin="epoch")
        expected = {
            "mean": windows.mean(),
            "min": windows.min(),
            "max": windows.max(),
            "count": windows.count(),
        }
        expected["rms"] = np.sqrt(windows.var(ddof=0) + windows.mean() ** 2)
        for stat, values in expected.items():
            query = {"every": every, "stat": stat, "start": start.isoformat(), "end": end.isoformat()}
            answer = frame(client, f"/bridges/{bridge}/readings", **query)
            assert list(answer["time"]) == list(values.index)
            np.testing.assert_allclose(answer["A"], values, atol=1e-9)

    assert later["replaced"] == 5_000
    check(correction.combine_first(first))
    ok(client.delete(f"/bridges/{bridge}/datasets/{later['id']}"))
    check(first)


def test_windows_over_years_include_the_last(client):
    bridge = new_bridge(client, "time,T\n2020-01-01T00:00Z,1\n2024-01-01T00:00Z,2\n")
    days = frame(client, f"/bridges/{bridge}/readings", every="1d")["T"]
    assert (len(days), list(days.dropna())) == (1_462, [1, 2])


def test_bad_questions_name_their_remedy(client, settings, monkeypatch):
    bridge = new_bridge(client, "time,T1\n2024-01-01T00:00Z,1\n2024-06-01T00:00Z,2\n")
    path = f"/bridges/{bridge}/readings"
    assert "'T1'" in refusal(client.get(path, params={"channel": "t_1"}))
    assert "timezone" in refusal(client.get(path, params={"start": "2024-01-01"}))
    assert "10min" in refusal(client.get(path, params={"every": "often"}))
    assert "shorter range" in refusal(client.get(path, params={"every": "1ms"}))
    monkeypatch.setattr(settings, "max_answer_cells", 3)
    assert "shorter range" in refusal(client.get(path))
    monkeypatch.setattr(settings, "max_upload_bytes", 10)
    assert "limit" in refusal(client.post(f"/bridges/{bridge}/datasets", content="x" * 11), 413)


def test_a_channels_name_cannot_become_a_formula(client):
    bridge = new_bridge(client, "time,=1+1\n2024-01-01T00:00Z,-1\n")
    assert client.get(f"/bridges/{bridge}/readings?format=csv").text.splitlines() == [
        "time,'=1+1",
        '"2024-01-01T00:00:00Z",-1',
    ]


def test_channels_show_their_health_and_keep_their_description(client):
    times = pd.date_range("2024-01-01", periods=72, freq="h", tz="UTC", name="time")
    readings = pd.DataFrame(
        {"good": np.arange(72.0), "hot": np.arange(72.0), "flat": 4.0, "gone": 1.0}, times
    )
    readings.iloc[10:, 3] = np.nan
    path = f"/bridges/{new_bridge(client, readings)}/channels"
    ok(
        client.patch(
            path, json=[{"name": "hot", "valid_range": {"high": 60}}, {"name": "good", "unit": "°C"}]
        )
    )
    described = [(c["name"], c["unit"], c["count"], c["health"]) for c in ok(client.get(path))["items"]]
    assert described == [
        ("good", "°C", 72, "ok"),
        ("hot", None, 72, "out_of_range"),
        ("flat", None, 72, "stuck"),
        ("gone", None, 10, "silent"),
    ]


def test_a_table_that_is_sent_in_parts_comes_whole(client):
    times = pd.date_range("2024-01-01", periods=300_000, freq="s", tz="UTC", name="time", unit="ns")
    # Only the last time has a fraction, and the first part must not be written without one.
    times = times[:-1].append(times[-1:] + pd.Timedelta("250ms"))
    sent = pd.DataFrame(np.random.default_rng(0).normal(size=(len(times), 3)).round(3), times, list("ABC"))
    path = f"/bridges/{new_bridge(client, sent)}/readings"
    pd.testing.assert_frame_equal(frame(client, path), sent.reset_index(), check_exact=True)
    as_csv = pd.read_csv(io.BytesIO(client.get(path, params={"format": "csv"}).content))
    assert list(as_csv["time"].iloc[[0, -1]]) == ["2024-01-01T00:00:00.000Z", "2024-01-04T11:19:59.250Z"]
    np.testing.assert_array_equal(as_csv[list("ABC")], sent)
