"""Readings in a request's body, whether to be stored or only judged."""

from dataclasses import dataclass

import numpy as np

from app.arrays import FloatArray, IntArray
from app.bridges.tables import Bridge
from app.core.bodies import ReceivedFile
from app.core.errors import Invalid
from app.formats.options import ReadOptions
from app.formats.readings import HOLDS_TEXT, IS_EMPTY, Readings, open_readings
from app.formats.series import Series
from app.readings import windows
from app.readings.store import last_wins, total_within


@dataclass(frozen=True)
class Posted:
    series: list[Series]
    readings: Readings
    options: ReadOptions

    @property
    def channels(self) -> list[str]:
        """Every column that was sent, even one that is null throughout."""
        return [
            *self.readings.units,
            *(s.name for s in self.readings.skipped if s.name and s.reason == IS_EMPTY),
        ]

    def window_starts(self, step: int) -> IntArray:
        return np.unique(np.concatenate([series.times for series in self.series]) // step) * step

    def means(self, channel: str, step: int, low: float, high: float) -> FloatArray:
        """For each of `window_starts`; NaN where the channel has no value."""
        starts = self.window_starts(step)
        means = np.full(len(starts), np.nan)
        if parts := [
            (series.times, series.values[channel]) for series in self.series if channel in series.values
        ]:
            times, values = map(np.concatenate, zip(*parts, strict=True))
            known = ~np.isnan(values)
            totals = total_within(*last_wins(times[known], values[known])[:2], step, low, high)
            means[starts.searchsorted(totals["start"])] = windows.statistic(totals, "mean")
        return means


def read_posted(bridge: Bridge, body: ReceivedFile, timezone: str | None) -> Posted:
    # The bridge's other import settings describe its logger's files, not what a program posts.
    stored = {
        name: value
        for name, value in (bridge.import_settings or {}).items()
        if name in ("missing", "keep_sentinels")
    }
    options = ReadOptions.model_validate({"timezone": timezone or bridge.timezone} | stored)
    with open_readings(body.content, options) as readings:
        series = list(readings)
    # A program doesn't read `skipped`, so a value that would be dropped must be an error.
    if text := next((s.name for s in readings.skipped if s.reason == HOLDS_TEXT), None):
        raise Invalid(f"The column '{text}' holds text. Readings are numbers, or null for a missing one.")
    if not series:
        raise Invalid("There are no rows with a time. Send at least one.")
    return Posted(series, readings, options)
