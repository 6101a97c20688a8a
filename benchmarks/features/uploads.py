"""Each format of readings, with 22 channels."""

import gzip
import io
import zipfile
from functools import cache

import pandas as pd
import xlwt
from nptdms import ChannelObject, TdmsWriter

from app.simulation.cable_stayed import simulate_cable_stayed
from tests.support.calls import new_bridge, ok

# A week, a year and ten years of ten-minute rows.
STREAMED = (1_008, 52_560, 525_600)
# Formats that are held whole have lower limits.
HELD_WHOLE = (600, 6_000, 60_000)


@cache
def logged(seed, rows):
    return simulate_cable_stayed(seed, rows, start="2015-01-01").readings


def as_csv(readings):
    return readings.to_csv(date_format="%Y-%m-%dT%H:%M:%SZ").encode()


def _as_german_csv(readings):
    local = readings.tz_convert("Europe/Berlin")
    return local.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y %H:%M", lineterminator="\r\n").encode()


def _as_long_csv(readings):
    return as_csv(readings.rename_axis(columns="sensor").stack().rename("value").reset_index("sensor"))


def _as_zip(readings):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("logger.csv", as_csv(readings))
    return file.getvalue()


def as_tdms(readings):
    waveform = {"wf_start_time": readings.index[0].tz_localize(None).to_datetime64(), "wf_increment": 600.0}
    with TdmsWriter(file := io.BytesIO()) as writer:
        writer.write_segment([ChannelObject("g", n, c.to_numpy(), waveform) for n, c in readings.items()])
    return file.getvalue()


def _as_xlsx(readings):
    readings.tz_convert("Etc/GMT-1").tz_localize(None).to_excel(file := io.BytesIO(), engine="xlsxwriter")
    return file.getvalue()


def _as_xls(readings):
    table = readings.set_axis(readings.index.map(pd.Timestamp.isoformat))
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("readings")
    for row, cells in enumerate([("time", *table), *table.itertuples()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    workbook.save(file := io.BytesIO())
    return file.getvalue()


_FORMATS = {
    "CSV": (STREAMED, as_csv, "UTC"),
    "CSV, with decimal commas and local dates": (STREAMED, _as_german_csv, "Europe/Berlin"),
    "CSV, a line for each value": (HELD_WHOLE, _as_long_csv, "UTC"),
    "gzip": (STREAMED, lambda readings: gzip.compress(as_csv(readings), 1), "UTC"),
    "zip": (STREAMED, _as_zip, "UTC"),
    "Parquet": (STREAMED, pd.DataFrame.to_parquet, "UTC"),
    "TDMS": (STREAMED, as_tdms, "UTC"),
    "JSON": (HELD_WHOLE, lambda r: r.reset_index().to_json(orient="records", date_format="iso"), "UTC"),
    "xlsx": (HELD_WHOLE, _as_xlsx, "+01:00"),
    "xls": (HELD_WHOLE, _as_xls, "UTC"),
}


@cache
def _file(name, seed, rows):
    return _FORMATS[name][1](logged(seed, rows))


def each_format(server, size, seed):
    client = server.client
    for name, (rows, _, zone) in _FORMATS.items():
        content = _file(name, seed, rows[size])
        empty = [new_bridge(client, timezone=zone) for _ in range(10)]

        def upload(content=content, empty=empty, rows=rows[size]):
            dataset = ok(client.post(f"/bridges/{empty.pop()}/datasets", content=content), 201)
            assert [channel["count"] for channel in dataset["channels"]] == [rows] * 22

        yield f"Upload rows: {name}", rows, upload
