"""Sending each webhook the changes that it hasn't had, in order."""

import asyncio
from collections.abc import Sequence
from datetime import timedelta
from fnmatch import fnmatchcase

from sqlalchemy.orm import Session

from app.core import changes
from app.core.changes import RESTORED, Change
from app.integrations.outbox import Outbox, Outcome, backlog, save, save_try
from app.integrations.schemas import ChangeOut
from app.integrations.sending import send
from app.integrations.tables import Delivery, Webhook


class Webhooks(Outbox[Webhook]):
    table, tries = Webhook, Delivery

    async def deliver(self, subscriber: Webhook) -> None:
        for change in await asyncio.to_thread(self._backlog, subscriber):
            if _wants(subscriber, change):
                sent = ChangeOut.model_validate(change)
                outcome = await send(subscriber, sent, self.settings.webhooks_allow_private)
                if not await asyncio.to_thread(self._note_try, subscriber, sent, outcome):
                    return
            subscriber.position = change.position
        await asyncio.to_thread(self._end_turn, subscriber)

    def _backlog(self, webhook: Webhook) -> Sequence[Change]:
        with self.database.read() as session:
            return backlog(session, webhook)

    def _note_try(self, webhook: Webhook, change: ChangeOut, outcome: Outcome) -> bool:
        """Says whether to go on to the next change."""
        if outcome.error is None:
            webhook.position = change.position
        with self.database.write() as session:
            if not save_try(session, webhook, outcome):
                return False
            log_try(session, webhook, change, outcome)
            if outcome.is_gone:
                session.get_one(Webhook, webhook.id).is_enabled = False
                changes.record(session, "webhook.disabled", None, webhook=webhook.id)
        return outcome.error is None

    def _end_turn(self, webhook: Webhook) -> None:
        with self.database.write() as session:
            save(session, webhook, timedelta())


def _wants(webhook: Webhook, change: Change) -> bool:
    is_its_type = webhook.types is None or any(fnmatchcase(change.type, pattern) for pattern in webhook.types)
    return (
        is_its_type
        and change.data.get("is_pushed", change.type != "alarm.recorded")
        and (webhook.follows(change.bridge) or change.type == RESTORED)
    )


def log_try(session: Session, webhook: Webhook, change: ChangeOut, outcome: Outcome) -> Delivery:
    delivery = Delivery(webhook_id=webhook.id, position=change.position or None, type=change.type)
    delivery.status, delivery.error = outcome.status, outcome.error
    session.add(delivery)
    session.flush()
    return delivery
