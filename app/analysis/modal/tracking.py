"""Telling which of a window's modes is which, by frequency and shape.

Windows are matched to fixed references, not to each other, so they can be analysed in any order.
"""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from app.analysis.modal.picking import Mode
from app.arrays import FloatArray

# Frost and damage move a mode this far; a neighbour rarely has the same shape too.
_FARTHEST = 0.18
_NEAR, _PROMINENCE_CHANGE = 0.025, 5
_LEAST_MAC = 0.75
_TRACKED_SHARE = 0.3
_FORBIDDEN = 1e6
# Under this, a mode is not another one that damage has changed.
_OTHER_SHAPE = 0.5

Band = tuple[float, float]
_ANY: Band = (0, np.inf)


class Reference(BaseModel):
    frequency_hz: float
    shape: list[float | None]
    prominence: float

    def mac(self, shape: FloatArray) -> float:
        """The modal assurance criterion with a shape, (channels,), over the channels that both have."""
        own = np.array(self.shape, float)
        both = ~np.isnan(own + shape)
        a, b = own[both], shape[both]
        return float((a @ b) ** 2 / ((a @ a) * (b @ b) + 1e-300))

    def on_sensors(self, own: Sequence[str], others: Sequence[str]) -> "Reference":
        """With its shape, measured at `own`, in the order of `others`."""
        entries = dict(zip(own, self.shape, strict=True))
        return self.model_copy(update={"shape": [entries.get(sensor) for sensor in others]})

    def lies_in(self, band_hz: Band) -> bool:
        return band_hz[0] <= self.frequency_hz <= band_hz[1]


def assign(references: Sequence[Reference], modes: Sequence[Mode], band_hz: Band = _ANY) -> dict[int, Mode]:
    """The mode for each reference's position, where one fits. References outside the band get none."""
    from scipy.optimize import linear_sum_assignment

    costs = np.full((len(references), len(modes)), _FORBIDDEN)
    for row, reference in enumerate(references):
        for column, mode in enumerate(modes if reference.lies_in(band_hz) else ()):
            moved = abs(np.log(mode.frequency_hz / reference.frequency_hz))
            likeness = reference.mac(mode.shape)
            # A mode that has moved far is believed only if it stands out about as much as it did.
            is_alike = 1 / _PROMINENCE_CHANGE < mode.prominence / reference.prominence < _PROMINENCE_CHANGE
            if moved < (_FARTHEST if is_alike else _NEAR) and likeness > _LEAST_MAC:
                costs[row, column] = (moved / _FARTHEST) ** 2 + (1 - likeness) / (1 - _LEAST_MAC)
    rows, columns = linear_sum_assignment(costs)
    return {
        row: modes[column]
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True)
        if costs[row, column] < _FORBIDDEN
    }


def mean_shape(shapes: FloatArray) -> list[float | None]:
    """The mean of mode shapes, (modes, channels), whose signs are arbitrary. Its largest entry is 1."""
    known = np.nan_to_num(shapes)
    counts = np.isfinite(shapes).sum(axis=0)
    mean = np.where(known @ known[0] < 0, -1, 1) @ known / np.maximum(counts, 1)
    scaled = (mean / mean[np.abs(mean).argmax()]).round(4)
    return [entry if count else None for entry, count in zip(scaled.tolist(), counts, strict=True)]


def find_references(windows: Sequence[Sequence[Mode]], share: float = _TRACKED_SHARE) -> list[Reference]:
    """The modes that recur in this share of the windows, by rising frequency."""

    def summary(modes: list[Mode]) -> Reference:
        hz, prominence = np.median([(mode.frequency_hz, mode.prominence) for mode in modes], axis=0)
        return Reference(
            frequency_hz=hz, prominence=prominence, shape=mean_shape(np.array([mode.shape for mode in modes]))
        )

    groups: list[list[Mode]] = []
    # Full windows first, so that modes which occur together are known to be different ones.
    for modes in sorted(windows, key=len, reverse=True):
        matched = assign([summary(group) for group in groups], modes)
        for position, mode in matched.items():
            groups[position].append(mode)
        groups += [[mode] for mode in modes if not any(mode is taken for taken in matched.values())]
    least = max(share * len(windows), min(len(windows), 2))
    references = [summary(group) for group in groups if len(group) >= least]
    return sorted(references, key=lambda reference: reference.frequency_hz)


def further_references(
    references: Sequence[Reference],
    windows: Sequence[Sequence[Mode]],
    band_hz: Band,
    share: float = _TRACKED_SHARE,
) -> list[Reference]:
    """The modes that recur besides these references, by rising frequency."""
    matches = [assign(references, modes, band_hz) for modes in windows]
    untracked = [
        [mode for mode in modes if not any(mode is taken for taken in matched.values())]
        for modes, matched in zip(windows, matches, strict=True)
    ]

    def is_new(candidate: Reference) -> bool:
        """One that resembles a tracked mode must be seen beside it, or it would take that mode's windows."""
        shape = np.array(candidate.shape, float)
        beside = [
            matched for matched, modes in zip(matches, untracked, strict=True) if assign([candidate], modes)
        ]
        return all(
            2 * sum(position in matched for matched in beside) > len(beside)
            for position, reference in enumerate(references)
            if abs(np.log(candidate.frequency_hz / reference.frequency_hz)) < _FARTHEST
            and reference.mac(shape) > _OTHER_SHAPE
        )

    return list(filter(is_new, find_references(untracked, share)))


def completed(
    references: Sequence[Reference], windows: Sequence[Sequence[Mode]], band_hz: Band
) -> list[Reference]:
    """The references, with their shapes taken anew where they lack a sensor that these windows have."""
    matches = [assign(references, modes, band_hz) for modes in windows]
    result = list(references)
    for position, reference in enumerate(references):
        shapes = [matched[position].shape for matched in matches if position in matched]
        if shapes and (shape := mean_shape(np.array(shapes))).count(None) < reference.shape.count(None):
            result[position] = reference.model_copy(update={"shape": shape})
    return result
