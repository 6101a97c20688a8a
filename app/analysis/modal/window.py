"""One window of acceleration: is it fit to analyse, and what modes does it hold?"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from app.analysis.modal.era import MOST_REFERENCES, Poles, find_poles
from app.analysis.modal.filters import prepare
from app.analysis.modal.picking import Mode, pick_modes
from app.analysis.modal.settings import ModalSettings
from app.analysis.modal.spectrum import Spectrum
from app.analysis.modal.spikes import find_spikes, without_spikes
from app.arrays import FloatArray, IntArray

Reason = Literal["gaps", "clipping", "flat", "rate_too_low", "no_clear_mode"]
Samples = tuple[IntArray, FloatArray]
_LEAST_SAMPLES = 200


@dataclass(frozen=True)
class Identified:
    modes: list[Mode] = field(default_factory=list)
    reason: Reason | None = None
    poles: Poles | None = None
    verdicts: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    tones_hz: list[float] = field(default_factory=list)


def identify(record: Iterable[FloatArray], rate_hz: float, settings: ModalSettings) -> Identified:
    """For an evenly sampled record, shape (channels, samples)."""
    record, rate_hz = prepare(record, rate_hz, settings.band_hz)
    # Equal weight for every sensor, whatever its unit or gain.
    scales = record.std(axis=1)
    record = record / scales[:, None]
    least = max(20, 1.5 * settings.max_order / min(len(record), MOST_REFERENCES))
    rows = settings.block_rows or int(np.clip(rate_hz / settings.band_hz[0], least, max(least, 120)))
    spectrum = Spectrum(record, rate_hz)
    spikes = find_spikes(spectrum, settings)
    while True:
        cleaned = without_spikes(record, rate_hz, spikes)
        poles = find_poles(cleaned, rate_hz, min(rows, record.shape[1] // 8), settings.max_order)
        picked = pick_modes(poles, Spectrum(cleaned, rate_hz) if spikes else spectrum, settings)
        # A spike that uncovered no mode may be a lightly damped mode itself, and is put back.
        on_modes = [spike for spike in spikes if any(map(spike.stands_on, picked.modes))]
        if len(on_modes) == len(spikes):
            break
        spikes = on_modes
    modes = [replace(mode, shape=_unit(mode.shape * scales)) for mode in picked.modes]
    tones_hz = sorted([*picked.tones_hz, *(spike.frequency_hz for spike in spikes)])
    return Identified(modes, None if modes else "no_clear_mode", poles, picked.verdicts, tones_hz)


def _unit(shape: FloatArray) -> FloatArray:
    return shape / np.linalg.norm(shape) * np.sign(shape[np.abs(shape).argmax()])


def identify_window(channels: Sequence[Samples], length: int, settings: ModalSettings) -> Identified:
    """For each channel's times and values in a window of `length` nanoseconds."""
    # One dead sensor must not blind the others.
    alive = [i for i, (_, values) in enumerate(channels) if len(values) > 1 and values.min() < values.max()]
    if len(alive) * 2 < len(channels):
        return Identified(reason="flat" if all(len(values) > 1 for _, values in channels) else "gaps")
    live = [channels[i] for i in alive]
    # Most often all the channels have the same times.
    clocks = [live[0][0], *(times for times, _ in live[1:] if not np.array_equal(times, live[0][0]))]
    spacings = list(map(_spacing, clocks))
    spacing, start, end = max(spacings), max(times[0] for times in clocks), min(times[-1] for times in clocks)
    is_short = end - start + 1.5 * spacing < settings.min_coverage * length
    if is_short or any(map(_has_gaps, clocks, spacings)):
        return Identified(reason="gaps")
    top_hz = settings.band_hz[1]
    if 1e9 / spacing < 2 * top_hz * 0.999 or (end - start) / 1e9 * 2.5 * top_hz < _LEAST_SAMPLES:
        return Identified(reason="rate_too_low")
    if any(_is_clipped(values) for _, values in live):
        return Identified(reason="clipping")

    even = np.arange(round((end - start) / spacing) + 1) * spacing
    record = [v if len(v) == len(even) and t[0] == start else np.interp(even, t - start, v) for t, v in live]
    found = identify(record, 1e9 / spacing, settings)

    def on_all_channels(shape: FloatArray) -> FloatArray:
        whole = np.full(len(channels), np.nan)
        whole[alive] = shape
        return whole

    return replace(found, modes=[replace(mode, shape=on_all_channels(mode.shape)) for mode in found.modes])


def _spacing(times: IntArray) -> float:
    """The mean step without the gaps. Rounded time stamps make the median wrong at rates like 128 Hz."""
    steps = np.diff(times)
    return float(steps[steps < 1.75 * np.median(steps[:: len(steps) // 500 + 1])].mean())


def _has_gaps(times: IntArray, spacing: float) -> bool:
    """A few dropped samples are bridged; more would bias the damping."""
    steps = np.diff(times) / spacing
    return bool(steps.max() > 10 or np.sum(steps[steps > 1.75] - 1) > 0.005 * len(steps))


def _is_clipped(values: FloatArray) -> bool:
    """An extreme that is reached again and again, and more often than the level just inside it."""
    for extreme in (np.max, np.min):
        at_extreme = values == extreme(values)
        count = np.count_nonzero(at_extreme)
        if count >= max(10, len(values) / 2_000):
            inside = values[~at_extreme]
            if count > 2 * np.count_nonzero(inside == extreme(inside)):
                return True
    return False
