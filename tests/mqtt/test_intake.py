"""The real command and a real Mosquitto, before an API whose answers a test can hold back."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx
import pandas as pd
import pytest
from fastapi.testclient import TestClient

from app.core import schema
from app.core.database import Database
from app.main import create_app
from app.settings import Settings
from tests.support.calls import frame, ok
from tests.support.servers import (
    ADMIN_KEY,
    AUTHORIZATION,
    SPANWATCH,
    Mosquitto,
    Process,
    self_signed,
    wait_until,
)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    settings = Settings(data_dir=tmp_path_factory.mktemp("data"), database_url=None, admin_key=ADMIN_KEY)
    schema.migrate(database := Database(settings.database))
    with TestClient(
        create_app(settings, database), base_url="http://test/v1", headers=AUTHORIZATION
    ) as client:
        yield client


@pytest.fixture
def api(client):
    """Passes appends on. It answers 503 while `is_down`, and after a commit waits until it `may_answer`."""
    api = SimpleNamespace(is_down=False, may_answer=threading.Event(), calls=0)
    api.may_answer.set()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            answer = httpx.Response(503)
            if not api.is_down:
                answer = client.post(f"http://test{self.path}", content=body, headers=dict(self.headers))
            api.calls += 1
            api.may_answer.wait()
            with suppress(OSError):
                self.send_response(answer.status_code)
                self.send_header("Content-Type", answer.headers.get("content-type", "text/plain"))
                self.end_headers()
                self.wfile.write(answer.content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        api.url = f"http://127.0.0.1:{server.server_port}"
        yield api
        api.may_answer.set()
        server.shutdown()


@pytest.fixture
def environment(client, api, mosquitto, tmp_path):
    key = ok(client.post("/keys", json={"name": "mqtt", "role": "ingest"}))["key"]
    own = {"URL": api.url, "KEY": key, "MQTT_BROKER": mosquitto.url, "DATA_DIR": str(tmp_path)}
    return {f"SPANWATCH_{name}": value for name, value in own.items()} | {"no_proxy": "*"}


@pytest.fixture
def listening(environment):
    @contextmanager
    def listening(*options):
        with Process([SPANWATCH, "mqtt", *options], environment) as command:
            wait_until(lambda: "Listening" in command.output or command.process.poll() is not None)
            yield command

    return listening


def values(client, bridge, until):
    """Channel D's, once the last that was published is among them."""
    path = f"/bridges/{bridge}/readings"
    wait_until(lambda: until in ok(client.get(path))["columns"].get("D", []), 30)
    return frame(client, path)["D"].dropna().tolist()


def numbers(bridge, sent):
    return [(f"spanwatch/{bridge}/D", str(each)) for each in sent]


def set_aside(tmp_path):
    return [json.loads(line) for path in tmp_path.rglob("*.jsonl") for line in path.read_text().splitlines()]


@pytest.mark.parametrize("version", ["5", "3"])
def test_a_kill_between_commit_and_acknowledgement_loses_and_doubles_nothing(
    client, bridge, api, mosquitto, listening, version
):
    sent = [1, 1, 1, *range(2, 60)]
    with listening("--mqtt-version", version) as command:
        api.may_answer.clear()
        mosquitto.publish(numbers(bridge, sent))
        wait_until(lambda: api.calls)
        command.kill()
    # More than the thousand that Mosquitto would keep by default.
    mosquitto.publish(numbers(bridge, range(60, 1_200)))
    mosquitto.restart()
    api.may_answer.set()
    with listening("--mqtt-version", version):
        assert values(client, bridge, until=1_199) == [*sent, *range(60, 1_200)]
    assert api.calls < 100


def test_messages_wait_out_the_apis_and_the_brokers_restarts(client, bridge, api, mosquitto, listening):
    with listening() as command:
        api.is_down = True
        mosquitto.publish(numbers(bridge, range(50)))
        wait_until(lambda: api.calls)
        mosquitto.restart()
        mosquitto.publish(numbers(bridge, range(50, 100)))
        api.is_down = False
        assert values(client, bridge, until=99) == list(range(100))
        assert ("Messages wait" in command.output, "p%40ss" in command.output) == (True, False)


def test_bad_messages_are_set_aside_and_can_be_tried_again(client, bridge, mosquitto, listening, tmp_path):
    ok(client.patch(f"/bridges/{bridge}", json={"timezone": "+08:00"}))
    local = json.dumps({"time": "2024-03-01T08:00", "value": 1, "unit": "mm"})
    bad = [
        (f"spanwatch/{bridge}/D", b"\xff\x00"),
        (f"spanwatch/{bridge}/D", json.dumps({"value": 7, "unit": "kg"}).encode()),
        (f"spanwatch/{bridge}", b'{"\\ud800": 1}'),
        ("spanwatch/../D", b"1"),
        ("spanwatch/later/D", b"5"),
    ]
    with listening() as command:
        mosquitto.publish([(f"spanwatch/{bridge}/D", local), *bad, *numbers(bridge, [2])])
        assert values(client, bridge, until=2) == [1, 2]
        wait_until(lambda: "no bridge 'later'" in command.output)
    first = set_aside(tmp_path)
    assert sorted(
        (each["topic"], each["payload"].encode(errors="surrogateescape")) for each in first
    ) == sorted(bad)
    assert frame(client, f"/bridges/{bridge}/readings")["time"][0] == pd.Timestamp("2024-03-01T00:00Z")

    ok(client.put("/bridges/later"))
    with listening("--retry"):
        (stored,) = frame(client, "/bridges/later/readings").itertuples()
    assert (stored.time, stored.D) == next(
        (pd.Timestamp(each["at"]), 5) for each in first if "later" in each["topic"]
    )
    assert len(set_aside(tmp_path)) == len(bad) - 1


def test_a_retained_number_is_not_stored_again_and_qos_0_outlives_a_stop(
    client, bridge, api, mosquitto, listening
):
    with listening():
        mosquitto.publish(numbers(bridge, [1]), retain=True)
        values(client, bridge, until=1)
        api.is_down = True
        mosquitto.publish(numbers(bridge, [2]), qos=0)
        wait_until(lambda: api.calls > 1)
    api.is_down = False
    with listening("--retry"):
        mosquitto.publish(numbers(bridge, [3]))
        assert values(client, bridge, until=3) == [1, 2, 3]


def test_a_wrong_key_or_password_ends_the_command_and_loses_nothing(client, bridge, mosquitto, listening):
    with listening("--key", "wrong") as command:
        mosquitto.publish(numbers(bridge, [1]))
        assert (command.process.wait(30), "key is unknown" in command.output) == (1, True)
    with listening("--broker", mosquitto.url.replace("p%40ss", "wrong")) as command:
        assert (command.process.wait(30), "Not authorized" in command.output) == (1, True)
    with listening():
        assert values(client, bridge, until=1) == [1]
        with listening() as second:
            assert "already running" in second.output


def test_mqtts_needs_a_trusted_certificate(environment, tmp_path):
    certificate, key = self_signed(tmp_path)
    with Mosquitto(f"certfile {certificate}\nkeyfile {key}\n") as broker:
        url = broker.url.replace("mqtt:", "mqtts:").replace("127.0.0.1", "localhost")
        for trust, words in (({}, "self-signed"), ({"SSL_CERT_FILE": str(certificate)}, "Listening")):
            with Process([SPANWATCH, "mqtt", "--broker", url], environment | trust) as command:
                wait_until(lambda: words in command.output, 30)  # noqa: B023
