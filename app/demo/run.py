"""A throwaway server, and the tour of it."""

import secrets
import signal
import socket
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import SecretStr

from app.core import schema
from app.core.database import Database
from app.core.logs import configure_logs
from app.demo import cost, deflection, frequency
from app.demo.tour import Tour
from app.server import create_server
from app.settings import Settings


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", 8000 if port is None else port))
    except OSError:
        if port is not None:
            raise
        return socket.create_server(("127.0.0.1", 0))


def run_demo(port: int | None, keep_serving: bool) -> None:
    # So that being terminated also stops the server and removes the folder.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    given = Settings().admin_key
    key = given.get_secret_value() if given else f"sw_{secrets.token_urlsafe(32)}"
    with _listen(port) as listener, TemporaryDirectory(prefix="spanwatch-demo-") as folder:
        # Never the configured database: simulated readings don't belong beside real ones.
        settings = Settings(
            data_dir=Path(folder),
            database_url=None,
            redis_url=None,
            admin_key=SecretStr(key),
            log_level="warning",
        )
        configure_logs(settings.log_level)
        database = Database(settings.database)
        schema.migrate(database)
        host, port = listener.getsockname()
        server = create_server(settings, database, host, port or 0)
        serving = threading.Thread(target=server.run, args=([listener],))
        serving.start()
        try:
            address = f"http://{host}:{port}"
            tour = Tour(address, key)
            for part in (deflection, frequency, cost):
                part.show(tour)
            if keep_serving:
                shown = "$SPANWATCH_ADMIN_KEY" if given else key
                tour.heading(f"Serving until Ctrl-C: the console at {address}/ and the API at {address}/docs")
                tour.say(f"Sign in with the key {shown}")
                tour.say(
                    f'curl -H "Authorization: Bearer {shown}" '
                    f'"{address}/v1/models/harbour-responses/residual-flags?format=csv"'
                )
                while serving.is_alive():
                    serving.join(1)
        except KeyboardInterrupt:
            pass
        finally:
            server.should_exit = True
            serving.join()
            database.engine.dispose()
