"""Which windows hold data. The work follows the stored values, never the time between them."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from random import Random

from app.analysis.modal.window import Samples
from app.readings.blocks import BlockInfo
from app.readings.store import Piece, Stored

STRETCH_WINDOWS = 72
# Its start, and each channel's samples in it.
Window = tuple[int, list[Samples]]


def each_window(stored: Stored, channels: Sequence[str], length: int) -> Iterator[Window]:
    """The windows of `length` (ns) that hold a value of any channel, in order."""
    by_start = itemgetter(0)
    parts = heapq.merge(*(_parts(stored, channel, length) for channel in channels), key=by_start)
    for start, in_window in groupby(parts, by_start):
        pieces: dict[str, list[Piece]] = {channel: [] for channel in channels}
        for _, channel, piece in in_window:
            pieces[channel].append(piece)
        yield start, [Piece.joined(own)[:2] for own in pieces.values()]


def _parts(stored: Stored, channel: str, length: int) -> Iterator[tuple[int, str, Piece]]:
    """A channel's pieces, cut at the windows' edges, each with its window's start."""
    for times, values, _ in stored.pieces(channel):
        while len(times):
            start = int(times[0]) // length * length
            count = times.searchsorted(start + length)
            yield start, channel, Piece(times[:count], values[:count])
            times, values = times[count:], values[count:]


def sample_window_starts(stored: Stored, length: int, count: int) -> list[int]:
    """Up to `count` windows that hold data, shuffled, from all over a whole history."""
    random = Random(0)
    blocks = [block for each in stored.blocks.values() for block in each]
    chosen = random.sample(blocks, min(count, len(blocks)))
    # A block begins and ends with a value, so it is decoded only for the windows between those.
    starts = {time // length * length for block in chosen for time in (block.start, block.end - 1)}
    for block in chosen:
        if not all(start in starts for start in range(block.start // length * length, block.end, length)):
            alone = Stored(stored.session, {block.channel: [block]}, stored.start, stored.end)
            starts.update(start for start, _, _ in _parts(alone, block.channel, length))
    return random.sample(sorted(starts), min(count, len(starts)))


def stretches(stored: Stored, length: int, also: Iterable[int] = ()) -> list[tuple[int, int]]:
    """Ranges on the windows' grid that cover all the blocks and the times in `also`, each a share of work.

    No block is decoded, since callers hold the bridge's lock.
    """

    def spanned(block: BlockInfo) -> tuple[int, int, int]:
        first, last = max(block.start, stored.start) // length, (min(block.end, stored.end) - 1) // length
        # However long a block lasts, it counts for no more windows than it has values, or one stretch.
        return first, last, max(min(last - first + 1, block.instants, STRETCH_WINDOWS), 2)

    marks = {time // length for time in also}
    for first, last, count in {spanned(block) for each in stored.blocks.values() for block in each}:
        marks.update(first + (last - first) * i // (count - 1) for i in range(count))
    if not marks:
        return []
    cuts = [*sorted(marks)[::STRETCH_WINDOWS], max(marks) + 1]
    return [(first * length, end * length) for first, end in pairwise(cuts)]
