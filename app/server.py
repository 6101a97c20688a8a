"""The API's processes: the HTTP application, with jobs dispatched for as long as it runs."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from fastapi import FastAPI

from app.core.database import Database
from app.core.logs import configure_logs
from app.main import create_app
from app.settings import Settings
from workers.dispatch import running_jobs

_OPTIONS: dict[str, Any] = {"log_config": None, "access_log": False, "timeout_graceful_shutdown": 5}


def _application(
    settings: Settings, database: Database, beside_it: Callable[[], AbstractContextManager[None]]
) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        # Large bodies make many small objects, and each collection would walk every module's again.
        gc.freeze()
        gc.set_threshold(100_000)
        with beside_it():
            yield

    return create_app(settings, database, lifespan)


def create_server(settings: Settings, database: Database, host: str, port: int) -> uvicorn.Server:
    app = _application(settings, database, lambda: running_jobs(settings, database))
    return uvicorn.Server(uvicorn.Config(app, host, port, **_OPTIONS))


def serve_in_processes(settings: Settings, database: Database, host: str, port: int, count: int) -> None:
    """This process only keeps them alive, and sees to the jobs."""
    with running_jobs(settings, database), TemporaryDirectory(prefix="spanwatch-metrics-") as folder:
        # Whichever process is asked then gives the counts of all.
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        # A process that is busy with a large request mustn't be taken for hung.
        options: dict[str, Any] = _OPTIONS | {"timeout_worker_healthcheck": 120}
        uvicorn.run(
            f"{__name__}:one_of_several", factory=True, host=host, port=port, workers=count, **options
        )


def one_of_several() -> FastAPI:
    settings, parent = Settings(), multiprocessing.parent_process()
    configure_logs(settings.log_level)

    def end_with_parent() -> None:
        """Or a killed server's processes would keep its port."""
        if parent:
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=end_with_parent, daemon=True).start()
    return _application(settings, Database(settings.database), nullcontext)
