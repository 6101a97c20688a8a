"""Cutting series into blocks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from app.arrays import FloatArray, IntArray
from app.durations import MINUTE
from app.formats.series import Series
from app.readings import codec, summaries, windows
from app.readings.codec import Decoded
from app.readings.store import last_wins
from app.readings.tables import BlockRow
from app.readings.windows import SUMMARY_STEP, Totals

BLOCK_VALUES = 2**15
# A smaller block stays open: it is merged with its neighbours as more arrive.
OPEN_BELOW = 2**12
_BUFFERED_VALUES = 2**22
_VALUES_WORTH_A_SUMMARY = 100


def block_row(channel: str, block: Decoded) -> BlockRow:
    times = block.times
    winners = block if block.revisions is None else last_wins(times, block.values, block.revisions)
    window_count = (times[-1] - times[0]) // SUMMARY_STEP + 1
    is_dense = len(winners.times) >= _VALUES_WORTH_A_SUMMARY * window_count
    return {
        "channel": channel,
        "start": int(times[0]),
        "end": int(times[-1]) + 1,
        "count": len(winners.times),
        "is_open": len(times) < OPEN_BELOW,
        "summary": windows.total(winners.times, winners.values, SUMMARY_STEP).tobytes() if is_dense else None,
        "data": codec.encode(block),
    }


def summary_row(channel: str, kept: Totals, end: int) -> BlockRow:
    """For summaries in time order, of readings before `end`."""
    return {
        "channel": channel,
        "start": int(kept["start"][0]),
        "end": min(end, int(kept["start"][-1]) // MINUTE * MINUTE + MINUTE),
        "count": 0,
        "is_open": False,
        "summary": None,
        "data": summaries.encode(kept),
    }


class BlockCutter:
    """Turns a stream of series into rows of the block table, in bounded memory."""

    def __init__(self) -> None:
        self.offered = Counter[str]()
        self.overruled = Counter[str]()
        self.checksum = 0
        self._waiting: dict[str, list[tuple[IntArray, FloatArray]]] = defaultdict(list)
        self._sizes = Counter[str]()

    def cut(self, stream: Iterable[Series]) -> Iterator[BlockRow]:
        for series in stream:
            for channel, values in series.values.items():
                times, missing = series.times, np.isnan(values)
                if missing.any():
                    times, values = times[~missing], values[~missing]
                if len(times):
                    self._waiting[channel].append((times, values))
                    self._sizes[channel] += len(times)
                    self.offered[channel] += len(times)
                    self.checksum += int(times.sum()) + 31 * int(values.view(np.int64).sum())
                if self._sizes[channel] >= BLOCK_VALUES // 2:
                    yield from self._flush(channel)
            if self._sizes.total() > _BUFFERED_VALUES:
                yield from self._flush_all()
        yield from self._flush_all()
        self.checksum %= 2**64

    def _flush_all(self) -> Iterator[BlockRow]:
        for channel in list(self._waiting):
            yield from self._flush(channel)

    def _flush(self, channel: str) -> Iterator[BlockRow]:
        parts = self._waiting.pop(channel)
        del self._sizes[channel]
        joined = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        times, values, overruled = last_wins(*joined)
        self.overruled[channel] += overruled
        size = -(-len(times) // -(-len(times) // BLOCK_VALUES))
        for first in range(0, len(times), size):
            yield block_row(channel, Decoded(times[first : first + size], values[first : first + size]))
