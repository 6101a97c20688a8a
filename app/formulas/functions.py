"""Every operator and function that a formula can use. NaN stands for a missing value."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from app.arrays import FloatArray

_ZERO_CELSIUS = 273.15


@dataclass(frozen=True)
class Function:
    compute: Callable[..., Any]
    # None for any number from two up.
    arguments: int | None = 1
    takes_missing: bool = False

    def __call__(self, *arguments: FloatArray) -> FloatArray:
        """The arguments are scalars, or have one shape. What is undefined or infinite comes out missing."""
        with np.errstate(all="ignore"):
            result = np.asarray(self.compute(*arguments), float)
        is_known = np.isfinite(result)
        if not self.takes_missing:
            for argument in arguments:
                is_known = is_known & ~np.isnan(argument)
        return np.where(is_known, result, np.nan)


def _choose(condition: FloatArray, then: FloatArray, otherwise: FloatArray) -> FloatArray:
    return np.where(np.isnan(condition), np.nan, np.where(condition != 0, then, otherwise))


def _first_known(*values: FloatArray) -> FloatArray:
    return reduce(lambda first, second: np.where(np.isnan(first), second, first), values)


def _steinhart_hart(ohms: FloatArray, a: FloatArray, b: FloatArray, c: FloatArray) -> FloatArray:
    """A thermistor's temperature in °C."""
    logarithm = np.log(np.where(ohms > 0, ohms, np.nan))
    return 1 / (a + b * logarithm + c * logarithm**3) - _ZERO_CELSIUS


FUNCTIONS = {
    "abs": Function(np.abs),
    "sqrt": Function(np.sqrt),
    "exp": Function(np.exp),
    "ln": Function(np.log),
    "log": Function(np.log),
    "log10": Function(np.log10),
    "sin": Function(np.sin),
    "cos": Function(np.cos),
    "tan": Function(np.tan),
    "asin": Function(np.arcsin),
    "acos": Function(np.arccos),
    "atan": Function(np.arctan),
    "atan2": Function(np.arctan2, 2),
    "hypot": Function(np.hypot, 2),
    "degrees": Function(np.degrees),
    "radians": Function(np.radians),
    "floor": Function(np.floor),
    "round": Function(np.rint),
    "min": Function(lambda *values: reduce(np.minimum, values), None),
    "max": Function(lambda *values: reduce(np.maximum, values), None),
    "mean": Function(lambda *values: sum(values) / len(values), None),
    "if": Function(_choose, 3, takes_missing=True),
    "where": Function(_choose, 3, takes_missing=True),
    "coalesce": Function(_first_known, None, takes_missing=True),
    "steinhart_hart": Function(_steinhart_hart, 4),
    "digits": Function(lambda hertz: hertz**2 / 1_000),
}

# With how tightly each binds.
COMPARISON, POWER = 4, 8
INFIX = {
    "or": (1, Function(np.logical_or, 2)),
    "and": (2, Function(np.logical_and, 2)),
    "<": (COMPARISON, Function(np.less, 2)),
    "<=": (COMPARISON, Function(np.less_equal, 2)),
    ">": (COMPARISON, Function(np.greater, 2)),
    ">=": (COMPARISON, Function(np.greater_equal, 2)),
    "==": (COMPARISON, Function(np.equal, 2)),
    "!=": (COMPARISON, Function(np.not_equal, 2)),
    "+": (5, Function(np.add, 2)),
    "-": (5, Function(np.subtract, 2)),
    "*": (6, Function(np.multiply, 2)),
    "/": (6, Function(np.divide, 2)),
    "%": (6, Function(np.mod, 2)),
    "^": (POWER, Function(np.power, 2)),
    "**": (POWER, Function(np.power, 2)),
}
PREFIX = {
    "not": (3, Function(np.logical_not)),
    "-": (7, Function(np.negative)),
    "+": (7, Function(np.positive)),
}
