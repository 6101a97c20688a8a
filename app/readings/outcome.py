"""What a write holds, and what it changes."""

from collections.abc import Iterable
from itertools import accumulate

import numpy as np

from app.formats import limits
from app.formats.errors import UnreadableFile, quoted
from app.formats.options import Skipped
from app.formats.readings import Readings
from app.readings.blocks import BlockInfo
from app.readings.holding import SmallAppend
from app.readings.posted import Posted
from app.readings.schemas import ChannelCount, Conversion, Written
from app.readings.store import Stored
from app.readings.writer import BlockCutter


def summarise(
    own: Stored,
    readings: Readings | Posted,
    cutter: BlockCutter,
    converted: list[Conversion],
    may_repeat: bool = False,
) -> Written:
    if not cutter.offered:
        left_out = "; ".join(f"{s.name or s.what}: {s.reason}" for s in readings.skipped[:5])
        raise UnreadableFile(
            f"There are no rows with a time and a number to store ({left_out or 'all are empty'})."
        )
    channels, skipped = [], readings.skipped
    for name, unit in _units(cutter.offered, readings, converted).items():
        remedy = f"Sort the rows of {quoted(name)} by time, or split the file."
        limits.enforce(
            _most_overlapping(own.blocks.get(name, [])), limits.UNSORTED_VALUES, "values out of order", remedy
        )
        count, overruled = own.count(name)
        overruled += cutter.overruled[name]
        if overruled >= max(5, 0.4 * cutter.offered[name]) and not may_repeat:
            raise UnreadableFile(
                f"{overruled:,} of the {cutter.offered[name]:,} values of {quoted(name)} share their time "
                "with another value. If a column tells sensors apart, name it in `channel_column`. If one "
                "holds the time of day, name it and the date's in `time_column`. If the times are rounded, "
                "pass `start` and `sample_rate`. To keep the last of each, pass repeated_times=last.",
                "repeated_times",
            )
        channels.append(ChannelCount(name=name, unit=unit, count=count))
        if repeats := cutter.offered[name] - count:
            reason = f"repeated times; the last value is kept ({overruled} differed)"
            skipped.append(Skipped(what="values", name=name, reason=reason, count=repeats))
    return _written(readings, own.extent(), channels, converted, skipped)


def summarise_small(small: SmallAppend, posted: Posted) -> Written:
    units = _units(small.channels, posted, posted.converted)
    counts = [ChannelCount(name=name, unit=unit, count=len(small.times)) for name, unit in units.items()]
    return _written(posted, small.extent, counts, posted.converted, posted.skipped)


def _units(
    names: Iterable[str], readings: Readings | Posted, converted: list[Conversion]
) -> dict[str, str | None]:
    """Of the channels that have values, in the order in which they were sent."""
    with_values = set(names)
    if "time" in with_values:
        raise UnreadableFile("A channel can't be called 'time'. Name it in `time_column` or in `ignore`.")
    units = {**readings.units} | {each.name: each.unit for each in converted}
    return {name: unit for name, unit in units.items() if name in with_values}


def _written(
    readings: Readings | Posted,
    extent: tuple[int, int],
    channels: list[ChannelCount],
    converted: list[Conversion],
    skipped: list[Skipped],
) -> Written:
    held = {"rows": readings.rows, "start": extent[0], "end": extent[1] - 1, "channels": channels}
    return Written.model_validate(held | {"converted": converted, "skipped": skipped})


def _most_overlapping(blocks: list[BlockInfo]) -> int:
    """The most values in blocks that span one instant. A read has to hold them all at once."""
    edges = sorted([*((b.start, b.instants) for b in blocks), *((b.end, -b.instants) for b in blocks)])
    return max(accumulate(change for _, change in edges), default=0)


def count_replaced(own: Stored, bridge: str) -> int:
    """How many of the bridge's values differ from these, at the same instants."""
    earlier = Stored.of(own.session, bridge, own.blocks, *own.extent())
    replaced = 0
    for channel in earlier.blocks:
        for new in own.pieces(channel):
            for old in earlier.within(int(new.times[0]), int(new.times[-1]) + 1).pieces(channel):
                same = new.times.searchsorted(old.times)
                replaced += int(np.sum((new.times[same] == old.times) & (new.values[same] != old.values)))
    return replaced
