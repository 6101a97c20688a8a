"""Keeping failed sensors away from a model: finding them, and estimating what they should have read."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np

from app.analysis.core.artifacts import Fitted
from app.analysis.core.grid import rows_in
from app.analysis.core.metrics import robust_sigma
from app.analysis.core.trailing import exponential_mean, hold, reach, unchanged_for
from app.analysis.sensors.neighbours import Neighbours
from app.arrays import BoolArray, FloatArray, IntArray

_MEMORY_HOURS = (2, 12)
_LONGEST_RUN_HOURS = 48
# In degrees: no bridge is this far from its usual temperature, and no sound thermometer this far from
# what its neighbours predict, or from zero just before it reads exactly zero.
_ABSURD, _DISAGREEMENT, _JUMP_TO_ZERO = 80.0, 2.0, 5.0
_DISAGREEMENT_SIGMAS = 10
# No bridge is outside this in °C, °F or K, whereas a thermistor's ohms are.
_COLDEST, _HOTTEST = -100, 400
# Long records are learned from some stretches and cleaned in pieces, to bound the memory.
_STRETCHES, _STRETCH_ROWS, _PIECE_ROWS = 23, 3_000, 2**16


class Fault(IntEnum):
    NONE = 0
    MISSING = 1
    ABSURD = 2
    STUCK = 3
    DISAGREES = 4


@dataclass(frozen=True)
class Inputs:
    """Shape (rows, channels). A row of `values` is whole, or all NaN where too little was known."""

    values: FloatArray
    faults: np.ndarray
    # 0 for a measured value, 1 for an estimate from all the others, more where others are missing too.
    uncertainty: FloatArray

    def __getitem__(self, rows: slice) -> "Inputs":
        return Inputs(self.values[rows], self.faults[rows], self.uncertainty[rows])

    @classmethod
    def joined(cls, parts: list["Inputs"]) -> "Inputs":
        if len(parts) == 1:
            return parts[0]
        # Transposed, so that each column stays contiguous.
        return cls(*(np.hstack([getattr(each, name).T for each in parts]).T for name in vars(parts[0])))


def physical(temperatures: FloatArray) -> FloatArray:
    """Shape (rows, thermometers), with NaN for what is no temperature, unless none reads degrees."""
    is_possible = (temperatures > _COLDEST) & (temperatures < _HOTTEST)
    read = (~np.isnan(temperatures)).sum(axis=0)
    reads_degrees = 10 * is_possible.sum(axis=0) > read
    return np.where(is_possible, temperatures, np.nan) if reads_degrees.any() else temperatures


def longest_natural_run(values: FloatArray, step: int) -> int:
    """Rows after which an unchanged value is a stuck sensor, judged by how this one usually moves."""
    unchanged = unchanged_for(values)[~np.isnan(values)]
    runs = unchanged[np.append(unchanged[1:] == 0, True)] + 1
    # Coarse sensors rest for hours. The few longest runs are the faults themselves.
    usual = np.quantile(runs, 1 - max(0.01, min(0.5, 3 / len(runs))), method="lower")
    return int(min(max(4 * usual, rows_in(1, step), 4), max(rows_in(_LONGEST_RUN_HOURS, step), 4)))


def beyond_holding(stuck_rows: IntArray, hold_rows: IntArray) -> IntArray:
    """A value is held until the next is due, so it takes several equal readings to be stuck."""
    return np.maximum(stuck_rows, 4 * (hold_rows + 1))


class InputGuard(Fitted):
    """The first `thermometers` channels are temperatures; the rest are other inputs."""

    thermometers: int
    step: int
    hold_rows: IntArray
    sane_low: FloatArray
    sane_high: FloatArray
    stuck_rows: IntArray
    tolerance: FloatArray
    now: Neighbours
    with_memory: Neighbours

    @cached_property
    def look_back(self) -> int:
        usual = max(rows_in(_LONGEST_RUN_HOURS, self.step), 4) + 2 * int(self.hold_rows.max(initial=0))
        screening = max(usual, self._screening_rows)
        return screening + reach(rows_in(_MEMORY_HOURS[-1], self.step))

    @cached_property
    def _screening_rows(self) -> int:
        """How many earlier rows decide whether a reading is sound."""
        return int(self.stuck_rows[: self.thermometers].max(initial=0) + 2 * self.hold_rows.max(initial=0))

    @classmethod
    def fit(cls, raw: FloatArray, thermometers: int, step: int) -> Self:
        """From `raw`, shape (rows, channels), with NaN for gaps and rows `step` nanoseconds apart."""
        is_thermometer = np.arange(raw.shape[1]) < thermometers
        spacings = np.array([np.median(np.diff(np.flatnonzero(~np.isnan(column)))) for column in raw.T])
        hold_rows = (np.ceil(spacings) - 1).astype(np.int64)
        possible = [*physical(raw[:, :thermometers]).T, *raw[:, thermometers:].T]
        # Distinct values, so that a long run of one code can't become the usual value.
        lowest, low, middle, high, highest = (
            np.array(
                [np.quantile(np.unique(c[~np.isnan(c)]), [0.005, 0.25, 0.5, 0.75, 0.995]) for c in possible]
            )
            .reshape(-1, 5)
            .T
        )
        margin = np.where(is_thermometer, np.maximum(_ABSURD, 6 * (high - low)), 20 * (highest - lowest))
        never = np.iinfo(np.int64).max
        runs = [longest_natural_run(column, step) for column in hold(raw, hold_rows).T[:thermometers]]
        unfitted = Neighbours(mean=np.empty(0), precision=np.empty((0, 0)))
        guard = cls(
            thermometers=thermometers,
            step=step,
            hold_rows=hold_rows,
            sane_low=middle - margin,
            sane_high=middle + margin,
            stuck_rows=beyond_holding(
                np.array(runs + [never] * (raw.shape[1] - thermometers), np.int64), hold_rows
            ),
            tolerance=np.full(raw.shape[1], np.inf),
            now=unfitted,
            with_memory=unfitted,
        )
        if not raw.size:
            return guard
        plausible = sound = guard._screen(_stretches(raw, guard.look_back))[0]
        for _ in range(2):
            now = Neighbours.fit(sound)
            residuals = np.where(np.isnan(sound), np.nan, now.residuals(now.fill(sound)[0]))
            sigmas = np.array([robust_sigma(column) for column in residuals.T])
            tolerance = np.maximum(_DISAGREEMENT, _DISAGREEMENT_SIGMAS * sigmas)
            # Of two thermometers that disagree, nobody can say which is wrong.
            tolerance[~is_thermometer | (thermometers < 3)] = np.inf
            guard = guard.model_copy(update={"now": now, "tolerance": tolerance})
            disagrees = guard._disagreeing(plausible)
            sound = np.where(disagrees, np.nan, plausible)
            if not disagrees.any():
                break
        return guard.model_copy(update={"with_memory": Neighbours.fit(guard._with_memory(sound), rounds=4)})

    def clean(self, raw: FloatArray, first: int = 0) -> Inputs:
        """The rows of `raw`, shape (rows, channels), from `first` on, with faulty values estimated."""
        if len(raw) - first <= _PIECE_ROWS:
            return self._clean(raw, first)
        shape = raw[first:].shape
        whole = Inputs(np.empty(shape, order="F"), np.empty(shape, np.int8), np.zeros(shape))
        for start in range(first, len(raw), _PIECE_ROWS):
            lead, own = min(start, self.look_back), slice(start - first, start - first + _PIECE_ROWS)
            piece = self._clean(raw[start - lead : start + _PIECE_ROWS], lead)
            whole.values[own], whole.faults[own] = piece.values, piece.faults
            # Pages of zeros that are never written take no memory.
            np.copyto(whole.uncertainty[own], piece.uncertainty, where=piece.uncertainty > 0)
        return whole

    def _clean(self, raw: FloatArray, first: int) -> Inputs:
        start = max(first - self._screening_rows, 0)
        values, faults = self._judge(raw[start:])
        if not faults[first - start :].any():
            return Inputs(values[first - start :], faults[first - start :], np.zeros(raw[first:].shape))
        if start:
            # An estimate draws on a longer past than a fault does.
            values, faults = self._judge(raw)
        usable = self._usable(values)
        uncertainty = np.zeros_like(values)
        gaps = first + np.flatnonzero((usable & faults.any(axis=1))[first:])
        if len(gaps):
            filled, uncertainties = self.with_memory.fill(self._with_memory(values)[gaps])
            channels = values.shape[1]
            values[gaps] = filled[:, :channels]
            uncertainty[gaps] = uncertainties[:, :channels] / self._uncertainty_if_alone()
        values[~usable] = np.nan
        return Inputs(values[first:], faults[first:], uncertainty[first:])

    def _judge(self, raw: FloatArray) -> tuple[FloatArray, np.ndarray]:
        """The sound values, and what is wrong with the others."""
        values, faults = self._screen(raw)
        disagrees = self._disagreeing(values)
        faults[disagrees], values[disagrees] = Fault.DISAGREES.value, np.nan
        return values, faults

    def estimates(self, values: FloatArray) -> FloatArray:
        """For clean values: what each channel would be taken for, were it alone missing."""
        precision, channels = self.with_memory.precision, values.shape[1]
        pull = (self._with_memory(values) - self.with_memory.mean) @ precision
        own = (np.s_[channel::channels] for channel in range(channels))
        return values - np.array([pull[:, i] @ np.linalg.inv(precision[i, i])[0] for i in own]).T

    def offsets(self, values: FloatArray, rows: IntArray) -> tuple[FloatArray, FloatArray]:
        """For each channel: the lasting offset that would best explain these rows, and how well it would."""
        precision, channels = self.with_memory.precision, values.shape[1]
        shifts = np.tile(np.eye(channels), len(precision) // channels)
        pull = (
            shifts @ precision @ np.nanmean(self._with_memory(values)[rows] - self.with_memory.mean, axis=0)
        )
        stiffness = (shifts @ precision @ shifts.T).diagonal()
        return pull / stiffness, pull**2 / stiffness

    def _uncertainty_if_alone(self) -> FloatArray:
        precision, channels = self.with_memory.precision, len(self.tolerance)
        variances = [np.linalg.inv(precision[i::channels, i::channels])[0, 0] for i in range(channels)]
        return np.sqrt(variances * precision.diagonal()[:channels])

    def _usable(self, values: FloatArray) -> np.ndarray:
        needed = self.thermometers or values.shape[1]
        return (~np.isnan(values[:, :needed])).sum(axis=1) * 4 >= needed

    def _screen(self, raw: FloatArray) -> tuple[FloatArray, np.ndarray]:
        """The faults that a channel shows by itself."""
        held = hold(raw, self.hold_rows)
        faults = np.isnan(held).astype(np.int8)
        # Counting runs is slow, and few channels have even the four equal values that it takes to be stuck.
        is_same = held[1:] == held[:-1]
        for channel in np.flatnonzero((is_same[2:] & is_same[1:-1] & is_same[:-2]).any(axis=0)):
            faults[unchanged_for(held[:, channel]) >= self.stuck_rows[channel], channel] = Fault.STUCK.value
        absurd = (held < self.sane_low) | (held > self.sane_high)
        for channel in np.flatnonzero((held[:, : self.thermometers] == 0).any(axis=0)):
            zero = held[:, channel] == 0
            before = hold(
                np.where(zero | absurd[:, channel], np.nan, held[:, channel]), self.stuck_rows[channel]
            )
            absurd[:, channel] |= zero & (np.abs(before) > _JUMP_TO_ZERO)
        faults[absurd] = Fault.ABSURD.value
        return np.where(faults, np.nan, held), faults

    def _disagreeing(self, values: FloatArray) -> np.ndarray:
        """Blames one thermometer a round, since a wrong one makes its neighbours look wrong too."""
        blamed = np.zeros_like(values, dtype=bool)
        # A row with a gap has no residual yet, so it stays a suspect too.
        rows = np.flatnonzero(~(np.abs(self.now.residuals(values)) <= self.tolerance).all(axis=1))
        if len(rows):
            rows = rows[(~np.isnan(values[rows, : self.thermometers])).sum(axis=1) >= 3]
        suspects = values[rows]
        for _ in range(max(1, self.thermometers // 4)):
            if not len(rows):
                break
            residuals = np.abs(self.now.residuals(self.now.fill(suspects)[0]))
            worst = np.argmax(
                np.isfinite(self.tolerance) * residuals * np.sqrt(self.now.precision.diagonal()), axis=1
            )
            is_wrong = residuals[np.arange(len(rows)), worst] > self.tolerance[worst]
            rows, suspects, worst = rows[is_wrong], suspects[is_wrong], worst[is_wrong]
            blamed[rows, worst], suspects[np.arange(len(rows)), worst] = True, np.nan
        return blamed

    def _with_memory(self, values: FloatArray) -> FloatArray:
        """Each channel beside its recent means, which tell what a slow neighbour reads now."""
        usable = self._usable(values)
        rough = np.full_like(values, np.nan)
        rough[usable] = self.now.fill(values[usable])[0]
        means = [exponential_mean(rough, rows_in(hours, self.step)) for hours in _MEMORY_HOURS]
        return np.hstack([np.where(np.isnan(values), np.nan, part) for part in (rough, *means)])


def _stretches(raw: FloatArray, apart: int) -> FloatArray:
    """Of a long record, some stretches from all over it, with `apart` empty rows between them."""
    rows = np.flatnonzero(~np.isnan(raw).all(axis=1))
    if len(rows) <= _STRETCHES * _STRETCH_ROWS:
        return raw
    starts = rows[np.linspace(0, len(rows) - _STRETCH_ROWS, _STRETCHES).astype(int)]
    gap = np.full((apart, raw.shape[1]), np.nan)
    return np.vstack([part for start in starts for part in (raw[start : start + _STRETCH_ROWS], gap)])


def stuck_runs(values: FloatArray, rows: int) -> BoolArray:
    """Whole runs that stay unchanged for `rows`, from their second row. This looks ahead."""
    since, until = unchanged_for(values), unchanged_for(values[::-1])[::-1]
    return (since > 0) & (since + until >= rows)
