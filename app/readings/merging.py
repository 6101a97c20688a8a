"""Adding blocks, merging small ones, and taking values back out of them. Callers hold the bridge's lock."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import orjson
from sqlalchemy import bindparam, delete, insert, select, true, update
from sqlalchemy.orm import Session

from app.arrays import IntArray
from app.bridges.tables import Bridge, HeldAppend, Touch
from app.core.bulk import Among
from app.core.database import Json
from app.durations import DAY
from app.readings import codec, holding, summaries
from app.readings.blocks import (
    BLOCK_INFO,
    IS_RAW,
    IS_VISIBLE,
    BlockInfo,
    add_held,
    by_channel,
    fetch,
    split_at,
)
from app.readings.codec import Decoded
from app.readings.store import Stored
from app.readings.tables import Block, BlockRow, Dataset
from app.readings.writer import block_row, summary_row

MERGE_EVERY = 16
_CROWD = 4
_TOUCHES_APART = DAY
_OPEN = BLOCK_INFO.where(Block.bridge == bindparam("bridge"), Block.is_open == true(), IS_VISIBLE)
_FULL = Among(
    select(Block.channel, Block.start).where(
        Block.bridge == bindparam("bridge"),
        Block.end > bindparam("start"),
        Block.start < bindparam("end"),
        Block.is_open != true(),
    ),
    Block.channel,
)
_HELD_RANGES = holding.HELD.with_only_columns(
    HeldAppend.channels, HeldAppend.start, HeldAppend.end, HeldAppend.revision, HeldAppend.at
).order_by(HeldAppend.channels, HeldAppend.start)
_DELETE = Among(delete(Block), Block.id)
# With RETURNING, SQLAlchemy sends all rows as one statement instead of one each.
_ADD_BLOCKS = insert(Block).returning(Block.id)


def add_blocks(session: Session, bridge: Bridge, dataset_id: int, blocks: list[BlockRow]) -> None:
    """Add to a published dataset, at the revision that the write is about to make."""
    origin = {"bridge": bridge.id, "dataset_id": dataset_id, "revision": bridge.revision + 1}
    if blocks:
        session.connection().execute(_ADD_BLOCKS, [{**row, **origin} for row in blocks])


def cut_held(session: Session, bridge: str, revision: int) -> None:
    """Move the held appends into blocks, and free their slots. None is later than `revision`."""
    if held := holding.values(session, bridge):
        session.connection().execute(insert(Touch), _held_touches(session, bridge))
        merge_open_blocks(session, bridge, held)
    session.execute(update(Bridge).filter_by(id=bridge).values(cut_revision=revision))


def _held_touches(session: Session, bridge: str) -> list[Json]:
    """One for each stretch of time in which the same channels were sent."""
    rows = session.connection().execute(_HELD_RANGES, {"bridge": bridge})
    touches: list[Json] = []
    for heading, start, end, revision, at in rows:
        names = orjson.loads(heading)
        if not touches or touches[-1]["channels"] != names or start > touches[-1]["end"] + _TOUCHES_APART:
            touches.append({"bridge": bridge, "channels": names, "start": start})
        for field, value in (("end", end), ("revision", revision), ("at", at)):
            touches[-1][field] = max(value, touches[-1].get(field, value))
    return touches


def merge_open_blocks(session: Session, bridge: str, held: Mapping[str, Decoded] | None = None) -> None:
    """With them, store the `held` values."""
    held = held or {}
    small = by_channel(session.connection().execute(_OPEN, {"bridge": bridge}))
    for channel, decoded in held.items():
        add_held(small, channel, decoded)
    due = [_due(blocks) for channel, blocks in small.items() if channel in held or len(blocks) >= _CROWD]
    groups = [blocks for blocks in due if blocks]
    old = [block for blocks in groups for block in blocks]
    if not old:
        return
    data, new = fetch(session, old), []
    full = defaultdict(list)
    period = {"start": min(block.start for block in old), "end": max(block.end for block in old)}
    for channel, start in _FULL.execute(
        session, (each[0].channel for each in groups), bridge=bridge, **period
    ):
        full[channel].append(start)
    for blocks in groups:
        channel = blocks[0].channel
        *closed, last = (block_row(channel, part) for part in split_at(join(blocks, data), full[channel]))
        new += [*(row | {"is_open": False} for row in closed), last]
    replace(session, bridge, [block for block in old if not block.held], new)


def _due(blocks: list[BlockInfo]) -> list[BlockInfo]:
    """From the first that is at most twice all after it, so that a value is rewritten only a few times."""
    later = sum(block.instants for block in blocks)
    for number, block in enumerate(blocks):
        later -= block.instants
        if block.held or block.instants <= 2 * later:
            return blocks[number:]
    return []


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
        decoded = block.held.decoded if block.held else codec.decode(data[block.id])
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
        session.connection().execute(_ADD_BLOCKS, [{**row, **origin} for row in new])
