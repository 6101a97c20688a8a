"""Has something just changed? A test sets the last readings against those before, and recent scatter."""

from dataclasses import dataclass

import numpy as np

from app.analysis.detection.residual import RecentSize, Residual
from app.analysis.detection.wander import LEVEL_SIGMAS, Wander
from app.analysis.detection.windows import contrast, step_estimate, step_weights, window_mean
from app.arrays import FloatArray, IntArray

RATE_DAYS = 4
# The chance that Student's t passes the bar, with a degree of freedom for each day of unseen residuals.
_CHANCE = 1e-6
_HELD_OUT_SHARE = 0.6
# A whole trained range outside that range, the bar is this much higher: new weather brings new errors.
_UNSEEN_WEATHER = 0.2
# The new level must keep this share of the change that made it significant.
_KEPT_SHARE = 0.7
# It must also stand out from the rows' scatter, and after six hours or a day from its own usual moves.
_SCATTER_SIGMAS = 0.9
_SIX_HOUR_SIGMAS, _DAY_SIGMAS = 1.3, 0.4
# An hour is enough for a change of this many times the rows' scatter.
_GLARING_SIGMAS = 30


@dataclass(frozen=True)
class Estimate:
    size: FloatArray
    sigma: FloatArray


@dataclass(frozen=True)
class ChangeTest:
    """For a change that began `age` readings before each position. NaN where the test can't be made."""

    age: int
    # The median of the readings before the change, and the lowest and the highest that it has held since.
    before: FloatArray
    low: FloatArray
    high: FloatArray
    # A change passes if it has held `least`, and one of its estimates is `bar` times its σ.
    least: FloatArray
    estimates: list[Estimate]
    bar: FloatArray

    def held(self, sign: int) -> FloatArray:
        return self.low - self.before if sign > 0 else self.before - self.high

    def significance(self, sign: int) -> FloatArray:
        """In σ, for a rise (1) or a fall (−1). What has already come back counts for nothing."""
        most = self.held(sign) / _KEPT_SHARE
        return np.max([np.minimum(sign * each.size, most) / each.sigma for each in self.estimates], axis=0)

    def shortfall(self, sign: int) -> FloatArray:
        """By how much the change is too small to pass; negative if it passes."""
        held, insignificant = self.held(sign), []
        for each in self.estimates:
            needed = self.bar * each.sigma
            insignificant.append(np.maximum(needed - sign * each.size, _KEPT_SHARE * needed - held))
        return np.maximum(self.least - held, np.min(insignificant, axis=0))


def judged_ages(wander: Wander) -> list[int]:
    """In readings: an hour, six hours, a day and four days."""
    windows = wander.windows
    return [max(windows.day // 24, 3), *windows.lengths[2:], RATE_DAYS * windows.day]


def change_tests(residual: Residual, positions: IntArray, least_size: float = 0) -> list[ChangeTest]:
    """One for each of `judged_ages`, and one after two days if that is calibrated.

    No change under `least_size` passes.
    """
    wander, day = residual.wander, residual.wander.windows.lengths[-1]
    contrasts = [contrast(residual.values, rows) for rows in wander.windows.lengths]
    scatter = RecentSize(residual, residual.values - residual.day_level, residual.day, wander.scatter)
    daily = RecentSize(residual, contrasts[-1], day, wander.contrast_sigmas[-1])

    def onsets(age: int) -> _Onsets:
        return _Onsets(residual, contrasts, scatter, daily, positions, age, least_size)

    hour, six_hours, one_day, four_days = map(onsets, judged_ages(wander))
    tests = [
        hour.glaring(),
        six_hours.step(3, _SIX_HOUR_SIGMAS),
        one_day.step(4, _DAY_SIGMAS),
        four_days.rate(),
    ]
    if wander.lasting_sigma:
        tests.append(onsets(2 * day).lasting(wander.lasting_sigma))
    return tests


class _Onsets:
    """What was usual `age` readings before each position, so that a change there can't hide itself."""

    def __init__(
        self,
        residual: Residual,
        contrasts: list[FloatArray],
        scatter: RecentSize,
        daily: RecentSize,
        positions: IntArray,
        age: int,
        least_size: float,
    ) -> None:
        from scipy.special import ndtri, stdtrit

        self.residual, self.contrasts, self.positions, self.age = residual, contrasts, positions, age
        self.wander = wander = residual.wander
        self.onsets = np.maximum(positions - age, 0)
        (self.scatter, _), (self.daily, days) = scatter.at(self.onsets), daily.at(self.onsets)
        # The evidence changes once a day, and Student's quantile is slow.
        is_new = np.diff(days, prepend=-1) != 0
        evidence = _HELD_OUT_SHARE * wander.trained_readings / residual.day + days[is_new]
        self.student = stdtrit(np.maximum(evidence, 4), 1 - _CHANCE)[np.cumsum(is_new) - 1]
        excess = window_mean(residual.extrapolation, age)[positions] / wander.sigma
        self.unseen_weather = 1 + _UNSEEN_WEATHER * np.minimum(excess, 1)
        # A short record has not yet shown what a gauge does now and then.
        self.caution = np.square(np.square(self.student / ndtri(1 - _CHANCE)))
        self.spread = np.hypot(self.scatter, self._added(age))
        wandered = float(wander.level_limit(age * wander.spacing * wander.step)) / LEVEL_SIGMAS
        self.least = np.maximum(max(least_size, wandered), _SCATTER_SIGMAS * self.spread)

    def _recent(self, statistic: FloatArray, rows: int, trained: float) -> FloatArray:
        return RecentSize(self.residual, statistic, rows, trained).at(self.onsets)[0]

    def _added(self, rows: int) -> FloatArray:
        """The σ that gaps and uncertain inputs add to the contrast over `rows` at the onset."""
        at = np.maximum(self.positions - (self.age - rows), 0)
        gap, inputs = (each[at] for each in self.residual.disturbance(rows))
        # Across a gap the level walks on, and the time of day is another.
        return np.sqrt(self.daily**2 * gap + 2 * (self.scatter * np.minimum(2 * gap, 1)) ** 2 + inputs)

    def _test(
        self, levels: list[FloatArray], least: FloatArray, estimates: list[Estimate], sigmas: float = 0
    ) -> ChangeTest:
        residual, age = self.residual, self.age
        bar = np.maximum(self.student, (sigmas or self.wander.step_sigmas) * self.unseen_weather)
        fits = residual.fits(2 * age)[self.positions]
        before = np.where(fits, residual.median_at(age, self.positions - age), np.nan)
        low, high = np.min(levels, axis=0), np.max(levels, axis=0)
        return ChangeTest(age, before, low, high, least, estimates, bar)

    def _medians(self) -> list[FloatArray]:
        """Of all readings since the onset, and of their last third."""
        return [self.residual.median_at(rows, self.positions) for rows in (self.age, max(self.age // 3, 1))]

    def glaring(self) -> ChangeTest:
        """Every reading since the onset must be far from the level before."""
        values = self.residual.values
        readings = [values[np.maximum(self.positions - back, 0)] for back in range(self.age)]
        estimate = Estimate(contrast(values, self.age)[self.positions], self.spread)
        return self._test(readings, np.maximum(self.least, _GLARING_SIGMAS * self.spread), [estimate])

    def step(self, count: int, own_sigmas: float) -> ChangeTest:
        """From the first `count` contrasts. Short ones see a jump best, and the last alone a ramp."""
        wander, age = self.wander, self.age
        contrasts, lengths = self.contrasts[:count], wander.windows.lengths[:count]
        sigmas = wander.contrast_sigmas[:count]
        added = np.array([self._added(rows) for rows in lengths])
        is_daily = count == len(self.contrasts)
        own_sigma = np.hypot(
            self.daily if is_daily else self._recent(contrasts[-1], age, sigmas[-1]), added[-1]
        )
        combined = step_estimate(contrasts, lengths, sigmas)
        usual = self._recent(combined, age, wander.estimate_sigmas[count - 1])
        estimates = [
            Estimate(combined[self.positions], np.hypot(usual, step_weights(sigmas) @ added)),
            Estimate(contrasts[-1][self.positions], own_sigma),
        ]
        return self._test(
            self._medians(), np.maximum(self.least, own_sigmas * self.caution * own_sigma), estimates
        )

    def lasting(self, trained: float) -> ChangeTest:
        """Storms and holidays pass in two days. Its σ never falls below `trained`, so its bar is lower."""
        usual = trained * np.maximum(self.daily / self.wander.contrast_sigmas[-1], 1)
        size = contrast(self.residual.values, self.age)[self.positions]
        estimate = Estimate(size, np.hypot(usual, self._added(self.age)))
        return self._test(self._medians(), self.least, [estimate], self.wander.lasting_sigmas)

    def rate(self) -> ChangeTest:
        # A random walk's contrast grows with the root of its windows.
        sigma = np.hypot(self.daily * np.sqrt(RATE_DAYS), self._added(self.age))
        size = contrast(self.residual.values, self.age)[self.positions]
        return self._test(self._medians(), self.least, [Estimate(size, sigma)])
