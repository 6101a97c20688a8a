"""A server's jobs and chores in threads of the test's process, which has already imported all they need.

Tests of the real processes start a `Server`.
"""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from app.jobs import leases
from workers.child import work
from workers.dispatch import dispatching
from workers.watcher import start_chores


class _Interruptible(leases.Lease):
    """A thread can't be killed, so a cancelled job ends when it next reports."""

    def report(self, progress, stage):
        if not self.renew(600):
            raise InterruptedError
        super().report(progress, stage)


@contextmanager
def working_in_threads(settings, database):
    def run_next():
        if lease := leases.claim_next(database, 600):
            try:
                work(_Interruptible(**vars(lease)))
            except Exception as error:
                lease.fail(f"It raised {error!r}")

    stopping, pool = threading.Event(), ThreadPoolExecutor(1)
    chores = start_chores(settings, database, stopping)
    try:
        with dispatching(settings, database, lambda _job: pool.submit(run_next)):
            yield
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)
        for chore in chores:
            chore.join(5)
