import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

from app.simulation.cable_stayed import simulate_cable_stayed
from tests.support.calls import alarms_of, frame, new_bridge, ok, refusal, train, wait_for_scoring

ZONE, MARKUP = "Europe/Berlin", '=Pont </style><script>"x"'
READINGS = (
    simulate_cable_stayed(seed=8, rows=125 * 144).readings[["T1", "T8", "T16", "D"]][::3].tz_convert(ZONE)
)
STEP = pd.Timestamp("2024-03-10 15:00", tz=ZONE)


@pytest.fixture(scope="module")
def bridge(client):
    """Healthy in February. In March the deck drops, a thermometer dies, and three days are lost."""
    readings = READINGS.assign(D=READINGS["D"] - 30 * (READINGS.index >= STEP))
    readings.loc["2024-03-25":, "T16"] = np.nan
    readings.loc["2024-03-15":"2024-03-17"] = np.nan
    readings.loc["2024-04-08":"2024-04-30"] = np.nan
    bridge = new_bridge(client, readings, name=MARKUP, timezone=ZONE, owner="City")
    ok(client.patch(f"/bridges/{bridge}/channels", json={"name": "D", "unit": "mm", "tolerance": 15}))
    train(
        client, bridge, kind="deflection", bridge=bridge, targets=["D"], temperatures=["T*"], end="2024-01-29"
    )
    (alarm,) = alarms_of(client, bridge, "structural")
    resolution = {"cause": "bearing <seized>", "work_order": "WO-7", "note": "Jacking planned"}
    ok(client.post(f"/alarms/{alarm['id']}/resolve", json=resolution))
    wait_for_scoring(client)
    return bridge


def report_of(client, bridge, **query):
    return ok(client.get(f"/bridges/{bridge}/report", params={"format": "json"} | query))


def test_a_months_report_has_what_happened_in_it(client, bridge):
    report = report_of(client, bridge, start="2024-03-01", end="2024-04-01")
    assert (report["verdict"], report["period"], report["end"]) == (
        "changed",
        "March 2024",
        "2024-03-31T22:00:00Z",
    )
    assert "since 10 March 2024" in report["headline"]
    movement, sensor = report["incidents"]
    assert abs(pd.Timestamp(movement["started_at"]) - STEP) <= pd.Timedelta("1h")
    assert re.search(r"D stepped by -(2[789]|3[012])\S* mm", movement["what"][0])
    assert all(words in " ".join(movement["done"]) for words in ("Jacking planned", "<seized>", "WO-7"))
    assert (sensor["channels"], [each["device"] for each in report["visits"]]) == (["T16"], ["T16"])
    assert "silent since 24 Mar 2024, 23:40" in report["visits"][0]["reasons"][0]
    assert report["availability"] == pytest.approx(28 / 31, abs=0.005)
    assert "No readings came in for 3 days, from 14 Mar, 23:40 to 18 Mar, 00:00." in report["remarks"]

    (standing,) = report["standings"]
    last_days = frame(client, f"/models/{bridge}/residual-flags", start="2024-03-29", end="2024-04-01")
    assert standing["offset"] == pytest.approx(last_days["residual"].median(), abs=2)
    # A model of January, less one thermometer, is some millimetres off by now.
    assert (standing["offset"], standing["tolerance"]) == (pytest.approx(-30, abs=10), 15)
    coldest = READINGS["T1"].drop(READINGS["2024-03-15":"2024-03-17"].index).loc["2024-03"]
    lowest = report["channels"][0]["lowest"]
    assert (lowest["value"], pd.Timestamp(lowest["at"])) == (coldest.min(), coldest.idxmin())


def test_a_month_is_called_unchanged_only_if_it_was_measured_and_judged(client, bridge):
    february = report_of(client, bridge, month="2024-02")
    assert (february["verdict"], february["incidents"], february["visits"]) == ("unchanged", [], [])
    # Not today's offset, which the later step has moved.
    assert abs(february["standings"][0]["offset"]) < 5
    assert "still learning" in report_of(client, bridge, month="2024-01")["headline"]
    assert "no readings" in report_of(client, bridge, month="2023-06")["headline"]
    april = report_of(client, bridge, month="2024-04")
    assert (april["verdict"], april["incidents"][0]["is_new"]) == ("changed", False)

    unwatched = new_bridge(client, READINGS["2024-02-01":"2024-02-08"])
    assert "no model or limit" in report_of(client, unwatched, month="2024-02")["headline"]
    ok(client.patch(f"/bridges/{unwatched}/channels", json={"name": "D", "alarm": {"high": 9_000}}))
    wait_for_scoring(client)
    patchy = report_of(client, unwatched, month="2024-02")
    assert (patchy["verdict"], "only 27% of the readings" in patchy["headline"]) == ("unknown", True)
    for each in (unwatched, new_bridge(client)):
        assert "Not judged" in client.get(f"/bridges/{each}/report?month=2024-02").text


def test_the_page_stands_alone_and_text_stays_text(client, bridge):
    page = client.get(f"/bridges/{bridge}/report?month=2024-03").text
    order = [
        page.index(words) for words in ("Change found", "<h2>Incidents", "<h2>Responses", "<h2>Data avail")
    ]
    assert order == sorted(order)
    assert all(words in page for words in (ZONE, "Displacement (mm)", "&lt;script&gt;", "size: A4"))
    assert (page.count("</style>"), re.findall(r"<script|src=|https?:", page)) == (1, [])

    book = openpyxl.load_workbook(
        io.BytesIO(client.get(f"/bridges/{bridge}/report?month=2024-03&format=xlsx").content)
    )
    name, _, began, *_ = book["Incidents"][2]
    assert (name.value, name.data_type, began.value.day, began.value.hour) == (MARKUP, "s", 10, 15)


def test_the_portfolio_ranks_bridges_on_their_own_clocks_within_a_keys_scope(client, bridge):
    other = new_bridge(client, READINGS["2024-03-01":"2024-03-02"], timezone="Asia/Tokyo", owner="City")
    new_bridge(client, owner="City")
    query = {"start": "2024-03-01", "end": "2024-04-01", "owner": "City"}
    report = ok(client.get("/portfolio/report", params=query | {"format": "json"}))
    assert [(each["bridge"], each["start"]) for each in report["bridges"]] == [
        (bridge, "2024-02-29T23:00:00Z"),
        (other, "2024-02-29T15:00:00Z"),
    ]
    assert report["headline"].startswith("1 of 2 monitored bridges")
    assert "1 bridge without sensors" in report["remarks"][-1]
    assert "Measured less expected" in client.get("/portfolio/report", params=query).text

    key = ok(client.post("/keys", json={"name": "k", "role": "read", "bridges": [other]}))["key"]
    scoped = client.get("/portfolio/report", params=query, headers={"Authorization": f"Bearer {key}"}).text
    assert (other in scoped, "Pont" in scoped, "without sensors" in scoped) == (True, False, False)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("start=2020-01-01&end=2024-01-01", "at most 400 days"),
        ("month=2024-02&start=2024-02-01", "either"),
        ("month=2099-01", "not begun"),
        ("month=February", "month"),
    ],
)
def test_a_wrong_period_is_refused(client, bridge, query, cause):
    assert cause in refusal(client.get(f"/bridges/{bridge}/report?{query}"))
