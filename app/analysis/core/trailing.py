"""Filters along the first axis that look only back, and only so far.

A row's result is therefore the same wherever the array starts, given that many rows before it.
"""

from collections.abc import Callable

import numpy as np

from app.arrays import BoolArray, FloatArray, IntArray, take_rows, whole_rows

# An exponential mean is cut off where its weights have fallen to 2%.
TIME_CONSTANTS = 4
# Channels are filtered in groups that fit the processor's cache.
_CACHED_VALUES = 2**16
_PIECE_ROWS = 2**15


def _row_numbers(like: np.ndarray) -> IntArray:
    return np.arange(len(like)).reshape(-1, *[1] * (like.ndim - 1))


def in_pieces(
    trailing: Callable[[FloatArray], FloatArray],
    values: FloatArray,
    rows: IntArray,
    look_back: int,
    piece_rows: int | None = None,
) -> FloatArray:
    """`trailing(values)[rows]`, shape (len(rows), k), for rising rows and with little memory."""
    pieces = []
    for own in np.split(rows, np.flatnonzero(np.diff(rows // (piece_rows or _PIECE_ROWS))) + 1):
        first = max(own[0] - look_back, 0)
        pieces.append(take_rows(trailing(values[first : own[-1] + 1]), own - first).T)
    return np.hstack(pieces).T


def trailing_sum(values: np.ndarray, span: int) -> FloatArray:
    """The sum over each row and the `span` − 1 before it. Keeps the shape; takes no NaN."""
    sums = np.cumsum(values, axis=0, dtype=np.float64)
    sums[span:] -= sums[:-span].copy()
    return sums


def trailing_mean(values: FloatArray, span: int) -> tuple[FloatArray, FloatArray]:
    """The mean of the values in the last `span` rows, NaN if there are none; and how many there are.

    Both have the shape of `values`, (rows,) or (rows, channels).
    """
    known = ~np.isnan(values)
    counts = trailing_sum(known, span)
    return trailing_sum(np.where(known, values, 0), span) / np.where(counts > 0, counts, np.nan), counts


def reach(time_constant: float) -> int:
    """How many rows an exponential mean covers, for a time constant in rows."""
    return int(np.ceil(TIME_CONSTANTS * time_constant))


def exponential_mean(values: FloatArray, time_constant: float) -> FloatArray:
    """The exponentially weighted mean up to each row, for a time constant in rows.

    `values` and the result have shape (rows, channels). A row is either whole or all NaN, and NaN rows stay
    NaN.
    """
    from scipy.signal import lfilter  # Half a second that the server needn't spend on starting.

    decay, span = np.exp(-1 / time_constant), reach(time_constant)

    def weighted_sum(series: FloatArray) -> FloatArray:
        # Filtering along a contiguous last axis is several times faster.
        sums = lfilter([1.0], [1.0, -decay], series)
        sums[..., span:] -= decay**span * sums[..., :-span]
        return sums

    known = whole_rows(values)
    weights = np.where(known, weighted_sum(known.astype(np.float64)), np.nan)
    means = np.empty(values.shape[::-1])
    together = _CACHED_VALUES // max(len(values), 1) + 1
    for first in range(0, len(means), together):
        some = values.T[first : first + together]
        np.divide(weighted_sum(np.where(known, some, 0)), weights, out=means[first : first + together])
    return means.T


def rows_since(happened: BoolArray) -> IntArray:
    """Rows since the last true one, in the same shape. Before the first, they count from row −1."""
    rows = _row_numbers(happened)
    return rows - np.maximum.accumulate(np.where(happened, rows, -1), axis=0)


def hold(values: FloatArray, rows: IntArray | int) -> FloatArray:
    """Each gap's first `rows` rows take the last value before it. Keeps the shape."""
    missing = np.isnan(values)
    if not missing.any() or not np.any(rows):
        return values
    age = rows_since(~missing)
    source = np.maximum(_row_numbers(values) - age, 0)
    return np.where(age <= rows, np.take_along_axis(values, source, axis=0), np.nan)


def unchanged_for(values: FloatArray) -> IntArray:
    """For how many rows each value has been exactly what it is now. Keeps the shape."""
    changed = np.ones_like(values, dtype=bool)
    changed[1:] = values[1:] != values[:-1]
    return rows_since(changed)
