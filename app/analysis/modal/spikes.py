"""Finding a steady tone on a mode's peak, and taking it out of the record.

The correlations are too short to part the two, so one pole between them would stand for both.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from app.analysis.modal.era import ComplexArray
from app.analysis.modal.picking import SAME_SHAPE, Mode
from app.analysis.modal.settings import ModalSettings
from app.analysis.modal.spectrum import Spectrum
from app.analysis.modal.tones import amplitude_scatter
from app.arrays import FloatArray

# In lines of the spectrum: how far the view around a spike goes, and the half-widths that a spike may have.
_REACH, _HALF_WIDTHS = 64, (2, 4, 7, 11)
_OFFSETS = np.arange(-_REACH, _REACH + 1)
# One column for all the lines, and one for those outside each width of spike.
_COUNTED = np.abs(_OFFSETS)[:, None] > (-1, *_HALF_WIDTHS)
# A narrower peak is itself a spike.
_LEAST_PEAK_HALF_WIDTH = 4
# Over the median of the lines in view. This only saves time; the likelihoods decide.
_LEAST_HEIGHT = 8
# A mode alone reaches this in about one window of 300.
_LEAST_LOG_LIKELIHOOD_RATIO = 11


@dataclass(frozen=True)
class Spike:
    frequency_hz: float
    half_width_lines: int
    spacing_hz: float
    # Of unit length, shape (channels,).
    shape: ComplexArray
    # The power that a line would have here without the spike.
    floor: float

    def stands_on(self, mode: Mode) -> bool:
        """Whether this is on the side of the mode's peak, where it can't be another mode."""
        half_width_hz = mode.damping_ratio * mode.frequency_hz
        farthest_hz = min(5 * half_width_hz, 0.05 * mode.frequency_hz)
        return bool(
            half_width_hz > _LEAST_PEAK_HALF_WIDTH * self.spacing_hz
            and 2 * self.spacing_hz < abs(self.frequency_hz - mode.frequency_hz) < farthest_hz
            and abs(self.shape @ mode.shape) ** 2 > SAME_SHAPE
        )


def find_spikes(spectrum: Spectrum, settings: ModalSettings) -> list[Spike]:
    """The narrow lines in the band that no one resonance explains together with their surroundings."""
    # A Hann window, so that a strong tone's leakage isn't taken for a resonance's shoulders.
    padded = np.pad(spectrum.lines, ((0, 0), (1, 1)))
    tapered = (spectrum.lines - (padded[:, :-2] + padded[:, 2:]) / 2) / np.sqrt(1.5)
    low, high = map(spectrum.line_at, settings.band_hz)
    spikes = []
    for centre in _high_lines(tapered):
        if not max(low, _REACH) <= centre <= min(high, tapered.shape[1] - _REACH - 1):
            continue
        shape = tapered[:, centre] / np.linalg.norm(tapered[:, centre])
        power = np.abs(shape.conj() @ tapered[:, centre + _OFFSETS]) ** 2
        gain, half_width, floor = _best_spike(power, settings.min_damping * centre)
        is_own = np.abs(_OFFSETS) <= half_width
        # If the lines around it are only the same tone's wander, they leave its amplitude steady.
        scatter = amplitude_scatter(shape.conj() @ spectrum.lines[:, centre + _OFFSETS])
        has_company = scatter**2 > power[~is_own].sum() / power.sum() / 12
        if gain > _LEAST_LOG_LIKELIHOOD_RATIO and has_company:
            line = centre + float(np.average(_OFFSETS[is_own], weights=power[is_own]))
            spikes.append(Spike(line * spectrum.spacing_hz, half_width, spectrum.spacing_hz, shape, floor))
    return spikes


def _high_lines(lines: ComplexArray) -> list[int]:
    from scipy.ndimage import median_filter, uniform_filter1d
    from scipy.signal import find_peaks

    power = (lines.real**2 + lines.imag**2).sum(axis=0)
    least = _LEAST_HEIGHT * median_filter(power, _REACH + 1)
    return find_peaks(uniform_filter1d(power, 3), height=least, distance=max(_HALF_WIDTHS))[0].tolist()


@cache
def _resonance_curves() -> tuple[FloatArray, FloatArray, FloatArray]:
    """Spectra of one mode over a floor, for a grid of widths, places and floors.

    Gives their half-widths in lines, shape (curves,); 1 / power, shape (curves, lines); and the sum of
    log(power) over each column of `_COUNTED`.
    """
    grid = np.meshgrid(2 ** np.arange(-2, 6.5, 0.5), np.arange(-4, 4.1, 0.5), 10.0 ** np.arange(-5, 1))
    width, place, floor = (part.reshape(-1, 1) for part in grid)
    centre = place * np.maximum(width, 1)
    # The resonance's integral over each line, blurred as the Hann window blurs it.
    edges = np.arange(-_REACH - 1.5, _REACH + 2)
    plain = np.diff(np.arctan((edges - centre) / width)) * width
    curves = (plain[:, :-2] + 4 * plain[:, 1:-1] + plain[:, 2:]) / 6 + floor
    return width.ravel(), 1 / curves, np.log(curves) @ _COUNTED


def _best_spike(power: FloatArray, least_half_width: float) -> tuple[float, int, float]:
    """Compares two accounts of the power in view, shape (lines,), by Whittle's likelihood.

    Either it is all one resonance, no narrower than `least_half_width`, or a broad one with a spike in
    the middle. Gives the second's gain in log-likelihood, its spike's half-width, and the floor under that.
    """
    widths, inverses, logs = _resonance_curves()
    counts = _COUNTED.sum(axis=0)
    scales = inverses @ (_COUNTED * power[:, None]) / counts
    # A spike's lines are fitted exactly, and each is charged for as a parameter.
    misfits = counts * np.log(scales) + logs + (np.log(power) + 1) @ ~_COUNTED
    without = misfits[widths >= min(least_half_width, _REACH), 0].min()
    with_spike = np.where(widths[:, None] >= _LEAST_PEAK_HALF_WIDTH, misfits[:, 1:], np.inf)
    curve, which = np.unravel_index(with_spike.argmin(), with_spike.shape)
    floor = scales[curve, which + 1] / inverses[curve, _REACH]
    return without - with_spike[curve, which], _HALF_WIDTHS[which], floor


def without_spikes(record: FloatArray, rate_hz: float, spikes: Sequence[Spike]) -> FloatArray:
    """The record, shape (channels, samples), less a carrier for each, whose amplitude and phase may drift.

    The drift is a polynomial. Unlike a notch in the spectrum, that leaves nothing at the window's ends.
    """
    samples = record.shape[1]
    for spike in spikes:
        carrier = np.exp(2j * np.pi * spike.frequency_hz / rate_hz * np.arange(samples))
        terms = round(np.pi * spike.half_width_lines)
        basis = np.polynomial.legendre.legvander(np.linspace(-1, 1, samples), terms - 1)
        basis /= np.linalg.norm(basis, axis=0)
        shapes, sizes, drifts = np.linalg.svd((record * carrier.conj()) @ basis, full_matrices=False)
        # As much is left as the mode would have given, since a hole would push it the other way.
        size = max(sizes[0] - np.sqrt(spike.floor * terms / samples), 0)
        record = record - 2 * size * np.outer(shapes[:, 0], basis @ drifts[0] * carrier).real
    return record
