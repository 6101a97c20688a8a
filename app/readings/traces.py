"""Series at a size that can be drawn: the values themselves if they fit, and otherwise their envelope."""

from typing import Annotated

import numpy as np
from fastapi import Query
from pydantic import BaseModel, Field

from app.arrays import FloatArray, IntArray
from app.durations import DAY, HOUR, MINUTE, SECOND
from app.readings import windows
from app.readings.store import Stored
from app.readings.windows import Totals

# Each divides a day, and longer ones are whole days. Any other would beat against the daily cycle, and its
# means would show a slow wave that isn't there.
_STEPS = (
    *(count * SECOND // 1000 for count in (1, 2, 5, 10, 20, 50, 100, 200, 500)),
    *(count * SECOND for count in (1, 2, 5, 10, 20, 30)),
    *(count * MINUTE for count in (1, 2, 5, 10, 20, 30)),
    *(count * HOUR for count in (1, 2, 3, 4, 6, 8, 12)),
)
Points = Annotated[int, Query(ge=10, le=10_000, description="About the most points for each series")]


class Trace(BaseModel):
    """Only instants and windows that have a value are listed."""

    every: float | None = Field(description="The windows' length in seconds; null for single values")
    time: list[float] = Field(description="Seconds since 1970, of each value or of its window's middle")
    value: list[float] = Field(description="The value, or its window's mean")
    low: list[float] | None = None
    high: list[float] | None = None


def step_for(span: int, points: int) -> int:
    """The shortest window (ns) that cuts `span` into at most `points`."""
    least = -(-span // points)
    return next((step for step in _STEPS if step >= least), -(-least // DAY) * DAY)


def of_channel(stored: Stored, name: str, step: int, points: int) -> Trace:
    if name in stored.summarised:
        # Only each minute's totals are left of readings that were dropped.
        minutes = -(-step // MINUTE) * MINUTE
        return _envelope(stored.totals(name, minutes), minutes)
    totals = stored.totals(name, step)
    if totals["count"].sum() > points or name in stored.summarised:
        return _envelope(totals, step)
    times, values, _ = stored.values(name)
    return _single(times, values)


def of_values(times: IntArray, values: FloatArray, step: int, points: int) -> Trace:
    """`times` (ns, rising) and `values` have shape (n,). NaN stands for no value."""
    has_value = np.isfinite(values)
    times, values = times[has_value], values[has_value]
    if len(times) <= points:
        return _single(times, values)
    return _envelope(windows.total(times, values, step), step)


def _single(times: IntArray, values: FloatArray) -> Trace:
    return Trace(every=None, time=(times / SECOND).tolist(), value=values.tolist())


def _envelope(totals: Totals, step: int) -> Trace:
    return Trace(
        every=step / SECOND,
        time=((totals["start"] + step // 2) / SECOND).tolist(),
        value=windows.statistic(totals, "mean").tolist(),
        low=totals["min"].tolist(),
        high=totals["max"].tolist(),
    )
