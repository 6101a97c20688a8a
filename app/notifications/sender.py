"""A recipient's turn: changes become notices, and those that are due become messages."""

import asyncio
from datetime import timedelta

from sqlalchemy import ColumnElement, exists, select
from sqlalchemy.orm import Session

from app.core.database import NOW
from app.integrations.outbox import TURN, Outbox, Outcome, backlog, save, save_try
from app.notifications import incidents
from app.notifications.messages import Message
from app.notifications.tables import Notice, Notification, NotificationDelivery
from app.settings import Settings

# HTTP's and SMTP's ways to say that something is wrong with the message, which another may not share.
_REFUSALS = (400, 413, 415, 422, 550, 552, 554)
_LOOKS_AT_ONCE = 100


class Notifications(Outbox[Notification]):
    table, tries = Notification, NotificationDelivery

    def has_work(self) -> ColumnElement[bool]:
        is_owed = exists().where(Notice.notification_id == Notification.id, Notice.due_at <= NOW)
        return super().has_work() | is_owed

    async def deliver(self, subscriber: Notification) -> None:
        # One message a turn, so that each goes by the latest settings.
        if found := await asyncio.to_thread(self._next_message, subscriber):
            notice, message = found
            sending = asyncio.create_task(asyncio.to_thread(send, subscriber, message, self.settings))
            while not (await asyncio.wait([sending], timeout=TURN.total_seconds() / 4))[0]:
                await asyncio.to_thread(self._renew_turn, subscriber)
            await asyncio.to_thread(self._note_try, subscriber, notice, message, sending.result())

    def _next_message(self, notification: Notification) -> tuple[Notice, Message] | None:
        with self.database.write() as session:
            if not save(session, notification, TURN):
                return None
            for change in backlog(session, notification):
                incidents.follow(session, notification, change)
                notification.position = change.position
            due = select(Notice).where(Notice.notification_id == notification.id, Notice.due_at <= NOW)
            # First news goes before reminders and ends.
            due = due.order_by(Notice.refusals, Notice.told_at.is_not(None), Notice.due_at, Notice.id)
            for notice in session.scalars(due.limit(_LOOKS_AT_ONCE)).all():
                if message := incidents.news(
                    session, notification, notice, console(notification, self.settings)
                ):
                    save(session, notification, TURN)
                    return notice, message
            notification.failures = 0
            save(session, notification, timedelta())
            return None

    def _renew_turn(self, notification: Notification) -> None:
        with self.database.write() as session:
            save(session, notification, TURN)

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
            elif message.is_over:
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
