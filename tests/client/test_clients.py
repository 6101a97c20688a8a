"""The command line, a generated client and the integration example, against a real server."""

import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from app.simulation.cable_stayed import simulate_cable_stayed
from app.simulation.portfolio import simulate_portfolio
from tests.support.calls import alarms_of, finished, frame, new_bridge, ok
from tests.support.servers import ADMIN_KEY, SPANWATCH, Process, Server, wait_until

SIMULATED = simulate_cable_stayed(seed=5, rows=3_000)
READINGS = SIMULATED.with_damage(SIMULATED.readings.index[2_800], 40).readings
END = READINGS.index[2_500].isoformat()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server({"SPANWATCH_DATA_DIR": str(tmp_path_factory.mktemp("data"))}) as server:
        server.environment |= {"SPANWATCH_URL": server.address, "SPANWATCH_KEY": ADMIN_KEY}
        server.environment["PATH"] = f"{Path(SPANWATCH).parent}{os.pathsep}{os.environ['PATH']}"
        yield server


def run(server, *command, **options):
    done = subprocess.run(command, env=server.environment, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stdout


def test_the_command_line_and_the_example_go_from_a_file_to_a_work_order(server, tmp_path):
    client, bridge = server.client, new_bridge(server.client)
    READINGS.to_csv(tmp_path / "log.csv")
    assert "3,000 rows" in run(server, "spanwatch", "upload", bridge, tmp_path / "log.csv")
    trained = run(
        server,
        "spanwatch",
        "train",
        "m",
        "--bridge",
        bridge,
        "--target",
        "D",
        "--temperature",
        "T*",
        "--end",
        END,
    )
    assert json.loads(trained)["is_live"]
    assert pd.read_csv(io.StringIO(run(server, "spanwatch", "flags", "m")))["flagged"].all()

    portfolio = simulate_portfolio(bridges=60, records=120)
    for path, table in (("/inspections", portfolio.inspections), ("/cost-records", portfolio.records)):
        ok(client.post(path, content=table.to_csv(index=False)))
    run(server, "spanwatch", "train", "c", "--kind", "cost")
    assert (
        json.loads(run(server, "spanwatch", "estimate", "c", "--year", "2026", "--set", "deck_area_m2=900"))[
            "items"
        ][0]["total_cost"]
        > 0
    )
    forecast = finished(
        client, ok(client.post("/models/c/budget-forecasts", json={"start_year": 2025, "years": 3}))
    )["result"]
    ok(client.post(f"/budget-forecasts/{forecast['forecast']}/adopt", json={"scenario": "act now"}))

    (alarm,) = alarms_of(client, bridge, "structural")
    example = [
        sys.executable,
        Path(__file__).parents[2] / "examples" / "work_orders.py",
        tmp_path / "orders",
        "2025",
    ]
    first, second = run(server, *example), run(server, *example)
    assert (f"WO-{alarm['id']}" in first, "WO-" in second, "2025: N000" in second) == (True, False, True)
    assert alarms_of(client, bridge, "structural")[0]["state"] == "acknowledged"
    assert ADMIN_KEY not in server.output
    assert any("job_id" in json.loads(line) for line in server.output.splitlines())


def test_a_growing_file_is_sent_in_whole_lines(server, tmp_path):
    bridge, log = new_bridge(server.client, timezone="UTC"), tmp_path / "log.dat"

    def stored():
        return list(frame(server.client, f"/bridges/{bridge}/readings").get("T", []))

    log.write_text("Logger 4\ntime,T\n2024-01-01 00:00,1.5\n2024-01-01 00:10,2")
    with Process([SPANWATCH, "watch", bridge, tmp_path, "--seconds", "0.1"], server.environment):
        assert wait_until(stored) == [1.5]
        with log.open("a") as file:
            file.write("2.5\n2024-01-01 00:20,3.5\n")
        wait_until(lambda: stored() == [1.5, 22.5, 3.5])
        log.write_text("Logger 4\ntime,T\n2024-01-02 00:00,9\n")
        wait_until(lambda: stored() == [1.5, 22.5, 3.5, 9])
    assert [dataset["rows"] for dataset in ok(server.client.get(f"/bridges/{bridge}/datasets"))["items"]] == [
        1,
        2,
        1,
    ]


GENERATED = """
import os, sys
from generated import AuthenticatedClient
from generated.api.bridges import put_bridge
from generated.api.jobs import get_job
from generated.api.models import train_version
from generated.api.predictions import get_residual_flags
from generated.api.readings import upload_dataset
from generated.models import BridgeIn, MonitorRequest, MonitorRequestKind
from generated.types import File

client = AuthenticatedClient(os.environ["SPANWATCH_URL"], os.environ["SPANWATCH_KEY"])
put_bridge.sync("g", client=client, body=BridgeIn(name="Generated"))
assert upload_dataset.sync("g", client=client, body=File(open("log.csv", "rb"))).rows == 3000
request = MonitorRequest(MonitorRequestKind.DEFLECTION, "g", ["D"], ["T*"], end=sys.argv[1])
get_job.sync(train_version.sync("g", client=client, body=request).id, client=client, wait=120)
print(set(get_residual_flags.sync("g", client=client).columns.flagged))
"""


def test_a_generated_client_does_the_main_job(server, tmp_path):
    READINGS.to_csv(tmp_path / "log.csv")
    (tmp_path / "config.yml").write_text(
        "post_hooks: []\ncontent_type_overrides: {application/problem+json: application/json}\n"
    )
    generate = [
        "openapi-python-client",
        "generate",
        "--url",
        f"{server.address}/openapi.json",
        "--meta",
        "none",
        "--config",
        "config.yml",
    ]
    run(server, *generate, "--output-path", "generated", cwd=tmp_path)
    assert run(server, sys.executable, "-c", GENERATED, END, cwd=tmp_path).strip() == "{True}"


@pytest.mark.parametrize("page", ["docs/tutorial.md", "tests/releases/0.1.0-tutorial.md"])
def test_the_tutorial_ends_with_flags_and_an_alarm(server, tmp_path, page):
    server.client.delete("/bridges/b1")
    tutorial = (Path(__file__).parents[2] / page).read_text()
    printed = run(
        server, "bash", "-ec", "\n".join(re.findall(r"(?s)```sh\n(.*?)```", tutorial)), cwd=tmp_path
    )
    assert len(re.findall(r',true,"(shift|limit)"', printed)) == 6
    assert (
        len(alarms_of(server.client, "b1", "structural")) == len(alarms_of(server.client, "b1", "stale")) == 1
    )
    if "onboard" in tutorial:
        assert "D stepped by -" in (tmp_path / "reports" / "2024-02-b1.html").read_text()


def test_a_folder_is_onboarded_past_a_bad_file_and_again_without_change(server, tmp_path):
    local = READINGS[["T1", "T9", "D"]].tz_localize(None)
    for name, rows in (
        ("North/2024-01-01.csv", local[:1_500]),
        ("North/old/b.csv.gz", local[1_500:]),
        ("B-20190_20240101_20240131.csv", local[:300]),
        (".hidden/a.csv", local[:10]),
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        rows.to_csv(tmp_path / name)
    (tmp_path / "README.txt").write_text("From the site office")
    (tmp_path / "broken.csv").write_text("no,readings\nin,here")
    command = [
        "spanwatch",
        "onboard",
        ".",
        "--timezone",
        "Asia/Tokyo",
        "--unit",
        "D=mm",
        "--month",
        "2024-01",
    ]
    for _ in range(2):
        done = subprocess.run(command, env=server.environment, capture_output=True, text=True, cwd=tmp_path)
        assert (done.returncode, done.stderr.count("broken.csv")) == (1, 1), done.stderr
        assert "North-responses, version 1" in done.stdout
        assert "B-20190: Its responses have too few readings" in done.stdout
    pages = sorted(path.name for path in (tmp_path / "reports").iterdir())
    assert pages == ["2024-01-B-20190.html", "2024-01-North.html", "2024-01-all-bridges.html"]
    assert server.client.get("/bridges/broken").status_code == 404
    channel = ok(server.client.get("/bridges/North/channels"))["items"][-1]
    assert (channel["count"], channel["unit"], channel["start"]) == (3_000, "mm", "2023-12-31T15:00:00Z")
