"""Judging what has changed on bridges. Only the changed range and the weeks before it are read."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.alarms.doubts import doubts
from app.alarms.model_view import ModelView, merge_faults
from app.alarms.reconciling import Look
from app.alarms.tables import Alarm, JudgedModel, Watch
from app.alarms.thresholds import limit_checks
from app.analysis.detection.faults import patience
from app.analysis.detection.monitor import Monitor
from app.analysis.detection.verdict import Verdict
from app.bridges.service import first_change
from app.bridges.tables import Bridge, Rescoring
from app.core.bulk import Among
from app.core.database import Json
from app.core.times import LATEST, parse_duration
from app.durations import DAY
from app.models.loading import LoadedVersions
from app.predictions.verdicts import CLOCK_ERROR, Judge, LiveJudges
from app.readings.spans import latest_by_channel, latest_reading_before
from app.readings.windows import SUMMARY_STEP

DEFAULT_STALE_AFTER = DAY

_OWN_ALARMS = select(Alarm.id).where(Alarm.bridge == Bridge.id)
_BRIDGES = Among(
    select(
        Bridge.id, Bridge.revision, Bridge.stale_after, Bridge.in_service, Watch.judged, Watch.scored_until
    )
    .add_columns(
        first_change(Watch.seen_revision).label("changed"),
        _OWN_ALARMS.where(Alarm.ended_at.is_(None) | (Alarm.state != "cleared")).exists().label("is_ringing"),
        _OWN_ALARMS.with_only_columns(func.max(Alarm.ended_at)).scalar_subquery().label("last_ended"),
    )
    .join(Watch),
    Bridge.id,
)
_RESCORINGS = Among(select(Rescoring.bridge, Rescoring.id, Rescoring.start), Rescoring.bridge)


@dataclass
class Findings:
    bridge: str
    revision: int
    rescorings: list[int]
    latest: int | None
    stale_after: int = DEFAULT_STALE_AFTER
    is_stale: bool = False
    # No alarm can have begun or changed. Most looks are so.
    is_quiet: bool = False
    look: Look = field(default_factory=Look)
    judged: dict[str, JudgedModel] = field(default_factory=dict)
    # Rows of `StoredVerdict`.
    verdicts: list[Json] = field(default_factory=list)
    # When to look again although nothing is written.
    due: int = LATEST


def judged_end(judge: Judge, latest: Mapping[str, int] | None = None) -> tuple[int, int]:
    """Where the last window ends that is over, by the clock or by a later reading; and when the next is."""
    step, clock = judge.monitor.step, time.time_ns()
    last = latest_reading_before(
        judge.session, judge.bridge, judge.monitor.channels, clock + CLOCK_ERROR, latest
    )
    end = (last or 0) // step * step + step
    return (end, LATEST) if end <= clock else (end - step, end)


class Examiner:
    """Some bridges in one snapshot. All but their readings are fetched together."""

    def __init__(self, session: Session, bridges: Sequence[str], versions: LoadedVersions) -> None:
        self.session, self.judges = session, LiveJudges(session, bridges, versions)
        self.bridges = {row.id: row for row in _BRIDGES.execute(session, bridges)}
        self.latest = latest_by_channel(session, bridges)
        self.rescorings = defaultdict[str, dict[int, int]](dict)
        for bridge, number, start in _RESCORINGS.execute(session, bridges):
            self.rescorings[bridge][number] = start

    def examine(self, name: str) -> Findings:
        session, bridge, rescorings, clock = (
            self.session,
            self.bridges[name],
            self.rescorings[name],
            time.time_ns(),
        )
        latest = latest_reading_before(session, name, None, clock + CLOCK_ERROR, self.latest[name])
        found = Findings(name, bridge.revision, list(rescorings), latest)
        look, judges = found.look, self.judges.of(name)

        for judge in judges:
            _apply(judge, found, bridge.judged.get(judge.model), self.latest[name])
        look.observations = merge_faults(look.observations)
        for seen in look.observations:
            if seen.ended_at and seen.ended_at > clock:
                # Rows from a clock that runs ahead may raise an alarm, but can't end one.
                found.due, seen.ended_at = min(found.due, seen.ended_at), None

        changed = min(bridge.changed, bridge.scored_until or LATEST, *rescorings.values())
        checks = [check for channel in self.judges.described[name].limited for check in limit_checks(channel)]
        for check in checks:
            start = look.limits_since[check.subject] = check.restart(session, changed)
            for seen in check.observe(session, start, clock + CLOCK_ERROR, clock):
                look.observations.append(seen)
                if seen.ended_at is None and latest and latest > clock - SUMMARY_STEP:
                    found.due = min(found.due, clock + SUMMARY_STEP - clock % SUMMARY_STEP)

        waits, stated = [_least_patience(judge.monitor) for judge in judges], bridge.stale_after
        found.stale_after = parse_duration(stated) if stated else min(waits, default=DEFAULT_STALE_AFTER)
        is_watched = judges or stated or any(check.kind == "threshold" for check in checks)
        if is_watched and bridge.in_service and latest is not None:
            found.is_stale = latest + found.stale_after < clock
            found.due = min(found.due, LATEST if found.is_stale else latest + found.stale_after)

        reaches_old_alarm = bridge.last_ended is not None and bridge.last_ended >= look.earliest
        has_news = found.is_stale or any(map(look.covers, look.observations))
        found.is_quiet = not (bridge.is_ringing or reaches_old_alarm or has_news)
        return found


def _least_patience(monitor: Monitor) -> int:
    """How long the most often read of a model's channels may go without a reading."""
    spacings = [*(monitor.guard.hold_rows + 1), *(target.wander.long_spacing for target in monitor.targets)]
    return patience(monitor.step, int(min(spacings))) * monitor.step


def _apply(judge: Judge, found: Findings, before: JudgedModel | None, latest: Mapping[str, int]) -> None:
    end, due = judged_end(judge, latest)
    units = judge.units()
    verdict, look, monitor = judge.verdict(end), found.look, judge.monitor
    found.due = min(found.due, due)
    look.versions[judge.model] = judge.number
    look.models_since = min(look.models_since, verdict.start)
    look.observations += ModelView(judge.model, judge.number, verdict, units).observations()

    trends = {name: verdict.trend(name) for name in verdict.assessed}
    found.verdicts.append(
        {
            "model": judge.model,
            "version": judge.number,
            "revision": judge.progress.revision,
            "channels_revision": judge.progress.channels_revision,
            "until": verdict.grid.time(len(verdict.grid)),
            "episodes": [episode.model_dump(exclude_defaults=True) for episode in verdict.episodes],
            "trends": {name: trend.model_dump() for name, trend in trends.items() if trend},
        }
    )
    found.judged[judge.model] = JudgedModel(
        step=monitor.step,
        until={name: _judged_until(verdict, name, before) for name in verdict.assessed},
        patience={target.name: 3 * target.wander.long_spacing * monitor.step for target in monitor.targets},
        doubts=list(doubts(judge.session, judge.bridge, verdict, units)),
    )


def _judged_until(verdict: Verdict, name: str, before: JudgedModel | None) -> int:
    rows = np.flatnonzero(verdict.assessed[name].is_judged)
    if len(rows):
        return verdict.grid.time(rows[-1] + 1)
    # A version has judged its own training period.
    trained_until = verdict.monitor.trained_until
    return min(before["until"].get(name, trained_until) if before else trained_until, verdict.start)
