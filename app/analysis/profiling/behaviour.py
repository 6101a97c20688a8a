"""What a channel's readings say of it. Each array holds window means, with NaN for gaps."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from app.analysis.core.grid import Grid, rows_in
from app.arrays import FloatArray

_LEAST_READINGS = 24
# In °C, and then in °F and K.
_WEATHER = ((-45, 75), (-49, 167), (228, 348))
# Thermometers on one bridge agree this well in their level, their swing and their course.
_LEVEL_DEGREES, _SWING_RATIO, _CORRELATION = 7, 4, 0.5
_COPIED_SHARE, _COPY_ERROR = 0.8, 0.02


def known(values: FloatArray) -> FloatArray:
    return values[~np.isnan(values)]


def _usual_range(values: FloatArray) -> FloatArray:
    """The 5%, 50% and 95% points."""
    return np.quantile(known(values), [0.05, 0.5, 0.95])


def could_be_temperature(values: FloatArray, scales: int = len(_WEATHER)) -> bool:
    """Also if it read ohms for a while. `scales=1` asks for °C."""
    read = known(values)
    return not len(read) or any(
        np.mean((read > low) & (read < high)) > 0.5 for low, high in _WEATHER[:scales]
    )


def could_be_natural_frequency(values: FloatArray) -> bool:
    """A vibrating wire sings at hundreds of hertz, and a bridge at a few, which hardly vary."""
    if not len(known(values)):
        return False
    low, middle, high = _usual_range(values)
    return bool(0 < middle < 200 and high - low < 0.3 * middle)


def quantity_by_shape(values: FloatArray, step: int, interval: int) -> str | None:
    """The quantities that give themselves away without a name. Both lengths of time are in nanoseconds."""
    if (rows := round(interval / step)) > 1:
        # So that the windows between its readings are no gaps.
        values = np.fmax.reduce(values[: len(values) // rows * rows].reshape(-1, rows), axis=1)
        step *= rows
    read = known(values)
    if len(read) < _LEAST_READINGS:
        return None
    moves, (low, middle, high) = np.diff(read), _usual_range(values)
    if np.mean(moves >= 0) > 0.98 and np.mean(moves > 0) > 0.1 and np.all(np.round(2 * read, 6) % 1 == 0):
        return "counter"
    if 2 <= len(np.unique(read)) <= 4 and np.all(read % 1 == 0):
        return "status"
    if read.min() > -0.01 * read.max():
        is_resting = read < 0.02 * np.quantile(read, 0.99) + 1e-12
        comes_and_goes = np.sum(np.diff(is_resting)) >= 6
        is_daily = _is_daily(values, rows_in(24, step))
        if comes_and_goes and is_daily and is_resting.mean() > 0.25 and high > 100:
            return "sunshine"
        if is_daily and high > 2.5 * low:
            return "traffic"
        if comes_and_goes and is_resting.mean() > 0.5:
            return "rain"
    if read.max() <= 100.5 and low > 5 and high > 65 and high - low > 20:
        return "humidity"
    # A lead battery that a panel charges.
    return "battery" if 11.5 < low < middle < high < 14.8 and np.mean(moves <= 0) > 0.65 else None


def _is_daily(values: FloatArray, day: int) -> bool:
    """Whether it falls back to the same floor each night, which the weather's cycle doesn't."""
    days = values[: len(values) // day * day].reshape(-1, day)
    days = days[np.mean(np.isnan(days), axis=1) < 0.2]
    if day < 6 or len(days) < 4 or not _lagged_correlation(values, day) > 0.5:
        return False
    return bool(np.std(np.nanmin(days, axis=1)) < 0.05 * np.ptp(_usual_range(values)))


def is_slow(values: FloatArray) -> bool:
    """Whether each reading tells of the next, as a structure's movement does and noise doesn't."""
    read = known(values)
    if len(read) < _LEAST_READINGS:
        return False
    return _lagged_correlation(np.clip(read, *np.quantile(read, [0.01, 0.99])), 1) > 0.5


def _lagged_correlation(values: FloatArray, lag: int) -> float:
    pairs = pd.DataFrame({"earlier": values[:-lag], "later": values[lag:]})
    return float(pairs.corr(min_periods=_LEAST_READINGS // 2).to_numpy()[0, 1])


def unnamed_thermometers(grid: Grid, candidates: list[str], named: list[str]) -> list[str]:
    """Those that read alike, in a range that is usual for the weather in °C.

    Beside `named` thermometers they must also follow those, and closely.
    """
    (coldest, hottest), degrees = _WEATHER[0], {}
    for name in candidates + named:
        values = grid.columns[name]
        if len(known(values)) >= _LEAST_READINGS and could_be_temperature(values, scales=1):
            degrees[name] = np.where((values > coldest) & (values < hottest), values, np.nan)
    ranges = {name: _usual_range(values) for name, values in degrees.items()}
    sound = [name for name in degrees if np.ptp(ranges[name]) > 2]
    anchors = [name for name in sound if name in named]
    if not sound or (named and not anchors) or len(candidates + named) < 2:
        return []
    correlations = pd.DataFrame(degrees).corr(min_periods=_LEAST_READINGS)
    closeness, least = (3, 0.9) if anchors else (1, _CORRELATION)

    def alike(centre: str) -> list[str]:
        low, middle, high = ranges[centre]
        return [
            name
            for name in sound
            if correlations[centre][name] > least
            and abs(ranges[name][1] - middle) < _LEVEL_DEGREES / closeness
            and 1 / _SWING_RATIO < np.ptp(ranges[name]) / (high - low) < _SWING_RATIO
        ]

    if anchors:
        followers = {name for anchor in anchors for name in alike(anchor)}
        return [name for name in candidates if name in followers]
    # Displacements may read alike too, but mostly about zero. Of equal sets, the milder is the weather.
    mild = [name for name in sound if ranges[name][2] > 5] or sound
    centre = max(mild, key=lambda name: (len(alike(name)), -abs(ranges[name][1] - 15)))
    return alike(centre)


def copies(columns: Mapping[str, FloatArray]) -> Iterator[tuple[str, str]]:
    """Pairs of which one is the other, but for a gain and an offset that may have been reset."""
    names = [name for name, values in columns.items() if len(known(values)) >= _LEAST_READINGS]
    if len(names) < 2:
        return
    moves = [_moves(columns[name]) for name in names]
    directions = np.sign(np.nan_to_num(moves)).astype(np.float32)
    shared = np.abs(directions) @ np.abs(directions).T
    agree = (np.abs(directions @ directions.T) > _COPIED_SHARE * shared) & (shared >= _LEAST_READINGS)
    for one, other in zip(*np.nonzero(np.triu(agree, 1)), strict=True):
        is_moving = np.abs(moves[one]) + np.abs(moves[other]) > 0
        own, theirs = moves[one][is_moving], moves[other][is_moving]
        gain = np.median(own[theirs != 0] / theirs[theirs != 0])
        usual = np.median(np.abs(own))
        is_copied = np.abs(own - gain * theirs) <= _COPY_ERROR * usual
        # One of the two may have had its wild readings mended.
        is_tame = np.maximum(np.abs(own), np.abs(gain * theirs)) <= 100 * usual
        if usual and np.mean(is_copied[is_tame]) > _COPIED_SHARE:
            yield names[one], names[other]


def _moves(values: FloatArray) -> FloatArray:
    """At each reading, its change since the one before."""
    rows, moves = np.flatnonzero(~np.isnan(values)), np.full(len(values), np.nan)
    moves[rows[1:]] = np.diff(values[rows])
    return moves


def spread_in_moves(values: FloatArray) -> float:
    """The σ of all readings, in usual moves. A zero that was reset makes it far larger."""
    moves = np.abs(np.diff(known(values)))
    return float(known(values).std() / np.median(moves[moves > 0]))
