"""The long-lived process that scores readings and sends word of them, so that no training delays an alarm."""

import asyncio
import logging
import os
import socket
import threading
import time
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


def _repeat(work: Callable[[], object], seconds: float) -> None:
    """Without a pause for as long as `work` finds something to do."""
    while True:
        try:
            if work():
                continue
        except Exception as error:
            log.warning("Trying again: %s", getattr(error, "orig", repr(error)))
            time.sleep(1)
        time.sleep(seconds)


def main() -> None:
    settings = Settings()
    configure_logs(settings.log_level)
    database = Database(settings.database)
    outboxes = (Webhooks(database, settings), Notifications(database, settings))
    scorer = Scorer(database)
    chores = (
        (scorer.renew_turn, TURN.total_seconds() / 4),
        (lambda: asyncio.run(outbox.keep_sending(outboxes)), 1),
        (lambda: catch_up_all(database), 1),
        (lambda: schedule_drops(database), 60),
        (lambda: delete_some_old(database), 3600),
        (lambda: retrain_due(database), 1),
        (lambda: follow_growing_records(database), 1),
        (lambda: report_alive(database, f"{socket.gethostname()}:{os.getppid()}"), 10),
        (lambda: outbox.forget_old_deliveries(outboxes), 3600),
    )
    for chore in chores:
        threading.Thread(target=_repeat, args=chore, daemon=True).start()
    follow_parent()
    _repeat(scorer.score_due, 0.1)


if __name__ == "__main__":
    main()
