"""A recipient's turn: changes and months become notices, and the first that is due becomes a message."""

import asyncio
from dataclasses import replace
from datetime import timedelta
from threading import Lock

from cachetools import TTLCache
from sqlalchemy import ColumnElement, exists, select
from sqlalchemy.orm import Session

from app.core.database import NOW, Database
from app.integrations.outbox import TURN, Outbox, Outcome, backlog, save, save_try
from app.notifications import incidents, monthly
from app.notifications.messages import Message
from app.notifications.tables import Notice, Notification, NotificationDelivery
from app.settings import Settings

# HTTP's and SMTP's ways to say that something is wrong with the message, which another may not share.
_REFUSALS = (400, 403, 413, 415, 422, 550, 552, 554)
_LOOKS_AT_ONCE = 100
# What was never turned down goes first; then incidents before reports, and first news before reminders.
_URGENCY = (Notice.refusals, Notice.month.is_not(None), Notice.told_at.is_not(None), Notice.due_at, Notice.id)


class Notifications(Outbox[Notification]):
    table, tries = Notification, NotificationDelivery

    def __init__(self, database: Database, settings: Settings) -> None:
        super().__init__(database, settings)
        # One report is written at a time, since the scorer shares this process.
        self._writing = Lock()
        # For further tries, and for other recipients.
        self._reports: TTLCache[object, Message] = TTLCache(16, ttl=3600)

    def has_work(self) -> ColumnElement[bool]:
        is_owed = exists().where(Notice.notification_id == Notification.id, Notice.due_at <= NOW)
        has_month_ended = Notification.monthly_report.is_not(None) & (Notification.reports_at <= NOW)
        return super().has_work() | is_owed | has_month_ended

    async def deliver(self, subscriber: Notification) -> None:
        # One message a turn, so that each goes by the latest settings.
        found = await asyncio.to_thread(self._next_notice, subscriber)
        if found is None:
            return
        sending = asyncio.create_task(asyncio.to_thread(self._send, subscriber, *found))
        while not (await asyncio.wait([sending], timeout=TURN.total_seconds() / 4))[0]:
            await asyncio.to_thread(self._keep_turn, subscriber, TURN)
        if tried := sending.result():
            await asyncio.to_thread(self._note_try, subscriber, found[0], *tried)
        else:
            await asyncio.to_thread(self._keep_turn, subscriber, timedelta(seconds=1))

    def _next_notice(self, notification: Notification) -> tuple[Notice, Message | None] | None:
        """With an incident's message. A report takes too long to be written in this transaction."""
        with self.database.write() as session:
            if not save(session, notification, TURN):
                return None
            for change in backlog(session, notification):
                incidents.follow(session, notification, change)
                notification.position = change.position
            monthly.queue(session, notification.id)
            found = self._first_with_news(session, notification)
            if found is None:
                notification.failures = 0
            save(session, notification, TURN if found else timedelta())
            return found

    def _first_with_news(
        self, session: Session, notification: Notification
    ) -> tuple[Notice, Message | None] | None:
        due = select(Notice).where(Notice.notification_id == notification.id, Notice.due_at <= NOW)
        for notice in session.scalars(due.order_by(*_URGENCY).limit(_LOOKS_AT_ONCE)).all():
            if notice.month is None:
                if message := incidents.news(
                    session, notification, notice, console(notification, self.settings)
                ):
                    return notice, message
            elif monthly.is_wanted(session, notification, notice):
                return notice, None
            else:
                session.delete(notice)
        return None

    def _send(
        self, notification: Notification, notice: Notice, message: Message | None
    ) -> tuple[Message, Outcome] | None:
        message = message or self._report(notification, notice)
        return (message, send(notification, message, self.settings)) if message else None

    def _report(self, notification: Notification, notice: Notice) -> Message | None:
        """None while another is being written, since to wait would hold up this recipient's incidents."""
        if not self._writing.acquire(blocking=False):
            return None
        try:
            address = console(notification, self.settings)
            key = (notice.month, notice.bridge or tuple(notification.bridges or ()), address)
            if (message := self._reports.get(key)) is None:
                with self.database.read() as session:
                    message = self._reports[key] = monthly.report_message(
                        session, notification, notice, address
                    )
        finally:
            self._writing.release()
        if notice.refusals and message.attachment:
            lines = [*message.lines, "The service did not take the report as an attachment."]
            return replace(message, lines=lines, attachment=None)
        return message

    def _keep_turn(self, notification: Notification, wait: timedelta) -> None:
        with self.database.write() as session:
            save(session, notification, wait)

    def _note_try(self, notification: Notification, sent: Notice, message: Message, outcome: Outcome) -> None:
        """Also if the turn was lost meanwhile, or a message that arrived would be sent again."""
        with self.database.write() as session:
            latest = session.get(Notification, notification.id, with_for_update=True)
            if latest is None:
                return
            if save_try(session, notification, outcome) and outcome.error is None:
                save(session, notification, timedelta())
            log_try(session, notification, message, outcome)
            notice = session.get(Notice, sent.id)
            if notice is None:
                return
            if outcome.error:
                notice.refusals += outcome.status in _REFUSALS
            elif message.is_over or notice.month:
                session.delete(notice)
            else:
                incidents.note_told(latest, notice, message)


def console(notification: Notification, settings: Settings) -> str:
    return str(settings.public_url or notification.origin).rstrip("/") + "/"


def send(notification: Notification, message: Message, settings: Settings) -> Outcome:
    # Apprise takes a third of a second to load, which no process spends before it has something to send.
    from app.notifications import services

    return services.send(notification.url, message, settings.webhooks_allow_private)


def log_try(
    session: Session, notification: Notification, message: Message, outcome: Outcome
) -> NotificationDelivery:
    delivery = NotificationDelivery(notification_id=notification.id, type=message.type, title=message.title)
    delivery.bridge, delivery.incident = message.bridge, message.incident
    delivery.status, delivery.error = outcome.status, outcome.error
    session.add(delivery)
    session.flush()
    return delivery
