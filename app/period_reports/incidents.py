"""A period's incidents in an owner's words: what happened, and what was done."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from app.alarms.incidents import in_tolerances, weight
from app.alarms.observations import amount
from app.alarms.schemas import Entry
from app.alarms.tables import Alarm
from app.core.times import LATEST
from app.period_reports.schemas import ReportedIncident
from app.reports.page import shown
from app.reports.wording import Clock, lasting

# No bridge that still stands moves so far at once.
_IMPLAUSIBLE_TOLERANCES = 100
_BY_PEOPLE = ("acknowledged", "shelved", "resolved")


def alarms_within(session: Session, bridge: str, start: int, end: int) -> Sequence[Alarm]:
    own = select(Alarm).where(Alarm.bridge == bridge, ~Alarm.is_withdrawn, Alarm.started_at < end)
    query = own.where(or_(Alarm.ended_at.is_(None), Alarm.ended_at > start))
    return session.scalars(query.order_by(Alarm.started_at, Alarm.id)).all()


def is_movement(alarm: Alarm | ReportedIncident) -> bool:
    return alarm.kind in ("structural", "threshold")


def outlasts(alarm: Alarm, end: int) -> bool:
    return (alarm.ended_at or LATEST) >= end


def first_size(alarm: Alarm) -> float:
    return float(alarm.why.get("shift") or alarm.peak_size or 0)


def is_implausible(alarm: Alarm) -> bool:
    return (
        alarm.pattern == "step"
        and in_tolerances(first_size(alarm), alarm.tolerance) > _IMPLAUSIBLE_TOLERANCES
    )


def as_incidents(
    alarms: Sequence[Alarm], period: tuple[int, int], units: Mapping[str, str | None], clock: Clock
) -> list[ReportedIncident]:
    """Movements come first."""
    start, end = period
    members = defaultdict(list)
    for alarm in alarms:
        members[alarm.incident].append(alarm)
    incidents = []
    for number, own in members.items():
        worst = max(own, key=weight)
        incidents.append(
            ReportedIncident(
                id=number,
                kind=worst.kind,
                severity=worst.severity,
                started_at=own[0].started_at,
                is_new=own[0].started_at >= start,
                goes_on=any(outlasts(alarm, end) for alarm in own),
                channels=list(dict.fromkeys(alarm.channel for alarm in own if alarm.channel)),
                what=[_what(alarm, units.get(alarm.channel or ""), end, clock) for alarm in own],
                done=list(dict.fromkeys(line for alarm in own for line in _done(alarm, clock))),
            )
        )
    return sorted(incidents, key=lambda each: not is_movement(each))


def _what(alarm: Alarm, unit: str | None, end: int, clock: Clock) -> str:
    if alarm.kind == "stale":
        ended = alarm.ended_at
        return "No readings came in" + (
            f" for {lasting(ended - alarm.started_at)}." if ended else " from then on."
        )
    if alarm.kind == "sensor":
        return alarm.summary + (
            "" if outlasts(alarm, end) else f" That was over by {clock.brief(alarm.ended_at or 0)}."
        )
    if alarm.kind == "threshold":
        which = "alarm" if alarm.severity == "critical" else "warning"
        beyond = amount(abs(alarm.peak_size or 0), unit, "")
        told = f"{alarm.channel} passed its {which} limit, by up to {beyond}."
    else:
        size = amount(first_size(alarm), unit)
        verb = {"rate": "began to move faster, and went", "offset": "has slowly moved"}.get(
            alarm.pattern or "", "stepped by"
        )
        told = f"{alarm.channel} {verb} {size}"
        if alarm.tolerance:
            times = in_tolerances(first_size(alarm), alarm.tolerance)
            told += f", {shown(float(f'{times:.2g}'))} times its tolerance" if times >= 1.05 else ""
            told += ", which is within its tolerance" if times < 1 else ""
        told += "."
    if is_implausible(alarm):
        return f"{told} So large a jump points to a sensor that was moved or rewired."
    if outlasts(alarm, end):
        return f"{told} It had not come back by the period's end."
    # An episode also ends once its change is no more than the response wanders anyway.
    has_returned = alarm.kind == "threshold" or abs(alarm.size or 0) < abs(first_size(alarm)) / 2
    ending = "It had come back by" if has_returned else "It has stayed, and its alarm ended on"
    return f"{told} {ending} {clock.brief(alarm.ended_at or 0)}."


def _done(alarm: Alarm, clock: Clock) -> list[str]:
    lines = []
    for entry in map(Entry.model_validate, alarm.history["entries"]):
        if entry.what in _BY_PEOPLE and entry.by:
            note = f": {entry.note}" if entry.note else "."
            lines.append(f"{entry.what.capitalize()} by {entry.by} on {clock.day(entry.at)}{note}")
    details = {"Cause": alarm.cause, "Work order": alarm.work_order}
    return lines + [f"{name}: {text}" for name, text in details.items() if text]
