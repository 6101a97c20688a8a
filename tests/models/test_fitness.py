"""Models of what a bridge really has: no thermometer, failed ones, rare readings, and hopeless channels."""

import numpy as np
import pandas as pd
import pytest

from app.simulation.dam import NOISE_MM, simulate_dam
from tests.support.calls import as_table, frame, new_bridge, ok, refusal, train
from tests.support.watched import DAY, NOW, READINGS, TRAINED, status, watched

RANDOM = np.random.default_rng(0)
RECENT = READINGS[TRAINED - 20 * DAY :][["T1", "T3", "T5", "T7", "T14", "T16", "T18", "T19", "T20", "D"]]
# A swing every five hours, which no input follows.
TIDE = np.sin(np.arange(len(RECENT)) / 5) + RANDOM.normal(0, 0.01, len(RECENT))


def later_flags(client, bridge):
    return frame(client, f"/models/{bridge}/residual-flags", start=TRAINED.isoformat()).set_index("time")


def test_each_target_has_a_verdict_in_the_status_and_noise_gets_a_constant(client):
    readings = RECENT.assign(noise=RANDOM.normal(0, 1, len(RECENT)), tidal=TIDE)
    bridge = watched(client, readings, targets=["D", "noise", "tidal"])
    fitness = {each["channel"]: each for each in status(client, bridge)["fitness"]}
    assert {name: each["verdict"] for name, each in fitness.items()} == {
        "D": "sound",
        "noise": "weak",
        "tidal": "unfit",
    }
    assert "most of that is scatter" in fitness["noise"]["reason"]
    controls = later_flags(client, bridge).query("target == 'noise'")["control"]
    assert controls.min() == controls.max() == pytest.approx(0, abs=0.1)
    assert "This model is weak" in client.get(f"/models/{bridge}/versions/1/report").text

    ok(client.patch(f"/bridges/{bridge}", json={"name": "Pont <b>Neuf", "timezone": "Asia/Tokyo"}))
    ok(client.patch(f"/bridges/{bridge}/channels", json={"name": "D", "unit": "mm"}))
    report = client.get(f"/models/{bridge}/versions/1/report").text
    until = TRAINED.tz_convert("Asia/Tokyo")
    for words in (
        "of Pont &lt;b&gt;Neuf",
        "in Asia/Tokyo",
        f"{until.day} {until:%b %Y, %H:%M}",
        " mm (RMSE)",
    ):
        assert words in report
    assert not [words for words in ("own units", "after 0 ", "()", "<script") if words in report]


def test_a_bridge_whose_only_model_is_unfit_is_not_called_normal(client):
    found = status(client, watched(client, RECENT.assign(D=TIDE)))
    assert (found["behaviour"], found["fitness"][0]["verdict"]) == ("unknown", "unfit")
    assert "unfit" in found["reason"]


def test_thermometers_that_logged_ohms_for_a_quarter_of_the_period_are_not_learned(client):
    readings, thermometers = RECENT.copy(), list(RECENT.filter(regex="^T"))
    readings.loc[: TRAINED - 15 * DAY, thermometers] = 6_000 - 90 * readings[thermometers]
    lost = TRAINED + 2 * DAY
    readings.loc[lost, "T3"] = np.nan
    bridge = watched(client, readings.drop(lost + DAY))
    findings = ok(client.get(f"/models/{bridge}/versions/1"))["findings"]
    assert {each["channel"]: each["rows"] for each in findings if each["kind"] == "absurd"} == dict.fromkeys(
        thermometers, 5 * 144 + 1
    )
    flags = later_flags(client, bridge)[: lost + 3 * DAY].dropna(subset="control")
    assert flags.loc[lost, "control"] == pytest.approx(RECENT.loc[lost, "D"], abs=8)
    assert (flags["upper"] - flags["lower"]).max() < 2 * (flags["upper"] - flags["lower"]).median() < 60
    assert [alarm for alarm in status(client, bridge)["open_alarms"] if alarm["kind"] == "sensor"] == []


def test_a_response_with_no_input_at_all_is_watched(client):
    times = RECENT.index
    daily = 5 * np.sin(2 * np.pi * (times.hour + times.minute / 60).to_numpy() / 24)
    readings = pd.DataFrame(
        {"D": daily + RANDOM.normal(0, 1, len(times)) + 8 * (times > NOW - 5 * DAY)}, times
    )
    bridge = watched(client, readings, temperatures=[])
    (alarm,) = status(client, bridge)["open_alarms"]
    assert (alarm["pattern"], alarm["size"]) == ("step", pytest.approx(8, abs=1))
    controls = frame(client, f"/models/{bridge}/control-values")
    assert controls["control"].to_numpy() == pytest.approx(daily[-144:], abs=0.5)
    posted = ok(client.post(f"/models/{bridge}/residual-flags", json=as_table(readings[-1:])))
    assert posted["columns"]["flagged"] == [True]
    request = {"kind": "deflection", "bridge": bridge, "targets": ["D"], "method": "nlstm"}
    assert "needs a thermometer" in refusal(client.post("/models/none/versions", json=request))


def test_a_neighbour_explains_a_response_and_the_version_says_what_that_hides(client):
    shared = 40 * (RECENT.index > NOW - 10 * DAY)
    own = 20 * (RECENT.index > NOW - 4 * DAY)
    twin = RECENT["D"] + RANDOM.normal(0, 1, len(RECENT))
    readings = pd.DataFrame({"N": twin + shared, "D": RECENT["D"] + shared + own})
    bridge = watched(client, readings, temperatures=[], neighbours=["N"])
    (alarm,) = status(client, bridge)["open_alarms"]
    assert (alarm["channel"], alarm["size"]) == ("D", pytest.approx(20, abs=2))
    (note,) = ok(client.get(f"/models/{bridge}/versions/1"))["notes"]["D"]
    assert "moves them and D together" in note


@pytest.mark.parametrize("read_at", ["0h", "9h"])
def test_weekly_readings_are_set_beside_inputs_that_come_more_often(client, read_at):
    readings = simulate_dam(3, years=7)
    bridge = new_bridge(client, readings[["T", "level"]])
    manual = readings[["D"]].dropna().shift(freq=read_at)
    ok(client.post(f"/bridges/{bridge}/datasets", content=manual.to_parquet()))
    request = {"kind": "deflection", "targets": ["D"], "temperatures": ["T"], "extra_inputs": ["level"]}
    version = train(client, bridge, bridge=bridge, **request)
    assert version["interval"] == "1d"
    assert version["metrics"]["D"]["rmse"] < 2.5 * NOISE_MM
