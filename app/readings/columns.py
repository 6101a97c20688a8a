"""Stored readings as the columns of an answer: as they were sent, or statistics per window."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from app.arrays import IntArray
from app.core.answers import TableWriter
from app.core.database import Json
from app.core.errors import Invalid
from app.core.times import to_iso
from app.formats.export import Column, time_column
from app.readings import channels, windows
from app.readings.store import Piece, Stored
from app.readings.windows import Stat

_ANY_DENSITY_CELLS = 5_000_000
_MOST_CELLS_PER_READING = 20
_WINDOWS_AT_ONCE = 2**18


def check_density(stored: Stored, cells: int, remedy: str, any_density: int = _ANY_DENSITY_CELLS) -> None:
    """Refuse a large grid of windows whose size comes from the span, and not from the readings."""
    readings = sum(map(stored.most_totals, stored.blocks | stored.summarised))
    if cells > max(any_density, _MOST_CELLS_PER_READING * readings):
        raise Invalid(
            f"That makes {cells:,} cells for {readings:,} readings. Past {any_density:,}, there must be a "
            f"reading for every {_MOST_CELLS_PER_READING}. {remedy}"
        )


@dataclass(frozen=True)
class Statistics:
    """What is wanted of each window. Days and longer ones follow the clock of `zone`."""

    every: str
    zone: str | None
    stats: list[Stat]

    def heading(self, channel: str, stat: Stat) -> str:
        return channel if len(self.stats) == 1 else f"{channel}.{stat}"


class Table(NamedTuple):
    columns: dict[str, Column]
    # What goes beside them, as `ReadingsTable` has it.
    about: Json


def read_table(
    session: Session,
    bridge: str,
    patterns: list[str] | None,
    period: tuple[int | None, int | None],
    wanted: Statistics | None,
    writer: TableWriter,
) -> Table:
    """Raw readings, or statistics for each window."""
    known = channels.all_channels(session, bridge)
    names = channels.match(known, patterns, "channel") if patterns else list(known)
    stored = Stored.of(session, bridge, names, *period)
    until = {name: to_iso(end) for name, end in stored.summarised_until().items()}
    about: Json = {"summarised_until": until} if until else {}
    if wanted is None:
        units = {name: known[name].unit for name in names}
        return Table(_raw_table(stored, names, writer), about | {"units": units})
    units = {
        wanted.heading(name, stat): None if stat == "count" else known[name].unit
        for name, stat in product(names, wanted.stats)
    }
    return Table(_windowed_table(stored, names, wanted, writer), about | {"units": units})


def _raw_table(stored: Stored, names: list[str], writer: TableWriter) -> dict[str, Column]:
    """A row for each instant at which any of the channels has a value."""
    width = len(names) + 1
    writer.check_size(max(map(stored.least_count, names), default=0), width)
    rows = min(max(map(stored.most_count, names), default=0), writer.max_cells // width)
    writer.make_room(rows, width)
    times = np.empty(0, np.int64)
    pieces: dict[str, Piece] = {}
    for name in names:
        own = _whole_channel(stored, name, writer, width)
        if np.array_equal(own.times, times):
            own = Piece(times, own.values)
        elif len(times):
            times = _union(times, own.times)
            writer.make_room(len(times), width)
        else:
            times = own.times
        pieces[name] = own
    columns: dict[str, Column] = {"time": time_column(times)}
    for name in names:
        own_times, values, _ = pieces.pop(name)
        if len(own_times) < len(times):
            spread = np.full(len(times), np.nan)
            spread[times.searchsorted(own_times)] = values
            values = spread
        columns[name] = values
    return columns


def _whole_channel(stored: Stored, name: str, writer: TableWriter, width: int) -> Piece:
    """As `Stored.values`, without holding them twice, or ever more than an answer may."""
    most = min(stored.most_count(name), writer.max_cells // width)
    times, values, count = np.empty(most, np.int64), np.empty(most), 0
    for piece in stored.pieces(name):
        rows = slice(count, count + len(piece.times))
        writer.check_size(rows.stop, width)
        times[rows], values[rows], count = piece.times, piece.values, rows.stop
    return Piece(times[:count], values[:count])


def _union(first: IntArray, second: IntArray) -> IntArray:
    """Of two rising arrays. `np.union1d` hashes them, which takes several times their memory."""
    both = np.concatenate([first, second])
    both.sort(kind="stable")
    return both[np.append(True, both[1:] != both[:-1])]


def _windowed_table(
    stored: Stored, names: list[str], wanted: Statistics, writer: TableWriter
) -> dict[str, Column]:
    """A row for each window from the first that has a value to the last."""
    span = stored.window_span(wanted.every, wanted.zone)
    count, width = span.count, len(names) * len(wanted.stats) + 1
    writer.check_size(count, width)
    check_density(stored, count * len(names), "Ask for a longer `every`, a shorter range, or raw readings.")
    writer.make_room(count, width)
    filled = {
        (name, stat): np.zeros(count, np.int64) if stat == "count" else np.full(count, np.nan)
        for name, stat in product(names, wanted.stats)
    }
    has_value = np.zeros(count, bool)
    for row in range(0, count, _WINDOWS_AT_ONCE):
        start, end = span.starts(np.array([row, min(row + _WINDOWS_AT_ONCE, count)])).tolist()
        some = stored.within(max(start, stored.start), min(end, stored.end))
        for name in names:
            totals = some.totals(name, span.step)
            rows = span.rows(totals["start"])
            has_value[rows] = True
            for stat in wanted.stats:
                filled[name, stat][rows] = windows.statistic(totals, stat)
    low, high = (has_value.argmax(), count - has_value[::-1].argmax()) if has_value.any() else (0, 0)
    columns = {wanted.heading(*key): column[low:high] for key, column in filled.items()}
    return {"time": time_column(span.starts(np.arange(low, high))), **columns}
