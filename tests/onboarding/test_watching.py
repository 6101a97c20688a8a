import numpy as np
import pandas as pd
import pytest

from app.simulation.arch import simulate_arch
from tests.support.calls import alarms_of, finished, new_bridge, ok, refusal, train
from tests.support.servers import wait_until
from tests.support.watched import DAY, NOW, READINGS, send, status

RANDOM = np.random.default_rng(1)
FIRST = READINGS.index[0]
LOGGED = READINGS[["T1", "T8", "T16", "D"]][::3].assign(
    BattV=lambda own: 12.6 + own["T1"] / 50, RH=lambda own: 110 - 2 * own["T1"]
)


def watch(client, bridge, **period):
    job = finished(client, ok(client.post(f"/bridges/{bridge}/watch", json=period or None), 202))
    assert job["status"] == "succeeded", job
    return job["result"]


def reasons(outcome, part="left_out"):
    return {each["channel"]: each["reason"] for each in outcome[part]}


def test_one_call_watches_the_response_and_a_change_rings_instead_of_being_learned(client):
    # A day before the end of the first third, where training would otherwise end.
    step = FIRST + 25 * DAY
    readings = LOGGED.assign(D=LOGGED["D"] - 25 * (LOGGED.index >= step), dead=3.0)
    bridge = new_bridge(client, readings, timezone="Asia/Tokyo")
    ok(client.patch(f"/bridges/{bridge}/channels", json={"name": "dead", "quantity": "strain"}))
    outcome = watch(client, bridge)
    (model,) = outcome["models"]
    assert (model["targets"], model["inputs"]) == (["D"], ["T1", "T8", "T16"])
    assert step - 3 * DAY < pd.Timestamp(model["trained_until"]) < step
    left_out = reasons(outcome)
    assert [
        "battery" in left_out["BattV"],
        "humidity" in left_out["RH"],
        "3 throughout" in left_out["dead"],
    ] == [True] * 3
    assert status(client, bridge)["watched"] == ["D"]
    assert abs(pd.Timestamp(alarms_of(client, bridge, "structural")[0]["started_at"]) - step) < DAY / 8
    assert ok(client.get(f"/bridges/{bridge}/watch")) == outcome

    # Asking again mustn't take the change for normal.
    (again,) = watch(client, bridge)["models"]
    assert again == model | {"is_new": False}


def test_it_waits_starts_by_itself_and_later_offers_a_better_version(client):
    bridge = new_bridge(client, timezone="UTC")
    assert watch(client, bridge)["state"] == "waiting"
    send(client, bridge, LOGGED[: FIRST + 5 * DAY])

    def outcome():
        return ok(client.get(f"/bridges/{bridge}/watch"))

    wait_until(lambda: outcome()["waiting"])
    assert "9 more days" in reasons(outcome(), "waiting")["D"]
    send(client, bridge, LOGGED[FIRST + 5 * DAY : FIRST + 15 * DAY])
    wait_until(lambda: status(client, bridge)["watched"] == ["D"])

    send(client, bridge, LOGGED[FIRST + 15 * DAY :])
    wait_until(lambda: status(client, bridge)["offers"])
    (offer,) = status(client, bridge)["offers"]
    assert (offer["version"], "78 days" in offer["summary"]) == (2, True)
    assert ok(client.get(f"/models/{offer['model']}"))["live_version"] == 1
    ok(client.put(f"/models/{offer['model']}/live", json={"version": 2}))
    assert status(client, bridge)["offers"] == []


def test_the_engineers_roles_period_and_own_models_win(client):
    tilts = {name: LOGGED["T8"] / 100 + RANDOM.normal(0, 0.002, len(LOGGED)) for name in ("tilt1", "tilt2")}
    bridge = new_bridge(client, LOGGED.assign(**tilts)[: FIRST + 20 * DAY], timezone="UTC")
    train(
        client,
        f"{bridge}-responses",
        kind="deflection",
        bridge=bridge,
        targets=["D"],
        method="mlr",
        temperatures=["T1"],
    )
    end = (FIRST + 6 * DAY).floor("D")
    own, made = watch(client, bridge, end=end.isoformat())["models"]
    assert (own["is_new"], made["targets"], pd.Timestamp(made["trained_until"])) == (
        False,
        ["tilt1", "tilt2"],
        end,
    )

    patches = [{"name": "T*", "role": "unused", "group": "Pier 1"}, {"name": "T8", "role": None}]
    patches += [{"name": "tilt2", "role": "unused"}, {"name": "RH", "role": "input"}]
    ok(client.patch(f"/bridges/{bridge}/channels", json=patches))
    grouped = ok(client.get(f"/bridges/{bridge}/channels", params={"group": "Pier 1"}))["items"]
    assert {each["name"]: each["role"] for each in grouped} == {"T1": "unused", "T8": None, "T16": "unused"}
    _, revised = watch(client, bridge)["models"]
    assert (revised["version"], revised["targets"], revised["inputs"]) == (2, ["tilt1"], ["T8", "RH"])
    assert revised["trained_until"] == made["trained_until"]

    # A period with nothing in it leaves the bridge watched.
    nothing = watch(client, bridge, start="2001-01-01", end="2001-02-01")
    assert nothing["watched"] == ["D", "tilt1"]
    assert "no channel 'X*'" in refusal(client.patch(f"/bridges/{bridge}/channels", json={"name": "X*"}))
    assert "later than" in refusal(client.post(f"/bridges/{bridge}/watch?start=2024-02-01&end=2024-01-01"))


def test_modes_get_a_frequency_model_with_their_traffic(client):
    readings = simulate_arch(days=20, start="2023-05-01").readings[["T1", "T4", "R1", "f1", "f2"]]
    (model,) = watch(client, new_bridge(client, readings))["models"]
    assert (model["kind"], model["targets"], model["inputs"]) == (
        "frequency",
        ["f1", "f2"],
        ["T1", "T4", "R1"],
    )


def test_a_profile_gives_intervals_availability_and_faults_whatever_a_wrong_clock_added(client):
    readings = LOGGED[NOW - 40 * DAY :].copy()
    readings.loc[NOW - 10 * DAY :, "T16"] = np.nan
    readings.loc[NOW - 30 * DAY : NOW - 26 * DAY] = np.nan
    readings["level"] = readings["D"][::48]
    readings.loc[pd.Timestamp("2000-01-01T00:00Z")] = 1
    bridge = new_bridge(client, readings.sort_index())
    profile = ok(client.get(f"/bridges/{bridge}/profile"))
    channels = {each["name"]: each for each in profile["channels"]}
    assert [channels[name]["interval_s"] for name in ("D", "level")] == [1_800, 86_400]
    assert [channels[name]["availability"] for name in ("D", "T16")] == pytest.approx([0.9, 0.65], abs=0.01)
    assert ([each["kind"] for each in channels["T16"]["faults"]], len(profile["outages"])) == (["silent"], 1)
    assert [name for name, each in channels.items() if each["is_fit_to_model"]] == ["T1", "T8", "T16", "D"]
    assert ok(client.get(f"/bridges/{new_bridge(client)}/profile"))["channels"] == []
