import re

import numpy as np
import pandas as pd
import pytest

from app.reports.drawing import draw
from app.reports.page import chart, series, shown

START = pd.Timestamp("2024-03-29T23:00Z").timestamp()
SECONDS = START + 600 * np.arange(4 * 144)


def drawn(values, **style):
    return draw(chart("", "", "", SECONDS, series("D", values), zone="Europe/Berlin", **style))


def heights(drawing):
    return [float(y) for y in re.findall(r",(-?[\d.]+)", drawing.shapes[0].path)]


@pytest.mark.parametrize(("level", "swing"), [(1235, 0.002), (0, 1e-5), (-3e6, 4e4), (0.48, 0.004), (7, 0)])
def test_ticks_differ_and_say_where_they_are(level, swing):
    drawing = drawn(level + swing * np.sin(SECONDS / 9_000))
    labels = [label for _, label in drawing.y_ticks]
    assert len(set(labels)) == len(labels) >= 2
    for y, label in drawing.y_ticks:
        assert drawing.up.place(float(label.replace("M", "e6")))[0] == pytest.approx(y, abs=0.1)


def test_time_ticks_follow_the_local_clock_through_its_change():
    drawing = drawn(np.zeros(len(SECONDS)))
    places = {label: x for x, label in drawing.x_ticks}
    for label, time in (("31 Mar", "2024-03-30T23:00Z"), ("1 Apr", "2024-03-31T22:00Z")):
        assert places[label] == pytest.approx(
            drawing.across.place(pd.Timestamp(time).timestamp())[0], abs=0.1
        )


def test_a_peak_survives_thinning_and_an_outage_is_a_gap():
    seconds = START + 60 * np.arange(50_000)
    values = np.sin(seconds / 9_000)
    values[30_001], values[10_000:15_000] = 3, np.nan
    drawing = draw(chart("", "", "", seconds, series("D", values), zone="UTC"))
    assert min(heights(drawing)) == pytest.approx(drawing.up.place(3)[0], abs=0.1)
    assert drawing.shapes[0].path.count("M") == 2


def test_a_wild_reading_is_named_and_does_not_flatten_the_rest():
    values = np.sin(SECONDS / 9_000)
    values[100] = -95
    drawing = drawn(values)
    assert (drawing.up.low > -2, "-95" in drawing.note) == (True, True)


def test_numbers_have_no_exponents():
    assert [shown(each) for each in (0.00001234, 999.7, 12345.6, 0.0)] == ["0.0000123", "1000", "12,346", "0"]
