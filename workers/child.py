"""The process that does one job: `python -m workers.child <job id>`, with its lease's token on stdin."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from importlib import import_module

from sqlalchemy.exc import DBAPIError

from app.analysis.errors import UnusableData
from app.core.database import Database
from app.core.errors import Refusal
from app.core.logs import configure_logs, job_id
from app.jobs.leases import Commit, Lease
from app.jobs.tables import Job
from app.settings import Settings

Handler = Callable[[Database, Job, Callable[[float, str], None]], Commit]

# By name, so that a job loads only what it needs.
HANDLERS = {
    "train": "app.registry.training:train",
    "modal_analysis": "app.vibration.work:analyse",
    "budget_forecast": "app.budgets.forecasting:forecast",
}

log = logging.getLogger(__name__)


def work(lease: Lease) -> None:
    with lease.database.read() as session:
        job = session.get_one(Job, lease.job_id)
    module, name = HANDLERS[job.kind].split(":")
    handler: Handler = getattr(import_module(module), name)
    reported = 0.0

    def report(progress: float, stage: str) -> None:
        nonlocal reported
        if time.monotonic() - reported > 0.25:
            reported = time.monotonic()
            try:
                lease.report(progress, stage)
            except DBAPIError:
                log.warning("Job %s works on without its database", lease.job_id)

    try:
        lease.succeed(handler(lease.database, job, report))
    except (Refusal, UnusableData) as error:
        lease.fail(str(error))


def die_with_parent() -> None:
    # The parent never writes again, so this returns only when its end of the pipe closes.
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    lease = Lease(Database(Settings().database), int(sys.argv[1]), sys.stdin.readline().strip())
    configure_logs(Settings().log_level)
    job_id.set(lease.job_id)
    threading.Thread(target=die_with_parent, daemon=True).start()
    try:
        work(lease)
    except Exception as error:
        log.exception("Job %s failed", lease.job_id)
        cause = (
            "the database was unavailable" if isinstance(error, DBAPIError) else f"it raised {error!r:.300}"
        )
        lease.retry(cause, Settings().max_attempts)


if __name__ == "__main__":
    main()
