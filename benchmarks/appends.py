"""One-row appends of 22 simulated channels, beside the same rows uploaded at once.

`python -m benchmarks.appends 20000` takes fewer than the usual 100,000.
"""

import json
import sys

import numpy as np
import pandas as pd

from app.simulation.cable_stayed import simulate_cable_stayed
from benchmarks.harness import database_megabytes, each_database, getting, median_seconds, print_table, timed
from tests.support.calls import frame, new_bridge, ok, wait_for_scoring


def main(appends=100_000):
    # A few more, so that the count isn't one at which the held appends have just been cut.
    readings = simulate_cable_stayed(seed=610, rows=appends + 8).readings
    rows = json.loads(readings.reset_index().to_json(orient="records", date_format="iso"))
    costs, reads, compared = [], [], min(appends // 5, 2_000)
    for database, server in each_database():
        client = server.client
        uploaded, appended = (f"/bridges/{new_bridge(client, each)}/readings" for each in (readings, None))
        before = database_megabytes(server)
        seconds = [timed(lambda row=row: ok(client.post(appended, json=[row])))[0] for row in rows]  # noqa: B023
        first = 1e3 * np.mean(seconds[:compared])
        last = 1e3 * np.mean(seconds[-compared:])
        wait_for_scoring(client)
        # All tables and indexes, with whatever dead rows the database hasn't cleared by itself.
        growth = 1e6 * (database_megabytes(server) - before)
        costs.append((database, first, last, last / first, round(growth / len(rows))))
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
    headings = [f"First {compared:,}, ms", f"Last {compared:,}, ms", "Ratio", "Disk, bytes a row"]
    print_table([f"Mean of {len(rows):,} appends", *headings], costs)
    print_table(["Database", "Reading", "Appended, ms", "Uploaded, ms", "Ratio"], reads)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
