"""What keeps a bridge from being called normal while no alarm rings."""

from collections.abc import Iterator, Mapping

import numpy as np
from sqlalchemy.orm import Session

from app.alarms.observations import amount
from app.analysis.detection.monitor import Assessment, TargetModel
from app.analysis.detection.verdict import Verdict
from app.arrays import BoolArray
from app.bridges.events import ACCEPTED, concerns, events_of
from app.core.times import EARLIEST, LATEST, to_datetime
from app.durations import DAY

_FAR_SCORE, _FAR_READINGS = 3, 2
_LATE_IN_TRAINING = 30 * DAY
_EXPLAINED_WITHIN = 2 * DAY


def doubts(session: Session, bridge: str, verdict: Verdict, units: Mapping[str, str | None]) -> Iterator[str]:
    if verdict.monitor.is_unfit:
        names = ", ".join(verdict.assessed)
        yield f"The model of {names} is unfit, so its silence says little. Its version says why."
    for target in verdict.monitor.targets:
        accepted_at = max(target.baseline.accepted_times, default=EARLIEST)
        if _is_far_out(verdict.assessed[target.name], verdict.grid.times >= accepted_at):
            yield f"{target.name}'s last readings are far outside its limits; it is too soon to say why."
        for start, end, size in _learned_changes(target):
            later = session.scalars(events_of(bridge, start - _EXPLAINED_WITHIN, LATEST))
            explaining = [
                each for each in later if each.kind == ACCEPTED or each.start <= end + _EXPLAINED_WITHIN
            ]
            if not any(concerns(event, [target.name]) for event in explaining):
                verb, when = ("stepped", "on") if start == end else ("crept", "from")
                yield (
                    f"{target.name} {verb} by {amount(size, units[target.name])} {when} "
                    f"{to_datetime(start).date()}, and training took the new level for normal. "
                    "Accept that level, or train up to that day."
                )


def _is_far_out(rows: Assessment, counts: BoolArray) -> bool:
    last = np.flatnonzero(counts & (rows.is_judged | rows.is_code))[-_FAR_READINGS:]
    return bool(len(last)) and bool(np.all(rows.is_code[last] | (np.abs(rows.score[last]) > _FAR_SCORE)))


def _learned_changes(target: TargetModel) -> list[tuple[int, int, float]]:
    """The start, the end and the size of each large change late in training."""
    baseline, wander = target.baseline, target.wander
    steps = zip(baseline.step_times, baseline.step_times, baseline.step_sizes, strict=True)
    late = [step for step in steps if step[0] >= baseline.end - _LATE_IN_TRAINING]
    changes = [step for step in late if abs(step[2]) > wander.row_sigmas * wander.sigma]
    if abs(baseline.trend) > wander.tolerance:
        changes.append((baseline.start, baseline.end, baseline.trend))
    return changes
