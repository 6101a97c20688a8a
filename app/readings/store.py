"""Reading the winning values of channels from their blocks and held appends."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from app.arrays import FloatArray, IntArray
from app.core.bulk import Among
from app.core.caches import Cache
from app.core.times import EARLIEST, LATEST
from app.durations import MINUTE
from app.readings import codec, holding, summaries, windows
from app.readings.blocks import (
    BLOCK_INFO,
    IS_VISIBLE,
    BlockInfo,
    Blocks,
    add_held,
    by_channel,
    fetch,
    split_at,
)
from app.readings.calendar import Windows
from app.readings.codec import Decoded
from app.readings.holding import SmallAppend
from app.readings.tables import Block, BlockRow
from app.readings.windows import SUMMARY_STEP, TOTALS, Step, Totals

# Small enough for the processor's cache.
_PIECE_VALUES = 2**17
_SMALL_READ_VALUES = 2**22
_PIECE_BLOCKS = 2_000
_SUMMARY_BLOCKS_AT_ONCE = 16
_NO_MINUTES = np.empty(0, np.int64)
# Keyed by a block's bytes, since its id means nothing in another database or after a rollback.
_CUT_BLOCKS = Cache(64 * 2**20)


class Piece(NamedTuple):
    """One value per instant, in time order. `overruled` counts the differing values that lost."""

    times: IntArray
    values: FloatArray
    overruled: int = 0

    @classmethod
    def joined(cls, pieces: Sequence["Piece"]) -> "Piece":
        if len(pieces) <= 1:
            return pieces[0] if pieces else cls(np.empty(0, np.int64), np.empty(0))
        return cls(np.concatenate([p.times for p in pieces]), np.concatenate([p.values for p in pieces]))


_IN_RANGE = Among(
    BLOCK_INFO.where(
        Block.bridge == bindparam("bridge"),
        Block.end > bindparam("start"),
        Block.start < bindparam("end"),
        IS_VISIBLE,
    ),
    Block.channel,
)
_COUNT = BlockInfo._fields.index("instants")
_SUMMARIES = Among(select(Block.summary), Block.id)


def last_wins(times: IntArray, values: FloatArray, revisions: IntArray | None = None) -> Piece:
    """Of the values at one instant, keep that of the highest revision, and of those the last."""
    if (times[1:] > times[:-1]).all():
        return Piece(times, values)
    order = np.argsort(times, kind="stable") if revisions is None else np.lexsort((revisions, times))
    times, values = times[order], values[order]
    wins = np.append(times[1:] != times[:-1], True)
    overruled = int((~wins[:-1] & (values[1:] != values[:-1])).sum())
    return Piece(times[wins], values[wins], overruled)


class Stored:
    """Some channels over a range, as one snapshot has them. Memory doesn't grow with the range.

    `summarised` has the blocks whose readings were dropped. Totals and means include them; values don't.
    """

    def __init__(
        self, session: Session, blocks: Blocks, start: int, end: int, summarised: Blocks | None = None
    ) -> None:
        self.session, self.blocks, self.start, self.end = session, blocks, start, end
        self.summarised = summarised or {}
        self._fetched: dict[int, bytes] | None = None

    @classmethod
    def of(
        cls, session: Session, bridge: str, channels: Iterable[str], start: int | None, end: int | None
    ) -> "Stored":
        start = EARLIEST if start is None else start
        end = LATEST if end is None else end
        names, raw, summarised = set(channels), list[Any](), list[Any]()
        for row in _IN_RANGE.execute(session, names, bridge=bridge, start=start, end=end):
            (raw if row[_COUNT] else summarised).append(row)
        blocks = by_channel(raw)
        for name, held in holding.values(session, bridge, names, (start, end)).items():
            for part in split_at(held, [block.start for block in blocks[name] if block.has_summary]):
                add_held(blocks, name, part)
        return cls(session, blocks, start, end, by_channel(summarised))

    @classmethod
    def of_dataset(cls, session: Session, dataset_id: int) -> "Stored":
        rows = session.execute(BLOCK_INFO.where(Block.dataset_id == dataset_id))
        return cls(session, by_channel(rows), EARLIEST, LATEST)

    @classmethod
    def of_rows(cls, session: Session, rows: Sequence[BlockRow]) -> "Stored":
        """Blocks that are still in memory."""
        infos = (
            (i, row["channel"], row["start"], row["end"], row["count"], 0, None, False)
            for i, row in enumerate(rows)
        )
        stored = cls(session, by_channel(infos), EARLIEST, LATEST)
        stored._fetched = {i: row["data"] for i, row in enumerate(rows)}
        return stored

    @classmethod
    def of_small(cls, session: Session, small: SmallAppend) -> "Stored":
        blocks: Blocks = {}
        for name, values in zip(small.channels, small.values.T, strict=True):
            add_held(blocks, name, Decoded(small.times, values))
        return cls(session, blocks, EARLIEST, LATEST)

    def within(self, start: int, end: int) -> "Stored":
        if (start, end) == (self.start, self.end):
            return self
        blocks = {name: _reaching(each, start, end) for name, each in self.blocks.items()}
        summarised = {
            name: some for name, each in self.summarised.items() if (some := _reaching(each, start, end))
        }
        narrower = Stored(self.session, blocks, start, end, summarised)
        narrower._fetched = self._fetched_at_once()
        return narrower

    def extent(self) -> tuple[int, int]:
        """The range that the blocks cover; empty if there are none."""
        blocks = list(chain(*self.blocks.values(), *self.summarised.values()))
        return min((b.start for b in blocks), default=LATEST), max((b.end for b in blocks), default=EARLIEST)

    def window_span(self, every: str, zone: str | None) -> Windows:
        """Those that the blocks reach."""
        start, end = self.extent()
        return Windows.covering(max(start, self.start), min(end, self.end), every, zone)

    def pieces(self, channel: str) -> Iterator[Piece]:
        return self._pieces(self.blocks.get(channel, []))

    def values(self, channel: str) -> Piece:
        return Piece.joined(list(self.pieces(channel)))

    def least_count(self, channel: str) -> int:
        """A lower bound on `count` that decodes nothing."""
        return sum(block.instants for block in self._split(self.blocks.get(channel, []))[0])

    def most_count(self, channel: str) -> int:
        """An upper bound on `count` that decodes nothing."""
        return sum(block.instants for block in self.blocks.get(channel, []))

    def most_totals(self, channel: str) -> int:
        """An upper bound on the windows that `totals` gives, for any step."""
        kept = self.summarised.get(channel, [])
        return self.most_count(channel) + sum((block.end - block.start) // MINUTE + 2 for block in kept)

    def count(self, channel: str) -> tuple[int, int]:
        """How many instants have a value, and how many differing values were overruled."""
        whole, rest = self._split(self.blocks.get(channel, []))
        counted = [(len(piece.times), piece.overruled) for piece in self._pieces(rest)]
        return sum(b.instants for b in whole) + sum(n for n, _ in counted), sum(n for _, n in counted)

    def totals(self, channel: str, step: Step, low: float = -np.inf, high: float = np.inf) -> Totals:
        """Totals per window of the values from `low` to `high`."""
        if channel not in self.summarised:
            return self._raw_totals(channel, step, low, high)
        parts = []
        for some in self._slices(channel):
            kept = some.summaries(channel)
            parts.append(windows.combine([summaries.valid(kept, low, high)], step))
            parts.append(some._raw_totals(channel, step, low, high, summaries.minutes_in(kept)))
        return windows.combine(parts, step)

    def summaries(self, channel: str) -> Totals:
        """Of the dropped readings, in no order. In their minutes, they count in place of any raw ones."""
        blocks = self.summarised.get(channel, [])
        kept = windows.joined([summaries.decode(data) for data in fetch(self.session, blocks).values()])
        kept = kept[(kept["start"] >= self.start) & (kept["start"] < self.end)]
        if not len(kept):
            return kept
        around = _reaching(
            self.blocks.get(channel, []), kept["start"].min() - MINUTE, kept["start"].max() + MINUTE
        )
        sent_later = [windows.total(times, values, MINUTE) for times, values, _ in self._pieces(around)]
        return summaries.standing(kept, windows.combine(sent_later, MINUTE))

    def summarised_until(self) -> dict[str, int]:
        """For each channel whose readings were dropped in the range, where the last such block ends."""
        return {name: max(block.end for block in blocks) for name, blocks in self.summarised.items()}

    def summarised_windows(self, length: int) -> set[int]:
        """The starts of the windows of `length` (ns) in which readings of any channel were dropped."""
        starts = set[int]()
        for channel in self.summarised:
            for some in self._slices(channel):
                times = some.summaries(channel)["start"]
                # A window's edge may divide a minute.
                reached = np.concatenate([times, summaries.minutes_of(times) + MINUTE - 1])
                starts.update(np.unique(reached // length * length).tolist())
        return starts

    def _slices(self, channel: str) -> Iterator["Stored"]:
        """Parts of the range, of whole minutes, whose summaries take little memory."""
        some = self.summarised[channel][_SUMMARY_BLOCKS_AT_ONCE::_SUMMARY_BLOCKS_AT_ONCE]
        cuts = {max(block.start // MINUTE * MINUTE, self.start) for block in some}
        return (self.within(start, end) for start, end in pairwise(sorted({self.start, *cuts, self.end})))

    def _raw_totals(
        self, channel: str, step: Step, low: float, high: float, but_minutes: IntArray = _NO_MINUTES
    ) -> Totals:
        parts, scan = [], self.blocks.get(channel, [])
        if any(block.has_summary for block in scan) and not np.any(step % SUMMARY_STEP):
            # A summary is part of its block, and is used only where no other overlaps: it can't go stale.
            clear_from = but_minutes[-1] + MINUTE if len(but_minutes) else EARLIEST
            alone = [b for b in self._split(scan)[0] if b.has_summary and b.start >= clear_from]
            summed = set()
            for some in _groups(alone, values=np.inf):
                rows = _SUMMARIES.execute(self.session, (block.id for block in some))
                part = np.frombuffer(b"".join(summary for (summary,) in rows), TOTALS)
                if part["min"].min() >= low and part["max"].max() <= high:
                    parts.append(part)
                    summed.update(some)
            scan = [block for block in scan if block not in summed]
        for times, values, _ in self._pieces(scan):
            if len(but_minutes):
                counts = ~summaries.is_among(times, but_minutes)
                times, values = times[counts], values[counts]
            parts.append(total_within(times, values, step, low, high))
        return windows.combine(parts, step)

    def means(self, channel: str, step: int, low: float, high: float) -> FloatArray:
        """For a range whose ends lie on the grid: each window's mean, or NaN if it has no valid value."""
        length = (self.end - self.start) // step
        blocks = self.blocks.get(channel, [])
        is_sparse = all(block.instants <= (block.end - block.start) // step + 2 for block in blocks)
        if is_sparse and channel not in self.summarised:
            # Most loggers write one value a window, which is its own mean.
            times, values, _ = self.values(channel)
            rows = (times - self.start) // step
            if (rows[1:] > rows[:-1]).all():
                column = np.full(length, np.nan)
                if low > -np.inf or high < np.inf:
                    values = np.where((values >= low) & (values <= high), values, np.nan)
                has_no_gap = len(rows) and rows[-1] - rows[0] == len(rows) - 1
                column[slice(rows[0], rows[-1] + 1) if has_no_gap else rows] = values
                return column
        totals = self.totals(channel, step, low, high)
        return windows.on_grid(totals, "mean", (totals["start"] - self.start) // step, length)

    def _split(self, blocks: list[BlockInfo]) -> tuple[list[BlockInfo], list[BlockInfo]]:
        """The blocks that lie inside the range and overlap no other, and the rest."""
        whole: list[BlockInfo] = []
        rest: list[BlockInfo] = []
        reached = self.start
        for block, following in zip(blocks, [*(b.start for b in blocks[1:]), self.end], strict=False):
            is_alone = reached <= block.start and block.end <= following
            (whole if is_alone else rest).append(block)
            reached = max(reached, block.end)
        return whole, rest

    def _pieces(self, blocks: list[BlockInfo]) -> Iterator[Piece]:
        groups = list(_groups(blocks, _PIECE_VALUES))
        # Revisions only matter where two values meet at one instant.
        is_apart = all(a.end <= b.start for a, b in pairwise(blocks))
        loaded: list[tuple[BlockInfo, Decoded]] = []
        for group, end in zip(groups, [*(g[0].start for g in groups[1:]), self.end], strict=False):
            data = self._fetched_at_once() or fetch(self.session, group)
            start = max(group[0].start, self.start)
            loaded = [pair for pair in loaded if pair[0].end > start]
            loaded += [(block, self._decode(block, data, is_apart)) for block in group]
            if not is_apart:
                # Within one revision, the block that was written last wins.
                loaded.sort(key=lambda pair: pair[0].id)
            piece = _resolve(loaded, start, end)
            if len(piece.times):
                yield piece

    def _decode(self, block: BlockInfo, fetched: dict[int, bytes], is_apart: bool) -> Decoded:
        if block.held:
            return block.held.decoded
        data = fetched[block.id]
        with_origins = not is_apart or codec.value_count(data) > block.instants
        if self.start <= block.start and block.end <= self.end:
            return codec.decode(data, with_origins)
        # This read needs only a part of the block, and the one after the next write needs much the same.
        size = len(data) + 32 * codec.value_count(data) + 2**10
        return _CUT_BLOCKS.get((data, with_origins), lambda: (codec.decode(data, with_origins), size))

    def _fetched_at_once(self) -> dict[int, bytes]:
        """All blocks' bytes if the read is small, which saves a query a channel; otherwise none."""
        if self._fetched is None:
            everything = [block for blocks in self.blocks.values() for block in blocks]
            is_small = (
                len(everything) <= _PIECE_BLOCKS and sum(b.instants for b in everything) <= _SMALL_READ_VALUES
            )
            self._fetched = fetch(self.session, everything) if is_small else {}
        return self._fetched


def total_within(times: IntArray, values: FloatArray, step: Step, low: float, high: float) -> Totals:
    """`windows.total` of the values from `low` to `high`."""
    if low > -np.inf or high < np.inf:
        is_valid = (values >= low) & (values <= high)
        times, values = times[is_valid], values[is_valid]
    return windows.total(times, values, step)


def _reaching(blocks: list[BlockInfo], start: int, end: int) -> list[BlockInfo]:
    return [block for block in blocks if block.end > start and block.start < end]


def _groups(blocks: list[BlockInfo], values: float) -> Iterator[list[BlockInfo]]:
    group: list[BlockInfo] = []
    size = 0
    for block in blocks:
        group.append(block)
        size += block.instants
        if size >= values or len(group) >= _PIECE_BLOCKS:
            yield group
            group, size = [], 0
    if group:
        yield group


def _resolve(loaded: list[tuple[BlockInfo, Decoded]], start: int, end: int) -> Piece:
    def within(block: BlockInfo, decoded: Decoded) -> Decoded:
        is_inside = start <= block.start and block.end <= end
        return decoded if is_inside else decoded.take(slice(*decoded.times.searchsorted((start, end))))

    parts = [within(block, decoded) for block, decoded in loaded]
    times = np.concatenate([part.times for part in parts])
    values = np.concatenate([part.values for part in parts])
    if (times[1:] > times[:-1]).all():
        return Piece(times, values)
    revisions = np.array([block.revision for block, _ in loaded]).repeat([len(part.times) for part in parts])
    first = 0
    for part in parts:
        if part.revisions is not None:
            revisions[first : first + len(part.times)] = part.revisions
        first += len(part.times)
    return last_wins(times, values, revisions)
