"""Columns that let a regression bend: smooth curves for deflection, and knees for frequency."""

from functools import cache
from typing import ClassVar, Self

import numpy as np

from app.analysis.core.artifacts import Fitted
from app.analysis.core.components import Projection
from app.analysis.core.trailing import exponential_mean, reach
from app.arrays import FloatArray

_CURVED_COMPONENTS = 3
_KNOT_QUANTILES = (0.1, 0.25, 0.5, 0.75)
# Asphalt stiffens as it freezes through, which a thermometer shows at about, not exactly, 0 °C.
_FROST_KNOTS = (0.0, -2.0, 2.0)
_LEAST_FROST_ROWS = 24
_pairs = cache(np.triu_indices)


class Curves(Fitted):
    """Products of the leading temperature components."""

    label: ClassVar[str] = "curves"
    look_back: ClassVar[int] = 0

    leading: Projection
    low: FloatArray
    high: FloatArray

    @classmethod
    def fit(cls, known: FloatArray, thermometers: int, traffic: int, memory_rows: float) -> Self:
        """From whole rows of inputs, shape (rows, channels). Only the thermometers count."""
        temperatures = known[:, :thermometers]
        leading = Projection.principal(temperatures, _CURVED_COMPONENTS).standardised(temperatures)
        scores = leading(temperatures)
        return cls(leading=leading, low=scores.min(axis=0), high=scores.max(axis=0))

    @property
    def essential(self) -> int:
        """How many of the first columns every candidate gets."""
        return 0

    def __call__(self, inputs: FloatArray) -> FloatArray:
        """Shape (rows, channels) to (rows, pairs of leading components)."""
        scores = self.leading(inputs[:, : len(self.leading.mean)])
        # Outside the trained range a curve goes on along its tangent.
        inside = np.clip(scores, self.low, self.high)
        first, second = _pairs(scores.shape[1])
        a, b = inside[:, first], inside[:, second]
        return (a * scores[:, second] + scores[:, first] * b - a * b) / 2


class Knees(Fitted):
    """Hinges that open toward the cold, so that a hot day never bends the line; and logarithms of traffic."""

    label: ClassVar[str] = "knees"

    thermometers: int
    memory_rows: float
    # Positions among: each thermometer and their mean, then the same again with memory.
    hinged: list[int]
    knots: list[float]
    # Frost may lie in no validation fold, so its hinges can't be left to compete.
    essential: int
    usual_traffic: FloatArray
    scale: float

    @classmethod
    def fit(cls, known: FloatArray, thermometers: int, traffic: int, memory_rows: float) -> Self:
        """From whole rows of inputs, shape (rows, channels): thermometers in °C, then traffic."""
        sources = _temperatures(known, thermometers, memory_rows)
        mean = thermometers
        frost = [
            (i, knot)
            for i in range(sources.shape[1])
            for knot in _FROST_KNOTS[: 3 if i % (mean + 1) == mean else 1]
        ]
        frost = [(i, knot) for i, knot in frost if np.sum(sources[:, i] < min(knot, 0)) >= _LEAST_FROST_ROWS]
        pairs = frost + [(mean, knot) for knot in np.quantile(sources[:, mean], _KNOT_QUANTILES)]
        return cls(
            thermometers=thermometers,
            memory_rows=memory_rows,
            hinged=[i for i, _ in pairs],
            knots=[knot for _, knot in pairs],
            essential=len(frost),
            usual_traffic=np.abs(known[:, thermometers : thermometers + traffic]).mean(axis=0),
            scale=sources[:, mean].std() / 3,
        )

    @property
    def look_back(self) -> int:
        return reach(self.memory_rows)

    def __call__(self, inputs: FloatArray) -> FloatArray:
        """Shape (rows, channels) to (rows, hinges + traffic channels)."""
        hinges = np.maximum(
            self.knots - _temperatures(inputs, self.thermometers, self.memory_rows)[:, self.hinged], 0
        )
        traffic = inputs[:, self.thermometers : self.thermometers + len(self.usual_traffic)]
        return np.hstack([hinges / self.scale, np.log(0.05 + np.abs(traffic) / self.usual_traffic)])


Bends = Curves | Knees


def _temperatures(inputs: FloatArray, thermometers: int, memory_rows: float) -> FloatArray:
    now = np.column_stack([inputs[:, :thermometers], inputs[:, :thermometers].mean(axis=1)])
    return np.hstack([now, exponential_mean(now, memory_rows)]) if memory_rows else now
