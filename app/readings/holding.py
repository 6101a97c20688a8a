"""Small appends, each held as one row until enough have gathered to be cut into blocks.

A bridge's rows are reused in turn and never deleted, so PostgreSQL recycles their space without a vacuum.

    data = for each instant: the time (8 bytes, an integer), then each channel's value (8, a float)
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import orjson
from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session

from app.arrays import FloatArray, IntArray
from app.bridges.service import held_after
from app.bridges.tables import Bridge, HeldAppend
from app.core.bulk import Among
from app.formats.series import Series
from app.readings.codec import Decoded

SLOTS = 128
# Every read of a bridge may fetch all that it holds.
_MOST_ROWS, _MOST_BYTES = 16, 2**13
_TIME, _UNWANTED = -1, -2

HELD = (
    select(HeldAppend.channels, HeldAppend.revision, HeldAppend.dataset_id, HeldAppend.data)
    .join(Bridge, held_after(Bridge.cut_revision))
    .where(Bridge.id == bindparam("bridge"))
)
HELD_IN_RANGE = HELD.where(HeldAppend.end > bindparam("start"), HeldAppend.start < bindparam("end"))
_SPANS = Among(
    select(Bridge.id, HeldAppend.channels, func.min(HeldAppend.start), func.max(HeldAppend.end))
    .join(HeldAppend, held_after(Bridge.cut_revision))
    .group_by(Bridge.id, HeldAppend.channels),
    Bridge.id,
)


class SmallAppend(NamedTuple):
    """Every channel has a value at each of the rising times. `values` has shape (times, channels)."""

    channels: list[str]
    times: IntArray
    values: FloatArray

    @classmethod
    def of(cls, series: Sequence[Series]) -> "SmallAppend | None":
        """None if they are large, or not of that form."""
        times = series[0].times
        columns = {name: values for each in series for name, values in each.values.items()}
        if (
            not 0 < len(times) <= _MOST_ROWS
            or not 0 < len(columns) == sum(len(each.values) for each in series)
            or not all(np.array_equal(each.times, times) for each in series[1:])
            or not (times[1:] > times[:-1]).all()
        ):
            return None
        values = np.array(list(columns.values()), np.float64)
        sent = np.flatnonzero(~np.isnan(values).all(axis=1))
        listed = list(columns)
        names, values = [listed[column] for column in sent], values[sent].T
        if not names or np.isnan(values).any() or values.nbytes + sum(map(len, names)) > _MOST_BYTES:
            return None
        return cls(names, times, values)

    @property
    def extent(self) -> tuple[int, int]:
        return int(self.times[0]), int(self.times[-1]) + 1

    def cells(self) -> dict[str, Any]:
        """Its part of a `HeldAppend`."""
        start, end = self.extent
        words = np.column_stack([self.times, self.values.view(np.int64)]).astype("<i8")
        names = orjson.dumps(self.channels).decode()
        return {"start": start, "end": end, "channels": names, "data": words.tobytes()}


def values(
    session: Session,
    bridge: str,
    wanted: Collection[str] | None = None,
    period: tuple[int, int] | None = None,
) -> dict[str, Decoded]:
    """By channel, those of the appends that reach into a period, in order of time and then of revision."""
    query, limits = (HELD_IN_RANGE, {"start": period[0], "end": period[1]}) if period else (HELD, {})
    rows = session.connection().execute(query, {"bridge": bridge, **limits}).all()
    if not rows:
        return {}
    headings, revisions, datasets, data = zip(*rows, strict=True)
    numbers: dict[str, int] = {}
    layouts = {}
    for heading in set(headings):
        layouts[heading] = [_TIME] + [
            numbers.setdefault(name, len(numbers)) if wanted is None or name in wanted else _UNWANTED
            for name in orjson.loads(heading)
        ]
    if not numbers:
        return {}

    # All appends as one run of words, each with the number of its channel.
    packed = {heading: np.array(layout, np.int64).tobytes() for heading, layout in layouts.items()}
    runs = (
        packed[heading] * (len(own) // len(packed[heading]))
        for heading, own in zip(headings, data, strict=True)
    )
    owners, words = np.frombuffer(b"".join(runs), np.int64), np.frombuffer(b"".join(data), "<i8")
    is_time, lengths = owners == _TIME, [len(own) // 8 for own in data]
    everything = Decoded(
        words[is_time][is_time.cumsum() - 1],
        words.view("<f8"),
        np.repeat(revisions, lengths),
        np.repeat(datasets, lengths),
    )
    kept = np.flatnonzero(owners >= 0)
    order = kept[np.lexsort((np.asarray(everything.revisions)[kept], everything.times[kept], owners[kept]))]
    everything = everything.take(order)
    edges = pairwise(owners[order].searchsorted(np.arange(len(numbers) + 1)).tolist())
    return {name: everything.take(slice(*own)) for name, own in zip(numbers, edges, strict=True)}


def spans(session: Session, bridges: Iterable[str]) -> defaultdict[str, dict[str, tuple[int, int]]]:
    """For each bridge and channel, the range of its held values."""
    found = defaultdict[str, dict[str, tuple[int, int]]](dict)
    for bridge, heading, start, end in _SPANS.execute(session, bridges):
        widen(found[bridge], orjson.loads(heading), start, end)
    return found


def widen(ranges: dict[str, tuple[int, int]], names: Iterable[str], start: int, end: int) -> None:
    for name in names:
        first, last = ranges.get(name, (start, end))
        ranges[name] = min(first, start), max(last, end)
