"""What is plainly wrong with a channel, as can be seen without a model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.analysis.core.grid import Grid
from app.analysis.sensors.guard import longest_natural_run, stuck_runs
from app.arrays import BoolArray, FloatArray, IntArray
from app.durations import DAY

FaultKind = Literal["silent", "gap", "constant", "stuck", "impossible", "spikes", "jump"]

_LEAST_READINGS = 24
# A glaring move is this many times what the channel usually covers in a day.
_GLARING_SWINGS = 10
_MOST_JUMPS = 5


@dataclass(frozen=True)
class Fault:
    """Times are in nanoseconds, and `size` is in the channel's unit."""

    kind: FaultKind
    start: int
    end: int
    size: float | None = None
    count: int | None = None


def patience(interval: int) -> int:
    """How long a channel that is read at this interval may go without a reading."""
    return max(DAY, 3 * interval)


def silences(is_read: BoolArray, grid: Grid, longer_than: int) -> list[tuple[int, int]]:
    """The periods without a reading, those at the grid's ends included."""
    rows = np.concatenate(([-1], np.flatnonzero(is_read), [len(grid)]))
    before = np.flatnonzero((np.diff(rows) - 1) * grid.step > longer_than)
    return [(grid.time(rows[each] + 1), grid.time(rows[each + 1])) for each in before]


def absences(grid: Grid, name: str, interval: int, any_read: BoolArray) -> Iterator[Fault]:
    """Where a channel that had begun was silent while others reported."""
    is_read, longest = ~np.isnan(grid.columns[name]), patience(interval)
    last_of_all = grid.time(np.flatnonzero(any_read).max(initial=0) + 1)
    for start, end in silences(is_read, grid, longest):
        first, last = ((time - grid.start) // grid.step for time in (start, end))
        others = first + np.flatnonzero(any_read[first:last])
        # An outage of them all is no fault of this one.
        waits = np.diff(others) * grid.step
        if start > grid.start and waits[waits <= longest].sum() > longest:
            yield Fault("silent" if end >= last_of_all else "gap", start, end)


def impossible(grid: Grid, read: FloatArray, possible: FloatArray) -> Iterator[Fault]:
    """For a thermometer, from its readings and those of them that can be temperatures."""
    rows = np.flatnonzero(~np.isnan(read) & np.isnan(possible))
    if len(rows):
        yield Fault("impossible", *_span(grid, rows), float(np.median(read[rows])), len(rows))


def misreadings(grid: Grid, values: FloatArray) -> Iterator[Fault]:
    """For a quantity that moves smoothly, and never rests for long."""
    from scipy.ndimage import median_filter

    rows = np.flatnonzero(~np.isnan(values))
    read = values[rows]
    if len(rows) < _LEAST_READINGS:
        return
    if read.min() == read.max():
        yield Fault("constant", *_span(grid, rows), float(read[0]))
        return
    spacing = int(np.median(np.diff(rows))) * grid.step
    day = max(DAY // spacing, 12)
    stuck = np.flatnonzero(stuck_runs(read, max(longest_natural_run(read, spacing), day)))
    for run in np.split(stuck, np.flatnonzero(np.diff(stuck) > 1) + 1) if len(stuck) else []:
        yield Fault("stuck", *_span(grid, rows[run]), float(read[run[0]]))

    days = read[: len(read) // day * day].reshape(-1, day) if len(read) >= day else read[None]
    swings = np.ptp(days, axis=1)
    if not swings.any():
        return
    glaring = _GLARING_SWINGS * np.median(swings[swings > 0])
    level = median_filter(read, day | 1, mode="mirror")
    wild = np.flatnonzero(np.abs(read - level) > glaring)
    if len(wild):
        furthest = max((read - level)[wild], key=abs)
        yield Fault("spikes", *_span(grid, rows[wild]), float(furthest), len(wild))
    jumps = np.diff(level)
    # Over a long gap, the seasons can move a level as far.
    is_sudden = np.diff(rows) * grid.step < 14 * patience(spacing)
    for each in np.flatnonzero((np.abs(jumps) > glaring) & is_sudden)[:_MOST_JUMPS]:
        yield Fault("jump", *_span(grid, rows[each + 1 : each + 2]), float(jumps[each]))


def _span(grid: Grid, rows: IntArray) -> tuple[int, int]:
    return grid.time(rows[0]), grid.time(rows[-1] + 1)
