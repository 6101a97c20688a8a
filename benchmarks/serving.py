"""Requests a second beside `mlflow models serve`, and a year as CSV beside pandas. All simulated.

Needs `wrk`, and MLflow in the environment that `make bench` sets up.
"""

import json
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from app.simulation.cable_stayed import THERMOMETERS, simulate_cable_stayed
from app.simulation.portfolio import simulate_portfolio
from benchmarks.harness import each_database, median_seconds, print_table
from tests.support.calls import as_table, frame, new_bridge, ok, send_table, train, wait_for_scoring
from tests.support.servers import Process, free_port

PEER = Path(__file__).parents[1] / ".venv-mlflow" / "bin"
CONNECTIONS, SECONDS, BODIES, ROWS, YEAR = 8, 10, 500, 30, 52_560
# Each line of the file is a path and a body, sent in turn, so that no answer can be one already given.
_SCRIPT = """
local requests, sent = {}, 0
function init(arguments)
  for line in io.lines(arguments[1]) do
    local path, body = line:match("([^ ]+) (.*)")
    table.insert(requests, wrk.format(body == "" and "GET" or "POST", path, nil, body ~= "" and body or nil))
  end
end
function request() sent = sent + 1; return requests[sent % #requests + 1] end
function done(summary, latency)
  local errors = summary.errors
  print(summary.requests / summary.duration * 1e6, latency:percentile(99) / 1e3,
        errors.status + errors.connect + errors.read + errors.write + errors.timeout)
end
"""


def load(address, requests, key=""):
    """Requests a second, and the 99th percentile in milliseconds."""
    with TemporaryDirectory() as folder:
        script, lines = Path(folder, "script.lua"), Path(folder, "requests")
        script.write_text(_SCRIPT)
        lines.write_text("".join(f"{path} {json.dumps(body) if body else ''}\n" for path, body in requests))
        headers = ["-H", "Content-Type: application/json", "-H", f"Authorization: Bearer {key}"]
        for seconds in (3, SECONDS):  # The first warms up.
            command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}", "--timeout=30", "-s", script]
            output = subprocess.check_output([*command, *headers, address, "--", lines], text=True)
    rate, slowest, failures = map(float, output.splitlines()[-1].split())
    assert not failures, output
    return rate, slowest


@contextmanager
def mlflow(readings, workers):
    environment = {"PATH": f"{PEER}{os.pathsep}{os.environ['PATH']}", "MLFLOW_DISABLE_TELEMETRY": "true"}
    with TemporaryDirectory() as folder:
        readings.to_csv(f"{folder}/readings.csv")
        saver = Path(__file__).with_name("mlflow_model.py")
        command = [PEER / "python", "-P", saver, f"{folder}/readings.csv", f"{folder}/model"]
        subprocess.run(command, check=True, env=os.environ | environment, capture_output=True)
        port = free_port()
        serve = [PEER / "mlflow", "models", "serve", "-m", f"{folder}/model", "--env-manager=local"]
        with Process([*serve, f"--port={port}", f"--workers={workers}"], environment, port):
            yield f"http://127.0.0.1:{port}"


def measure_mlflow(stored, posted, workers):
    requests = [("/invocations", {"dataframe_split": rows.to_dict("split", index=False)}) for rows in posted]
    with mlflow(stored, workers) as address:
        answer = httpx.post(f"{address}/invocations", json=requests[0][1], timeout=60, trust_env=False)
        assert len(ok(answer)["predictions"]) == ROWS
        return load(address, requests)


def prepare(client, stored, posted):
    """Trains the models, and gives each call's requests."""
    bridge = new_bridge(client, stored)
    portfolio = simulate_portfolio(seed=601)
    request = {"kind": "deflection", "bridge": bridge, "targets": ["D"], "temperatures": ["T*"]}
    for method in ("mlr", "auto"):
        train(client, method, **request, method=method)
    for path, table in (("/inspections", portfolio.inspections), ("/cost-records", portfolio.records)):
        send_table(client, path, table)
    train(client, "cost", kind="cost")
    wait_for_scoring(client)
    works = portfolio.records.drop(columns=["cost", "record_id", "bridge"]).assign(year=2026)
    newest = stored.index[-1].strftime("%Y-%m-%dT%H:%MZ")
    next_rows = stored[-BODIES:].set_axis([posted[0].index[0]] * BODIES)
    return {
        "Control values for 30 posted rows, `mlr`": [
            ("/v1/models/mlr/control-values", as_table(rows)) for rows in posted
        ],
        "One cost estimate, from factors": [
            ("/v1/models/cost/cost-estimates", {"items": [work]}) for work in works.to_dict("records")
        ],
        "One cost estimate, from a stored bridge": [
            ("/v1/models/cost/cost-estimates", {"items": [{"bridge": name, "year": 2026}]})
            for name in portfolio.records["bridge"]
        ],
        "The newest stored flag, `auto`": [(f"/v1/models/auto/residual-flags?start={newest}", None)],
        "The flag for one posted row, `auto`": [
            ("/v1/models/auto/residual-flags", as_table(next_rows[i : i + 1])) for i in range(BODIES)
        ],
    }


@contextmanager
def logging_meanwhile(client, readings):
    """Every write empties the server's memo, and 1,000 bridges make about five a second."""
    path = f"/bridges/{new_bridge(client)}/readings"
    stopping = threading.Event()

    def log():
        for row in count():
            ok(client.post(path, json=as_table(readings[row : row + 1])))
            if stopping.wait(0.2):
                return

    with ThreadPoolExecutor() as pool:
        logger = pool.submit(log)
        try:
            yield
        finally:
            stopping.set()
        logger.result()


def measure_csv(client, stored):
    query = {"start": stored.index[0].isoformat(), "end": stored.index[YEAR].isoformat()}
    table = frame(client, "/models/auto/control-values", **query)
    assert len(table) == YEAR
    ours = median_seconds(
        lambda: client.get("/models/auto/control-values", params=query | {"format": "csv"}).raise_for_status()
    )
    theirs = median_seconds(lambda: table.to_csv(index=False))
    return ours, theirs, ours / theirs


def main():
    readings = simulate_cable_stayed(seed=600, rows=YEAR + 144 + BODIES + ROWS).readings.drop(columns="sun")
    stored, later = readings[: YEAR + 144], readings[YEAR + 144 :]
    # The rows that follow the stored ones, with other values each time.
    posted = [later[THERMOMETERS][i : i + ROWS].set_axis(later.index[:ROWS]) for i in range(BODIES)]
    peers = {workers: measure_mlflow(stored, posted, workers) for workers in (1, 2)}
    rates = {(f"MLflow, {n} worker{'s' * (n > 1)}", "30 rows, linear"): each for n, each in peers.items()}
    years = []
    for database, server in each_database():
        key = ok(server.client.post("/keys", json={"name": "load", "role": "read"}))["key"]
        calls = prepare(server.client, stored, posted)
        for call, requests in calls.items():
            rates[database, call] = load(server.address, requests, key)
        with logging_meanwhile(server.client, stored):
            busy = load(server.address, next(iter(calls.values())), key)
        rates[database, "The first, amid five appends a second"] = busy
        years.append((database, *measure_csv(server.client, stored)))
    print_table(
        ["Server", "Call", "Requests a second", "Times MLflow's default", "99th percentile, ms"],
        [(*name, round(rate), rate / peers[1][0], slowest) for name, (rate, slowest) in rates.items()],
    )
    print_table(["A year of `auto` control values", "As CSV, s", "pandas' `to_csv`, s", "Ratio"], years)


if __name__ == "__main__":
    main()
