"""Uploads of CSV files with local dates and decimal commas, beside the same readings with ISO dates."""

import statistics
from functools import partial

from benchmarks.features.uploads import as_csv, logged
from benchmarks.harness import each_database, print_table, timed
from tests.support.calls import new_bridge, ok

# A year and three years of ten-minute rows of 22 channels.
ROWS = (52_560, 157_680)
ZONE = "Europe/Berlin"


def spellings(readings):
    local = readings.tz_convert(ZONE)
    german = {"sep": ";", "decimal": ",", "lineterminator": "\r\n"}
    wall = local.index.tz_localize(None)
    apart = local.set_axis([wall.strftime("%d.%m.%Y").rename("Datum"), wall.strftime("%X").rename("Uhrzeit")])
    return {
        "ISO 8601": as_csv(readings),
        "`31.12.2015 23:50`, decimal commas": local.to_csv(date_format="%d.%m.%Y %H:%M", **german).encode(),
        "`31.12.2015;23:50:00`, decimal commas": apart.to_csv(**german).encode(),
        "`12/31/2015 11:50:00 PM`": local.to_csv(date_format="%m/%d/%Y %I:%M:%S %p").encode(),
    }


def upload_seconds(client, content, rows):
    path = f"/bridges/{new_bridge(client, timezone=ZONE)}/datasets"
    seconds, response = timed(partial(client.post, path, content=content))
    assert [channel["count"] for channel in ok(response, 201)["channels"]] == [rows] * 22
    return seconds


def main():
    files, table = {rows: spellings(logged(910, rows)) for rows in ROWS}, []
    for database, server in each_database():
        for rows, contents in files.items():
            # In turns, so that a slow moment costs all alike.
            runs = [
                [upload_seconds(server.client, each, rows) for each in contents.values()] for _ in range(7)
            ]
            medians = list(map(statistics.median, zip(*runs, strict=True)))
            for name, seconds in zip(contents, medians, strict=True):
                table.append((database, f"{rows:,}", name, round(1e3 * seconds), seconds / medians[0]))
    print_table(["Database", "Rows", "Dates", "ms", "Over ISO"], table)


if __name__ == "__main__":
    main()
