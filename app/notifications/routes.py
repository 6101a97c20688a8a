from fastapi import APIRouter, Request
from pydantic import SecretStr
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.access.guards import Admin
from app.bridges.tables import Bridge
from app.core.changes import LAST_POSITION
from app.core.database import now
from app.core.errors import Invalid, NotFound
from app.core.http import AppSettings, Db, PathNumber
from app.core.paging import Page, Paging
from app.formats.errors import quoted
from app.notifications import monthly
from app.notifications.messages import trial_message
from app.notifications.schemas import (
    NotificationDeliveryOut,
    NotificationIn,
    NotificationOut,
    NotificationPatch,
)
from app.notifications.sender import console, log_try, send
from app.notifications.tables import Notice, Notification, NotificationDelivery
from app.settings import Settings

router = APIRouter(prefix="/notifications", tags=["notifications"])


def _get(session: Session, notification_id: int, lock: bool = False) -> Notification:
    if notification := session.get(Notification, notification_id, with_for_update=lock or None):
        return notification
    raise NotFound(f"There is no notification {notification_id}. GET /v1/notifications lists them.")


def _check_bridges(session: Session, bridges: list[str] | None) -> None:
    """A misspelt one would leave a bridge with nobody to tell."""
    known = session.scalars(select(Bridge.id).where(Bridge.id.in_(bridges or [])))
    if unknown := set(bridges or []) - set(known):
        raise Invalid(f"bridges: there is no bridge {quoted(min(unknown))}. GET /v1/bridges lists them.")


def _check_reports(notification: Notification) -> None:
    from app.notifications.services import open_service  # As in `send`.

    if notification.monthly_report and open_service(notification.url, allow_private=True).is_pager:
        raise Invalid("monthly_report: a report would page someone. Send it by email or chat.")


@router.post("", status_code=201)
def create_notification(
    body: NotificationIn, request: Request, db: Db, settings: AppSettings, _: Admin
) -> NotificationOut:
    """Have someone told of later incidents, by email, chat or pager."""
    service = _service_fields(body.url, settings)
    chosen = body.model_dump(exclude={"url"}) | {"name": body.name or service["service"]}
    with db.write() as session:
        _check_bridges(session, body.bridges)
        notification = Notification(
            **service | chosen, origin=str(request.base_url), position=session.scalar(LAST_POSITION)
        )
        _check_reports(notification)
        monthly.begin(notification)
        session.add(notification)
        session.flush()
        return NotificationOut.model_validate(notification)


def _service_fields(url: SecretStr, settings: Settings) -> dict[str, str]:
    from app.notifications.services import open_service  # As in `send`.

    service = open_service(url.get_secret_value(), settings.webhooks_allow_private)
    return {"url": url.get_secret_value(), "service": service.name}


@router.get("")
def list_notifications(db: Db, _: Admin, paging: Paging) -> Page[NotificationOut]:
    """Who is told of what."""
    with db.read() as session:
        return paging.page(session, select(Notification), Notification.id, NotificationOut)


@router.get("/{notification_id}")
def get_notification(notification_id: PathNumber, db: Db, _: Admin) -> NotificationOut:
    """One notification, without its URL."""
    with db.read() as session:
        return NotificationOut.model_validate(_get(session, notification_id))


@router.patch("/{notification_id}")
def patch_notification(
    notification_id: PathNumber, body: NotificationPatch, db: Db, settings: AppSettings, _: Admin
) -> NotificationOut:
    """Change only the fields that are sent. Messages that are waiting are kept, and are tried at once."""
    fields = body.model_dump(exclude={"url"}, exclude_unset=True)
    service = _service_fields(body.url, settings) if body.url else {}
    with db.write() as session:
        notification = _get(session, notification_id, lock=True)
        _check_bridges(session, body.bridges)
        if fields.get("is_enabled") and not notification.is_enabled:
            notification.position = session.execute(LAST_POSITION).scalar_one()
        had_reports = notification.is_enabled and notification.monthly_report
        for name, value in (service | fields).items():
            setattr(notification, name, value)
        _check_reports(notification)
        if not had_reports:
            monthly.begin(notification)
        # Otherwise a turn may be under way, and to end that would have its message sent twice.
        if notification.failures:
            notification.start_afresh()
        # Incidents that go on are looked at again, under the new settings.
        own = update(Notice).where(Notice.notification_id == notification.id)
        session.execute(own.where(Notice.told_at.is_not(None) | Notice.due_at.is_(None)).values(due_at=now()))
        return NotificationOut.model_validate(notification)


@router.delete("/{notification_id}", status_code=204)
def delete_notification(notification_id: PathNumber, db: Db, _: Admin) -> None:
    """Stop sending, and forget the URL."""
    with db.write() as session:
        session.delete(_get(session, notification_id, lock=True))


@router.get("/{notification_id}/deliveries")
def list_notification_deliveries(
    notification_id: PathNumber, db: Db, _: Admin, paging: Paging
) -> Page[NotificationDeliveryOut]:
    """Every try of the last 30 days."""
    with db.read() as session:
        own = select(NotificationDelivery).filter_by(notification_id=_get(session, notification_id).id)
        return paging.page(session, own, NotificationDelivery.id, NotificationDeliveryOut)


@router.post("/{notification_id}/test")
def try_notification(
    notification_id: PathNumber, db: Db, settings: AppSettings, _: Admin
) -> NotificationDeliveryOut:
    """Send a test message now, and say how it went."""
    with db.read() as session:
        notification = _get(session, notification_id)
    message = trial_message(notification.name, console(notification, settings))
    outcome = send(notification, message, settings)
    with db.write() as session:
        delivery = log_try(session, _get(session, notification_id, lock=True), message, outcome)
        return NotificationDeliveryOut.model_validate(delivery)
