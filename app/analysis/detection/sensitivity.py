"""A version's measure of itself: the smallest change, added to held-out residuals, that it finds."""

import numpy as np
from pydantic import BaseModel, Field

from app.analysis.detection.limits import Limits
from app.arrays import FloatArray
from app.durations import DAY, HOUR

_ONSETS = 25
_DRIFT_SPANS = 7
_FOUND_SHARE = 0.9


class Sensitivity(BaseModel):
    smallest_step: float = Field(description="In the target's unit; found 9 times in 10")
    step_found_after_hours: float = Field(description="The median time to its first flag")
    smallest_drift_per_day: float = Field(description="Found 9 times in 10 within a week")
    drift_found_after_hours: float


def measure_sensitivity(limits: Limits, residual: FloatArray, step: int) -> Sensitivity:
    """A change is found if most rows of the trial's last day are flagged."""
    residual = residual[~np.isnan(residual)]
    span = max(round(limits.usual_count), 2)
    row_length = step * limits.span / span
    dense = limits.model_copy(update={"span": span})
    step_size, step_rows = _smallest(dense, residual, np.ones(2 * span))
    drift_size, drift_rows = _smallest(
        dense, residual, np.arange(1, _DRIFT_SPANS * span + 1) * row_length / DAY
    )
    return Sensitivity(
        smallest_step=step_size,
        step_found_after_hours=step_rows * row_length / HOUR,
        smallest_drift_per_day=drift_size,
        drift_found_after_hours=drift_rows * row_length / HOUR,
    )


def _smallest(limits: Limits, residual: FloatArray, shape: FloatArray) -> tuple[float, float]:
    """The least multiple of `shape` that is found, upward and downward; and the rows to its first flag."""
    span = limits.span
    onsets = np.linspace(0, len(residual), _ONSETS, endpoint=False).astype(int)
    trials = residual.take(np.arange(-span, len(shape))[:, None] + onsets, mode="wrap")
    trials = np.hstack([trials, -trials])
    change = np.concatenate([np.zeros(span), shape])[:, None]

    def flags(size: float) -> np.ndarray:
        return limits.judge(trials + size * change, np.zeros_like(trials)).either[span:]

    low = 0.0
    high = (limits.row_sigmas * limits.sigma + np.abs(residual).max()) * 1.01 / shape[-span]
    while high - low > 0.01 * high > 1e-6 * limits.sigma:
        middle = (low + high) / 2
        is_found = np.mean(flags(middle)[-span:].mean(axis=0) > 0.5) >= _FOUND_SHARE
        low, high = (low, middle) if is_found else (middle, high)
    flagged = flags(high)
    return float(high), float(np.median(flagged.argmax(axis=0)[flagged.any(axis=0)]) + 1)
