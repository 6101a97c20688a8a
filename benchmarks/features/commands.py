"""The command line, each command from its start to its exit."""

import os
import subprocess
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from app.simulation.portfolio import simulate_portfolio
from benchmarks.features.uploads import STREAMED, as_csv, logged
from tests.support.calls import new_bridge, send_table, train
from tests.support.servers import SPANWATCH


def each_command(server, size, seed):
    client, environment = server.client, os.environ | server.environment | {"SPANWATCH_URL": server.address}

    def run(*words):
        subprocess.run([SPANWATCH, *words], env=environment, check=True, capture_output=True)

    with TemporaryDirectory() as folder:
        file = Path(folder, "logger.csv")
        bridges = [new_bridge(client) for _ in range(10)]
        turns = count()
        file.write_bytes(as_csv(logged(seed, STREAMED[size])))
        yield "`spanwatch upload`, rows", STREAMED, lambda: run("upload", bridges[next(turns)], file)
        roles = ("--bridge", bridges[0], "--target", "D", "--temperature", "T*")
        yield "`spanwatch train`, rows", STREAMED, lambda: run("train", "m", *roles)
        yield "`spanwatch flags`, rows", STREAMED, lambda: run("flags", "m", "--start", "2015-01-01T00:00Z")

        def onboard():
            run(
                "onboard",
                folder,
                "--pattern=*.csv",
                f"--bridge=new{next(turns)}",
                f"--reports={folder}/reports",
            )

        yield "`spanwatch onboard`, rows", STREAMED, onboard

        portfolio = simulate_portfolio(seed, bridges=1_000)
        amounts = (1, 100, 1_000)
        send_table(client, "/bridges/import", portfolio.bridges)
        send_table(client, "/cost-records", portfolio.records)
        train(client, "cost", kind="cost")
        named = [f"--bridge={bridge}" for bridge in portfolio.bridges["bridge"][: amounts[size]]]
        yield "`spanwatch estimate`, bridges", amounts, lambda: run("estimate", "cost", "--year=2026", *named)
        yield (
            "`spanwatch backup`, rows a bridge",
            STREAMED,
            lambda: run("backup", f"{folder}/{next(turns)}.bak"),
        )
