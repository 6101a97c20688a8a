"""Starting and watching jobs on real workers."""

from contextlib import suppress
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


def children(process, module="workers.child"):
    """By default, the job processes of a server or worker."""
    pids = []
    for listed in Path(f"/proc/{process.process.pid}/task").glob("*/children"):
        with suppress(OSError):  # A thread or a child may end at any moment.
            own = listed.read_text().split()
            pids += [int(pid) for pid in own if module.encode() in Path(f"/proc/{pid}/cmdline").read_bytes()]
    return pids


def start_training(client, rows=20_000):
    bridge = new_bridge(client, simulate_cable_stayed(rows=rows).readings)
    request = {"kind": "deflection", "bridge": bridge, "targets": ["D"], "temperatures": ["T*"]}
    return ok(client.post("/models/m/versions", json=request), 202)


def wait_for_progress(client, job):
    wait_until(lambda: ok(client.get(f"/jobs/{job['id']}"))["stage"] not in (job["stage"], "starting"))
