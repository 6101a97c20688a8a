"""The one verdict that flags, alarms, status and trends all read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from app.analysis.core.grid import Grid
from app.analysis.detection.changes import Subject, follow_changes
from app.analysis.detection.episodes import Episode, as_of
from app.analysis.detection.faults import follow_fault, input_symptoms, response_symptoms
from app.analysis.detection.monitor import Assessment, Monitor, TargetModel
from app.analysis.detection.residual import LEVEL_DAYS, REACH_DAYS, Residual
from app.analysis.detection.trends import Trend, latest_trend
from app.analysis.sensors.guard import Inputs
from app.arrays import BoolArray, FloatArray, IntArray

# A thermometer is to blame if it is this far from its neighbours, and this little is left without it.
_LEAST_DRIFT_DEGREES, _DRIFT_LEAVES = 0.15, 0.4


@dataclass(frozen=True)
class Flags:
    """They mean nothing on a row that can't be judged."""

    outside: BoolArray
    shifted: BoolArray

    @property
    def either(self) -> BoolArray:
        return self.outside | self.shifted


def flag_rows(target: TargetModel, times: IntArray, rows: Assessment, episodes: Iterable[Episode]) -> Flags:
    """A row is flagged outside its limits, and while a structural episode of its target goes on."""
    if target.three_sigma:
        return Flags(*target.three_sigma.judge(rows.residual, rows.annual))
    shifted = np.zeros(len(times), bool)
    for episode in episodes:
        if episode.channel == target.name and episode.is_structural:
            last = len(times) if episode.ended_at is None else times.searchsorted(episode.ended_at)
            shifted[times.searchsorted(episode.confirmed_at) : last] = True
    return Flags(np.abs(rows.residual) > rows.half_width, shifted & rows.is_judged)


@dataclass(frozen=True)
class Verdict:
    monitor: Monitor
    grid: Grid
    # The first window that was judged anew.
    start: int
    inputs: Inputs
    assessed: dict[str, Assessment]
    subjects: dict[str, Subject]
    # All since training, in the order in which they were confirmed.
    episodes: list[Episode]

    def flags(self, name: str) -> Flags:
        target = next(target for target in self.monitor.targets if target.name == name)
        return flag_rows(target, self.grid.times, self.assessed[name], self.episodes)

    def trend(self, name: str) -> Trend | None:
        subject, own = self.subjects[name], [each for each in self.episodes if each.channel == name]
        return latest_trend(subject.residual, subject.baseline, own)


def judge(
    monitor: Monitor,
    grid: Grid,
    start: int | None = None,
    earlier: Iterable[Episode] = (),
    tolerances: Mapping[str, float] | None = None,
) -> Verdict:
    """Judge the windows from the time `start`; by default, assess all and judge those after training.

    `earlier` are the episodes of a verdict that reached `start`. The grid should hold `monitor.reach` rows
    before that. `tolerances` are those that an engineer has stated, by target.
    """
    first = 0 if start is None else (start - grid.start) // grid.step - (monitor.reach - monitor.look_back)
    start = max(start or 0, monitor.trained_until)
    times, end = grid.times, grid.time(len(grid))
    inputs = monitor.guard.clean(grid.matrix(monitor.inputs))
    assessed = monitor.assess(grid, int(np.clip(first, 0, len(grid))), inputs)
    known = as_of(earlier, start)
    episodes = [each for each in known if each.pattern is None and each.rule != "flip"]

    any_read = np.logical_or.reduce([~np.isnan(grid.columns[name]) for name in monitor.channels])
    ongoing = {(each.channel, each.rule): each for each in episodes if each.ended_at is None}
    symptoms = list(input_symptoms(monitor, grid, inputs, any_read, start, {name for name, _ in ongoing}))
    for target in monitor.targets:
        symptoms += response_symptoms(target, assessed[target.name], any_read)
    for symptom in symptoms:
        episodes += follow_fault(grid, symptom, ongoing.get((symptom.channel, symptom.fault)), start)

    subjects = {}
    for target in monitor.targets:
        name, rows = target.name, assessed[target.name]
        followed = _to_follow(target, times, rows)
        residual = Residual(target.wander, times, followed, rows.uncertainty, monitor.trained_until)
        blame = partial(_drifting_thermometer, monitor, target, grid, inputs, followed)
        subjects[name] = Subject(name, residual, target.baseline, (tolerances or {}).get(name), blame)
        own = [each for each in known if each.channel == name and (each.pattern or each.rule == "flip")]
        episodes += follow_changes(subjects[name], own, start, end)
    episodes.sort(key=lambda each: (each.confirmed_at, -each.sigmas, each.channel, each.rule))
    return Verdict(monitor, grid, start, inputs, assessed, subjects, episodes)


def _to_follow(target: TargetModel, times: IntArray, rows: Assessment) -> FloatArray:
    """The residual from the level of training, without readings that rest for longer than usual."""
    is_resting = 4 * rows.unchanged > target.stuck_after
    return np.where(is_resting, np.nan, rows.residual + target.baseline.accepted_at(times))


def _drifting_thermometer(
    monitor: Monitor, target: TargetModel, grid: Grid, inputs: Inputs, residual: FloatArray, change: Episode
) -> str | None:
    """The one that has moved from its neighbours, if most of the change goes when it is left out."""
    count, day = monitor.guard.thermometers, target.wander.day // grid.step
    last, onset = ((time - grid.start) // grid.step for time in (change.confirmed_at, change.started_at))
    judged = np.flatnonzero(~np.isnan(residual[: last + 1]))
    judged = judged[judged > last - REACH_DAYS * day]
    after = judged[judged >= max(onset, last - day)]
    before = judged[judged < onset][-LEVEL_DAYS * target.wander.windows.day :]
    if count < 3 or not len(after):
        return None
    offsets, evidence = monitor.guard.offsets(inputs.values[: last + 1], after)
    suspect = int(np.argmax(evidence[:count]))
    if abs(offsets[suspect]) < _LEAST_DRIFT_DEGREES:
        return None

    raw = grid[: last + 1].matrix(monitor.inputs)
    raw[:, suspect] = np.nan
    without = monitor.guard.clean(raw).values

    def levels(rows: IntArray) -> FloatArray:
        """The residual's, with the suspect and without it."""
        added = target.predictor.predict(inputs.values, rows) - target.predictor.predict(without, rows)
        return np.median([residual[rows], residual[rows] + np.nan_to_num(added)], axis=1)

    is_sudden = change.rule != "offset" and len(before)
    size, left = levels(after) - (levels(before) if is_sudden else change.reference)
    return monitor.inputs[suspect] if abs(left) < _DRIFT_LEAVES * abs(size) else None
