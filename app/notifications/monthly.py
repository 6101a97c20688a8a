"""Each month's reports: queued as the month ends anywhere, and due in the morning on each bridge's clock."""

import logging
import re
from datetime import UTC, datetime, timedelta, tzinfo
from urllib.parse import quote

from sqlalchemy import ColumnElement, select, true
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from app.bridges.tables import Bridge
from app.core.database import now
from app.core.problems import BAD_INPUT
from app.formats.instants import parse_zone
from app.models.loading import LoadedVersions
from app.notifications.messages import Attachment, Message
from app.notifications.tables import Notice, Notification
from app.period_reports.periods import Asked
from app.period_reports.service import OfBridge, OfPortfolio, bridge_report, portfolio_report

_EARLIEST_ZONE = timedelta(hours=14)
# The night lets a logger send the month's last readings, and the scorer judge them.
_HOUR = 6

log = logging.getLogger(__name__)


def _next_month(time: datetime, zone: tzinfo = UTC) -> datetime:
    return datetime(time.year + time.month // 12, time.month % 12 + 1, 1, tzinfo=zone)


def begin(notification: Notification) -> None:
    """With the month that is under way, unless that has been queued before."""
    first = _next_month(now()) - _EARLIEST_ZONE
    notification.reports_at = max(notification.reports_at or first, first)


def _chosen(notification: Notification) -> ColumnElement[bool]:
    return true() if notification.bridges is None else Bridge.id.in_(notification.bridges)


def queue(session: Session, notification_id: int) -> None:
    """In the transaction that moves on to the next month, so that none is queued twice or left out."""
    notification = session.get_one(Notification, notification_id)
    while notification.monthly_report and (month := notification.reports_at) and month <= now():
        bridges = select(Bridge.id, Bridge.timezone).where(_chosen(notification))
        if notification.bridges is None:
            bridges = bridges.where(Bridge.is_measured, Bridge.in_service)
        mornings: dict[str | None, datetime] = {
            bridge: _next_month(month, parse_zone(zone or "UTC")).replace(hour=_HOUR).astimezone(UTC)
            for bridge, zone in session.execute(bridges.order_by(Bridge.id))
        }
        if notification.monthly_report == "portfolio" and mornings:
            mornings = {None: max(mornings.values())}
        for bridge, morning in mornings.items():
            session.add(
                Notice(notification_id=notification.id, bridge=bridge, month=f"{month:%Y-%m}", due_at=morning)
            )
        notification.reports_at = _next_month(_next_month(month)) - _EARLIEST_ZONE


def is_wanted(session: Session, notification: Notification, notice: Notice) -> bool:
    if notice.bridge is None:
        return notification.monthly_report is not None
    is_chosen = notification.monthly_report is not None and notification.follows(notice.bridge)
    return is_chosen and session.get(Bridge, notice.bridge) is not None


def report_message(session: Session, notification: Notification, notice: Notice, console: str) -> Message:
    """The verdict, with the page attached. If the report can't be written, the recipient is told that."""
    bridge = session.get_one(Bridge, notice.bridge) if notice.bridge else None
    name = (bridge.name or bridge.id) if bridge else "Bridges"
    title = f"{name}: report for {datetime.strptime(notice.month or '', '%Y-%m'):%B %Y}"
    link = f"{console}#/bridges/{quote(bridge.id, safe='')}" if bridge else console
    made: OfBridge | OfPortfolio
    try:
        if bridge:
            made = bridge_report(session, bridge, Asked(notice.month), LoadedVersions())
        else:
            made = portfolio_report(session, _chosen(notification), Asked(notice.month), LoadedVersions())
        page = made.page()
    except SQLAlchemyError:
        raise
    except Exception as error:
        log.exception("The report for %s could not be written", notice.month)
        cause = str(error) if isinstance(error, BAD_INPUT) else "The server's log has the cause."
        return Message("report", title, [f"The report could not be written. {cause}"], link, notice.bridge)
    file_name = re.sub(r"[^\w.-]+", "_", f"{notice.month}-{notice.bridge or 'portfolio'}")
    attachment = Attachment(f"{file_name[:100]}.html", page.encode())
    lines = [made.report.headline, *made.report.remarks]
    return Message("report", title, lines, link, notice.bridge, attachment=attachment)
