"""`python -m benchmarks.features [--seed N] [group ...]`"""

import argparse
import statistics
import sys
from collections import defaultdict

from benchmarks.features import commands, models, network, readings, uploads, watching
from benchmarks.features.loggers import writing
from benchmarks.harness import each_database, print_table, timed
from tests.support.calls import wait_for_scoring

GROUPS = {
    "uploads": uploads.each_format,
    "readings": readings.appending_and_reading,
    "deflection": models.deflection,
    "frequency": models.frequency,
    "watching": watching.from_profile_to_report,
    "cost": network.costs,
    "network": network.whole_network,
    "commands": commands.each_command,
}


def measure(action):
    """The median of up to nine runs, and fewer of a slow one.

    The first run only warms up, unless it is slow.
    """
    first, runs = timed(action)[0], []
    if first > 10:
        return first
    while len(runs) < 9 and (sum(runs) < 1 or (len(runs) < 3 and sum(runs) < 3)):
        runs.append(timed(action)[0])
    return statistics.median(runs)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("groups", nargs="*", default=list(GROUPS), metavar="|".join(GROUPS))
    parser.add_argument("--seed", type=int, default=800)
    arguments = parser.parse_args()
    seconds = defaultdict(lambda: defaultdict(list))
    for group in arguments.groups:
        for size in range(3):
            for database, server in each_database():
                for name, amounts, action in GROUPS[group](server, size, arguments.seed):
                    wait_for_scoring(server.client)
                    with writing(server):
                        seconds[name, amounts][database].append(taken := measure(action))
                    print(f"{name}, {amounts[size]:,}, {database}: {taken:.3g} s", file=sys.stderr)
    print_table(
        ["Feature", "Sizes", "SQLite, ms", "PostgreSQL, ms", "Tenfold over usual, at worst"],
        [
            (
                name,
                " / ".join(f"{amount:,}" for amount in amounts),
                *(" / ".join(f"{1e3 * s:,.0f}" for s in each) for each in by_database.values()),
                f"{max(each[2] / each[1] for each in by_database.values()):.1f}",
            )
            for (name, amounts), by_database in seconds.items()
        ],
    )


if __name__ == "__main__":
    main()
