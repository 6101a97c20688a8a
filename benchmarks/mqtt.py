"""How fast `spanwatch mqtt` stores what waits at Mosquitto, beside a call for each message."""

import json
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import each_database, print_table, timed
from tests.support.calls import new_bridge, ok, wait_for_scoring
from tests.support.servers import ADMIN_KEY, SPANWATCH, Mosquitto, Process, wait_until

CHANNELS = 10
START = 1_709_294_400


def bare_number(bridge, row):
    return f"spanwatch/{bridge}/c{row % CHANNELS}", str(row / 100)


def json_row(bridge, row):
    values = {f"c{channel}": row / 100 for channel in range(CHANNELS)}
    return f"spanwatch/{bridge}", json.dumps({"time": START + row} | values)


def cpu_seconds(process):
    """Linux only."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def stored(client, bridge):
    return sum(each["count"] for each in ok(client.get(f"/bridges/{bridge}/channels"))["items"])


def drain(server, message, bridges, count, version):
    """Seconds from the command's connecting to the last commit, and the command's CPU seconds in all."""
    client = server.client
    names = [new_bridge(client) for _ in range(bridges)]
    last = new_bridge(client)
    with Mosquitto() as broker, TemporaryDirectory() as folder:
        own = {"URL": server.address, "KEY": ADMIN_KEY, "MQTT_BROKER": broker.url, "DATA_DIR": folder}
        environment = {f"SPANWATCH_{name}": value for name, value in own.items()}
        command = [SPANWATCH, "mqtt", "--mqtt-version", str(version)]
        with Process(command, environment) as subscriber:
            wait_until(lambda: "Listening" in subscriber.output)
        messages = [message(names[row % bridges], row // bridges) for row in range(count)]
        broker.publish([*messages, bare_number(last, 0)])
        with Process(command, environment) as intake:
            wait_until(lambda: list(Path(folder).rglob("*-wal")), pause=0.005)
            started = time.perf_counter()
            wait_until(lambda: stored(client, last), 600)
            seconds, cpu = time.perf_counter() - started, cpu_seconds(intake.process)
    assert sum(stored(client, name) for name in names) == count * (CHANNELS if message is json_row else 1)
    wait_for_scoring(client)
    return seconds, cpu


def main(count=20_000):
    rows = []
    for database, server in each_database():
        for name, message, bridges, version in (
            ("A number, 1 bridge", bare_number, 1, 5),
            ("A number, 100 bridges", bare_number, 100, 5),
            ("JSON of 10 values, 10 bridges", json_row, 10, 5),
            ("A number, 1 bridge, MQTT 3.1.1", bare_number, 1, 3),
        ):
            seconds, cpu = drain(server, message, bridges, count, version)
            rows.append((database, name, round(count / seconds), cpu))
        path, client = f"/bridges/{new_bridge(server.client)}/readings", server.client
        bodies = [{"time": START + row, "c0": row / 100} for row in range(500)]
        seconds, _ = timed(lambda: [ok(client.post(path, json=[each])) for each in bodies])  # noqa: B023
        rows.append((database, "A call for each number, without MQTT", round(len(bodies) / seconds), ""))
    print_table(["Database", "Messages", "A second", "The command's CPU, s"], rows)


if __name__ == "__main__":
    main()
