import base64
import secrets

import httpx
from fastapi import APIRouter
from fastapi.concurrency import run_in_threadpool
from pydantic import HttpUrl
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.guards import Admin
from app.core.changes import LAST_POSITION
from app.core.database import now
from app.core.errors import NotFound
from app.core.http import AppSettings, Db, PathNumber
from app.core.paging import Page, Paging
from app.core.times import to_timedelta
from app.integrations.addresses import check_host
from app.integrations.outbox import Outcome
from app.integrations.schemas import (
    ChangeOut,
    DeliveryOut,
    NewWebhook,
    Rotation,
    WebhookIn,
    WebhookOut,
    WebhookPatch,
)
from app.integrations.sending import send
from app.integrations.tables import Delivery, Webhook
from app.integrations.webhooks import log_try
from app.settings import Settings

router = APIRouter(prefix="/webhooks", tags=["integration"])


def _get(session: Session, webhook_id: int, lock: bool = False) -> Webhook:
    if webhook := session.get(Webhook, webhook_id, with_for_update=lock or None):
        return webhook
    raise NotFound(f"There is no webhook {webhook_id}. GET /v1/webhooks lists them.")


def _check_url(url: HttpUrl, settings: Settings) -> None:
    check_host(httpx.URL(str(url)).host, settings.webhooks_allow_private)


def _new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


@router.post("", status_code=201)
def create_webhook(body: WebhookIn, db: Db, settings: AppSettings, _: Admin) -> NewWebhook:
    """Have later changes pushed, signed as in Standard Webhooks."""
    _check_url(body.url, settings)
    with db.write() as session:
        webhook = Webhook(
            **body.model_dump(mode="json"), secret=_new_secret(), position=session.scalar(LAST_POSITION)
        )
        session.add(webhook)
        session.flush()
        return NewWebhook.model_validate(webhook)


@router.get("")
def list_webhooks(db: Db, _: Admin, paging: Paging) -> Page[WebhookOut]:
    """Every webhook, and how far it has got."""
    with db.read() as session:
        return paging.page(session, select(Webhook), Webhook.id, WebhookOut)


@router.get("/{webhook_id}")
def get_webhook(webhook_id: PathNumber, db: Db, _: Admin) -> WebhookOut:
    """One webhook, and how far it has got."""
    with db.read() as session:
        return WebhookOut.model_validate(_get(session, webhook_id))


@router.patch("/{webhook_id}")
def patch_webhook(
    webhook_id: PathNumber, body: WebhookPatch, db: Db, settings: AppSettings, _: Admin
) -> WebhookOut:
    """Change only the fields that are sent. What it has not yet had is kept, and is tried at once."""
    fields = body.model_dump(mode="json", exclude_unset=True)
    if body.url:
        _check_url(body.url, settings)
        fields.setdefault("is_enabled", True)
    with db.write() as session:
        webhook = _get(session, webhook_id, lock=True)
        for name, value in fields.items():
            setattr(webhook, name, value)
        webhook.start_afresh()
        return WebhookOut.model_validate(webhook)


@router.post("/{webhook_id}/secret")
def rotate_webhook_secret(
    webhook_id: PathNumber, db: Db, _: Admin, body: Rotation | None = None
) -> NewWebhook:
    """Make a new secret. For a while, calls are signed with the old one too."""
    overlap = (body or Rotation()).overlap
    with db.write() as session:
        webhook = _get(session, webhook_id, lock=True)
        webhook.old_secret, webhook.secret = webhook.secret, _new_secret()
        webhook.old_secret_until = now() + to_timedelta(overlap) if overlap else None
        webhook.start_afresh()
        return NewWebhook.model_validate(webhook)


@router.delete("/{webhook_id}", status_code=204)
def delete_webhook(webhook_id: PathNumber, db: Db, _: Admin) -> None:
    """Stop sending."""
    with db.write() as session:
        session.delete(_get(session, webhook_id, lock=True))


@router.get("/{webhook_id}/deliveries")
def list_deliveries(webhook_id: PathNumber, db: Db, _: Admin, paging: Paging) -> Page[DeliveryOut]:
    """Every try of the last 30 days."""
    with db.read() as session:
        own = select(Delivery).where(Delivery.webhook_id == _get(session, webhook_id).id)
        return paging.page(session, own, Delivery.id, DeliveryOut)


@router.post("/{webhook_id}/test")
async def try_webhook(webhook_id: PathNumber, db: Db, settings: AppSettings, _: Admin) -> DeliveryOut:
    """Send a `webhook.test` event now, and say how it went."""
    change = ChangeOut(position=0, type="webhook.test", bridge=None, at=now(), data={})

    def find() -> Webhook:
        with db.read() as session:
            return _get(session, webhook_id)

    def note(outcome: Outcome) -> DeliveryOut:
        with db.write() as session:
            webhook = _get(session, webhook_id, lock=True)
            return DeliveryOut.model_validate(log_try(session, webhook, change, outcome))

    outcome = await send(await run_in_threadpool(find), change, settings.webhooks_allow_private)
    return await run_in_threadpool(note, outcome)
