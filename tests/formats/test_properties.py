"""Any table, spelled any way and cut into chunks anywhere, is read right or refused."""

import csv
import io
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st

from app.formats import delimited
from app.formats.errors import UnreadableFile
from tests.support.reading import read, reported

FORMATS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%SZ",
    "%d.%m.%Y %H:%M",
    "%d/%m/%Y %H:%M",
    "%m/%d/%Y %I:%M %p",
    "%d %b %Y, %H:%M",
]
NAMES = st.lists(
    st.sampled_from(["T1", "Dehnung µm", "挠度", "tilt, north", "a;b", "Прогиб", "x 1"]),
    min_size=1,
    max_size=4,
    unique=True,
)


@st.composite
def spelled_tables(draw):
    names, random = draw(NAMES), np.random.default_rng(draw(st.integers(0, 999)))
    start = pd.Timestamp("2023-01-01") + pd.Timedelta(days=draw(st.integers(0, 700)))
    times = pd.date_range(
        start, periods=draw(st.integers(2, 60)), freq=draw(st.sampled_from(["10min", "5h", "D"]))
    )
    values = random.normal(0, draw(st.sampled_from([1, 30, 3e3])), (len(times), len(names))).round(
        draw(st.integers(0, 4))
    )
    values[1:][random.random(values[1:].shape) < 0.15] = np.nan
    decimal, absent, time_format = (
        draw(st.sampled_from(".,")),
        draw(st.sampled_from(["", "NAN", "--"])),
        draw(st.sampled_from(FORMATS)),
    )
    rows = [["Time", *names]]
    for time, row in zip(times, values, strict=True):
        rows.append(
            [
                time.strftime(time_format),
                *(absent if np.isnan(v) else str(v).replace(".", decimal) for v in row),
            ]
        )
    above = draw(st.sampled_from([[], [["Export"], []], [["Serial", "1449"], ["From", "2023-01-01"]]]))
    below = draw(st.sampled_from([[], [[]], [["Total", *["1"] * len(names)]]]))
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=draw(st.sampled_from(",;\t")),
        lineterminator=draw(st.sampled_from(["\n", "\r\n", "\r"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).writerows(above + rows + below)
    truth = pd.DataFrame(values, columns=names).assign(time=times.as_unit("ns"))[["time", *names]]
    return text.getvalue().encode(), truth, {"decimal": decimal, "time_format": time_format}


@settings(max_examples=250)
@given(spelled_tables(), st.integers(50, 2_000))
def test_a_table_is_read_right_or_asks_for_what_settles_it(table, chunk_bytes):
    content, truth, answers = table
    options = {}
    note(content.decode())
    with patch.object(delimited, "CHUNK_BYTES", chunk_bytes):
        while True:
            try:
                readings = read(content, **options)
                break
            except UnreadableFile as refused:
                if refused.parameter not in answers or refused.parameter in options:
                    raise
                options[refused.parameter] = answers[refused.parameter]
    pd.testing.assert_frame_equal(readings, truth, check_exact=True)


@settings(max_examples=300)
@given(spelled_tables(), st.data())
def test_a_damaged_file_never_crashes_the_reader(table, data):
    content = bytearray(table[0])
    for _ in range(data.draw(st.integers(1, 4))):
        at = data.draw(st.integers(0, len(content)))
        content[at : at + data.draw(st.integers(0, 30))] = data.draw(
            st.text('019,;.:/"\n\t -eTx\0', max_size=6)
        ).encode()
    try:
        assert reported(bytes(content)).rows <= len(content.splitlines())
    except UnreadableFile as refused:
        assert str(refused).endswith(".")  # noqa: PT017


@pytest.mark.parametrize("chunk_bytes", [300, 2**22])
def test_evidence_far_down_a_file_settles_its_top(monkeypatch, chunk_bytes):
    monkeypatch.setattr(delimited, "CHUNK_BYTES", chunk_bytes)
    times = pd.date_range("2024-04-03", periods=1_500, freq="10min")
    rows = [f"{time:%d/%m/%Y %H:%M};1,234;{'7,5' if i >= 1_400 else ''}\n" for i, time in enumerate(times)]
    readings = read("time;A;late\n" + "".join(rows))
    assert list(readings["time"]) == list(times)
    assert (set(readings["A"]), readings["late"].sum()) == ({1.234}, 750)
