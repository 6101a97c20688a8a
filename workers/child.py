"""The process that does jobs. Each line on stdin has a job's id and its lease's token; a byte on stdout says
that it is done.
"""

import gc
import logging
import os
import time
from collections.abc import Callable
from importlib import import_module
from queue import SimpleQueue

from sqlalchemy.exc import DBAPIError

from app.analysis.core.errors import UnusableData
from app.analysis.core.progress import Progress
from app.core.database import Database
from app.core.errors import Refusal
from app.core.logs import configure_logs, job_id
from app.jobs.leases import Commit, Lease
from app.jobs.tables import Job
from app.settings import Settings
from workers.children import follow_parent

Handler = Callable[[Database, Job, Progress], Commit]

# By name, so that a job loads only what it needs.
HANDLERS = {
    "train": "app.kinds.registry:train",
    "watch": "app.onboarding.work:watch",
    "retention": "app.retention.readings:drop_old_readings",
    "modal_analysis": "app.vibration.work:analyse",
    "budget_forecast": "app.budgets.forecasting:forecast",
}

log = logging.getLogger(__name__)


def work(lease: Lease) -> None:
    with lease.database.read() as session:
        job = session.get(Job, lease.job_id)
    if job is None:  # Deleted with its bridge.
        return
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


def main() -> None:
    settings, orders = Settings(), SimpleQueue[str]()
    configure_logs(settings.log_level)
    database, reports = Database(settings.database), os.dup(1)
    os.dup2(2, 1)  # What libraries print belongs in the log.
    follow_parent(orders.put)
    # Imports make many objects that live for ever, and each collection would walk them all.
    gc.set_threshold(100_000)
    while True:
        number, token = orders.get().split()
        lease = Lease(database, int(number), token)
        job_id.set(lease.job_id)
        try:
            work(lease)
        except Exception as error:
            log.exception("Job %s failed", lease.job_id)
            is_outage = isinstance(error, DBAPIError)
            cause = "the database was unavailable" if is_outage else f"it raised {error!r:.300}"
            lease.retry(cause, settings.max_attempts)
            return  # The next attempt gets a fresh process.
        os.write(reports, b".")
        gc.collect()


if __name__ == "__main__":
    main()
