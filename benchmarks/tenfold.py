"""TDMS uploads and `lasso` flags at a usual and a tenfold size, with the inputs of `features`.

`python -m benchmarks.tenfold [tdms] [lasso]`. Most of the time goes to training on ten years.
"""

import statistics
import sys

from app.simulation.arch import simulate_arch
from benchmarks.features.uploads import STREAMED, as_tdms, logged
from benchmarks.harness import embedded_server, getting, print_table, timed
from tests.support.calls import new_bridge, ok, train, wait_for_scoring

SEED = 800


def tdms(client, times):
    content = as_tdms(logged(SEED, times * STREAMED[1]))
    empty = [new_bridge(client) for _ in range(10)]
    return lambda: ok(client.post(f"/bridges/{empty.pop()}/datasets", content=content), 201)


def lasso(client, times):
    """Each size has a model trained on all of it, so the larger has more terms too."""
    readings = simulate_arch(SEED, days=times * 365, start="2015-01-01").readings
    request = {"kind": "frequency", "targets": ["f?"], "temperatures": ["T*"], "traffic": ["R*"]}
    train(client, f"m{times}", **request, bridge=new_bridge(client, readings), method="lasso")
    wait_for_scoring(client)
    path = f"/models/m{times}/residual-flags"
    return getting(client, path, start=readings.index[0].isoformat(), format="csv")


def main():
    rows = []
    for feature in (tdms, lasso):
        if feature.__name__ in sys.argv or len(sys.argv) == 1:
            with embedded_server() as server:
                actions = [feature(server.client, times) for times in (1, 10)]
                usual, tenfold = (statistics.median([timed(each)[0] for _ in range(7)]) for each in actions)
            rows.append((feature.__name__, round(1e3 * usual), round(1e3 * tenfold), tenfold / usual))
    print_table(["Feature", "A year, ms", "Ten years, ms", "Ratio"], rows)


if __name__ == "__main__":
    main()
