"""`nlstm`'s control values for a simulated year, beside release 0.1.0's. Each is a server's first call."""

import argparse
from functools import partial
from tempfile import TemporaryDirectory

from app.simulation.cable_stayed import simulate_cable_stayed
from benchmarks.harness import print_table, released_code, timed
from tests.support.calls import frame, new_bridge, ok, train, wait_for_scoring
from tests.support.servers import Server

# A prediction's cost doesn't depend on how well the network has learned.
REQUEST = {"kind": "deflection", "targets": ["D"], "temperatures": ["T*"], "method": "nlstm"}
REQUEST["options"] = {"budget_seconds": 2}
TRAINED_ROWS = 1_008


def train_default(client, model, readings):
    """On the last week, so that no later readings wait to be judged."""
    start = readings.index[-TRAINED_ROWS].isoformat()
    train(client, model, **REQUEST, bridge=new_bridge(client, readings), start=start)
    wait_for_scoring(client)


def first_call(environment, model, readings):
    with Server(environment) as server:
        ok(server.client.get("/models"))
        wait_for_scoring(server.client)
        path, start = f"/models/{model}/control-values", readings.index[0].isoformat()
        seconds, answer = timed(partial(frame, server.client, path, start=start))
    assert answer["control"].count() > 0.8 * len(readings)
    return seconds, answer["control"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365)
    arguments = parser.parse_args()
    readings = simulate_cable_stayed(920, rows=144 * arguments.days).readings
    with TemporaryDirectory() as folder, released_code() as code:
        present = {"SPANWATCH_DATA_DIR": folder}
        earlier = present | code
        with Server(earlier) as server:
            train_default(server.client, "stored", readings)
        before, expected = first_call(earlier, "stored", readings)
        with Server(present) as server:
            train_default(server.client, "new", readings)
        stored, control = first_call(present, "stored", readings)
        new, _ = first_call(present, "new", readings)
    print_table(
        ["Version", "Seconds", "Times faster", "Largest difference, mm"],
        [
            ("The release's default, served by it", before, 1, ""),
            (
                "The same version, served now",
                stored,
                before / stored,
                float((control - expected).abs().max()),
            ),
            ("Today's default", new, before / new, ""),
        ],
    )


if __name__ == "__main__":
    main()
