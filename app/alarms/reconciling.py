"""Keeping a bridge's alarms in step with what its readings show, without undoing what people did."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from app.alarms import incidents
from app.alarms.history import answered_with, record
from app.alarms.observations import Observation
from app.alarms.schemas import Why
from app.alarms.tables import Alarm
from app.core.database import now
from app.core.times import LATEST, to_datetime
from app.durations import DAY
from app.reports.wording import lasting

STALE = "stale"
_FOLLOWED = ("last_seen_at", "pattern", "size", "peak_size", "tolerance", "unit")


@dataclass
class Look:
    """What one snapshot of a bridge showed."""

    observations: list[Observation] = field(default_factory=list)
    # The live version of each model, and the time from which any of them was judged again.
    versions: dict[str, int] = field(default_factory=dict)
    models_since: int = LATEST
    # The same time for each subject that a channel's own limits watch.
    limits_since: dict[str, int] = field(default_factory=dict)

    @property
    def earliest(self) -> int:
        return min([self.models_since, *self.limits_since.values()])

    def covers(self, episode: Alarm | Observation) -> bool:
        """Whether this look could have changed it."""
        since = self.models_since if episode.model else self.limits_since.get(episode.subject, LATEST)
        return episode.ended_at is None or episode.ended_at >= since


def reconcile(session: Session, bridge: str, look: Look) -> None:
    recent = select(Alarm).where(Alarm.bridge == bridge, Alarm.kind != STALE)
    recent = recent.where(or_(Alarm.ended_at.is_(None), Alarm.ended_at >= look.earliest))
    unmatched = defaultdict(list)
    for alarm in filter(look.covers, session.scalars(recent.order_by(Alarm.id).with_for_update())):
        # What a person has answered is taken up again if its readings or limits come back.
        if not alarm.is_withdrawn or answered_with(alarm):
            unmatched[alarm.subject].append(alarm)

    new = sorted(filter(look.covers, look.observations), key=lambda seen: seen.confirmed_at)
    for is_same in (_is_identical, _is_alike):
        left = []
        for seen in new:
            same = next((alarm for alarm in unmatched[seen.subject] if is_same(alarm, seen)), None)
            if same:
                unmatched[seen.subject].remove(same)
                _follow(session, same, seen)
            else:
                left.append(seen)
        new = left
    for alarms in unmatched.values():
        for alarm in (each for each in alarms if not each.is_withdrawn):
            _lose(session, alarm, look.versions, is_limited=alarm.subject in look.limits_since)
    _raise(session, bridge, new)
    _speak_up(session, bridge)


def _is_identical(alarm: Alarm, seen: Observation) -> bool:
    return (alarm.started_at, alarm.confirmed_at) == (seen.started_at, seen.confirmed_at)


def _is_alike(alarm: Alarm, seen: Observation) -> bool:
    """Late readings, or another version, place the same episode a little differently."""
    if seen.kind != "structural":
        return alarm.started_at <= (seen.ended_at or LATEST) and seen.started_at <= (alarm.ended_at or LATEST)
    if alarm.channel == seen.channel and (alarm.peak_size or 0) * (seen.peak_size or 0) < 0:
        return False
    if seen.confirmed_at > alarm.last_seen_at + 2 * DAY or (seen.ended_at or LATEST) < alarm.started_at:
        return False
    is_slow = "offset" in (alarm.pattern, seen.pattern) or seen.pattern == "rate"
    return abs(alarm.started_at - seen.started_at) <= DAY or (is_slow and seen.pattern != "step")


def _raise(session: Session, bridge: str, new: list[Observation]) -> None:
    """An episode that is already over is history: it is recorded, but rings nowhere."""
    alarms = []
    for seen in new:
        fields = {name: value for name, value in vars(seen).items() if name not in ("explain", "summary")}
        alarm = Alarm(bridge=bridge, followed_version=seen.version, **fields)
        alarm.state = "open" if seen.ended_at is None else "cleared"
        alarm.why, alarm.history = seen.explain().model_dump(mode="json"), {"entries": []}
        if seen.kind in ("sensor", STALE) and seen.ended_at is None:
            alarm.shelved_until = _shelf(session, bridge, seen.subject)
        session.add(alarm)
        session.flush()
        incidents.assign(session, alarm)
        alarms.append(alarm)
    # Of those that are found together, the worst speaks for its incident.
    for alarm in sorted(alarms, key=incidents.weight, reverse=True):
        if alarm.ended_at is None:
            alarm.is_held = incidents.has_rung(session, alarm)
            record(session, alarm, "joined" if alarm.is_held else "opened")
        else:
            record(session, alarm, "recorded")


def _speak_up(session: Session, bridge: str) -> None:
    """A movement that was held back is pushed once the alarm that spoke for it is gone."""
    held = select(Alarm).where(
        Alarm.bridge == bridge, Alarm.is_held, Alarm.state == "open", Alarm.kind != "sensor"
    )
    for alarm in sorted(session.scalars(held), key=incidents.weight, reverse=True):
        if alarm.shelved_until is None and not incidents.has_rung(session, alarm):
            alarm.is_held = False
            record(session, alarm, "opened", note="It goes on after the rest of its incident.")


def _shelf(session: Session, bridge: str, subject: str) -> datetime | None:
    """A fault that was shelved stays so when it comes back. A further change of the structure doesn't."""
    own = (Alarm.bridge == bridge, Alarm.subject == subject, Alarm.shelved_until > now())
    return session.scalar(select(func.max(Alarm.shelved_until)).where(*own))


def _follow(session: Session, alarm: Alarm, seen: Observation) -> None:
    is_own = (alarm.model, alarm.version) == (seen.model, seen.version)
    if is_own and not _is_identical(alarm, seen):
        alarm.started_at, alarm.confirmed_at, alarm.channel = seen.started_at, seen.confirmed_at, seen.channel
        alarm.why = seen.explain().model_dump(mode="json")
    if alarm.channel == seen.channel:
        for name in _FOLLOWED:
            setattr(alarm, name, getattr(seen, name))
        alarm.why = alarm.why | {"summary": seen.summary}
    alarm.last_seen_at, alarm.followed_version = seen.last_seen_at, seen.version
    alarm.is_withdrawn = False

    has_escalated = (alarm.severity, seen.severity) == ("warning", "critical")
    if is_own or has_escalated:
        alarm.severity = seen.severity
    if seen.ended_at is not None:
        _end(session, alarm, seen.ended_at)
        return
    had_ended, alarm.ended_at = alarm.ended_at is not None, None
    answer = answered_with(alarm)
    if has_escalated:
        alarm.state, alarm.shelved_until = "open", None
        alarm.is_held = alarm.is_held and incidents.has_rung(session, alarm)
        record(session, alarm, "escalated")
    elif had_ended and answer != "resolved":
        # Late readings, or the version that raised it, show that it had not ended after all.
        alarm.state = answer or "open"
        record(session, alarm, "reopened")


def _lose(session: Session, alarm: Alarm, versions: Mapping[str, int], is_limited: bool) -> None:
    """For an alarm that the look didn't find."""
    end = alarm.ended_at or alarm.last_seen_at
    if not is_limited and alarm.model not in versions:
        _end(session, alarm, end, "No longer watched.")
    elif is_limited or alarm.followed_version == versions[alarm.model or ""]:
        alarm.is_withdrawn, alarm.state, alarm.ended_at = True, "cleared", end
        record(session, alarm, "withdrawn", note="The readings or limits that raised it have changed.")
    elif alarm.kind != "structural" or alarm.state == "cleared":
        _end(session, alarm, end, "The live version doesn't find it.")
    # A version that has learned a change as normal can't clear its alarm. That takes a person.


def _end(session: Session, alarm: Alarm, at: int, note: str | None = None) -> None:
    alarm.ended_at = at
    if alarm.state != "cleared":
        alarm.state = "cleared"
        record(session, alarm, "cleared", note=note)


def reconcile_outage(session: Session, bridge: str, latest: int | None, stale_after: int | None) -> None:
    """`stale_after` is given if the bridge has been without a reading for that long."""
    going_on = select(Alarm).where(Alarm.bridge == bridge, Alarm.kind == STALE, Alarm.ended_at.is_(None))
    alarm = session.scalar(going_on.with_for_update())
    if alarm and not stale_after:
        _end(session, alarm, latest or alarm.started_at)
    elif stale_after and latest is not None and not alarm:
        summary = (
            f"No reading for over {lasting(stale_after)}, since {to_datetime(latest):%Y-%m-%d %H:%M} UTC."
        )
        why = Why(summary=summary, rule="stale_after")
        seen = Observation(
            STALE, "stale", None, summary, latest, latest + stale_after, latest, None, lambda: why
        )
        _raise(session, bridge, [seen])


def unshelve(session: Session, bridge: str) -> datetime | None:
    """Bring back the alarms whose time on the shelf is over. Returns when the next one's will be."""
    shelved = select(Alarm).where(
        Alarm.bridge == bridge, Alarm.state != "cleared", Alarm.shelved_until.is_not(None)
    )
    later = []
    for alarm in session.scalars(shelved.order_by(Alarm.id).with_for_update()).all():
        if alarm.shelved_until and alarm.shelved_until > now():
            later.append(alarm.shelved_until)
        else:
            alarm.shelved_until = None
            record(session, alarm, "unshelved")
    return min(later, default=None)
