"""Putting each minute's summary in the place of its readings, where those come at a high rate."""

from typing import NamedTuple

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.arrays import IntArray
from app.bridges.tables import Bridge
from app.durations import MINUTE
from app.readings import merging, summaries, windows
from app.readings.blocks import IS_RAW, IS_VISIBLE, BlockInfo, fetch
from app.readings.codec import Decoded
from app.readings.store import Stored
from app.readings.tables import Block, BlockRow, Dataset
from app.readings.writer import block_row, summary_row

# Fewer take hardly more space than their summary.
LEAST_IN_A_MINUTE = 30


class Dropped(NamedTuple):
    readings: int = 0
    bytes: int = 0


def drop(
    session: Session, bridge: str, channel: str, valid: tuple[float, float], start: int, end: int
) -> Dropped:
    """In a range of whole minutes that fits into memory. The caller holds the bridge's lock.

    No total changes, so the bridge keeps its revision.
    """
    stored = Stored.of(session, bridge, [channel], start, end)
    blocks = stored.blocks.get(channel, [])
    if not blocks:
        return Dropped()
    if any(block.held for block in blocks):
        merging.cut_held(session, bridge, session.get_one(Bridge, bridge).revision)
        return drop(session, bridge, channel, valid, start, end)
    data = fetch(session, blocks)
    everything = merging.join(blocks, data)
    times = everything.times
    winners = everything.take(np.flatnonzero(np.append(times[1:] != times[:-1], True)))
    # A few readings that came after their minute was summarised are in no summary, and so stay.
    minutes = np.setdiff1d(_crowded(winners.times)[0], summaries.minutes_in(stored.summaries(channel)))
    minutes = minutes[(minutes >= start) & (minutes < end)]
    if not len(minutes):
        return Dropped()

    merging.remove_summaries(stored, bridge, channel, minutes)
    dropped = winners.take(np.flatnonzero(summaries.is_among(winners.times, minutes)))
    freed = sum(_cut_out(session, bridge, block, data, minutes) for block in sorted(blocks))
    # By dataset, so that deleting one still takes its share away.
    origins = np.asarray(dropped.datasets)
    for dataset_id in np.unique(origins).tolist():
        row = _summarise(channel, dropped.take(np.flatnonzero(origins == dataset_id)), *valid)
        merging.replace(session, bridge, [], [row], dataset_id)
        freed -= len(row["data"])
    return Dropped(len(dropped.times), freed)


def _crowded(times: IntArray) -> tuple[IntArray, IntArray]:
    """The starts of the minutes that have enough of these rising times, and how many each has."""
    totals = windows.total(times, np.zeros(len(times)), MINUTE)
    crowded = totals[totals["count"] >= LEAST_IN_A_MINUTE]
    return crowded["start"], crowded["count"]


def _cut_out(
    session: Session, bridge: str, block: BlockInfo, data: dict[int, bytes], minutes: IntArray
) -> int:
    """Gives the bytes that this frees."""
    first, last = block.start // MINUTE, (block.end - 1) // MINUTE
    inside = int(np.diff(minutes.searchsorted([first * MINUTE, last * MINUTE + 1]))[0])
    if not inside:
        return 0
    rest = []
    if inside <= last - first:
        own = merging.join([block], data)
        if len(others := np.flatnonzero(~summaries.is_among(own.times, minutes))):
            rest = [block_row(block.channel, own.take(others))]
    merging.replace(session, bridge, [block], rest)
    return len(data[block.id]) - sum(len(row["data"]) for row in rest)


def _summarise(channel: str, own: Decoded, low: float, high: float) -> BlockRow:
    parts = []
    for is_on_side in (own.values < low, (own.values >= low) & (own.values <= high), own.values > high):
        times = own.times[is_on_side]
        parts.append(windows.total(times, own.values[is_on_side], MINUTE))
        parts[-1]["start"] = times[times.searchsorted(parts[-1]["start"])]
    kept = windows.joined(parts)
    return summary_row(channel, kept[kept["start"].argsort()], int(own.times[-1]) + 1)


def estimate(session: Session, bridge: str, channel: str, end: int) -> Dropped:
    """About what there is to drop before `end`. Blocks that are crowded throughout are not decoded."""
    stored = Stored.of(session, bridge, [channel], None, end)
    blocks, readings, uneven = stored.blocks.get(channel, []), 0, []
    for block in blocks:
        length = block.end - block.start
        if block.end <= end and block.instants >= LEAST_IN_A_MINUTE * max(length / MINUTE, 1):
            readings += block.instants
        else:
            uneven.append(block)
    for piece in Stored(session, {channel: uneven}, stored.start, end).pieces(channel):
        readings += int(_crowded(piece.times)[1].sum())
    if not readings:
        return Dropped()
    size = select(func.sum(func.length(Block.data))).outerjoin(Dataset).where(IS_VISIBLE, IS_RAW)
    own = size.where(Block.bridge == bridge, Block.channel == channel, Block.start < end)
    return Dropped(readings, int(session.scalar(own) or 0) * readings // stored.most_count(channel))
