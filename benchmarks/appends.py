"""100,000 one-row appends of 22 simulated channels, beside the same rows uploaded at once."""

import json
import sys

import numpy as np
import pandas as pd

from app.simulation.cable_stayed import simulate_cable_stayed
from benchmarks.harness import database_megabytes, each_database, getting, median_seconds, print_table, timed
from tests.support.calls import frame, new_bridge, ok, wait_for_scoring

COMPARED = 2_000


def main(appends=100_000):
    # A few more, so that the count isn't one at which every small block has just been merged.
    readings = simulate_cable_stayed(seed=610, rows=appends + 8).readings
    rows = json.loads(readings.reset_index().to_json(orient="records", date_format="iso"))
    costs, reads = [], []
    for database, server in each_database():
        client = server.client
        uploaded, appended = (f"/bridges/{new_bridge(client, each)}/readings" for each in (readings, None))
        before = database_megabytes(server)
        seconds = [timed(lambda row=row: ok(client.post(appended, json=[row])))[0] for row in rows]  # noqa: B023
        first = 1e3 * np.mean(seconds[:COMPARED])
        last = 1e3 * np.mean(seconds[-COMPARED:])
        costs.append((database, first, last, last / first, database_megabytes(server) - before))
        wait_for_scoring(client)
        pd.testing.assert_frame_equal(frame(client, appended), frame(client, uploaded), check_exact=True)
        for name, query in (
            ("Everything, as Parquet", {"format": "parquet"}),
            ("Daily means", {"every": "1d"}),
            ("The last day", {"start": readings.index[-144].isoformat()}),
        ):
            ours, whole = (
                1e3 * median_seconds(getting(client, path, **query), 15) for path in (appended, uploaded)
            )
            reads.append((database, name, ours, whole, ours / whole))
    print_table(
        ["Mean of an append", f"First {COMPARED:,}, ms", f"Last {COMPARED:,}, ms", "Ratio", "Disk, MB"], costs
    )
    print_table(["Database", "Reading", "Appended, ms", "Uploaded, ms", "Ratio"], reads)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
