"""Giving each subscriber what it hasn't had, for as long as it takes, from any number of processes."""

import asyncio
import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic, TypeVar

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from app.core.changes import LAST_POSITION, Change
from app.core.database import NOW, Database, now
from app.integrations.tables import Subscriber, Try
from app.settings import Settings

Row = TypeVar("Row", bound=Subscriber)

# How long a subscriber is left to a sender that doesn't save anything.
TURN = timedelta(seconds=20)
_LOOK_SECONDS = 0.25
_LONGEST_WAIT_SECONDS = 60
_LOG_KEPT = timedelta(days=30)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """How one try went. It has no `error` if it was delivered."""

    status: int | None = None
    error: str | None = None
    # How long the receiver asks to be left alone; or that it wants nothing more.
    pause: timedelta = timedelta()
    is_gone: bool = False


class Outbox(ABC, Generic[Row]):
    """One kind of subscriber."""

    table: type[Row]
    tries: type[Try]

    def __init__(self, database: Database, settings: Settings) -> None:
        self.database, self.settings = database, settings
        self._is_due = self.table.is_enabled & (self.table.next_try_at <= NOW) & self.has_work()
        self._due_ids = select(self.table.id).where(self._is_due)

    def has_work(self) -> ColumnElement[bool]:
        return self.table.position < LAST_POSITION.scalar_subquery()

    @abstractmethod
    async def deliver(self, subscriber: Row) -> None:
        """Sends until nothing is left, a try fails, or the turn is lost."""

    def take_due(self) -> list[Row]:
        """Subscribers with something to send, each now this process's for a turn."""
        if not self.database.scalars(self._due_ids):
            return []
        with self.database.write() as session:
            due = list(
                session.scalars(select(self.table).where(self._is_due).with_for_update(skip_locked=True))
            )
            for subscriber in due:
                subscriber.next_try_at = now() + TURN
            return due


async def keep_sending(outboxes: Sequence[Outbox[Any]], stopping: threading.Event) -> None:
    """Each subscriber has a task of its own, so a slow receiver delays only itself."""
    # Names are looked up in these threads too, and a dead name server holds one for each subscriber.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(128, "outbox"))
    async with asyncio.TaskGroup() as turns:
        while not stopping.is_set():
            try:
                for outbox in outboxes:
                    for subscriber in await asyncio.to_thread(outbox.take_due):
                        turns.create_task(_take_turn(outbox, subscriber))
            except Exception as error:
                log.warning("Webhooks and notifications wait: %s", getattr(error, "orig", repr(error)))
                await asyncio.sleep(1)
            await asyncio.sleep(_LOOK_SECONDS)


async def _take_turn(outbox: Outbox[Row], subscriber: Row) -> None:
    try:
        await outbox.deliver(subscriber)
    except Exception as error:
        kind, cause = outbox.table.__name__, getattr(error, "orig", repr(error))
        log.warning("%s %s waits for its next turn: %s", kind, subscriber.id, cause)


def backlog(session: Session, subscriber: Subscriber) -> Sequence[Change]:
    later = select(Change).where(Change.position > subscriber.position)
    return session.scalars(later.order_by(Change.position).limit(500)).all()


def save(session: Session, subscriber: Subscriber, wait: timedelta) -> bool:
    """Stores its progress, and keeps other senders away for `wait`.

    Does nothing, and says so, if the subscriber has since been changed or given to another process.
    """
    mine = update(type(subscriber)).filter_by(id=subscriber.id, next_try_at=subscriber.next_try_at)
    subscriber.next_try_at = now() + wait
    progress = {name: getattr(subscriber, name) for name in ("position", "failures", "next_try_at")}
    return bool(session.connection().execute(mine.values(progress)).rowcount)


def save_try(session: Session, subscriber: Subscriber, outcome: Outcome) -> bool:
    """As `save`. A delivery renews the turn, and a failure ends it with a pause."""
    if outcome.error is None:
        subscriber.failures = 0
        return save(session, subscriber, TURN)
    backoff = timedelta(seconds=min(2 ** min(subscriber.failures, 10), _LONGEST_WAIT_SECONDS))
    subscriber.failures += 1
    return save(session, subscriber, max(backoff, outcome.pause))


def forget_old_deliveries(outboxes: Sequence[Outbox[Any]]) -> None:
    for outbox in outboxes:
        with outbox.database.write() as session:
            session.execute(delete(outbox.tries).where(outbox.tries.at < now() - _LOG_KEPT))
