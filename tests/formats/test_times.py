"""Times and zones as loggers write them. Expected instants are in UTC."""

import io
import json
from datetime import date, timedelta

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as parquet
import pytest

from app.formats import delimited
from app.formats.errors import UnreadableFile
from tests.support.reading import read, reported, xlsx

TIMES = ["2023-02-20 23:30", "2023-02-21 00:00", "2023-02-21 00:30", "2023-02-21 13:00"]
VALUES = [1.5, 2.5, 3.5, 4.5]
DAYS = ["2023-02-20", "2023-02-21", "2023-02-21", "2023-02-21"]


def table(header, *columns, above=""):
    rows = (";".join(map(str, cells)) + "\n" for cells in zip(*columns, VALUES, strict=True))
    return f"{above}{header};T\n{''.join(rows)}"


def spelled(time_format, hours=0):
    return [(pd.Timestamp(time) + timedelta(hours=hours)).strftime(time_format) for time in TIMES]


def halves(before, after):
    return [each.replace("AM", before).replace("PM", after) for each in spelled("%I:%M:%S %p")]


HHMM = [2330, 0, 30, 1300]
SAME = {
    "twelve digits": (table("time", spelled("%Y%m%d%H%M")), {}),
    "stated digits": (table("time", spelled("%y%m%d%H%M")), {"time_format": "%y%m%d%H%M"}),
    "year, day of the year, clock": (table("Year;DOY;HHMM", spelled("%Y"), [51, 52, 52, 52], HHMM), {}),
    "the same, with other names": (
        table("a;b;c", spelled("%Y"), [51, 51, 52, 52], [2330, 2400, 30, 1300]),
        {"time_column": "a,b,c", "time_format": "%Y %j %H%M"},
    ),
    "a day of the year with a fraction": (
        table("year;doy", spelled("%Y"), [51.979167, 52, 52.020833, 52.541667]),
        {},
    ),
    "digits in two columns": (table("Date;Time", spelled("%Y%m%d"), spelled("%H%M%S")), {}),
    "a date and digits": (table("Date;Time", DAYS, HHMM), {"time_format": "%Y-%m-%d %H%M"}),
    "a date, hour and minute": (table("Date;Hour;Minute", DAYS, spelled("%H"), spelled("%M")), {}),
    "seconds since midnight": (
        table("Date;Time (s)", DAYS, [84600, 0, 1800, 46800]),
        {"time_format": "%Y-%m-%d %S"},
    ),
    "a fraction of the day": (table("Date;Time", DAYS, [47 / 48, 0, 1 / 48, 13 / 24]), {}),
    "a calendar and a clock": (table("Day;Month;Year;Time", *map(spelled, ("%d", "%m", "%Y", "%H:%M"))), {}),
    "a clock with dots": (table("Date;Time", DAYS, spelled("%H.%M.%S")), {}),
    "a french clock": (table("Date;Relevé", DAYS, spelled("%Hh%M")), {}),
    "spanish halves": (table("Fecha;Hora", DAYS, halves("a.\u00a0m.", "p.\u00a0m.")), {}),
    "czech halves without a dot": (table("Date;Time", DAYS, halves("dop", "odp")), {}),
    "halves in a column": (table("Date;Time;AM/PM", DAYS, spelled("%I:%M"), spelled("%p")), {}),
    "a duration as the clock": (
        xlsx(
            data=[
                ["Date", "Clock", "T"],
                *(
                    [date.fromisoformat(day), timedelta(hours=clock // 100, minutes=clock % 100), value]
                    for day, clock, value in zip(DAYS, HHMM, VALUES, strict=True)
                ),
            ]
        ),
        {},
    ),
    "a region above": (table("time", spelled("%F %R", 9), above="Time zone;Asia/Seoul\n"), {}),
    "an offset above": (table("time", spelled("%F %R", 5.5), above="# UTC offset: +5.5 h\n"), {}),
    "a sentence above": (table("time", spelled("%F %R", -3), above="All times are in GMT-3.\n"), {}),
    "a table of metadata above": (
        table("time", spelled("%F %R", -7), above="Site;Time Zone;Elevation\nNorth;-7;1650\n\n"),
        {},
    ),
    "windows' name for the bridge's zone": (
        table("time", spelled("%F %R", 1), above="Timezone;(UTC+01:00) Amsterdam, Berlin\n"),
        {"timezone": "Europe/Berlin"},
    ),
    "local time": (table("time", spelled("%F %R", 1), above="Timezone;local\n"), {"timezone": "+01:00"}),
    "an abbreviation as the header": (table("Date;PST", spelled("%F", -8), spelled("%R", -8)), {}),
    "a region in the header": (table("Time (Asia/Kolkata)", spelled("%F %R", 5.5)), {}),
    "a shared abbreviation": (table("time", spelled("%F %R CST", 8)), {"timezone": "Asia/Shanghai"}),
    "a column of zones": (table("datetime;tz_cd", spelled("%F %R", -5), ["EST"] * 4), {}),
    "a column that gives no zone": (table("Timestamp;TZ", spelled("%F %R"), ["n"] * 4), {}),
    "a zone in words": (
        table("time", spelled("%F %R", -7), above="Time Zone: Mountain Daylight Time\n"),
        {"timezone": "America/Denver"},
    ),
    "a column of offsets": (table("time;utc_offset", spelled("%F %R", 2), [2] * 4), {}),
    "an offset in minutes": (table("time", spelled("%F %R", -5), above="UTC offset (min);-300\n"), {}),
    "an offset under any label": (table("time", spelled("%F %R", 7), above="Múi giờ;GMT+7\n"), {}),
    "a sentence before the site's zone": (
        table("time", spelled("%F %R"), above="Time zone;Asia/Seoul\nTimestamps are UTC\n"),
        {},
    ),
    "the zone of the export": (table("time", spelled("%F %R"), above="Saved 2023-03-01 9:00 UTC+2\n"), {}),
    "a side of the bridge": (table("time_west", spelled("%F %R"), above="Read 3 times at WEST pier\n"), {}),
    "a note below": (table("time", spelled("%F %R", 1)) + "\nAll times are CET\n", {}),
    "a zone in Chinese": (table("时间(北京时间)", spelled("%F %R", 8)), {}),
    "an abbreviation in lower case": (table("time_pst", spelled("%F %R", -8)), {}),
    "standard time in a southern summer": (
        table("Time (LST)", spelled("%F %R", 10)),
        {"timezone": "Australia/Sydney"},
    ),
    "a zone beside JSON's rows": (
        json.dumps(
            {
                "timezone": "Asia/Tokyo",
                "rows": [{"time": t, "T": v} for t, v in zip(spelled("%F %R", 9), VALUES, strict=True)],
            }
        ),
        {},
    ),
    "a calendar below a table of metadata": (
        table(
            "Year;Month;Day;Hour;Minute",
            *(spelled(part, -7) for part in ("%Y", "%m", "%d", "%H", "%M")),
            above="Source;Site;Latitude;Time Zone;Elevation;Version\nGrid;12;39.7;-7;1600;3\n",
        ),
        {},
    ),
    "a clock with a made-up date": (table("Date;Time", DAYS, spelled("1899-12-30 %T")), {}),
    "a Chinese clock": (table("日期;时次", DAYS, spelled("%H点%M分")), {}),
    "digits and a clock": (table("time", spelled("%Y%m%d %R")), {}),
    "C's own spelling": (table("time", spelled("%a %b %d %T %Y")), {}),
    "a month's name between digits": (table("time", spelled("%d%b%Y:%T")), {}),
}


@pytest.mark.parametrize("name", SAME)
def test_a_time_is_read_as_the_file_means_it(name):
    content, options = SAME[name]
    assert read(content, **options).to_dict("list") == {"time": list(pd.to_datetime(TIMES)), "T": VALUES}


@pytest.mark.parametrize("year", [1985, 2023])
def test_ten_digits_are_hours_across_any_midnight(year):
    times = pd.date_range(f"{year}-12-31 22:00", periods=4, freq="h")
    assert list(read(table("time", times.strftime("%Y%m%d%H")))["time"]) == list(times)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table("time", spelled("%y%m%d%H%M")), "epoch_s.*%y%m%d%H%M"),
        (table("time", [1702202330, 1702202340, 1702202350, 1702210000]), "epoch_s.*%y%m%d%H%M"),
        ("time,T\n04.08.21 10:00,1\n", "%d.%m.%y for 4 August 2021, or time_format=%m.%d.%y for 8 April"),
        ("time,T\n24.03.06 10:00,1\n", "%y.%m.%d for 6 March 2024"),
        ("time,T\n03.06.2024 23:00,1\n03.06.2024 23:30,1\n03.07.2024 00:00,1\n", "%m.%d.%Y for 6 March"),
        (table("Date;Time", DAYS, halves("ráno", "večer")), "column 'Time'.*not a time"),
        (
            table("Date;Slot", DAYS, ["23:30-23:40", "00:00-00:10", "00:30-00:40", "13:00-13:10"]),
            "not a time",
        ),
        (table("Date;Time", DAYS, [84600, 0, 1800, 46800]), "column 'Time'.*time_format"),
        (table("time", spelled("%F %R IST")), "'IST'.*UTC.*`timezone`"),
        (
            table("time", spelled("%F %R"), above="TimeZone=Romance Standard Time\n"),
            "Romance.*UTC.*`timezone`",
        ),
        (table("time", spelled("%F %R"), above="UTC offset;-300\n"), "'-300'.*`timezone`"),
        (table("time", spelled("%Y%m%d.%H%M")), "not a time"),
        ("Date,Slot,T\n2024-01-14,09:00-10:00,1\n2024-01-14,10:00-11:00,2\n", "not a time"),
        ("time,T\n04.08.2021 10:00:00 AM,1\n", "%m.%d.%Y for 8 April"),
        ("Date,00:00,08:00,16:00\n2024-01-14,1,2,3\n", "a column for each time"),
    ],
    ids=range(15),
)
def test_a_time_that_could_mean_something_else_is_refused(content, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read(content)


def test_a_zone_in_a_note_far_below_is_not_passed_over(monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 32)
    with pytest.raises(UnreadableFile, match=r"\+01:00, not UTC"):
        read(table("time", TIMES) + "\n" * 40 + "All times are CET\n")


@pytest.mark.parametrize("clock", ["3 PM", "15时"])
def test_whole_hours_are_a_clock_and_no_sensors(clock):
    content = f"Date,Slot,T\n2024-01-14,{clock},1\n2024-01-15,{clock},2\n"
    assert read(content).to_dict("list") == {
        "time": [pd.Timestamp("2024-01-14 15:00"), pd.Timestamp("2024-01-15 15:00")],
        "T": [1, 2],
    }


def test_milliseconds_in_their_own_column_belong_to_the_time():
    content = "No.,Date&Time,ms,CH1\n1,2024/01/14 10:00:00,0,1\n2,2024/01/14 10:00:00,500,2\n"
    assert read(content).to_dict("list") == {
        "time": [pd.Timestamp("2024-01-14 10:00"), pd.Timestamp("2024-01-14 10:00:00.5")],
        "CH1": [1, 2],
    }
    assert "ms" in read(content.replace(",500,", ",1500,"))


def test_readings_with_names_like_times_stay_readings():
    content = "Date,HR,Min,Tz\n2024-01-01,55,-2,3\n2024-01-02,61,1,4\n"
    assert list(read(content)) == ["time", "HR", "Min", "Tz"]
    assert reported(content).read_as.timezone == "UTC"


def test_parquets_old_instants_are_in_utc():
    saved = io.BytesIO()
    columns = pa.table({"time": pd.to_datetime(TIMES), "T": VALUES})
    parquet.write_table(columns, saved, use_deprecated_int96_timestamps=True, store_schema=False)
    assert list(read(saved.getvalue(), timezone="Asia/Tokyo")["time"]) == list(pd.to_datetime(TIMES))


@pytest.mark.parametrize("ending", ["\r\n", "\r", "\r\r\n"])
def test_dates_of_many_widths_are_each_read_as_written(ending):
    times = pd.date_range("2023-09-25", periods=400, freq="431min7s")
    cells = (f"{t.month}/{t.day}/{t.year} {t.hour % 12 or 12}:{t:%M:%S %p}" for t in times)
    content = ending.join(["time,T", *(f"{cell},{row}" for row, cell in enumerate(cells)), ""])
    assert read(content).to_dict("list") == {"time": list(times), "T": list(range(400))}
