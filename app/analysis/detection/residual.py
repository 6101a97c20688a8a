"""A target's residual as the tests for change see it: its readings alone, with spikes clipped."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.analysis.detection.wander import RECENT_DAYS, Uncertainty, Wander
from app.analysis.detection.windows import contrast, trailing_median, usual_size, window_mean
from app.arrays import BoolArray, FloatArray, IntArray

# No window reaches further back than this, so a row's verdict is the same wherever the series starts.
REACH_DAYS = RECENT_DAYS + 9
LEVEL_DAYS = 3
_OUTRUN_SIGMAS = 6


@dataclass(frozen=True)
class Standing:
    """At each reading: where the residual stands, the σ of that, and when the readings behind it begin."""

    level: FloatArray
    sigma: FloatArray
    since: IntArray


class Residual:
    """Arrays have a value for each reading. `values[i]` was read at `read_at[i]` and known at `times[i]`."""

    def __init__(
        self,
        wander: Wander,
        times: IntArray,
        residual: FloatArray,
        uncertainty: Uncertainty,
        unseen_from: int,
    ) -> None:
        """The arrays are a grid's, NaN where there is no reading. Rows before `unseen_from` were fitted."""
        rows = np.flatnonzero(~np.isnan(residual))
        self.wander, self.unseen_from = wander, unseen_from
        self.day = wander.windows.day
        self.times = times[rows]
        self.values = wander.windows.despiked(residual[rows], wander.noise)
        own = rows[np.maximum(np.arange(len(rows)) - wander.windows.delay, 0)]
        self.read_at = times[own]
        self.input_sigma = uncertainty.sigma[own]
        self.extrapolation = wander.extrapolation(uncertainty.excess[own])
        days = self.times // wander.day
        is_first = np.diff(days, prepend=days[:1] - 1) > 0
        self.midnights, self.day_numbers = days[is_first] * wander.day, np.cumsum(is_first) - 1
        self._medians: dict[int, FloatArray] = {}
        self._disturbances: dict[int, tuple[FloatArray, FloatArray]] = {}

    def __len__(self) -> int:
        return len(self.times)

    def start_of(self, rows: int) -> IntArray:
        """When the first of the last `rows` values was read."""
        return _held_back(self.read_at, rows - 1)

    def fits(self, rows: int, days: float = REACH_DAYS) -> BoolArray:
        """Where the last `rows` values, and the readings that vouch for them, lie within `days`."""
        back = rows - 1 + 2 * self.wander.windows.delay
        is_near = self.times - _held_back(self.times, back) <= days * self.wander.day
        is_near[:back] = False
        return is_near

    def median(self, rows: int) -> FloatArray:
        if rows not in self._medians:
            self._medians[rows] = np.where(self.fits(rows), trailing_median(self.values, rows), np.nan)
        return self._medians[rows]

    def median_at(self, rows: int, positions: IntArray) -> FloatArray:
        """`median(rows)[positions]`, and NaN before the first. A look at a few new readings needs no more."""
        own = np.maximum(positions, 0)
        first = max(int(own.min()) - rows + 1, 0)
        if rows in self._medians or 2 * first < len(self):
            medians = self.median(rows)[own]
        else:
            medians = trailing_median(self.values[first:], rows)[own - first]
            medians[~self.fits(rows)[own]] = np.nan
        return np.where(positions < 0, np.nan, medians)

    @property
    def day_level(self) -> FloatArray:
        return self.median(self.day)

    @property
    def level(self) -> FloatArray:
        """The median of the last three days, which a passing front hardly moves."""
        return self.median(LEVEL_DAYS * self.day)

    @cached_property
    def standing(self) -> Standing:
        """By three days' readings; after an outage too long to compare across, by six hours' at first."""
        wander, days, hours = self.wander, LEVEL_DAYS * self.day, self.wander.windows.lengths[2]
        inputs, is_long = np.hypot(self.input_sigma, self.extrapolation), self.fits(days)
        long_sigma = np.hypot(window_mean(inputs, days), wander.contrast_sigmas[-1] / 2)
        return Standing(
            np.where(is_long, self.level, self.median(hours)),
            np.where(is_long, long_sigma, np.hypot(window_mean(inputs, hours), 2 * wander.scatter)),
            np.where(is_long, self.start_of(days), self.start_of(hours)),
        )

    def outruns(self, level: FloatArray | float) -> FloatArray:
        """The level of the last two hours where it is far from `level`, which then lags; NaN elsewhere."""
        latest = self.median(self.wander.windows.lengths[1])
        return np.where(np.abs(latest - level) > _OUTRUN_SIGMAS * self.wander.sigma, latest, np.nan)

    def disturbance(self, rows: int) -> tuple[FloatArray, FloatArray]:
        """For a contrast over `rows`: the days of gaps between its windows, and its inputs' variance."""
        if rows not in self._disturbances:
            apart = contrast((self.read_at - self.read_at[:1]) / self.wander.day, rows)
            variance = window_mean(self.input_sigma**2, 2 * rows) + contrast(self.extrapolation, rows) ** 2
            self._disturbances[rows] = np.maximum(apart - rows / self.day, 0), np.maximum(variance, 0)
        return self._disturbances[rows]


def _held_back(times: IntArray, rows: int) -> IntArray:
    """For each, the one `rows` before it, or the first."""
    rows = min(rows, len(times))
    return np.concatenate([times[:1].repeat(rows), times[: len(times) - rows]])


class RecentSize:
    """The σ of a residual's statistic over windows of `rows`, in the last two weeks. It is renewed daily."""

    def __init__(self, residual: Residual, statistic: FloatArray, rows: int, trained: float) -> None:
        """Where few days are known, `trained` fills in."""
        is_whole = residual.fits(2 * rows, days=3 * rows / residual.day + 0.1) & ~np.isnan(statistic)
        usable = is_whole & (residual.start_of(rows) >= residual.unseen_from)
        self.residual, self.rows, self.trained = residual, rows, trained
        self._times, self._values = residual.times[usable], statistic[usable]
        self._sigmas, self._days = np.full((2, len(residual.midnights)), np.nan)

    def at(self, positions: IntArray) -> tuple[FloatArray, FloatArray]:
        """For the values at `positions`: the σ, and the days that it rests on."""
        residual, own = self.residual, self.residual.day_numbers[positions]
        is_wanted = np.bincount(own, minlength=len(self._sigmas)) > 0
        new = np.flatnonzero(is_wanted & np.isnan(self._sigmas))
        if len(new):
            midnights = residual.midnights[new]
            firsts = self._times.searchsorted(midnights - RECENT_DAYS * residual.wander.day)
            lasts = self._times.searchsorted(midnights)
            pairs = zip(firsts.tolist(), lasts.tolist(), strict=True)
            recent = [usual_size(self._values[a:b], self.rows) if b > a else 0 for a, b in pairs]
            self._days[new] = (lasts - firsts) / residual.day
            weight = np.minimum(2 * self._days[new] / RECENT_DAYS, 1)
            sigmas = np.sqrt(weight * np.square(recent) + (1 - weight) * self.trained**2)
            self._sigmas[new] = np.maximum(sigmas, self.trained / 2)
        return self._sigmas[own], self._days[own]
