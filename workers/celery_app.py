"""Jobs through Celery. A message holds only an id, so losing or repeating one does no harm."""

import os
import socket
from collections.abc import Callable

from celery import Celery, signals

from app.settings import Settings
from workers.runner import Runner

_TASK = "spanwatch.run_job"


def create_celery(settings: Settings) -> Celery:
    assert settings.redis_url
    celery = Celery("spanwatch", broker=settings.redis_url.get_secret_value(), set_as_current=False)
    celery.conf.update(
        task_default_queue="spanwatch",
        task_ignore_result=True,
        # Together these keep a busy worker from reserving a job that an idle one could take.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={"socket_connect_timeout": 3, "socket_timeout": 10, "max_retries": 0},
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
    )
    return celery


def sender(celery: Celery) -> Callable[[int], object]:
    return lambda job_id: celery.send_task(_TASK, args=[job_id], retry=False)


def run_worker(celery: Celery, runner: Runner) -> None:
    @celery.task(name=_TASK)
    def run_job(job_id: int) -> None:
        runner.run(job_id)

    # With a receiver here, Celery leaves the logs as they are.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_shutting_down.connect(lambda **_: runner.stopping.set(), weak=False)
    # Threads are enough, since each only watches a child process.
    celery.worker_main(
        [
            "--quiet",
            "worker",
            "--pool=threads",
            f"--concurrency={runner.settings.parallel_jobs}",
            f"--hostname=spanwatch-{os.getpid()}@{socket.gethostname()}",
            "--without-gossip",
            "--without-mingle",
            "--without-heartbeat",
        ]
    )
