"""Episodes of failed sensors, from the rows on which each fault shows."""

from collections.abc import Container, Iterator
from dataclasses import dataclass

import numpy as np

from app.analysis.core.grid import Grid, rows_in
from app.analysis.core.trailing import hold, trailing_sum
from app.analysis.detection.episodes import Episode, FaultName
from app.analysis.detection.monitor import Assessment, Monitor, TargetModel, range_excess
from app.analysis.detection.wander import RECENT_DAYS
from app.analysis.detection.windows import earlier, trailing_median
from app.analysis.sensors.guard import Fault, Inputs
from app.arrays import BoolArray, FloatArray
from app.durations import DAY

# How long a sensor must work before its fault is over. One that comes and goes is still one fault.
_QUIET: dict[FaultName, int] = {
    "missing": 0,
    "absurd": DAY,
    "stuck": DAY,
    "spike": RECENT_DAYS * DAY,
    "disagrees": RECENT_DAYS * DAY,
}
# A lorry's peak is large too, but not beside all that the response did in training.
_SPIKE_SIGMAS, _SPIKE_RANGES = 100, 2
# It lasts at most this many readings, and the level around it is at most this many days old.
_SPIKE_READINGS, _SPIKE_DAYS = 5, 7


@dataclass(frozen=True)
class Symptom:
    """The rows of a grid that confirm one fault of one channel, which began `lead` rows before each."""

    channel: str
    fault: FaultName
    shows: BoolArray
    # The rows that tell whether the sensor works.
    is_read: BoolArray
    lead: int = 0


def patience(step: int, spacing: int) -> int:
    """The rows without a reading after which a channel is silent: a day, or three of its usual waits."""
    return max(rows_in(24, step), 3 * spacing)


def _silence(channel: str, is_read: BoolArray, others_read: BoolArray, rows: int) -> Symptom:
    # The others must have been reporting for a while, or this is only the end of an outage.
    lately = trailing_sum(others_read, rows // 2)
    shows = (trailing_sum(is_read, rows) == 0) & others_read & (trailing_sum(others_read, rows) > lately)
    shows[:rows] = False
    return Symptom(channel, "missing", shows, is_read, rows - 1)


def input_symptoms(
    monitor: Monitor, grid: Grid, inputs: Inputs, any_read: BoolArray, start: int, failing: Container[str]
) -> Iterator[Symptom]:
    """Of the inputs that have a fault from the time `start` on, or are among those that were `failing`."""
    guard, span = monitor.guard, max(rows_in(2, grid.step), 4)
    never = np.zeros(len(grid), bool)
    has_new_faults = np.count_nonzero(inputs.faults[max((start - grid.start) // grid.step, 0) :], axis=0)
    for channel, name in enumerate(monitor.inputs):
        if not has_new_faults[channel] and name not in failing:
            continue
        faults, read = inputs.faults[:, channel], grid.columns[name]
        is_read = ~np.isnan(read)
        if not faults.any():
            # An earlier fault may still have to end.
            yield from (Symptom(name, fault, never, is_read) for fault in _QUIET)
            continue
        yield _silence(name, is_read, any_read, patience(grid.step, guard.hold_rows[channel] + 1))
        yield Symptom(name, "absurd", faults == Fault.ABSURD, is_read)
        if channel < guard.thermometers:
            yield Symptom(name, "stuck", faults == Fault.STUCK, is_read, int(guard.stuck_rows[channel]))
            disagrees = _clearly_disagrees(monitor, inputs, channel, read)
            often = 2 * trailing_sum(disagrees, span) >= span
            yield Symptom(name, "disagrees", disagrees & often, is_read, span // 2)


def _clearly_disagrees(monitor: Monitor, inputs: Inputs, channel: int, read: FloatArray) -> BoolArray:
    """In a season that training never saw, sound thermometers also part from their neighbours."""
    guard, target = monitor.guard, monitor.targets[0]
    disagrees = inputs.faults[:, channel] == Fault.DISAGREES
    values = inputs.values[disagrees]
    excess = range_excess(values, target.input_low, target.input_high)
    distance = np.abs(hold(read, guard.hold_rows[channel])[disagrees] - values[:, channel])
    disagrees[disagrees] = (excess == 0) | (distance > guard.tolerance[channel] * (1 + 2 * excess))
    return disagrees


def response_symptoms(target: TargetModel, rows: Assessment, any_read: BoolArray) -> Iterator[Symptom]:
    name, wander, is_read = target.name, target.wander, ~np.isnan(rows.measured)
    yield _silence(name, is_read, any_read, patience(wander.step, wander.long_spacing))
    stuck = target.stuck_after
    yield Symptom(name, "stuck", ~rows.is_code & (rows.unchanged >= stuck), is_read, stuck)

    # Both of these need the next reading: the first of a real, huge movement looks just like them.
    read = np.flatnonzero(is_read)
    absurd, spike = np.zeros((2, len(is_read)), bool)
    is_far = target.is_far(rows.measured[read])
    absurd[read[1:]] = rows.is_code[read[:-1]] & (rows.is_code[read[1:]] | ~is_far[1:])
    yield Symptom(name, "absurd", absurd, is_read, wander.spacing)

    read = read[~is_far]
    values, span = rows.measured[read], 2 * _SPIKE_READINGS + 1
    jump = max(_SPIKE_SIGMAS * wander.sigma, _SPIKE_RANGES * target.trained_range)
    usual = trailing_median(values, span)[:-1]
    has_returned = (np.abs(values[:-1] - usual) > jump) & (np.abs(values[1:] - usual) < jump / 4)
    elapsed = read[1:] - earlier(read, span)[1:]
    spike[read[1:]] = has_returned & (elapsed * wander.step < _SPIKE_DAYS * wander.day)
    yield Symptom(name, "spike", spike, is_read, wander.spacing)


def follow_fault(grid: Grid, symptom: Symptom, ongoing: Episode | None, start: int) -> list[Episode]:
    """Ends or prolongs `ongoing`, the fault's episode as of `start`, and returns those that begin later."""
    if ongoing is None and not symptom.shows.any():
        return []
    times = grid.times
    seen = times[symptom.shows]
    works = times[symptom.is_read & ~symptom.shows & (times >= start)]
    begun: list[Episode] = []

    def end_after(last: np.ndarray) -> np.ndarray:
        after = works.searchsorted(last + _QUIET[symptom.fault], "right")
        return np.append(works, np.iinfo(np.int64).max)[after]

    if ongoing and ongoing.last_seen_at >= start:
        ongoing.last_seen_at = int(seen[seen < start].max(initial=ongoing.confirmed_at))
    seen = seen[seen >= start]
    if ongoing:
        seen = np.append(ongoing.last_seen_at, seen)
    if not len(seen):
        return []
    ends = end_after(seen)
    for run in np.split(np.arange(len(seen)), np.flatnonzero(ends[:-1] < seen[1:]) + 1):
        episode = ongoing if ongoing and run[0] == 0 else None
        if episode is None:
            first = int(seen[run[0]])
            episode = Episode(
                channel=symptom.channel,
                rule=symptom.fault,
                started_at=first - symptom.lead * grid.step,
                confirmed_at=first,
                last_seen_at=first,
            )
            begun.append(episode)
        episode.last_seen_at = int(seen[run[-1]])
        if ends[run[-1]] <= times[-1]:
            episode.ended_at = int(ends[run[-1]])
    return begun
