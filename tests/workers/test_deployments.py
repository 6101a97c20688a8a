"""Real processes, started with the commands that docker-compose.yml runs."""

import os
import re
import signal
import subprocess
from pathlib import Path

import httpx
import pandas as pd
import pytest

from tests.support.calls import NIBELUNGEN, finished, frame, new_bridge, ok, train
from tests.support.jobs import (
    SERVICES,
    children,
    compose_command,
    needs_proc,
    start_training,
    wait_for_progress,
)
from tests.support.receiver import receiving
from tests.support.servers import SPANWATCH, Server, free_port, postgres_programs, wait_until


def test_embedded_and_scaled_out_give_the_same_numbers_for_a_real_bridge(shared_data, scaled_out, tmp_path):
    def flags(client):
        bridge = new_bridge(client, (shared_data / "nibelungen_bridge.csv").read_bytes())
        train(client, "m", **NIBELUNGEN | {"targets": ["*445LVU*"]}, bridge=bridge, end="2023-09-05T00:00Z")
        return frame(client, "/models/m/residual-flags", start="2023-09-05T00:00Z")

    client, start_worker = scaled_out
    start_worker()
    with Server({"SPANWATCH_DATA_DIR": str(tmp_path)}) as embedded:
        expected = flags(embedded.client)
    pd.testing.assert_frame_equal(flags(client), expected, check_exact=True)
    assert expected["residual"].std() < expected["measured"].std() / 5


@needs_proc
def test_a_killed_worker_leads_to_exactly_one_version(scaled_out):
    client, start_worker = scaled_out
    first, job = start_worker(), start_training(client)
    wait_for_progress(client, job)
    (child,) = children(first)
    first.kill()
    state = Path(f"/proc/{child}/stat")
    start_worker()
    job = finished(client, job)
    assert (job["status"], job["attempts"]) == ("succeeded", 2)
    assert [version["version"] for version in ok(client.get("/models/m/versions"))["items"]] == [1]
    assert not state.exists() or ") Z " in state.read_text()


@needs_proc
def test_a_job_whose_process_keeps_dying_fails_with_the_cause(tmp_path):
    with Server({"SPANWATCH_DATA_DIR": str(tmp_path), "SPANWATCH_MAX_ATTEMPTS": "2"}) as server:
        job, killed = start_training(server.client), set()
        for _ in range(2):
            (child,) = wait_until(lambda: set(children(server)) - killed)
            os.kill(child, signal.SIGKILL)
            killed.add(child)
        assert "lack of memory" in finished(server.client, job)["error"]


@needs_proc
def test_jobs_share_a_process_until_one_is_cancelled_and_get_the_same_results(tmp_path):
    with Server({"SPANWATCH_DATA_DIR": str(tmp_path), "SPANWATCH_PARALLEL_JOBS": "1"}) as server:
        client = server.client
        finished(client, start_training(client, rows=3_000))
        first, (child,) = ok(client.get("/models/m/versions/1")), children(server)
        assert (train(client, "m", **first["request"])["metrics"], children(server)) == (
            first["metrics"],
            [child],
        )
        slow = ok(client.post("/models/m/versions", json=first["request"] | {"method": "nlstm"}))
        wait_for_progress(client, slow)
        ok(client.post(f"/jobs/{slow['id']}/cancel"))
        wait_until(lambda: not children(server))
        assert train(client, "m", **first["request"])["version"] == 3


def test_the_first_start_prints_an_admin_key_once_and_a_restart_resumes_jobs(tmp_path):
    with Server({"SPANWATCH_DATA_DIR": str(tmp_path), "SPANWATCH_ADMIN_KEY": ""}) as server:
        (key,) = re.findall(r"sw_\S+", server.output)
        server.client.headers["Authorization"] = f"Bearer {key}"
        job = start_training(server.client)
        wait_for_progress(server.client, job)
        server.process.terminate()
        server.process.wait(20)
        server.start()
        assert finished(server.client, job)["attempts"] == 1
        assert ok(server.client.get("/models/m"))["live_version"] == 1
        assert server.output.count("sw_") == 1

        command = [SPANWATCH, "keys", "create", "viewer", "--role", "read"]
        made = subprocess.run(
            command, env=server.environment, check=True, capture_output=True, text=True
        ).stdout
        assert httpx.get(
            f"{server.address}/v1/models", headers={"Authorization": f"Bearer {made.strip()}"}
        ).is_success


def test_compose_holds_no_default_secret_and_publishes_only_loopback():
    assert SERVICES["postgres"]["environment"]["POSTGRES_PASSWORD"].startswith("${POSTGRES_PASSWORD:?")
    assert SERVICES["api"]["environment"]["SPANWATCH_ADMIN_KEY"] == "${SPANWATCH_ADMIN_KEY:-}"
    assert [port for service in SERVICES.values() for port in service.get("ports", [])] == [
        "${SPANWATCH_LISTEN:-127.0.0.1:8000}:8000",
        "${MQTT_LISTEN:-127.0.0.1:1883}:1883",
    ]
    assert compose_command("api")[1] == "serve"


def test_a_celery_worker_raises_an_alarm_and_pushes_it(scaled_out):
    (client, start_worker), port = scaled_out, free_port()
    ok(client.post("/webhooks", json={"url": f"http://127.0.0.1:{port}/", "types": ["alarm.opened"]}))
    bridge = new_bridge(client, f"time,X\n{pd.Timestamp.now('UTC').isoformat()},12\n")
    ok(client.patch(f"/bridges/{bridge}/channels", json={"name": "X", "alarm": {"high": 10}}))
    assert ok(client.get(f"/bridges/{bridge}/status"))["behaviour"] == "unknown"
    with receiving(port) as calls:
        start_worker()
        assert wait_until(lambda: calls)[0][2]["data"]["kind"] == "threshold"


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_backup_of_a_running_service_restores_to_the_same_answers(kind, request, tmp_path):
    def environment(name):
        if kind == "sqlite":
            return {"SPANWATCH_DATA_DIR": str(tmp_path / name)}
        return {
            "SPANWATCH_DATABASE_URL": request.getfixturevalue("postgres").new_database(),
            "PATH": f"{postgres_programs()}:{os.environ['PATH']}",
        }

    def spanwatch(command, settings):
        return subprocess.run(
            [SPANWATCH, command, tmp_path / "backup"],
            env=os.environ | settings,
            capture_output=True,
            text=True,
        )

    old, new = environment("old"), environment("new")
    with Server(old) as server:
        finished(server.client, start_training(server.client))
        expected = ok(server.client.get("/models/m/residual-flags"))
        assert spanwatch("backup", old).returncode == 0
    assert "not empty" in spanwatch("restore", old).stderr
    assert spanwatch("restore", new).returncode == 0
    with Server(new) as server:
        assert ok(server.client.get("/models/m/residual-flags")) == expected
        new_bridge(server.client, "time,T\n2024-01-01T00:00Z,1\n")
