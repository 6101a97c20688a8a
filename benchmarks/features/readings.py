"""Appending to a bridge with 22 channels, and reading it back."""

import json
from itertools import count

import pandas as pd

from benchmarks.features.uploads import HELD_WHOLE, STREAMED, logged
from benchmarks.harness import getting
from tests.support.calls import as_table, new_bridge, ok


def appending_and_reading(server, size, seed):
    client, readings = server.client, logged(seed, STREAMED[size])
    path = f"/bridges/{new_bridge(client, readings)}"
    for format in ("json", "csv", "parquet"):
        yield f"Read rows: {format}", STREAMED, getting(client, f"{path}/readings", format=format)
    in_sheet = (100, 1_000, 10_000)
    end = readings.index[in_sheet[size]].isoformat()
    yield "Read rows: xlsx", in_sheet, getting(client, f"{path}/readings", format="xlsx", end=end)
    last_day = readings.index[-144].isoformat()
    for name, part, query in (
        ("Read the last day of", "readings", {"start": last_day}),
        ("Read daily means of", "readings", {"every": "1d"}),
        ("List the channels of", "channels", {}),
        ("Spectrum of", "spectrum", {"channel": "D"}),
        ("Relation over", "relation", {"x": "T1", "y": "D"}),
    ):
        yield f"{name} rows", STREAMED, getting(client, f"{path}/{part}", **query)

    turns = count(1)

    def appending(rows):
        later = (
            logged(seed, rows).shift(freq=pd.Timedelta(days=4_000 + 500 * next(turns))) for _ in range(10)
        )
        bodies = [json.dumps(as_table(each)) for each in later][::-1]
        return lambda: ok(client.post(f"{path}/readings", content=bodies.pop()))

    yield "Append one row, after rows", STREAMED, appending(1)
    batches = tuple(rows // 10 for rows in HELD_WHOLE)
    yield "Append rows at once", batches, appending(batches[size])

    bridges = [new_bridge(client, readings) for _ in range(10)]
    stored = [
        f"/bridges/{b}/datasets/{ok(client.get(f'/bridges/{b}/datasets'))['items'][0]['id']}" for b in bridges
    ]
    yield "Undo an upload of rows", STREAMED, lambda: ok(client.delete(stored.pop()))
