"""Running a claimed job in a child process, while this one holds its lease."""

import logging
import signal
import subprocess
import sys
import threading
import time

from sqlalchemy.exc import DBAPIError

from app.core import logs
from app.core.database import Database
from app.jobs import leases
from app.jobs.leases import Lease
from app.settings import Settings

_LOOK_SECONDS = 0.05
_RENEW_SECONDS = 1.0

log = logging.getLogger(__name__)


def start_child(settings: Settings, threads: int, module: str, *arguments: str) -> "subprocess.Popen[bytes]":
    # -P keeps a folder named `app` in the working directory from shadowing this package. The child has
    # its own session, so that Ctrl-C reaches it only through this process.
    command, environment = (
        [sys.executable, "-P", "-m", module, *arguments],
        settings.child_environment(threads),
    )
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, env=environment, start_new_session=True, bufsize=0
    )


class Runner:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings, self.database = settings, database
        self.stopping = threading.Event()

    def run(self, job_id: int) -> None:
        """Does nothing if the job isn't waiting, so an id can be delivered any number of times."""
        try:
            lease = (
                None
                if self.stopping.is_set()
                else leases.claim(self.database, job_id, self.settings.lease_seconds)
            )
            if lease:
                logs.job_id.set(job_id)
                log.info("Job started")
                self._supervise(lease)
                log.info("Job's process ended")
        except DBAPIError as error:
            log.warning("Job %s is left to the sweep: %s", job_id, error.orig)

    def _supervise(self, lease: Lease) -> None:
        with start_child(
            self.settings, self.settings.job_threads, "workers.child", str(lease.job_id)
        ) as child:
            try:
                assert child.stdin
                child.stdin.write(f"{lease.token}\n".encode())
                self._hold(lease, child)
            finally:
                child.kill()
        # Neither changes a job that the child has ended.
        if self.stopping.is_set():
            lease.give_back()
        elif child.returncode == -getattr(signal, "SIGKILL", 9):
            lease.retry("its process was killed, most likely for lack of memory", self.settings.max_attempts)
        elif child.returncode:
            lease.retry(f"its process ended with status {child.returncode}", self.settings.max_attempts)

    def _hold(self, lease: Lease, child: "subprocess.Popen[bytes]") -> None:
        """Returns when the child ends, the worker stops, or the job is no longer this worker's."""
        renewed = time.monotonic()
        while child.poll() is None and not self.stopping.wait(_LOOK_SECONDS):
            if time.monotonic() - renewed > min(_RENEW_SECONDS, self.settings.lease_seconds / 4):
                renewed = time.monotonic()
                try:
                    if not lease.renew(self.settings.lease_seconds):
                        return
                except DBAPIError:
                    log.warning("The lease on job %s could not be renewed", lease.job_id)
