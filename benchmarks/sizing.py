"""How soon a network of watched bridges is judged when all send at once, on PostgreSQL. Linux only.

Each bridge has 22 simulated channels and an `auto` model. One is trained, and copied in the database.
"""

import argparse
import http.client
import json
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import psycopg

from app.settings import Settings
from app.simulation.cable_stayed import simulate_cable_stayed
from benchmarks.harness import embedded_server, peak_megabytes, print_table, released_code, timed
from tests.support.calls import as_table, new_bridge, ok, train, wait_for_scoring
from tests.support.jobs import children
from tests.support.servers import AUTHORIZATION, Postgres
from workers.children import start_child

HISTORY_ROWS, STEP, LOGGERS = 3_000, pd.Timedelta("10min"), 4
# Each look costs the API and the database some of the time that is measured.
_RARELY = {"pause": 0.25, "seconds": 1_200}
# In each table's copy number n, these columns get another value.
_NAME, _ID = "'copy' || n", "{} + 100 * n"
_COPIED = {
    "bridges": {"id": _NAME},
    "channels": {"id": _ID, "bridge": _NAME},
    "datasets": {"id": _ID, "bridge": _NAME},
    "blocks": {"id": _ID, "bridge": _NAME, "dataset_id": _ID},
    "models": {"name": _NAME, "bridge": _NAME},
    "versions": {"id": _ID, "model": _NAME, "job_id": _ID},
    "version_files": {"version_id": _ID},
}


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def copy_the_bridge(url, count):
    with psycopg.connect(url) as database:
        for table, changed in _COPIED.items():
            names = [each.name for each in database.execute(f"SELECT * FROM {table} LIMIT 0").description]
            cells = ", ".join(changed.get(name, '"{}"').format(name) for name in names)
            database.execute(
                f"INSERT INTO {table} SELECT {cells} FROM generate_series(1, {count}) n, {table}"
            )
            if changed.get("id") == _ID:
                database.execute(
                    f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), {100 * count + 100})"
                )
        database.execute("ANALYZE")
    return [f"copy{number}" for number in range(1, count + 1)]


class Network:
    def __init__(self, server, url, count, rounds):
        readings = simulate_cable_stayed(640, rows=HISTORY_ROWS + rounds).readings
        readings.index += pd.Timestamp.now("UTC").floor(STEP) - STEP - readings.index[-1]
        first = new_bridge(server.client, readings[:HISTORY_ROWS])
        train(server.client, first, kind="deflection", bridge=first, targets=["D"], temperatures=["T*"])
        self.server, self.url, self.unsent = server, url, readings[HISTORY_ROWS:]
        self.bridges = [first, *copy_the_bridge(url, count - 1)]
        self.scorer = children(server, "workers.watcher")[0]
        self.wait()

    def wait(self):
        wait_for_scoring(self.server.client, **_RARELY)

    def send(self):
        """The next window, through the plainest client, since it shares the cores."""
        self.sent, self.unsent = self.unsent[:1], self.unsent[1:]
        body, headers = json.dumps(as_table(self.sent)), AUTHORIZATION | {"Content-Type": "application/json"}

        def log(bridges):
            with closing(http.client.HTTPConnection("127.0.0.1", self.server.port)) as connection:
                for bridge in bridges:
                    connection.request("POST", f"/v1/bridges/{bridge}/readings", body, headers)
                    answer = connection.getresponse()
                    assert (answer.read() and answer.status) == 200

        with ThreadPoolExecutor(LOGGERS) as loggers:
            list(loggers.map(log, (self.bridges[each::LOGGERS] for each in range(LOGGERS))))

    def check(self):
        listed = ok(self.server.client.get("/portfolio", params={"limit": len(self.bridges)}))["items"]
        assert {pd.Timestamp(each["judged_until"]) for each in listed} == {self.sent.index[0] + STEP}

    def bursts(self, rounds):
        """The median and the worst of the seconds; then each process's CPU a window, and its peak memory."""
        pids = (self.server.process.pid, self.scorer)
        before = [cpu_seconds(pid) for pid in pids]
        seconds = [timed(lambda: (self.send(), self.wait()))[0] for _ in range(rounds)]
        spent = [cpu_seconds(pid) - own for pid, own in zip(pids, before, strict=True)]
        self.check()
        milliseconds = [1e3 * each / len(self.bridges) / rounds for each in spent]
        return float(np.median(seconds)), max(seconds), *milliseconds, *map(peak_megabytes, pids)

    def backlog(self, scorers):
        """The seconds that these scorers take over a window that came in while they were held."""
        for pid in scorers:
            os.kill(pid, signal.SIGSTOP)
        try:
            self.send()
        finally:
            for pid in scorers:
                os.kill(pid, signal.SIGCONT)
        return timed(self.wait)[0]

    def one_and_two_scorers(self, rounds):
        one = np.median([self.backlog([self.scorer]) for _ in range(rounds)])
        with start_child(Settings(database_url=self.url), 1, "workers.watcher") as second:
            # Its first rounds go into starting, and loading the versions.
            two = np.median([self.backlog([self.scorer, second.pid]) for _ in range(rounds + 3)][3:])
        self.check()
        return float(one), float(two), float(one / two)


@contextmanager
def watched_network(count, rounds, is_released=False):
    with ExitStack() as stack:
        url = stack.enter_context(Postgres()).new_database()
        code = stack.enter_context(released_code()) if is_released else {}
        yield Network(
            stack.enter_context(embedded_server(SPANWATCH_DATABASE_URL=url, **code)), url, count, rounds
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bridges", type=int, default=1_000)
    parser.add_argument("--rounds", type=int, default=16, help="of windows")
    parser.add_argument("--tenfold-rounds", type=int, default=3)
    arguments = parser.parse_args()
    count, rounds, rows = arguments.bridges, arguments.rounds, []

    def note(code, network, rounds):
        rows.append((code, len(network.bridges), *network.bursts(rounds)))
        print(rows[-1], file=sys.stderr)

    with watched_network(count, rounds, is_released=True) as network:
        note("Release 0.1.0", network, rounds)
    with watched_network(count, rounds + 9) as network:
        note("This one", network, rounds)
        sharing = network.one_and_two_scorers(3)
    if arguments.tenfold_rounds:
        with watched_network(10 * count, arguments.tenfold_rounds) as network:
            note("This one", network, arguments.tenfold_rounds)
    header = ["Code", "Bridges", "Seconds until all are judged", "At worst"]
    print_table([*header, "API, ms a window", "Scorer, ms", "API, peak MB", "Scorer, MB"], rows)
    print_table(["One scorer's backlog, s", "Two scorers'", "Times as fast"], [sharing])


if __name__ == "__main__":
    main()
