"""What can be said of a bridge's period from its readings and alarms, without running a model."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.alarms.tables import Alarm, Watch
from app.bridges.events import EventOut, events_of
from app.bridges.service import changed_since
from app.bridges.tables import Bridge, Event, Rescoring
from app.core.times import LATEST
from app.durations import HOUR
from app.models.service import live_versions
from app.monitors.schemas import MonitorRequest
from app.period_reports.incidents import alarms_within, as_incidents
from app.period_reports.periods import in_words
from app.period_reports.schemas import BridgeReport, Extreme, ReportedChannel
from app.period_reports.verdict import Cover, give_verdict
from app.period_reports.visits import needed_visits
from app.profiles.schemas import Period
from app.profiles.service import likely_unit
from app.profiles.survey import Survey, survey_period
from app.readings.spans import channel_spans
from app.reports.wording import Clock


@dataclass(frozen=True)
class Review:
    """A report without its standings, and what its plots are drawn from."""

    report: BridgeReport
    survey: Survey | None
    alarms: Sequence[Alarm]
    # The part of the period that has passed.
    start: int
    end: int


def review_period(
    session: Session, bridge: Bridge, period: tuple[int, int], need_memory: Callable[[int], None]
) -> Review:
    start, end, clock = period[0], min(period[1], time.time_ns()), Clock.of(bridge)
    survey = survey_period(session, bridge.id, start, end, need_memory)
    versions, spans = live_versions(session, bridge.id), channel_spans(session, bridge.id)
    roles = [MonitorRequest(**version.request).roles for version in versions]
    targets, inputs = (
        {name for each in roles for name in getattr(each, part)} for part in ("targets", "inputs")
    )
    # A sensor that was installed later was missing from nothing.
    present = [name for name in (survey.channels if survey else ()) if name in spans and spans[name][0] < end]
    channels = [
        _channel(survey, name, name in targets, name in inputs, start, end) for name in present if survey
    ]
    watched = [each for each in channels if each.is_watched]

    alarms = alarms_within(session, bridge.id, start, end)
    units = {each.name: each.unit for each in channels}
    used = [
        each.name for each in channels if each.is_watched or each.is_input or (not watched and each.lowest)
    ]
    events = session.scalars(events_of(bridge.id, start, end - 1).order_by(Event.start))
    report = BridgeReport(
        bridge=bridge.id,
        name=bridge.name or bridge.id,
        timezone=clock.zone,
        start=period[0],
        end=period[1],
        period=in_words(*period, clock),
        verdict="unknown",
        headline="",
        remarks=[],
        availability=np.mean([each.availability for each in watched or channels] or [0]),
        outages=[
            Period(start=max(a, start), end=min(b, end)) for a, b in (survey.outages() if survey else ())
        ],
        incidents=as_incidents(alarms, (start, end), units, clock),
        events=[EventOut.model_validate(event) for event in events],
        visits=needed_visits(survey, used, alarms, end, clock) if survey else [],
        channels=channels,
        standings=[],
    )
    cover = Cover.of(session, versions, (start, end), spans, is_scored=_is_scored(session, bridge, end))
    return Review(give_verdict(report, alarms, cover, clock), survey, alarms, start, end)


def _is_scored(session: Session, bridge: Bridge, end: int) -> bool:
    """Whether the scorer has seen all that concerns the time before `end`, but for the latest minutes."""
    watch = session.get(Watch, bridge.id)
    rescoring = session.scalar(select(func.min(Rescoring.start)).where(Rescoring.bridge == bridge.id))
    unseen = changed_since(session, bridge, watch.seen_revision if watch else 0)
    return min(unseen, LATEST if rescoring is None else rescoring) >= end - HOUR


def _channel(
    survey: Survey, name: str, is_target: bool, is_input: bool, start: int, end: int
) -> ReportedChannel:
    channel, profile, totals = survey.channels[name], survey.profiles[name], survey.totals[name]
    unit = channel.unit or likely_unit(survey, name)
    lowest = highest = None
    if len(totals):
        low, high = totals[totals["min"].argmin()], totals[totals["max"].argmax()]
        lowest = Extreme(value=low["min"], at=max(int(low["start"]), start))
        highest = Extreme(value=high["max"], at=max(int(high["start"]), start))
    return ReportedChannel(
        name=name,
        quantity=profile.quantity,
        group=profile.group,
        unit=unit,
        is_unit_assumed=unit != channel.unit,
        is_watched=is_target or bool(channel.warning or channel.alarm),
        is_input=is_input,
        availability=survey.availability(name, start, end),
        lowest=lowest,
        highest=highest,
    )
