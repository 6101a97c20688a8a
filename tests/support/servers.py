"""Throwaway PostgreSQL, Redis, Mosquitto and Spanwatch processes on free loopback ports."""

import getpass
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import AbstractContextManager
from pathlib import Path

import httpx
import psycopg
from paho.mqtt import publish

ADMIN_KEY = secrets.token_urlsafe()
AUTHORIZATION = {"Authorization": f"Bearer {ADMIN_KEY}"}
SPANWATCH = str(Path(sys.executable).with_name("spanwatch"))
PGBOUNCER = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
MOSQUITTO = shutil.which("mosquitto") or shutil.which("/usr/sbin/mosquitto")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=60, what="the condition", pause=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(pause)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def self_signed(folder):
    """The files of a certificate for localhost, and of its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=localhost"
    more = ["-addext", "subjectAltName=DNS:localhost", "-out", certificate, "-keyout", key]
    subprocess.run([*command.split(), *more], check=True, capture_output=True)
    return certificate, key


def postgres_programs():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return Path(found[-1]).parent if found[-1] else None


class Postgres(AbstractContextManager):
    def __init__(self, *settings):
        self.port, self.settings = free_port(), settings
        self.folder = Path(tempfile.mkdtemp(prefix="spanwatch-postgres-"))
        self.user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL won't run as root.
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run(
            "initdb", "--username=spanwatch", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"
        )
        self.start()

    def _run(self, program, *arguments):
        command = [postgres_programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = " ".join(
            [f"-p {self.port} -h 127.0.0.1 -k {self.folder}", *(f"-c {s}" for s in self.settings)]
        )
        self._run("pg_ctl", "start", "-w", "-l", self.folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def url(self, name):
        return f"postgresql://spanwatch@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Process(AbstractContextManager):
    def __init__(self, command, environment=None, port=None):
        self.command, self.port = command, port
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("SPANWATCH_")}
        self.environment = inherited | (environment or {})
        self.log = tempfile.NamedTemporaryFile("ab")  # noqa: SIM115
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.command, env=self.environment, stdout=self.log, stderr=self.log)
        if self.port:
            wait_until(lambda: is_listening(self.port) or self.process.poll() is not None, what=self.command)
            assert self.process.poll() is None, self.output

    @property
    def output(self):
        return Path(self.log.name).read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.kill()
            self.log.close()


class Redis(Process):
    def __init__(self):
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        super().__init__(
            ["redis-server", "--port", str(port), "--bind", "127.0.0.1", "--save", ""], port=port
        )


class PgBouncer(Process):
    """In transaction mode, and giving each transaction another session."""

    def __init__(self, postgres):
        port = free_port()
        settings = postgres.folder / f"pgbouncer-{port}.ini"
        settings.write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=spanwatch\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\nserver_round_robin = 1\n"
        )
        user = ["--user", postgres.user] if postgres.user else []
        super().__init__([PGBOUNCER, *user, settings], port=port)


class Mosquitto(Process):
    """With the settings that Compose gives it."""

    def __init__(self, more_settings=""):
        port, self.folder = free_port(), Path(tempfile.mkdtemp(prefix="spanwatch-mosquitto-"))
        self.url = f"mqtt://sensors:p%40ss@127.0.0.1:{port}"
        passwords, settings = self.folder / "passwords", self.folder / "mosquitto.conf"
        subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, "sensors", "p@ss"], check=True)
        text = (Path(__file__).parents[2] / "examples" / "mosquitto.conf").read_text()
        text = text.replace("1883", f"{port} 127.0.0.1").replace("/tmp/passwords", str(passwords))
        text = text.replace("/mosquitto/data", str(self.folder))
        settings.write_text(f"{text}user {getpass.getuser()}\n{more_settings}")
        super().__init__([MOSQUITTO, "-c", settings], port=port)

    def publish(self, messages, qos=1, retain=False):
        """Pairs of topic and payload. Returns once the broker has them all."""
        sent = [(topic, payload, qos, retain) for topic, payload in messages]
        login = {"username": "sensors", "password": "p@ss"}
        publish.multiple(sent, "127.0.0.1", self.port, auth=login)

    def restart(self):
        self.process.terminate()
        self.process.wait()
        self.start()

    def __exit__(self, *_):
        super().__exit__()
        shutil.rmtree(self.folder)


class Server(Process):
    """`spanwatch serve`, with a client for its /v1."""

    def __init__(self, environment, *options):
        port = free_port()
        self.address = f"http://127.0.0.1:{port}"
        self.client = httpx.Client(
            base_url=f"{self.address}/v1", headers=AUTHORIZATION, timeout=600, trust_env=False
        )
        super().__init__(
            [SPANWATCH, "serve", "--port", str(port), *options],
            {"SPANWATCH_ADMIN_KEY": ADMIN_KEY} | environment,
            port,
        )
