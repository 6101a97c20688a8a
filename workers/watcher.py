"""The long-lived process that scores readings and sends word of them, so that no training delays an alarm."""

import asyncio
import gc
import logging
import os
import socket
import threading
from collections.abc import Callable

from app.alarms.scoring import TURN, Scorer
from app.core.database import Database
from app.core.logs import configure_logs
from app.integrations import outbox
from app.integrations.webhooks import Webhooks
from app.notifications.sender import Notifications
from app.onboarding.rounds import follow_growing_records
from app.operations.health import report_alive
from app.readings.datasets import catch_up_all
from app.retention.readings import schedule_drops
from app.retention.records import delete_some_old
from app.schedules.service import retrain_due
from app.settings import Settings
from workers.children import follow_parent

log = logging.getLogger(__name__)


def _repeat(stopping: threading.Event, work: Callable[[], object], seconds: float) -> None:
    """Without a pause for as long as `work` finds something to do."""
    while not stopping.is_set():
        try:
            if work():
                continue
        except Exception as error:
            log.warning("Trying again: %s", getattr(error, "orig", repr(error)))
            stopping.wait(1)
        stopping.wait(seconds)


def start_chores(settings: Settings, database: Database, stopping: threading.Event) -> list[threading.Thread]:
    """Each has a thread of its own, which goes on until `stopping` is set."""
    outboxes = (Webhooks(database, settings), Notifications(database, settings))
    scorer = Scorer(database)
    chores = (
        (scorer.score_due, 0.1),
        (scorer.renew_turn, TURN.total_seconds() / 4),
        (lambda: asyncio.run(outbox.keep_sending(outboxes, stopping)), 1),
        (lambda: catch_up_all(database), 1),
        (lambda: schedule_drops(database), 60),
        (lambda: delete_some_old(database), 3600),
        (lambda: retrain_due(database), 1),
        (lambda: follow_growing_records(database), 1),
        (lambda: report_alive(database, f"{socket.gethostname()}:{os.getppid()}"), 10),
        (lambda: outbox.forget_old_deliveries(outboxes), 3600),
    )
    threads = [threading.Thread(target=_repeat, args=(stopping, *chore), daemon=True) for chore in chores]
    for thread in threads:
        thread.start()
    return threads


def main() -> None:
    settings, never = Settings(), threading.Event()
    configure_logs(settings.log_level)
    follow_parent()
    # Imports make many objects that live for ever, and each collection would walk them all.
    gc.freeze()
    start_chores(settings, Database(settings.database), never)
    never.wait()


if __name__ == "__main__":
    main()
