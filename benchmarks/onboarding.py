"""Five real bridges, from their unedited files to watched and reported, by one command.

NANSHA_DATA names a folder that holds the files; see `benchmarks.alarms`.
"""

import os
import shutil
import subprocess
import time
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.alarms import FILES, REAL, standing
from benchmarks.harness import each_database, print_table
from tests.support.calls import ok
from tests.support.servers import ADMIN_KEY, SPANWATCH


def onboard(server, files):
    """The seconds that the command took."""
    with TemporaryDirectory() as folder:
        for stem in FILES.values():
            shutil.copy(next(files.glob(f"{stem}_*.csv")), folder)
        command = [SPANWATCH, "onboard", folder, "--timezone", "Asia/Shanghai", "--url", server.address]
        started = time.perf_counter()
        environment = os.environ | {"SPANWATCH_KEY": ADMIN_KEY}
        subprocess.run(command, env=environment, cwd=folder, check=True, capture_output=True)
        assert len(list(Path(folder, "reports").glob("2026-02-*.html"))) == len(FILES) + 1
        return time.perf_counter() - started


def main(files):
    rows = []
    for database, server in each_database():
        seconds, watched, responses, alarms = onboard(server, files), set(), set(), []
        for bridge in FILES.values():
            status = ok(server.client.get(f"/bridges/{bridge}/status"))
            names = status["watched"] + status["inputs"] + status["unwatched"]
            watched.update(status["watched"])
            responses.update(
                name for name in names if any(fnmatchcase(name, each) for each in REAL["targets"])
            )
            alarms += standing(server.client, bridge, "structural") + standing(
                server.client, bridge, "sensor"
            )
        structural = sum(alarm["kind"] == "structural" for alarm in alarms)
        counts = (len(watched), len(watched & responses), len(responses - watched), structural, len(alarms))
        rows.append((database, seconds, *counts))
    header = [
        "Database",
        "Seconds",
        "Watched",
        "Of them right",
        "Missed",
        "Structural alarms",
        "With sensor alarms",
    ]
    print_table(header, rows)


if __name__ == "__main__":
    if folder := os.environ.get("NANSHA_DATA"):
        main(Path(folder))
    else:
        print("Skipped: NANSHA_DATA is not set.")
