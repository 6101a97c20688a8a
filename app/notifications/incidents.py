"""When a recipient hears of an incident: once, again if it turns critical, as reminders, and at its end.

A change only says when to look. What is said follows from the alarms as they are then, so a message that
had to wait is never out of date.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.alarms.incidents import members
from app.alarms.tables import Alarm
from app.bridges.tables import Bridge
from app.core.changes import Change
from app.core.database import now
from app.core.times import to_timedelta
from app.notifications.messages import Message, incident_message
from app.notifications.schemas import MessageType
from app.notifications.tables import Notice, Notification

_RINGS = ("alarm.opened", "alarm.joined", "alarm.escalated", "alarm.reopened", "alarm.unshelved")
_ENDS = ("alarm.cleared", "alarm.resolved", "alarm.withdrawn")


def follow(session: Session, notification: Notification, change: Change) -> None:
    if change.type == "bridge.deleted":
        session.execute(delete(Notice).filter_by(notification_id=notification.id, bridge=change.bridge))
    if change.type not in (*_RINGS, *_ENDS) or not notification.follows(change.bridge):
        return
    alarm = change.data
    own = select(Notice).filter_by(notification_id=notification.id, incident=alarm["incident"])
    notice = session.scalar(own)
    if change.type in _ENDS:
        if notice:
            _look_by(notice, change.at if notice.told_at else change.at + _patience(notification))
    elif _wants(notification, alarm["kind"], alarm["severity"]) and alarm["shelved_until"] is None:
        notice = notice or Notice(
            notification_id=notification.id, bridge=change.bridge, incident=alarm["incident"]
        )
        _look_by(notice, change.at + _patience(notification))
        session.add(notice)


def _patience(notification: Notification) -> timedelta:
    return to_timedelta(notification.unacknowledged_for) if notification.unacknowledged_for else timedelta()


def _look_by(notice: Notice, time: datetime) -> None:
    notice.due_at = min(notice.due_at or time, time)


def _wants(notification: Notification, kind: str, severity: str) -> bool:
    is_its_kind = notification.kinds is None or kind in notification.kinds
    return is_its_kind and severity in ("critical", notification.severity)


def news(session: Session, notification: Notification, notice: Notice, console: str) -> Message | None:
    """What is to be said now. If that is nothing, the notice is put off or dropped."""
    bridge = session.get(Bridge, notice.bridge)
    everything = members(session, [notice.incident])[notice.incident]
    if bridge is None or not everything or not notification.follows(notice.bridge):
        session.delete(notice)
        return None
    alarms = [each for each in everything if _wants(notification, each.kind, each.severity)]
    if all(each.state == "cleared" for each in alarms or everything):
        if _tells_of_end(notification, notice, alarms):
            true_ones = [each for each in alarms if not each.is_withdrawn]
            others = [each for each in everything if each.state != "cleared"]
            return incident_message("ended", bridge, true_ones or alarms or everything, console, others)
        session.delete(notice)
        return None

    ringing = [each for each in alarms if each.state != "cleared" and each.shelved_until is None]
    is_waiting = _is_unanswered(ringing, everything)
    if ringing and (type := _reason_to_tell(notification, notice, ringing, is_waiting)):
        return incident_message(type, bridge, ringing, console)
    notice.due_at = _next_reminder(notification, notice) if is_waiting else None
    return None


def _tells_of_end(notification: Notification, notice: Notice, alarms: Sequence[Alarm]) -> bool:
    if notice.told_at:
        return notification.tells_of_end
    # It came and went before it could be told of, which a first recipient must still hear.
    return notification.unacknowledged_for is None and any(not each.is_withdrawn for each in alarms)


def _is_unanswered(ringing: Sequence[Alarm], everything: Sequence[Alarm]) -> bool:
    """To acknowledge one of an incident's alarms answers for the others, unless they are more severe."""
    answered = {each.severity for each in everything if each.state == "acknowledged"}
    return any(each.state == "open" and not answered & {"critical", each.severity} for each in ringing)


def _reason_to_tell(
    notification: Notification, notice: Notice, ringing: Sequence[Alarm], is_waiting: bool
) -> MessageType | None:
    if notification.unacknowledged_for and not is_waiting:
        return None
    if notice.told_at is None:
        return "reminder" if notification.unacknowledged_for else "opened"
    if notice.told_severity == "warning" and any(each.severity == "critical" for each in ringing):
        return "escalated"
    reminder_at = _next_reminder(notification, notice)
    return "reminder" if is_waiting and reminder_at and reminder_at <= now() else None


def _next_reminder(notification: Notification, notice: Notice) -> datetime | None:
    if notification.remind_every and notice.told_at:
        return notice.told_at + to_timedelta(notification.remind_every)
    return None


def note_told(notification: Notification, notice: Notice, message: Message) -> None:
    notice.told_at, notice.refusals = now(), 0
    if notice.told_severity != "critical":
        notice.told_severity = message.severity
    notice.due_at = _next_reminder(notification, notice)
