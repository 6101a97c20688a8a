"""The short cut for posted JSON either declines or agrees with the general reader."""

import io
import json

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from app.formats.options import ReadOptions
from app.formats.plain_json import read_plain_json
from app.formats.readings import open_readings


def mostly(usual, odd):
    return st.integers(0, 14).flatmap(lambda luck: usual if luck else st.sampled_from(odd))


NAMES = mostly(
    st.sampled_from(
        ["T1", "D [mm]", "tilt (mrad)", "value", "node", "year", "month", "day", "Zeit", "unit", "x"]
    ),
    ["record", "sensor", " T1", "", "Time", "timestamp", "column 1", "a\tb", "id"],
)
CELLS = mostly(
    st.floats(-2e3, 2e3) | st.integers(-5, 3_000) | st.none(),
    [-9999, 999.9, 1e31, True, "4.5", "x", "", [1], 2**63, 10**30, float("nan"), float("inf")],
)
ODD_TIMES = [
    "2024-01-01T00:00Z",
    "2024-01-01 05:00",
    "2024-01-02",
    "1.2.2024",
    "",
    None,
    17e8,
    "2300-01-01T00:00Z",
]


@st.composite
def documents(draw):
    ending = draw(st.sampled_from(["Z", ":00Z", ":00.25+01:00", ":00-0330"]))
    rows = range(draw(st.integers(1, 5)))
    columns = {"time": [draw(mostly(st.just(f"2024-01-01T0{row}:10{ending}"), ODD_TIMES)) for row in rows]}
    columns |= {name: [draw(CELLS) for _ in rows] for name in draw(st.lists(NAMES, min_size=1, max_size=4))}
    records = [{name: cells[row] for name, cells in columns.items()} for row in rows]
    return json.dumps(draw(st.sampled_from([{"columns": columns}, columns, records, records[0]]))).encode()


def test_it_agrees_with_the_general_reader():
    taken = []

    @settings(max_examples=600)
    @given(documents())
    def compare(content):
        taken.append(found := read_plain_json(io.BytesIO(content)))
        if found:
            with open_readings(io.BytesIO(content), ReadOptions(timezone="Asia/Tokyo")) as readings:
                (series,) = readings
            np.testing.assert_equal((found[0].times, found[0].values), (series.times, series.values))
            assert (list(found[1].items()), readings.skipped) == (list(readings.units.items()), [])

    compare()
    assert sum(found is not None for found in taken) > 50
