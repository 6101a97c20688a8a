"""A trained monitoring model: readings in, control values and their limits out."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import ClassVar

import numpy as np

from app.analysis.control.contract import AnyPredictor, Predictor
from app.analysis.core.artifacts import Fitted
from app.analysis.core.grid import Grid, rows_in
from app.analysis.core.trailing import hold, trailing_mean, trailing_sum, unchanged_for
from app.analysis.detection.baseline import Baseline
from app.analysis.detection.conditions import Conditions
from app.analysis.detection.remembering import RememberedPredictions
from app.analysis.detection.residual import REACH_DAYS
from app.analysis.detection.three_sigma import ThreeSigma
from app.analysis.detection.wander import Uncertainty, Wander
from app.analysis.sensors.guard import InputGuard, Inputs
from app.analysis.sensors.input_error import InputError
from app.arrays import BoolArray, FloatArray, IntArray

# Within this share of the trained range, a new extreme is only noise.
_RANGE_TOLERANCE = 0.01
# Beyond this many trained ranges, a reading that stands alone or never moves is a logger's code.
_IMPOSSIBLE = 100
# Frozen asphalt stiffens a deck. A frost that training never saw adds this share of a frequency a degree.
_UNSEEN_FROST = 0.005
_FREEZING_DEGREES = 2


class Status(IntEnum):
    """The first that applies."""

    MISSING_INPUTS = 0
    MISSING_MEASUREMENT = 1
    EXTRAPOLATED = 2
    SUBSTITUTED = 3
    OK = 4


@dataclass(frozen=True)
class Expectation:
    """What one target's rows should read, in its unit. Each array is as long as the grid."""

    control: FloatArray
    half_width: FloatArray
    status: np.ndarray
    decimals: int
    uncertainty: Uncertainty


@dataclass(frozen=True)
class Assessment(Expectation):
    """The same beside the measurements."""

    measured: FloatArray
    # NaN where a row can't be judged.
    residual: FloatArray
    # For frequency: the part of the residual that has lasted a day.
    annual: FloatArray | None
    is_code: BoolArray
    # For how many rows the measurement has been exactly what it is.
    unchanged: IntArray

    @property
    def is_judged(self) -> BoolArray:
        return ~np.isnan(self.residual)

    @cached_property
    def score(self) -> FloatArray:
        return self.residual / self.half_width


class TargetModel(Fitted):
    name: str
    predictor: AnyPredictor
    baseline: Baseline
    input_error: InputError
    wander: Wander
    # Set if rows are flagged by the papers' rule.
    three_sigma: ThreeSigma | None
    conditions: Conditions | None
    has_two_scales: bool
    # Far below the limits, and enough to hide the rounding that depends on where a range starts.
    decimals: int
    usual: float
    trained_range: float
    stuck_rows: int
    input_low: FloatArray
    input_high: FloatArray

    @property
    def stuck_after(self) -> int:
        return max(self.stuck_rows, 6 * self.wander.spacing)

    @cached_property
    def _remembered(self) -> RememberedPredictions:
        return RememberedPredictions(self.predictor)

    def is_far(self, measured: FloatArray) -> BoolArray:
        return np.abs(measured - self.usual) > _IMPOSSIBLE * max(self.trained_range, abs(self.usual) / 100)

    def expect(self, grid: Grid, inputs: Inputs, first: int) -> Expectation:
        """To be used from row `first` on."""
        rows, times = np.arange(first, len(grid)), grid.times
        control = np.full(len(grid), np.nan)
        if self.predictor.has_network:
            control[rows] = self._remembered.predict(inputs.values, rows, times[rows] // self.wander.day)
        else:
            control[rows] = self.predictor.predict(inputs.values, rows)
        control[rows] += self.predictor.by_clock(times[rows])
        control += self.baseline.at(times)
        excess = np.zeros(len(grid))
        excess[first:] = range_excess(inputs.values[first:], self.input_low, self.input_high)
        sigma = np.hypot(
            input_sigma(inputs, self.input_error, self.conditions), self.predictor.clock_sigma(times)
        )
        if self.conditions:
            count = self.conditions.thermometers
            seen = min(self.input_low[:count].min(), _FREEZING_DEGREES)
            frost = np.fmax(seen - inputs.values[:, :count].min(axis=1), 0)
            sigma = np.hypot(sigma, _UNSEEN_FROST * self.usual * frost)
        uncertainty = Uncertainty(sigma, excess)
        if self.three_sigma:
            half_width = np.full(len(grid), self.three_sigma.limit)
        else:
            half_width = self.wander.half_width(self.baseline.age_at(times), uncertainty)
        status = np.full(len(grid), Status.OK.value, np.int8)
        status[first:][inputs.faults[first:].any(axis=1)] = Status.SUBSTITUTED.value
        status[excess > _RANGE_TOLERANCE] = Status.EXTRAPOLATED.value
        status[np.isnan(control)] = Status.MISSING_INPUTS.value
        decimals = self.decimals
        return Expectation(control.round(decimals), half_width.round(decimals), status, decimals, uncertainty)

    def assess(self, grid: Grid, inputs: Inputs, first: int) -> Assessment:
        """To be used from row `first` on."""
        span = day_span(grid.step)
        first = max(first - span, 0) if self.has_two_scales else first
        expected, measured = self.expect(grid, inputs, first), grid.columns[self.name]
        held = hold(measured, self.wander.long_spacing - 1)
        is_far = self.is_far(held)
        has_moved = np.append(False, is_far[1:] & is_far[:-1] & (held[1:] != held[:-1]))
        is_code = self.is_far(measured) & (trailing_sum(has_moved, span) == 0)
        residual = np.where(is_code, np.nan, measured - expected.control)
        expected.status[np.isnan(residual) & ~np.isnan(expected.control)] = Status.MISSING_MEASUREMENT
        annual = None
        if self.has_two_scales:
            rows, level = np.arange(first, len(grid)), expected.control - self.baseline.at(grid.times)
            annual = annual_residual(self.predictor, inputs.values, rows, level, residual, span)
        return Assessment(
            **vars(expected),
            measured=measured,
            residual=residual,
            annual=annual,
            is_code=is_code,
            unchanged=unchanged_for(held),
        )


def day_span(step: int) -> int:
    """The rows of a trailing daily mean."""
    return max(rows_in(24, step), 6)


def annual_residual(
    predictor: Predictor,
    inputs: FloatArray,
    rows: IntArray,
    predicted: FloatArray,
    residual: FloatArray,
    span: int,
) -> FloatArray:
    """The trailing daily mean of the measurements, less what the model expects of it."""
    expected = predictor.predict_annual(inputs, rows)
    annual = trailing_mean(residual if expected is None else predicted + residual, span)[0]
    if expected is not None:
        annual[rows] -= expected
    return np.where(np.isnan(residual), np.nan, annual)


def input_sigma(inputs: Inputs, input_error: InputError, conditions: Conditions | None) -> FloatArray:
    """The σ that estimated inputs, gaps and frost add to each row, in the target's unit."""
    sigma = input_error.sigma(inputs)
    return sigma if conditions is None else np.hypot(sigma, np.hypot(*conditions(inputs.values)))


def range_excess(values: FloatArray, low: FloatArray, high: FloatArray) -> FloatArray:
    """How far each row's worst input lies outside a range, as a share of it. `values` is (rows, inputs)."""
    beyond = np.maximum(low - values, values - high) / np.where(high > low, high - low, np.inf)
    return np.fmax(beyond.max(axis=1, initial=0), 0)


class Monitor(Fitted):
    FORMAT: ClassVar[int] = 2

    step: int
    trained_from: int
    trained_until: int
    inputs: list[str]
    guard: InputGuard
    targets: list[TargetModel]
    # The targets tell of one structure, so a change of several is one alarm.
    is_group: bool = False
    # No target's limits can be relied on.
    is_unfit: bool = False

    @cached_property
    def look_back(self) -> int:
        """How many earlier rows can affect a row's control value, limits and residual."""
        return self.guard.look_back + self._needed(with_measurements=True)

    @cached_property
    def reach(self) -> int:
        """How many earlier rows can affect whether a change or a fault begins or ends at a row."""
        longest = max(target.wander.day for target in self.targets)
        return self.look_back + REACH_DAYS * longest // self.step + 1

    @cached_property
    def channels(self) -> list[str]:
        return [*self.inputs, *(target.name for target in self.targets)]

    @cached_property
    def has_networks(self) -> bool:
        return any(target.predictor.has_network for target in self.targets)

    def _needed(self, with_measurements: bool) -> int:
        rows = max(target.input_error.look_back for target in self.targets)
        return rows + day_span(self.step) * with_measurements

    def trim(
        self, grid: Grid, first: int, with_measurements: bool, known: Inputs | None = None
    ) -> tuple[Grid, Inputs, int]:
        """The rows that those from `first` on depend on, their clean inputs, and where `first` now lies.

        The clean inputs of the grid's first rows may be `known`.
        """
        start = max(first - self._needed(with_measurements), 0)
        cleaned = max(len(known.values) if known else 0, start)
        parts = [known[start:]] if known else []
        if cleaned < len(grid) or not known:
            lead = min(cleaned, self.guard.look_back)
            parts.append(self.guard.clean(grid[cleaned - lead :].matrix(self.inputs), lead))
        return grid[start:], Inputs.joined(parts), first - start

    def assess(self, grid: Grid, first: int = 0, inputs: Inputs | None = None) -> dict[str, Assessment]:
        """By target, to be used from row `first` on."""
        inputs = inputs or self.guard.clean(grid.matrix(self.inputs))
        return {target.name: target.assess(grid, inputs, first) for target in self.targets}
