"""Adding blocks, merging small ones, and taking values back out of them. Callers hold the bridge's lock."""

from collections import defaultdict

import numpy as np
from sqlalchemy import delete, insert, select, true
from sqlalchemy.orm import Session

from app.arrays import IntArray
from app.bridges.tables import Bridge
from app.core.bulk import Among, in_parts
from app.readings import codec, summaries
from app.readings.codec import Decoded
from app.readings.store import BLOCK_INFO, IS_RAW, IS_VISIBLE, BlockInfo, Stored, by_channel, fetch
from app.readings.tables import Block, BlockRow, Dataset
from app.readings.writer import block_row, summary_row

MERGE_EVERY = 16
_DELETE = Among(delete(Block), Block.id)
# With RETURNING, SQLAlchemy sends all rows as one statement instead of one each.
_ADD_BLOCKS = insert(Block).returning(Block.id)


def add_blocks(session: Session, bridge: Bridge, dataset_id: int, blocks: list[BlockRow]) -> None:
    """Add to a published dataset, at the revision that the write is about to make."""
    origin = {"bridge": bridge.id, "dataset_id": dataset_id, "revision": bridge.revision + 1}
    if blocks:
        session.connection().execute(_ADD_BLOCKS, [{**row, **origin} for row in blocks])


def merge_open_blocks(session: Session, bridge: str) -> None:
    open_blocks = BLOCK_INFO.where(Block.bridge == bridge, Block.is_open == true(), IS_VISIBLE)
    crowded = [blocks for blocks in by_channel(session.execute(open_blocks)).values() if len(blocks) >= 4]
    old = [block for blocks in crowded for block in blocks]
    if not old:
        return
    data, new = fetch(session, old), []
    full = defaultdict(list)
    for some in in_parts(blocks[0].channel for blocks in crowded):
        starts = select(Block.channel, Block.start).where(
            Block.bridge == bridge,
            Block.channel.in_(some),
            Block.end > min(block.start for block in old),
            Block.start < max(block.end for block in old),
            Block.is_open != true(),
        )
        for channel, start in session.execute(starts):
            full[channel].append(start)
    for blocks in crowded:
        channel, merged = blocks[0].channel, join(blocks, data)
        # A block that spanned a full one would cost that one the use of its summary.
        cuts = np.unique(merged.times.searchsorted(full[channel]))
        parts = [rows for rows in np.split(np.arange(len(merged.times)), cuts) if len(rows)]
        *closed, last = (block_row(channel, merged.take(part)) for part in parts)
        new += [*(row | {"is_open": False} for row in closed), last]
    replace(session, bridge, old, new)


def withdraw(
    session: Session, dataset: Dataset, start: int, end: int, channels: list[str] | None = None
) -> set[str]:
    """Take a dataset's values in a range out of merged blocks, and out of its own unless it is deleted.

    Gives the channels that had any there.
    """
    holders = BLOCK_INFO.where(
        Block.bridge == dataset.bridge,
        Block.dataset_id.is_(None) | ((Block.dataset_id == dataset.id) & (Dataset.state == "published")),
        Block.end > start,
        Block.start < end,
        IS_RAW,
    )
    changed = set()
    if channels:
        holders = holders.where(Block.channel.in_(channels))
    for channel, blocks in by_channel(session.execute(holders)).items():
        for block in blocks:
            decoded = join([block], fetch(session, [block]))
            others = np.flatnonzero(
                (decoded.datasets != dataset.id) | (decoded.times < start) | (decoded.times >= end)
            )
            if len(others) < len(decoded.times):
                kept = [block_row(channel, decoded.take(others))] if len(others) else []
                replace(session, dataset.bridge, [block], kept)
                changed.add(channel)
    return changed


def remove_summaries(stored: Stored, bridge: str, channel: str, minutes: IntArray) -> None:
    """Of the minutes with these starts, which rise."""
    blocks = stored.summarised.get(channel, [])
    data = fetch(stored.session, blocks)
    for block in blocks:
        kept = summaries.decode(data[block.id])
        others = kept[~summaries.is_among(kept["start"], minutes)]
        if len(others) < len(kept):
            rest = [summary_row(channel, others, block.end)] if len(others) else []
            replace(stored.session, bridge, [block], rest, block.dataset_id)


def join(blocks: list[BlockInfo], data: dict[int, bytes]) -> Decoded:
    """All values in time order. Covered ones stay, since deleting the later dataset brings them back."""
    parts = []
    for block in sorted(blocks):
        decoded = codec.decode(data[block.id])
        if decoded.revisions is None:
            origin = (np.full(len(decoded.times), value) for value in (block.revision, block.dataset_id))
            decoded = Decoded(decoded.times, decoded.values, *origin)
        parts.append(decoded)
    times, values, revisions, datasets = map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort((revisions, times))
    # Within one dataset, though, a covered value can never come back.
    covered = np.append((np.diff(times[order]) == 0) & (np.diff(datasets[order]) == 0), False)
    return Decoded(times, values, revisions, datasets).take(order[~covered])


def replace(
    session: Session, bridge: str, old: list[BlockInfo], new: list[BlockRow], dataset_id: int | None = None
) -> None:
    _DELETE.execute(session, (block.id for block in old))
    if new:
        origin = {"bridge": bridge, "dataset_id": dataset_id}
        session.connection().execute(insert(Block), [{**row, **origin} for row in new])
