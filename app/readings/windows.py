"""Totals per window of time, which add up across blocks and into longer windows."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from app.arrays import FloatArray, IntArray
from app.durations import MINUTE

Stat = Literal["mean", "min", "max", "rms", "count", "sum", "std"]
Totals = NDArray[np.void]
# Windows' length (ns) on a grid from 1970; or, where their lengths differ, the instants at which they begin.
Step = int | IntArray

SUMMARY_STEP = 10 * MINUTE
TOTALS = np.dtype(
    [("start", "<i8"), ("count", "<i8"), ("sum", "<f8"), ("squares", "<f8"), ("min", "<f8"), ("max", "<f8")]
)


def _firsts(starts: IntArray) -> IntArray:
    return np.flatnonzero(np.concatenate(([True], starts[1:] != starts[:-1])))


def _starts(times: IntArray, step: Step) -> IntArray:
    return (
        step[step.searchsorted(times, "right") - 1] if isinstance(step, np.ndarray) else times // step * step
    )


def total(times: IntArray, values: FloatArray, step: Step) -> Totals:
    """Totals per window of `step` (ns) that has values. `times` (ns, rising) and `values` have shape (n,)."""
    if not len(times):
        return np.empty(0, TOTALS)
    if not isinstance(step, np.ndarray) and (times[-1] - times[0]) // step < len(times) // 100:
        # Looking up a few edges is quicker than dividing every time.
        firsts = np.unique(times.searchsorted(np.arange(times[0] // step, times[-1] // step + 1) * step))
    else:
        firsts = _firsts(_starts(times, step))
    totals = np.empty(len(firsts), TOTALS)
    totals["start"] = _starts(times[firsts], step)
    totals["count"] = np.diff(firsts, append=len(times))
    with np.errstate(over="ignore", invalid="ignore"):
        totals["sum"] = np.add.reduceat(values, firsts)
        totals["squares"] = np.add.reduceat(values**2, firsts)
    totals["min"] = np.minimum.reduceat(values, firsts)
    totals["max"] = np.maximum.reduceat(values, firsts)
    return totals


def joined(parts: Sequence[Totals]) -> Totals:
    return np.concatenate([*parts, np.empty(0, TOTALS)])


def combine(parts: Sequence[Totals], step: Step) -> Totals:
    """Totals for windows of `step` (ns), in time order, from those of windows that lie within them."""
    rows = joined(parts)
    rows["start"] = _starts(rows["start"], step)
    if (np.diff(rows["start"]) > 0).all():
        return rows
    rows = rows[np.argsort(rows["start"], kind="stable")]
    firsts = _firsts(rows["start"])
    totals = rows[firsts]
    for name in ("count", "sum", "squares"):
        totals[name] = np.add.reduceat(rows[name], firsts)
    totals["min"] = np.minimum.reduceat(rows["min"], firsts)
    totals["max"] = np.maximum.reduceat(rows["max"], firsts)
    return totals


def statistic(totals: Totals, stat: Stat) -> FloatArray:
    """One value a window, shape (windows,). `std` is the population's."""
    if stat == "mean":
        # Equal values must give exactly that value, or rounding would hide a stuck sensor.
        return np.where(totals["min"] == totals["max"], totals["min"], totals["sum"] / totals["count"])
    if stat == "std":
        return np.sqrt(np.maximum(totals["squares"] / totals["count"] - statistic(totals, "mean") ** 2, 0))
    if stat == "rms":
        return np.sqrt(totals["squares"] / totals["count"])
    return totals[stat].astype(np.float64)


def on_grid(totals: Totals, stat: Stat, rows: IntArray, length: int) -> FloatArray:
    """`stat` for `length` windows, where `rows` places the totals. An empty one is NaN, or counts 0."""
    column = np.full(length, 0.0 if stat == "count" else np.nan)
    column[rows] = statistic(totals, stat)
    return column
