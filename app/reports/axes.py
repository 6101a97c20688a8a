"""A chart's axes: where values fall, and ticks that can be told apart."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from app.arrays import FloatArray
from app.formats.instants import parse_zone

Ticks = list[tuple[float, str]]

_HOUR, _DAY = 3_600, 86_400
# Seconds between ticks, and pandas' name for that on a local clock.
_TIME_STEPS = [(60 * n, f"{n}min") for n in (1, 10, 30)] + [(_HOUR * n, f"{n}h") for n in (1, 3, 6, 12)]
_TIME_STEPS += [(_DAY * n, f"{n}D") for n in (1, 2, 3, 7, 14)]
_TIME_STEPS += [(30 * _DAY, "MS"), (91 * _DAY, "QS"), *((365 * _DAY * n, f"{n}YS") for n in (1, 2, 5, 20))]


@dataclass(frozen=True)
class Axis:
    """Maps `low` to the position `start`, and `high` to `end`."""

    low: float
    high: float
    start: float
    end: float
    is_log: bool = False

    def place(self, values: FloatArray | float) -> FloatArray:
        """NaN for what a logarithmic axis can't show."""
        points = np.append(values, [self.low, self.high])
        if self.is_log:
            points = np.log10(np.where(points > 0, points, np.nan))
        low, high = points[-2:]
        return self.start + (points[:-2] - low) / (high - low) * (self.end - self.start)


def limits(values: FloatArray, is_log: bool, margin: float) -> tuple[float, float]:
    """A range that holds the values, wider by the share `margin` at each end."""
    values = values[np.isfinite(values) & (values > 0 if is_log else True)]
    if not len(values):
        return 1, 10
    low, high = (np.log10 if is_log else np.asarray)([values.min(), values.max()])
    extra = (
        margin * (high - low) if high - low > 1e-12 * abs(high) else max(abs(high) / 100, 0.5 * (not high))
    )
    return (10 ** (low - extra), 10 ** (high + extra)) if is_log else (low - extra, high + extra)


def number_ticks(axis: Axis, most: int) -> Ticks:
    if axis.is_log and axis.high / axis.low >= 10:
        decades = range(math.floor(math.log10(axis.low)), math.ceil(math.log10(axis.high)) + 1)
        digits = (1, 3) if len(decades) <= 4 else (1,)
        values = [digit * 10.0**decade for decade in decades for digit in digits]
        values = [value for value in values if axis.low <= value <= axis.high]
        return [(value, _brief(value)) for value in values[:: len(values) // (most + 1) + 1]]
    rough = (axis.high - axis.low) / most
    decade = 10.0 ** math.floor(math.log10(rough))
    step = next(digit * decade for digit in (1, 2, 5, 10) if digit * decade >= rough)
    values = [n * step for n in range(math.ceil(axis.low / step), math.floor(axis.high / step) + 1)]
    if step >= 10_000 or max(-axis.low, axis.high) < 1e-4:
        return [(value, _brief(value)) for value in values]
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    return [(value, f"{value:.{decimals}f}") for value in values]


def _brief(value: float) -> str:
    for size, suffix in ((1e9, "bn"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1e13:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"


@lru_cache(maxsize=16)
def time_ticks(low: float, high: float, zone: str, most: int) -> Ticks:
    """For seconds since 1970, at round times of the zone's clock."""
    step, frequency = next((each for each in _TIME_STEPS if (high - low) / each[0] <= most), _TIME_STEPS[-1])
    clock = parse_zone(zone)
    first, last = (pd.Timestamp(at, unit="s", tz=clock).tz_localize(None) for at in (low, high))
    local = pd.date_range(first.normalize(), last, freq=frequency)
    times = local.tz_localize(clock, ambiguous="NaT", nonexistent="shift_forward").dropna()
    return [(time.timestamp(), _time_label(time, step)) for time in times if low <= time.timestamp() <= high]


def _time_label(time: pd.Timestamp, step: int) -> str:
    if step >= 365 * _DAY:
        return str(time.year)
    if step >= 30 * _DAY:
        return f"{time:%b %Y}"
    return f"{time:%H:%M}" if step < _DAY and (time.hour or time.minute) else f"{time.day} {time:%b}"
