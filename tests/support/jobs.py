"""Starting and watching jobs on real workers."""

from pathlib import Path

import pytest
import yaml

from app.simulation.cable_stayed import simulate_cable_stayed
from tests.support.calls import new_bridge, ok
from tests.support.servers import SPANWATCH, wait_until

needs_proc = pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="finds processes through /proc")
SERVICES = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())["services"]


def compose_command(service):
    program, *arguments = SERVICES[service]["command"]
    assert program == "spanwatch"
    return [SPANWATCH, *arguments]


def children(process):
    threads = Path(f"/proc/{process.process.pid}/task").glob("*/children")
    pids = [int(pid) for listed in threads for pid in listed.read_text().split()]
    return [pid for pid in pids if b"workers.child" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def start_training(client, rows=20_000):
    bridge = new_bridge(client, simulate_cable_stayed(rows=rows).readings)
    request = {"kind": "deflection", "bridge": bridge, "targets": ["D"], "temperatures": ["T*"]}
    return ok(client.post("/models/m/versions", json=request), 202)


def wait_for_progress(client, job):
    wait_until(lambda: ok(client.get(f"/jobs/{job['id']}"))["stage"] not in (job["stage"], "starting"))
