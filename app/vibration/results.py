"""Analysing an analysis's windows, and naming what comes out."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from sqlalchemy.orm import Session
from threadpoolctl import threadpool_limits

from app.analysis.modal.picking import Mode, Verdict
from app.analysis.modal.tracking import Reference, assign
from app.analysis.modal.window import Identified, Samples, identify_window
from app.pipelines import worked_ahead
from app.readings.store import Stored
from app.vibration.schemas import AnalysisIn, FoundMode, WindowOut
from app.vibration.tables import ModalAnalysis, ModalWindow
from app.vibration.windows import Window

# More would wait for Python's lock.
_MOST_THREADS = 3
_MOST_SAMPLES_AHEAD = 2**21


@dataclass(frozen=True)
class Analyser:
    id: int
    bridge: str
    name: str
    settings: AnalysisIn
    references: list[Reference]
    is_settled: bool

    @classmethod
    def of(cls, analysis: ModalAnalysis) -> "Analyser":
        references = [Reference.model_validate(mode) for mode in analysis.references["modes"]]
        settings = AnalysisIn.model_validate(analysis.settings)
        return cls(analysis.id, analysis.bridge, analysis.name, settings, references, analysis.is_settled)

    def owns(self, channel: str) -> bool:
        return channel.startswith(f"{self.name}.")

    def frequency_channel(self, position: int) -> str:
        return f"{self.name}.f{position + 1}"

    def damping_channel(self, position: int) -> str:
        return f"{self.name}.damping{position + 1}"

    def mac_channel(self, position: int) -> str | None:
        """None with one sensor, which shows no shape."""
        return f"{self.name}.mac{position + 1}" if len(self.settings.channels) > 1 else None

    def rms_channel(self, source: str) -> str:
        return f"{self.name}.rms.{source}"

    def tracked(self) -> list[int]:
        """The references' positions by rising frequency. Those outside the band keep their numbers."""
        inside = [i for i, each in enumerate(self.references) if each.lies_in(self.settings.band_hz)]
        return sorted(inside, key=lambda position: self.references[position].frequency_hz)

    def mode_units(self) -> dict[str, str | None]:
        """The tracked modes' channels, and their units."""
        units: dict[str, str | None] = {}
        for position in self.tracked():
            units |= {self.frequency_channel(position): "Hz", self.damping_channel(position): None}
            if channel := self.mac_channel(position):
                units[channel] = None
        return units

    def channels(self) -> set[str]:
        """All that it gives values for."""
        return {*self.mode_units(), *map(self.rms_channel, self.settings.channels)}

    def stored(self, session: Session, start: int | None = None, end: int | None = None) -> Stored:
        return Stored.of(session, self.bridge, self.settings.channels, start, end)

    def samples(self, session: Session, start: int) -> list[Samples]:
        stored = self.stored(session, start, start + self.settings.length)
        return [stored.values(channel)[:2] for channel in self.settings.channels]

    def identify(self, samples: list[Samples]) -> Identified:
        return identify_window(samples, self.settings.length, self.settings)

    def identify_each(
        self, windows: Iterable[Window], known: Mapping[int, Identified]
    ) -> Generator[tuple[Window, Identified]]:
        """The job's cores each take a window, since they can't share the small matrices of one."""
        import scipy.signal  # noqa: F401  Threads that import parts of SciPy at once can trip over each other.

        def identify(window: Window) -> Identified:
            start, samples = window
            return known.get(start) or self.identify(samples)

        def lead(window: Window) -> int:
            is_small = sum(len(values) for _, values in window[1]) <= _MOST_SAMPLES_AHEAD
            return 2 * (threads - 1) if is_small else 0

        with threadpool_limits(1, "blas") as limits:
            threads = min(limits.get_original_num_threads()["blas"] or 1, _MOST_THREADS)
            with ThreadPoolExecutor(threads) as pool:
                yield from worked_ahead(pool, identify, windows, lead)

    def describe(self, start: int, found: Identified) -> WindowOut:
        matched = assign(self.references, found.modes, self.settings.band_hz)
        positions = {id(mode): position for position, mode in matched.items()}
        modes = [self._describe_mode(mode, positions.get(id(mode))) for mode in found.modes]
        rejected = Counter(Verdict(verdict).name.lower() for verdict in found.verdicts.tolist() if verdict)
        tones_hz = [float(f"{hz:.5g}") for hz in found.tones_hz]
        return WindowOut.model_validate(
            {
                "time": start,
                "reason": found.reason,
                "modes": modes,
                "tones_hz": tones_hz,
                "rejected_poles": rejected,
            }
        )

    def _describe_mode(self, mode: Mode, position: int | None) -> FoundMode:
        found = FoundMode(
            channel=None,
            frequency_hz=float(f"{mode.frequency_hz:.7g}"),
            order_spread_hz=float(f"{mode.order_spread_hz:.3g}"),
            damping_ratio=round(mode.damping_ratio, 6),
            shape=np.ma.masked_invalid(mode.shape).round(4).tolist(),
            quality=mode.quality,
            prominence=round(mode.prominence, 1),
        )
        if position is not None:
            found.channel = self.frequency_channel(position)
            if np.isfinite(mode.shape).sum() > 1:
                found.mac = round(self.references[position].mac(mode.shape), 5)
        return found

    def readings(self, window: WindowOut, samples: list[Samples]) -> Iterator[tuple[str, float]]:
        """What a window adds to the analysis's channels."""
        by_channel = {mode.channel: mode for mode in window.modes}
        for position in self.tracked():
            if mode := by_channel.get(self.frequency_channel(position)):
                yield self.frequency_channel(position), mode.frequency_hz
                yield self.damping_channel(position), mode.damping_ratio
                if mode.mac is not None and (channel := self.mac_channel(position)):
                    yield channel, mode.mac
        for source, (_, values) in zip(self.settings.channels, samples, strict=True):
            if len(values) > 1 and window.reason != "gaps":
                # About the mean, since gravity and a sensor's offset are no traffic.
                yield self.rms_channel(source), float(f"{values.std():.6g}")


def describe_window(row: ModalWindow) -> WindowOut:
    return WindowOut.model_validate({"time": row.start, "reason": row.reason, **row.found})


def found_modes(window: WindowOut) -> list[Mode]:
    """A stored window's modes, as they were identified."""
    return [
        Mode(
            each.frequency_hz,
            each.damping_ratio,
            np.array(each.shape, float),
            each.quality,
            each.prominence,
            each.order_spread_hz or 0,
        )
        for each in window.modes
    ]
