import numpy as np
import pandas as pd
import pytest

from app.analysis.profiling.periods import Record
from app.analysis.profiling.profile import Known, profile_channels
from app.simulation.cable_stayed import simulate_cable_stayed
from tests.support.monitors import grid_of

BRIDGE = simulate_cable_stayed(seed=3, rows=30 * 144).readings
RANDOM = np.random.default_rng(0)
DAY = pd.Timedelta(days=1)


def noisy(values, sigma=0.3):
    return values + RANDOM.normal(0, sigma, len(values))


def profiles_of(readings, **known):
    grid = grid_of(readings)
    return profile_channels(grid, [Known(name, grid.step, **known.get(name, {})) for name in readings])


def roles_of(readings, **known):
    return {name: each.role for name, each in profiles_of(readings, **known).items()}


@pytest.mark.parametrize(
    ("name", "quantity", "role"),
    [
        ("BattV_Min", "battery", "unused"),
        ("tiltmeter3_battery", "battery", "unused"),
        ("node7.RSSI", "signal strength", "unused"),
        ("RH_Avg", "humidity", "unused"),
        ("Luftfeuchtigkeit", "humidity", "unused"),
        ("WindAngle", "wind", "unused"),
        ("air_pressure", "air pressure", "unused"),
        ("packet_count", "counter", "unused"),
        ("vehicle_count", "traffic", "traffic"),
        ("Water_Level", "water level", "input"),
        ("Lagerverschiebung Nord", "displacement", "response"),
        ("Déplacement pile 2", "displacement", "response"),
        ("跨中挠度1", "displacement", "response"),
        ("P2_crackWidth", "crack width", "response"),
        ("INC01", "tilt", "response"),
        ("temp_compensated_strain", "strain", "response"),
        ("cable_force_3", "force", "response"),
        ("LVDT2_Std", "displacement", "unused"),
        ("ACC01_z", "acceleration", "unused"),
        ("rms_Accel_03", "acceleration", "traffic"),
    ],
)
def test_a_name_tells_the_quantity_and_the_role(name, quantity, role):
    (profile,) = profiles_of(BRIDGE[["D"]].set_axis([name], axis=1)).values()
    assert (profile.quantity, profile.role) == (quantity, role)


def test_channels_whose_names_say_nothing_are_told_by_their_behaviour():
    hours = BRIDGE.index.hour.to_numpy()
    truth = {
        "temperature": [
            BRIDGE["T1"],
            BRIDGE["T7"],
            BRIDGE["T15"].mask(BRIDGE.index < BRIDGE.index[500], 4_200),
        ],
        "response": [BRIDGE["D"], noisy(-BRIDGE["T3"], 0.2) / 1_000, noisy(BRIDGE["T9"]) + 480],
        "traffic": [RANDOM.poisson(np.where((hours > 6) & (hours < 20), 60, 8))],
        "unused": [
            np.arange(len(BRIDGE)) % 3_000,
            np.clip(noisy(70 - 9 * (BRIDGE["T1"] - BRIDGE["T1"].mean()), 2), 20, 100),
            RANDOM.normal(0, 1, len(BRIDGE)),
            RANDOM.random(len(BRIDGE)) < 0.1,
        ],
    }
    columns = [(role, column) for role, some in truth.items() for column in some]
    readings = pd.DataFrame(
        {f"CH{n}": column for n, (_, column) in enumerate(columns)}, BRIDGE.index, dtype=float
    )
    assert list(roles_of(readings).values()) == [role for role, _ in columns]


def test_a_unit_tells_what_a_name_does_not_and_the_engineer_overrules_both():
    readings = BRIDGE[["T1", "T2", "D"]].set_axis(["A", "humidity", "battery"], axis=1)
    assert roles_of(readings, A={"measures": "length"})["A"] == "response"
    stated = roles_of(readings, humidity={"quantity": "Temperature"}, battery={"role": "response"})
    assert (stated["humidity"], stated["battery"]) == ("temperature", "response")


def test_one_movement_is_one_response_however_many_channels_tell_of_it():
    gap, strain = BRIDGE["D"] + 480, noisy(8 * BRIDGE["T2"])
    readings = pd.DataFrame(
        {
            "J1_relativeDisplacement": gap.where(gap.index < gap.index[900], gap - 480),
            "J1_displacement": gap,
            "J2_displacement": noisy(gap, 2),
            "S1_frequency": np.sqrt(800_000 + 200 * noisy(strain)),
            "S1_strain": strain,
            "S2_frequency": np.sqrt(800_000 + 200 * noisy(strain, 5)),
            "LVDT_Avg": noisy(gap, 2),
            "LVDT_Max": noisy(gap, 2) + 3,
            "digits": noisy(gap, 2),
        }
    )
    readings["calibrated"] = np.log(readings["digits"])
    profiles = profiles_of(readings, calibrated={"sources": ["digits"]})
    responses = [name for name, each in profiles.items() if each.role == "response"]
    assert responses == [
        "J1_displacement",
        "J2_displacement",
        "S1_strain",
        "S2_frequency",
        "LVDT_Avg",
        "calibrated",
    ]
    assert (profiles["S1_strain"].group, profiles["S2_frequency"].is_natural_frequency) == ("S1", False)


def test_faults_are_found_where_they_were_put_and_an_outage_of_all_is_nobodys():
    readings, at = BRIDGE[["T1", "T2", "T3", "T4", "D"]].copy(), BRIDGE.index[0]
    readings["tilt"], readings["strain"] = noisy(BRIDGE["T5"]), 7.0
    readings.loc[: at + 4 * DAY, "T1"] = noisy(np.full(577, 4_200), 50)
    readings.loc[at + 6 * DAY : at + 8 * DAY, "T2"] = 12.5
    readings.loc[at + 25 * DAY :, "T3"] = np.nan
    readings.loc[at + 9 * DAY :, "tilt"] += 400
    readings.loc[[at + 3 * DAY, at + 11 * DAY], "D"] -= 2_000
    readings[at + 14 * DAY : at + 19 * DAY] = np.nan
    found = {
        name: [(each.kind, round((each.start - at.value) / DAY.value)) for each in profile.faults]
        for name, profile in profiles_of(readings).items()
    }
    assert found == {
        "T1": [("impossible", 0)],
        "T2": [("stuck", 6)],
        "T3": [("silent", 25)],
        "T4": [],
        "D": [("spikes", 3)],
        "tilt": [("jump", 9)],
        "strain": [("constant", 0)],
    }


def cohorts_of(readings):
    record = Record(grid_of(readings), profiles_of(readings))
    found = record.cohorts(dict.fromkeys(record.having("response"), 0))
    days = [
        (
            each.targets,
            *(round((time - readings.index[0].value) / DAY.value) for time in (each.start, each.end)),
        )
        for each in found.ready
    ]
    return days, {name: round(missing / DAY.value) for name, missing in found.waiting.items()}


def test_training_starts_once_sensors_have_settled_and_late_ones_get_their_own_period():
    hourly = simulate_cable_stayed(seed=4, rows=96 * 144).readings[::6][["T1", "T2", "D"]]
    day = (hourly.index - hourly.index[0]) / DAY
    hourly["T2"] = hourly["T2"].where(day >= 6, 4_200)
    hourly["tilt"], hourly["strain"] = (noisy(hourly["T1"]).where(day >= first) for first in (50, 90))
    assert cohorts_of(hourly) == ([(["D"], 6, 36), (["tilt"], 50, 65)], {"strain": 8})


def test_a_record_of_over_a_year_gives_a_whole_year():
    daily = simulate_cable_stayed(seed=5, rows=420 * 144).readings[::36][["T1", "D"]]
    assert cohorts_of(daily) == ([(["D"], 0, 365)], {})


def test_real_channels_with_coded_names_get_their_published_roles(shared_data):
    readings = pd.read_csv(shared_data / "nibelungen_bridge.csv", index_col=0, parse_dates=True)
    roles = pd.Series(roles_of(readings.asfreq("10min")))
    assert set(roles[roles == "temperature"].index) == set(readings.filter(regex="TU_|TI_|NUT_|TA_"))
    assert set(roles.filter(regex="LVU|NU_|DU_")) == {"response"}
    assert roles.filter(regex="000[SN]_").tolist() == ["input", "unused"]
