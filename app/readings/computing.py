"""A formula's values, from the readings of channels whose instants need not be the same."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from app.arrays import FloatArray, IntArray
from app.durations import DAY, MINUTE
from app.formulas.formula import Formula, Reference
from app.readings import summaries, windows
from app.readings.store import Stored
from app.readings.tables import ReferenceValue

ValidRanges = Mapping[str, tuple[float, float]]
# How far past its time `at` looks for a reading.
_FIRST_READING_WITHIN = 31 * DAY
# A formula is straight over a minute if it bends by less than this share of its change.
_MOST_BEND = 0.01


class Source(NamedTuple):
    """A channel's readings in time order. Where they were dropped, a minute's mean stands in for them."""

    times: IntArray
    values: FloatArray
    # The stand-ins' rows, and the standard deviation of the readings behind each.
    minute_rows: IntArray = np.empty(0, np.int64)
    spreads: FloatArray = np.empty(0)

    @classmethod
    def of(cls, stored: Stored, channel: str, valid: tuple[float, float], start: int, end: int) -> "Source":
        """For the instants in a range. Beyond it, only the nearest readings matter."""
        blocks = [*stored.blocks.get(channel, []), *stored.summarised.get(channel, [])]
        before = max((block.end - 1 for block in blocks if block.end <= start), default=stored.start)
        after = min((block.start for block in blocks if block.start >= end), default=stored.end)
        before, after = before // MINUTE * MINUTE, after // MINUTE * MINUTE + MINUTE
        stored = stored.within(max(before, stored.start), min(after, stored.end))
        times, values, _ = stored.values(channel)
        if channel not in stored.summarised:
            return cls(times, values)
        kept = stored.summaries(channel)
        is_raw = ~summaries.is_among(times, summaries.minutes_in(kept))
        minutes = windows.combine([summaries.valid(kept, *valid)], MINUTE)
        places = times[is_raw].searchsorted(minutes["start"])
        return cls(
            np.insert(times[is_raw], places, minutes["start"]),
            np.insert(values[is_raw], places, windows.statistic(minutes, "mean")),
            places + np.arange(len(places)),
            windows.statistic(minutes, "std"),
        )

    def at(self, instants: IntArray, gap: int) -> tuple[FloatArray, FloatArray]:
        """The nearest reading within `gap` (ns) of each instant, and a stand-in's spread. Else NaN."""
        values, spreads = np.full((2, len(instants)), np.nan)
        if np.array_equal(instants, self.times):
            values[:] = self.values
        elif len(self.times):
            later = np.minimum(self.times.searchsorted(instants), len(self.times) - 1)
            earlier = np.maximum(later - 1, 0)
            rows = np.where(instants - self.times[earlier] <= self.times[later] - instants, earlier, later)
            values = np.where(np.abs(self.times[rows] - instants) <= gap, self.values[rows], np.nan)
        minutes = self.times[self.minute_rows]
        if (is_inside := summaries.is_among(instants, minutes)).any():
            own = minutes.searchsorted(instants[is_inside], "right") - 1
            values[is_inside], spreads[is_inside] = self.values[self.minute_rows[own]], self.spreads[own]
        return values, spreads


class Computed(NamedTuple):
    """A row for each instant, with NaN where the formula gives nothing."""

    times: IntArray
    values: FloatArray
    inputs: dict[str, FloatArray]
    # The starts of the minutes in which the formula is defined, but on readings that were dropped.
    dropped_minutes: IntArray


@dataclass(frozen=True)
class Calculation:
    formula: Formula
    # By input: how far (ns) from an instant its reading may be.
    gaps: Mapping[str, int]
    references: list[ReferenceValue]
    valid: ValidRanges

    @property
    def reach(self) -> int:
        return self.reach_of(self.gaps)

    def reach_of(self, channels: Iterable[str]) -> int:
        """How far (ns) a reading of these bears on the values around it."""
        return max(self.gaps.get(name, 0) for name in channels) if len(self.gaps) > 1 else 0

    def of_stored(self, stored: Stored, start: int, end: int) -> Computed:
        """`stored` holds the inputs, to `reach` beyond the range."""
        sources = {
            name: Source.of(stored, name, self.valid[name], start, end) for name in self.formula.inputs
        }
        return self.of_sources(sources, self.instants(sources, start, end))

    def of_sources(self, sources: Mapping[str, Source], times: IntArray) -> Computed:
        matched = {name: source.at(times, self.gaps[name]) for name, source in sources.items()}
        inputs = {name: values for name, (values, _) in matched.items()}
        values = self._evaluate(times, inputs)
        has_stand_in = np.any([~np.isnan(spreads) for _, spreads in matched.values()], axis=0)
        dropped = np.flatnonzero(has_stand_in & ~np.isnan(values))
        if len(dropped):
            # The formula of a mean is the mean of the formula only where it is straight, as abs(A) isn't.
            low, high = (
                self._evaluate(
                    times[dropped],
                    {
                        name: (mean + side * np.nan_to_num(std))[dropped]
                        for name, (mean, std) in matched.items()
                    },
                )
                for side in (-1, 1)
            )
            limit = _MOST_BEND * np.abs(high - low) / 2
            is_straight = np.isclose((low + high) / 2, values[dropped], rtol=1e-9, atol=limit + 1e-12)
            values[dropped[~is_straight]] = np.nan
        return Computed(times, values, inputs, np.unique(summaries.minutes_of(times[dropped])))

    def instants(self, sources: Mapping[str, Source], start: int, end: int) -> IntArray:
        """The first input's, and a later one's where none before it has a reading nearby."""
        parts, earlier = [], list[str]()
        for name, source in sources.items():
            own = source.times[slice(*source.times.searchsorted((start, end)))]
            for other in earlier:
                own = own[np.isnan(sources[other].at(own, self.gaps[other])[0])]
            parts.append(own)
            earlier.append(name)
        return np.sort(np.concatenate(parts), kind="stable")

    def _evaluate(self, times: IntArray, inputs: Mapping[str, FloatArray]) -> FloatArray:
        known = [np.nan if each["value"] is None else each["value"] for each in self.references]
        references = dict(zip(self.formula.references, known, strict=True))
        return self.formula.evaluate(times, inputs, self.valid, references)


def look_up(session: Session, bridge: str, reference: Reference, valid: ValidRanges) -> ReferenceValue:
    name, (low, high) = reference.channel, valid[reference.channel]
    end = reference.end or reference.start + _FIRST_READING_WITHIN
    stored = Stored.of(session, bridge, [name], reference.start, end)
    if reference.end is not None:
        totals = stored.totals(name, DAY, low, high)
        mean = float(totals["sum"].sum() / totals["count"].sum()) if len(totals) else np.nan
        return {"value": mean if np.isfinite(mean) else None, "until": end}
    if name in stored.summarised and len(totals := stored.totals(name, MINUTE, low, high)):
        return {
            "value": float(windows.statistic(totals, "mean")[0]),
            "until": int(totals["start"][0]) + MINUTE,
        }
    for times, values, _ in stored.pieces(name):
        for row in np.flatnonzero((values >= low) & (values <= high))[:1]:
            return {"value": float(values[row]), "until": int(times[row]) + 1}
    return {"value": None, "until": end}
