"""What describes a job, as arrays; and those arrays as columns of numbers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from app.analysis.core.artifacts import Fitted
from app.arrays import BoolArray, FloatArray, IntArray

# By name: floats with NaN for a missing number, or objects with None for a missing category.
Factors = dict[str, np.ndarray]

_NONE = np.array(None)
_SIZES = ("deck_area_m2", "length_m", "span_m")


def is_category(values: np.ndarray) -> bool:
    return values.dtype == object


def is_missing(values: np.ndarray) -> BoolArray:
    """Which of one factor's values are NaN or None."""
    return np.equal(values, _NONE) if is_category(values) else np.isnan(values)


def take(factors: Factors, rows: np.ndarray) -> Factors:
    """The records at `rows`, which are positions or a mask."""
    return {name: values[rows] for name, values in factors.items()}


def without(factors: Factors, names: Iterable[str]) -> Factors:
    """With these factors unknown."""
    unknown = {name: None if is_category(factors[name]) else np.nan for name in names}
    return factors | {name: np.full(len(factors[name]), blank) for name, blank in unknown.items()}


def _key(category: object) -> str | None:
    return None if category is None else str(category).casefold()


class Factor(Fitted):
    name: str
    # For a category: the known ones, commonest first. The first `columns` get a column each.
    levels: list[str] | None = None
    columns: int = 0
    is_logarithmic: bool = False
    centre: float = 0
    scale: float = 1
    low: float = 0
    high: float = 0

    @classmethod
    def fit(cls, name: str, values: np.ndarray, most_levels: int) -> Self | None:
        """None for a factor that tells nothing: constant, nearly always missing, or a label for each row."""
        known = values[~is_missing(values)]
        if is_category(values):
            counts = Counter(filter(None, map(_key, known))).most_common(20_000)
            columns = min(sum(count >= 3 for _, count in counts), most_levels)
            is_telling = columns > 0 and (len(counts) > 1 or len(known) <= len(values) - 3)
            return (
                cls(name=name, levels=[level for level, _ in counts], columns=columns) if is_telling else None
            )
        if len(known) < 5 or not np.ptp(known):
            return None
        is_logarithmic = bool(known.min() > 0 and (name in _SIZES or known.max() > 50 * np.median(known)))
        scaled = np.log(known) if is_logarithmic else known
        return cls(
            name=name,
            is_logarithmic=is_logarithmic,
            centre=np.median(scaled),
            scale=scaled.std(),
            low=known.min(),
            high=known.max(),
        )

    @cached_property
    def _positions(self) -> dict[str | None, int]:
        return {level: position for position, level in enumerate(self.levels or [])} | {None: -1}

    def numbers(self, values: np.ndarray) -> FloatArray:
        """Standardised, or a category's position; NaN where missing, and -2 for a category never seen."""
        if self.levels is not None:
            positions = {value: self._positions.get(_key(value), -2) for value in set(values)}
            codes = np.fromiter(map(positions.__getitem__, values), float, len(values))
            return np.where(codes == -1, np.nan, codes)
        scaled = np.log(np.maximum(values, self.low / 1e3)) if self.is_logarithmic else values
        return (scaled - self.centre) / self.scale


class Encoder(Fitted):
    factors: list[Factor]

    @classmethod
    def fit(cls, factors: Factors, names: Sequence[str] | None = None, most_levels: int = 40) -> Self:
        """For those of `names`, by default all, that tell something."""
        fitted = (
            Factor.fit(name, factors[name], most_levels) for name in (factors if names is None else names)
        )
        return cls(factors=[factor for factor in fitted if factor])

    @property
    def names(self) -> list[str]:
        return [factor.name for factor in self.factors]

    def numbers(self, factors: Factors) -> FloatArray:
        """Shape (records, factors), each as `Factor.numbers` gives it."""
        columns = [factor.numbers(factors[factor.name]) for factor in self.factors]
        return np.array(columns).reshape(len(columns), len(factors["year"])).T

    def design(self, numbers: FloatArray) -> tuple[FloatArray, IntArray]:
        """Columns without NaN, with categories one-hot; and the factor that each belongs to.

        From `numbers`, shape (records, factors), it gives shapes (records, columns) and (columns,).
        """
        columns = numbers.T[:, :, None]
        parts = [
            filled if factor.levels is None else column == np.arange(factor.columns)
            for factor, column, filled in zip(self.factors, columns, np.nan_to_num(columns), strict=True)
        ]
        owners = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts]).astype(np.int64)
        return np.hstack([np.empty((len(numbers), 0)), *parts]), owners
