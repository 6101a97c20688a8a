"""Limiting a record to the band that is analysed."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from app.arrays import FloatArray

# Of the low-pass filter, in samples of its output.
_HALF_LENGTH = 10


def prepare(
    channels: Iterable[FloatArray], rate_hz: float, band_hz: tuple[float, float]
) -> tuple[FloatArray, float]:
    """Channels of equal length, limited to about the band, shape (channels, samples); and their new rate."""
    from scipy.signal import sosfilt

    # The band ends below the filter's slope, so that its modes keep their frequencies.
    factor = max(int(rate_hz / (2.5 * band_hz[1])), 1)
    record = np.array([decimate(channel, factor) if factor > 1 else channel for channel in channels])
    rate_hz /= factor
    return sosfilt(_drift_filter(band_hz[0] / 2, rate_hz), record - record[:, :1]), rate_hz


def decimate(values: FloatArray, factor: int) -> FloatArray:
    """SciPy's `resample_poly(values, 1, factor, padtype="line")` for shape (samples,), but faster.

    The values are cut into runs as long as the filter, so that filtering is two products of matrices.
    """
    own, following = _low_pass(factor)
    lead, runs = _HALF_LENGTH * factor, -(-len(values) // len(own)) + 1
    slope = (values[-1] - values[0]) / (len(values) - 1)
    before, after = np.arange(-lead, 0), np.arange(len(values), runs * len(own) - lead)
    cut = np.concatenate([values[0] + slope * before, values, values[0] + slope * after]).reshape(runs, -1)
    return (cut[:-1] @ own + cut[1:] @ following).ravel()[: -(-len(values) // factor)]


@lru_cache(maxsize=4)
def _low_pass(factor: int) -> list[FloatArray]:
    """What a run's samples, and the next run's, add to each of the run's outputs. Each (samples, outputs)."""
    from scipy.signal import firwin

    outputs = 2 * _HALF_LENGTH
    taps = firwin(outputs * factor + 1, 1 / factor, window=("kaiser", 5.0))
    weights = np.zeros((2 * outputs * factor, outputs))
    for output in range(outputs):
        weights[output * factor :][: len(taps), output] = taps
    return np.split(weights, 2)


@lru_cache(maxsize=16)
def _drift_filter(corner_hz: float, rate_hz: float) -> FloatArray:
    from scipy.signal import butter

    return butter(2, corner_hz, "highpass", fs=rate_hz, output="sos")
