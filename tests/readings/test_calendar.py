import numpy as np
import pandas as pd
import pytest

from tests.support import inline
from tests.support.calls import frame, new_bridge, ok, refusal

client = inline.client
pytestmark = inline.only_sqlite


def local_days(times, zone):
    return times.tz_convert(zone).tz_localize(None).normalize()


# Havana's clocks skip one midnight and repeat another; Kathmandu is off the ten-minute grid.
@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Havana", "Asia/Kathmandu"])
def test_days_weeks_and_months_follow_the_bridges_clock(client, zone):
    times = pd.date_range("2023-12-20", "2024-11-20", freq="15min", tz="UTC", name="time")
    values = pd.Series(np.arange(len(times)) % 977, times)
    bridge = new_bridge(client, values.to_frame("A"), timezone=zone)
    for every, period in {"1d": "D", "1w": "W-SUN", "1mo": "M", "3months": "Q", "1y": "Y"}.items():
        truth = values.groupby(local_days(times, zone).to_period(period))
        answer = frame(client, f"/bridges/{bridge}/readings", every=every, stat=["count", "mean"])
        assert list(answer["A.count"]) == list(truth.count())
        assert list(answer["A.mean"]) == pytest.approx(list(truth.mean()))
        assert list(answer["time"][1:]) == list(truth.head(1).index[1:])


def test_dense_readings_are_split_at_a_local_midnight_off_their_summaries_grid(client):
    times = pd.date_range("2024-05-01 17:00", periods=7_200, freq="1s", tz="UTC", name="time")
    bridge = new_bridge(client, pd.DataFrame({"A": 1.0}, times), timezone="Asia/Kathmandu")
    path = f"/bridges/{bridge}/readings"
    assert list(frame(client, path, every="1d", stat="count")["A"]) == [4_500, 2_700]
    assert list(frame(client, path, every="1d", stat="count", timezone="+06:00")["A"]) == [3_600, 3_600]
    assert list(frame(client, path, every="24h", stat="count")["A"]) == [7_200]
    assert frame(client, path, every="1mo", start="2025-01-01").empty
    assert "1mo" in refusal(client.get(path, params={"every": "1m"}))


def test_a_relation_and_a_spectrum_take_months(client):
    times = pd.date_range("2020-01-01", "2023-12-31", freq="1D", tz="Asia/Tokyo", name="time")
    season = np.sin(2 * np.pi * times.month / 12)
    readings = pd.DataFrame({"T": season, "D": 3 * season}, times)
    readings.loc[:"2020-02-29", "T"] = np.nan
    path = f"/bridges/{new_bridge(client, readings, timezone='Asia/Tokyo')}"
    relation = ok(client.get(f"{path}/relation?x=T&y=D&every=1mo"))
    assert (relation["windows"], relation["slope"]) == (46, pytest.approx(3))
    peak = ok(client.get(f"{path}/spectrum?channel=D&every=1mo"))["peaks"][0]
    assert peak["period_hours"] == pytest.approx(365.25 * 24, rel=0.01)


def test_each_statistic_has_its_column_and_unit(client):
    bridge = new_bridge(client, "time,D [mm]\n2024-01-01T00:00Z,1\n2024-01-01T00:01Z,4\n")
    answer = ok(client.get(f"/bridges/{bridge}/readings?every=1h&stat=max&stat=count&stat=max"))
    assert answer["columns"] == {"time": ["2024-01-01T00:00:00Z"], "D [mm].max": [4], "D [mm].count": [2]}
    assert answer["units"] == {"D [mm].max": "mm", "D [mm].count": None}
