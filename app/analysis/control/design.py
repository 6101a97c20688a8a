"""Every column that a regression may choose from, on the rows that a group of targets shares."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate

import numpy as np

from app.analysis.control.bends import Bends
from app.analysis.control.calendar import YEARLY_WAVES, Calendar, Waves, Week, seasons
from app.analysis.control.features import Features
from app.analysis.control.folds import ForwardFolds
from app.analysis.control.ridge import Ridge
from app.analysis.control.terms import SlowMemory, Spline, Term, WarmedSpline
from app.analysis.core.components import Projection
from app.analysis.core.grid import rows_in
from app.analysis.core.trailing import TIME_CONSTANTS, in_pieces
from app.arrays import BoolArray, FloatArray, IntArray, take_rows
from app.durations import DAY

CREEP = "creep"
# A longer record is fitted on a sample of its rows, so that memory doesn't grow with it.
_MOST_ROWS, _SAMPLED_ROWS = 54_000, 40_000
_MEMORY_DAYS = {"weeks": (8,), "months": (32, 96)}
# Every prediction reads four time constants of the past.
_LONGEST_MEMORY_ROWS = 5_000
LONGEST_PAST = TIME_CONSTANTS * max(_MEMORY_DAYS["months"]) * DAY
_SLOW_COMPONENTS = 3
_MOST_SPLINES = 8
_COMPONENTS, _CELLS = 12, 48
# In a shorter record, what looks like creep is as likely the season.
SURE_OF_A_TREND = 45 * DAY
# What an addition must leave of the error. Short of a year, it may fit one season and fail in the next.
_GAIN_IN_A_SEASON, _GAIN_IN_A_YEAR = 0.9, 0.98


@dataclass(frozen=True)
class Drivers:
    """What may explain the targets: their inputs, and the clock."""

    # Shape (rows, channels): thermometers, then traffic, then other inputs. A row is whole or all NaN.
    values: FloatArray
    names: list[str]
    thermometers: int
    traffic: int
    times: IntArray
    week: Week
    bends: type[Bends]


@dataclass(frozen=True)
class Weighted:
    """A weight for each of a design's columns, sorted into what a stored model holds."""

    weights: FloatArray
    terms: list[tuple[Term, FloatArray]]
    calendar: Calendar | None
    # In the target's unit for each row of the grid. It is zero at the design's last row.
    creep: float


class Design:
    """The columns are the `features`, and then the optional `groups`: terms, waves and a creep."""

    def __init__(self, drivers: Drivers, rows: IntArray) -> None:
        """`rows` are the grid's rows to learn from. They all have inputs."""
        self.drivers, self.rows, step = drivers, rows, drivers.week.step
        self.folds = ForwardFolds(rows, len(drivers.times))
        self.is_sampled = len(rows) > _MOST_ROWS
        # Positions in `rows`. A fixed stride would meet only some times of day.
        edges = np.linspace(0, len(rows), (_SAMPLED_ROWS if self.is_sampled else len(rows)) + 1).astype(int)
        self.sample = np.random.default_rng(0).integers(edges[:-1], edges[1:])
        self.cuts: list[int] = self.sample.searchsorted(self.folds.cuts).tolist()
        sampled, gaps = rows[self.sample], np.diff(rows[self.sample])
        self.per_day = max(4, round(rows_in(24, step) / np.median(gaps)))
        # Outages teach nothing, whereas the usual wait between readings does.
        covered = int(np.minimum(gaps, max(np.quantile(gaps, 0.9), rows_in(2, step))).sum() + 1) * step

        known, times = take_rows(drivers.values, sampled), drivers.times[sampled]
        self.features = Features.fit(
            drivers.values, drivers.thermometers, drivers.traffic, step, covered, drivers.bends
        )
        self._terms = dict(_terms(drivers, known, covered))
        self._waves = Waves.offered(drivers.week, times)
        self.slots, season = drivers.week.slots(drivers.times[rows]), seasons(times)
        self._creep_rows = float(sampled.std())
        optional = {
            name: in_pieces(term, drivers.values, sampled, term.look_back)
            for name, term in self._terms.items()
        }
        optional |= {name: waves(self.slots[self.sample], season) for name, waves in self._waves.items()}
        if covered > SURE_OF_A_TREND:
            optional[CREEP] = ((sampled - rows[-1]) / self._creep_rows)[:, None]

        parts = [self.features.at(drivers.values, sampled), *optional.values()]
        self.columns = np.vstack([part.T for part in parts]).T
        ends = list(accumulate(part.shape[1] for part in parts))
        self.width = ends[0]
        self.needed_gain = _GAIN_IN_A_YEAR if YEARLY_WAVES in self._waves else _GAIN_IN_A_SEASON
        self._ranges: dict[int, FloatArray] = {}
        self.groups = {name: slice(a, b) for name, a, b in zip(optional, ends, ends[1:], strict=False)}

    @cached_property
    def ridge(self) -> Ridge:
        return Ridge(self.columns, self.rows[self.sample], self.cuts, self.per_day)

    @cached_property
    def components(self) -> Projection:
        """The leading principal components of the features."""
        return Projection.principal(self.columns[:: len(self.sample) // 8_000 + 1, : self.width], _COMPONENTS)

    @cached_property
    def scores(self) -> FloatArray:
        return self.components(self.columns[:, : self.width])

    @cached_property
    def cells(self) -> IntArray:
        """For each sampled row, the most similar of a few that are spread over the period."""
        centres = self.scores[np.linspace(0, len(self.sample) - 1, _CELLS).astype(int)]
        return np.argmin(np.sum(centres**2, axis=1) - 2 * self.scores @ centres.T, axis=1)

    def input_range(self, end: int) -> tuple[FloatArray, FloatArray]:
        """The lowest and the highest of each input, on its rows before `end`."""
        if end not in self._ranges:
            rows = self.rows[self.rows < end]
            extremes = [(each[rows].min(), each[rows].max()) for each in self.drivers.values.T]
            self._ranges[end] = np.reshape(extremes, (-1, 2)).T.copy()
        low, high = self._ranges[end]
        return low, high

    def mask(self, features: BoolArray, groups: tuple[str, ...]) -> BoolArray:
        """Over all columns: some of the features' own, and these groups."""
        chosen = np.zeros(self.columns.shape[1], bool)
        chosen[: self.width] = features
        for name in groups:
            chosen[self.groups[name]] = True
        return chosen

    def sort(self, weights: FloatArray, pattern: FloatArray | None = None) -> Weighted:
        """Groups without weight are left out, so that a model reads no more of the past than it needs.

        `pattern` adds a value for each slot of the week.
        """
        used = {name: weights[own] for name, own in self.groups.items() if weights[own].any()}
        tables = [waves.table(used[name]) for name, waves in self._waves.items() if name in used]
        if pattern is not None:
            tables.append(Waves(pattern[:, None], np.zeros(1, np.int64)).table(np.ones(1)))
        return Weighted(
            weights[: self.width],
            [(term, used[name]) for name, term in self._terms.items() if name in used],
            Calendar(week=self.drivers.week, table=np.sum(tables, axis=0)) if tables else None,
            float(used[CREEP][0] / self._creep_rows) if CREEP in used else 0,
        )

    def combined(self, weights: FloatArray, part: slice) -> FloatArray:
        """The features on `rows[part]` times `weights`, shape (width, k)."""
        if not self.is_sampled:
            return self.columns[part, : self.width] @ weights
        combine = partial(self.features.combined, weights=weights, first=0)
        return in_pieces(combine, self.drivers.values, self.rows[part], self.features.look_back)

    def predict(self, weights: FloatArray, part: slice = slice(None)) -> FloatArray:
        """The weighted sum of all columns on `rows[part]`."""
        if not self.is_sampled:
            return self.columns[part] @ weights
        model, rows = self.sort(weights), self.rows[part]
        total = self.combined(model.weights[:, None], part)[:, 0] + model.creep * (rows - self.rows[-1])
        for term, own in model.terms:
            total += in_pieces(term, self.drivers.values, rows, term.look_back) @ own
        return total + (model.calendar(self.drivers.times[rows]) if model.calendar else 0)


def _terms(drivers: Drivers, known: FloatArray, covered: int) -> Iterator[tuple[str, Term]]:
    count, step = drivers.thermometers, drivers.week.step
    others = [channel for channel in range(count, known.shape[1]) if np.ptp(known[:, channel])]
    extra = [channel for channel in others if channel >= count + drivers.traffic]
    for channel in others[-_MOST_SPLINES:]:
        spline, name = Spline.fit(known, channel), drivers.names[channel]
        if spline:
            yield f"a curve in {name}", spline
        if spline and count and channel in extra:
            lag = np.clip(min(_MEMORY_DAYS["weeks"][0] * DAY, covered / 8) / step, 1, _LONGEST_MEMORY_ROWS)
            warmth = SlowMemory(sources=_leading(known, list(range(count)), 1), time_constants=[lag])
            yield f"{name} by temperature", WarmedSpline(spline=spline, warmth=warmth)
    for kind, channels in (("temperature", list(range(count))), ("other inputs", extra)):
        for span, days in _MEMORY_DAYS.items():
            rows = [each * DAY / step for each in days if 8 * each * DAY < covered]
            rows = [each for each in rows if each <= _LONGEST_MEMORY_ROWS]
            if rows and channels:
                yield f"{span} of {kind}", SlowMemory(sources=_leading(known, channels), time_constants=rows)


def _leading(known: FloatArray, channels: list[int], most: int = _SLOW_COMPONENTS) -> Projection:
    """The leading components of some channels. Over weeks, the others carry little but their drift."""
    scale = known.std(axis=0)
    picked = Projection(mean=known.mean(axis=0), axes=np.diag(1 / np.where(scale, scale, 1))[:, channels])
    components = Projection.principal(picked(known), most)
    return Projection(mean=picked.mean, axes=picked.axes @ components.axes / np.sqrt(len(channels)))
