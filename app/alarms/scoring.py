"""Judging what has changed on a bridge. Only the changed range and the weeks before it are read."""

import logging
import random
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np
from sqlalchemy import delete, func, or_, select, update
from sqlalchemy.orm import Session

from app.alarms.doubts import doubts
from app.alarms.model_view import ModelView, merge_faults
from app.alarms.reconciling import Look, reconcile, reconcile_outage, unshelve
from app.alarms.tables import JudgedModel, Watch
from app.alarms.thresholds import limit_checks
from app.analysis.detection.faults import patience
from app.analysis.detection.monitor import Monitor
from app.analysis.detection.verdict import Verdict
from app.bridges.service import changed_since, keep_bridge
from app.bridges.tables import Bridge, Rescoring
from app.core.database import NOW, Database, insert, now
from app.core.errors import NotFound
from app.core.times import LATEST, parse_duration, to_datetime
from app.durations import DAY
from app.models.loading import LoadedVersions
from app.models.tables import Model
from app.monitors.kind import MONITOR
from app.predictions.tables import StoredVerdict
from app.predictions.verdicts import CLOCK_ERROR, Judge
from app.readings import channels
from app.readings.service import latest_reading_before
from app.readings.windows import SUMMARY_STEP

DEFAULT_STALE_AFTER = DAY
TURN = timedelta(seconds=4)
_BRIEF_WAIT = timedelta(seconds=2)
_BUSY_WAIT = timedelta(minutes=1)
_BATCH = 10
_RETRY = timedelta(seconds=30)
_IS_FREE = or_(Watch.taken_until.is_(None), Watch.taken_until < NOW)
# For a query that joins bridges to their watches.
IS_BEHIND = or_(
    Bridge.revision > func.coalesce(Watch.seen_revision, 0), Bridge.id.in_(select(Rescoring.bridge))
)
_IS_DUE = or_(IS_BEHIND, Watch.due_at <= NOW)
# Whoever has waited longest goes first.
_DUE = (
    select(Bridge.id)
    .outerjoin(Watch)
    .where(Bridge.revision > 0, _IS_DUE, _IS_FREE)
    .order_by(Watch.taken_until.nulls_first())
    .limit(_BATCH)
)
# With the lock of `keep_bridge`.
_TAKE_DUE = _DUE.with_for_update(read=True, key_share=True, of=Bridge, skip_locked=True)

log = logging.getLogger(__name__)


def longest_wait(session: Session) -> timedelta:
    """How long readings may wait to be judged before their bridge's last verdict no longer counts.

    While looks keep ending, there is time for a burst from many bridges.
    """
    clock = now()
    is_recent = Watch.taken_by.is_(None) & Watch.taken_until.between(clock - _BRIEF_WAIT, clock)
    return _BUSY_WAIT if session.scalar(select(select(Watch).where(is_recent).exists())) else _BRIEF_WAIT


def is_being_judged(session: Session, bridge: str) -> bool:
    """Whether its alarms lag behind its readings, models or limits."""
    return bool(session.scalar(select(Bridge.id).outerjoin(Watch).where(Bridge.id == bridge, IS_BEHIND)))


def live_judges(session: Session, bridge: Bridge, versions: LoadedVersions) -> list[Judge]:
    live = select(Model).where(Model.bridge == bridge.id, Model.live_version.is_not(None))
    return [
        Judge(session, bridge, model.name, *versions.load(session, MONITOR, model, None))
        for model in session.scalars(live.order_by(Model.name)).all()
    ]


def judged_end(judge: Judge) -> tuple[int, int]:
    """Where the last window ends that is over, by the clock or by a later reading; and when the next is."""
    step, clock = judge.monitor.step, time.time_ns()
    latest = latest_reading_before(
        judge.session, judge.bridge.id, judge.monitor.channels, clock + CLOCK_ERROR
    )
    end = (latest or 0) // step * step + step
    return (end, LATEST) if end <= clock else (end - step, end)


@dataclass
class _Findings:
    revision: int
    rescorings: list[int]
    latest: int | None
    stale_after: int = DEFAULT_STALE_AFTER
    must_report: bool = False
    look: Look = field(default_factory=Look)
    judged: dict[str, JudgedModel] = field(default_factory=dict)
    verdicts: list[StoredVerdict] = field(default_factory=list)
    # When to look again although nothing is written.
    due: int = LATEST


class Scorer:
    def __init__(self, database: Database) -> None:
        self.database, self.versions = database, LoadedVersions()
        # Names the turn that is under way, if one is.
        self._turn: str | None = None

    def score_due(self) -> bool:
        """Says whether to go on at once. A pause lets appends to one bridge share a look.

        Several scorers share the work.
        """
        if not self.database.scalars(_DUE):
            return False
        turn = secrets.token_hex(8)
        with self.database.write() as session:
            wanted = session.scalars(_TAKE_DUE).all()
            taken = {"taken_by": turn, "taken_until": now() + TURN}
            take = insert(session, Watch).on_conflict_do_update(
                index_elements=["bridge"], set_=taken, where=_IS_FREE
            )
            bridges = [
                bridge
                for bridge in sorted(wanted)
                if session.scalar(take.values(bridge=bridge, **taken).returning(Watch.bridge))
            ]
        # Or a bridge that kills its scorer would keep the same others waiting each time.
        random.shuffle(bridges)
        self._turn = turn
        try:
            for bridge in bridges:
                self._score(bridge, turn)
        finally:
            self._turn = None
        return len(wanted) == _BATCH

    def renew_turn(self) -> None:
        """For another thread to call, several times within each `TURN`."""
        if turn := self._turn:
            # One that is locked is being stored.
            mine = select(Watch.bridge).where(Watch.taken_by == turn).with_for_update(skip_locked=True)
            with self.database.write() as session:
                session.execute(update(Watch).where(Watch.bridge.in_(mine)).values(taken_until=now() + TURN))

    def _score(self, bridge: str, turn: str) -> None:
        mine = (Watch.bridge == bridge) & (Watch.taken_by == turn)
        try:
            with self.database.read() as session:
                if session.scalar(select(Watch.bridge).where(mine)) is None:
                    return
                found = self._examine(session, bridge)
            with suppress(NotFound), self.database.write() as session:
                keep_bridge(session, bridge)
                if watch := session.scalar(select(Watch).where(mine).with_for_update()):
                    _store(session, watch, found)
        except Exception:
            # The watch stays behind, so the bridge's status says unknown, and other bridges go on.
            log.exception("Bridge %r could not be scored", bridge)
            with self.database.write() as session:
                session.execute(update(Watch).where(mine).values(taken_by=None, taken_until=now() + _RETRY))

    def _examine(self, session: Session, bridge_id: str) -> _Findings:
        bridge, watch = session.get_one(Bridge, bridge_id), session.get_one(Watch, bridge_id)
        clock, known = time.time_ns(), channels.all_channels(session, bridge_id)
        rescorings = session.scalars(select(Rescoring).where(Rescoring.bridge == bridge_id)).all()
        latest = latest_reading_before(session, bridge_id, None, clock + CLOCK_ERROR)
        found = _Findings(bridge.revision, [each.id for each in rescorings], latest)
        look = found.look

        judges = live_judges(session, bridge, self.versions)
        for judge in judges:
            _apply(judge, found, watch.judged.get(judge.model))
        look.observations = merge_faults(look.observations)
        for seen in look.observations:
            if seen.ended_at and seen.ended_at > clock:
                # Rows from a clock that runs ahead may raise an alarm, but can't end one.
                found.due, seen.ended_at = min(found.due, seen.ended_at), None

        changed = min(changed_since(session, bridge, watch.seen_revision), watch.scored_until or LATEST)
        changed = min([changed, *(each.start for each in rescorings)])
        checks = [check for channel in known.values() for check in limit_checks(channel)]
        for check in checks:
            start = look.limits_since[check.subject] = check.restart(session, changed)
            for seen in check.observe(session, start, clock + CLOCK_ERROR, clock):
                look.observations.append(seen)
                if seen.ended_at is None and latest and latest > clock - SUMMARY_STEP:
                    found.due = min(found.due, clock + SUMMARY_STEP - clock % SUMMARY_STEP)

        waits = [_least_patience(judge.monitor) for judge in judges]
        stated = bridge.stale_after
        found.stale_after = parse_duration(stated) if stated else min(waits, default=DEFAULT_STALE_AFTER)
        is_watched = judges or stated or any(check.kind == "threshold" for check in checks)
        found.must_report = bool(is_watched and bridge.in_service)
        return found


def _least_patience(monitor: Monitor) -> int:
    """How long the most often read of a model's channels may go without a reading."""
    spacings = [*(monitor.guard.hold_rows + 1), *(target.wander.long_spacing for target in monitor.targets)]
    return patience(monitor.step, int(min(spacings))) * monitor.step


def _apply(judge: Judge, found: _Findings, before: JudgedModel | None) -> None:
    end, due = judged_end(judge)
    units = judge.units()
    verdict, look, monitor = judge.verdict(end), found.look, judge.monitor
    found.due = min(found.due, due)
    look.versions[judge.model] = judge.number
    look.models_since = min(look.models_since, verdict.start)
    look.observations += ModelView(judge.model, judge.number, verdict, units).observations()

    trends = {name: verdict.trend(name) for name in verdict.assessed}
    found.verdicts.append(
        StoredVerdict(
            model=judge.model,
            version=judge.number,
            revision=judge.bridge.revision,
            channels_revision=judge.bridge.channels_revision,
            until=verdict.grid.time(len(verdict.grid)),
            episodes=[episode.model_dump(exclude_defaults=True) for episode in verdict.episodes],
            trends={name: trend.model_dump() for name, trend in trends.items() if trend},
        )
    )
    found.judged[judge.model] = JudgedModel(
        step=monitor.step,
        until={name: _judged_until(verdict, name, before) for name in verdict.assessed},
        patience={target.name: 3 * target.wander.long_spacing * monitor.step for target in monitor.targets},
        doubts=list(doubts(judge.session, judge.bridge.id, verdict, units)),
    )


def _judged_until(verdict: Verdict, name: str, before: JudgedModel | None) -> int:
    rows = np.flatnonzero(verdict.assessed[name].is_judged)
    if len(rows):
        return verdict.grid.time(rows[-1] + 1)
    # A version has judged its own training period.
    trained_until = verdict.monitor.trained_until
    return min(before["until"].get(name, trained_until) if before else trained_until, verdict.start)


def _store(session: Session, watch: Watch, found: _Findings) -> None:
    reconcile(session, watch.bridge, found.look)
    clock = time.time_ns()
    stale_at = found.latest + found.stale_after if found.latest is not None and found.must_report else LATEST
    reconcile_outage(session, watch.bridge, found.latest, found.stale_after if stale_at < clock else None)
    for verdict in found.verdicts:
        # The model may have been deleted meanwhile, and its name have gone to another.
        own = select(Model.name).where(Model.name == verdict.model, Model.live_version == verdict.version)
        if session.scalar(own.with_for_update(read=True, key_share=True)):
            session.merge(verdict)
    if found.rescorings:
        session.execute(delete(Rescoring).where(Rescoring.id.in_(found.rescorings)))

    due = min(LATEST if stale_at < clock else stale_at, found.due)
    dues = [None if due == LATEST else to_datetime(due), unshelve(session, watch.bridge)]
    watch.due_at = min(filter(None, dues), default=None)
    watch.seen_revision, watch.judged, watch.latest_reading = found.revision, found.judged, found.latest
    watch.scored_until = None if found.latest is None else min(found.latest, clock)
    watch.stale_after, watch.taken_until, watch.taken_by = found.stale_after, now(), None
