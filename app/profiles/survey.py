"""Every channel of a bridge on one coarse grid, with its profile."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sqlalchemy.orm import Session

from app.analysis.core.grid import Grid
from app.analysis.profiling.faults import patience, silences
from app.analysis.profiling.profile import Known, Profile, profile_channels
from app.arrays import BoolArray
from app.core.times import EARLIEST
from app.durations import DAY, HOUR, MINUTE
from app.formats import units
from app.readings import channels, windows
from app.readings.lineage import Lineage
from app.readings.spans import channel_spans, without_strays
from app.readings.store import Stored
from app.readings.tables import Channel
from app.readings.windows import Totals

_MOST_ROWS, _MOST_CELLS, _CELL_BYTES = 20_000, 2_000_000, 120
_STEPS = [10 * MINUTE, 30 * MINUTE, *(hours * HOUR for hours in (1, 2, 4, 12))]


@dataclass(frozen=True)
class Survey:
    """Readings outside a channel's `valid_range` count as missing."""

    channels: dict[str, Channel]
    totals: dict[str, Totals]
    grid: Grid
    profiles: dict[str, Profile]

    @cached_property
    def any_read(self) -> BoolArray:
        return np.logical_or.reduce([~np.isnan(column) for column in self.grid.columns.values()])

    def outages(self) -> list[tuple[int, int]]:
        """When no channel reported."""
        intervals = [each.known.interval for each in self.profiles.values() if each.known.interval]
        return silences(self.any_read, self.grid, patience(min(intervals, default=0)))

    def availability(self, name: str, start: int, end: int) -> float:
        """The share of a period, which holds its readings, in which a channel was read as often as usual."""
        interval = self.profiles[name].known.interval
        if not interval or end <= start:
            return 0
        counts = np.minimum(self.totals[name]["count"], max(self.grid.step / interval, 1))
        return min(float(counts.sum()) * interval / (end - start), 1)


def survey_period(
    session: Session,
    bridge: str,
    start: int,
    end: int,
    need_memory: Callable[[int], None] = lambda _size: None,
) -> Survey | None:
    """None if the bridge has no channels."""
    known = channels.all_channels(session, bridge)
    if not known:
        return None
    step = _step_for(end - start, len(known))
    first, rows = start // step * step, -(-end // step) - start // step
    need_memory(rows * len(known) * _CELL_BYTES)
    stored = Stored.of(session, bridge, known, start, end)
    totals = {
        name: stored.totals(name, step, *channels.valid_range(each.valid_range))
        for name, each in known.items()
    }
    means = {
        name: windows.on_grid(own, "mean", (own["start"] - first) // step, rows)
        for name, own in totals.items()
    }
    grid = Grid(first, step, means)
    formulas, described = Lineage.of(session, bridge).formulas, []
    for name, each in known.items():
        interval, sources = _interval(stored, name, totals[name], step), list(formulas.get(name, ()))
        measures = units.quantity_of(each.unit) if each.unit else None
        described.append(Known(name, interval, measures, each.quantity, each.role, each.group, sources))
    return Survey(known, totals, grid, profile_channels(grid, described))


def survey_record(
    session: Session,
    bridge: str,
    start: int | None = None,
    end: int | None = None,
    need_memory: Callable[[int], None] = lambda _size: None,
) -> Survey | None:
    """From the first reading in a range to the last, without the rows of a wrong clock. None without any."""
    spans = channel_spans(session, bridge).values()
    start = max(min((first for first, _ in spans), default=0), EARLIEST if start is None else start)
    limit = time.time_ns() + DAY
    end = min(max((last for _, last in spans), default=0), limit, limit if end is None else end)
    survey = survey_period(session, bridge, start, end, need_memory) if start < end else None
    while survey and survey.any_read.any():
        totals = windows.combine(list(survey.totals.values()), survey.grid.step)
        kept = without_strays(totals["start"], totals["count"])
        narrower = max(int(kept[0]), start), min(int(kept[-1]) + survey.grid.step, end)
        if narrower == (start, end):
            return survey
        start, end = narrower
        survey = survey_period(session, bridge, start, end, need_memory)
    return None


def _step_for(span: int, count: int) -> int:
    least = span // min(_MOST_ROWS, _MOST_CELLS // count)
    return next((step for step in _STEPS if step >= least), -(-least // DAY) * DAY)


def _interval(stored: Stored, name: str, totals: Totals, step: int) -> int:
    """The usual time between a channel's readings."""
    if totals["count"].sum() < 2:
        return 0
    count = int(np.median(totals["count"]))
    # Dense readings are counted, and may have been dropped. Others don't fit evenly into the windows.
    first = None if count >= 60 or name in stored.summarised else next(stored.pieces(name))
    return int(np.median(np.diff(first.times))) if first and len(first.times) > 1 else step // count
