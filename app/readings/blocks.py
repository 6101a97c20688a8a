"""Finding, listing and fetching the blocks of channels, without decoding them."""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from app.core.bulk import Among
from app.readings.codec import Decoded
from app.readings.tables import Block, Dataset


@dataclass(eq=False, slots=True)
class Held:
    """Compares by identity, so that a `BlockInfo` can be hashed."""

    decoded: Decoded


class BlockInfo(NamedTuple):
    id: int
    channel: str
    start: int
    end: int
    instants: int
    revision: int
    dataset_id: int | None
    has_summary: bool
    # For a channel's values in held appends, which are read as one more block.
    held: Held | None = None

    @classmethod
    def of_held(cls, channel: str, decoded: Decoded) -> "BlockInfo":
        times = decoded.times
        instants = 1 + int(np.count_nonzero(times[1:] != times[:-1]))
        # A row's id is never 0, and each value carries its revision.
        return cls(0, channel, int(times[0]), int(times[-1]) + 1, instants, 0, None, False, Held(decoded))


Blocks = dict[str, list[BlockInfo]]


BLOCK_INFO = select(
    Block.id,
    Block.channel,
    Block.start,
    Block.end,
    Block.count,
    func.coalesce(Block.revision, Dataset.revision, 0),
    Block.dataset_id,
    Block.summary.is_not(None),
).outerjoin(Dataset)
IS_VISIBLE = or_(Block.dataset_id.is_(None), Dataset.state == "published")
IS_RAW = Block.count > 0

_IN_TIME = attrgetter("start", "id")
_DATA = Among(select(Block.id, Block.data), Block.id)


def by_channel(rows: Iterable[Iterable[Any]]) -> Blocks:
    grouped = defaultdict(list)
    for block in sorted(starmap(BlockInfo, rows), key=_IN_TIME):
        grouped[block.channel].append(block)
    return grouped


def add_held(blocks: Blocks, channel: str, decoded: Decoded) -> None:
    insort(blocks.setdefault(channel, []), BlockInfo.of_held(channel, decoded), key=_IN_TIME)


def split_at(decoded: Decoded, times: list[int]) -> list[Decoded]:
    """Around other blocks. One that spanned a full block would cost that one the use of its summary."""
    if not times:
        return [decoded]
    edges = sorted({0, *decoded.times.searchsorted(times).tolist(), len(decoded.times)})
    return [decoded.take(slice(*rows)) for rows in pairwise(edges)]


def fetch(session: Session, blocks: Sequence[BlockInfo]) -> dict[int, bytes]:
    return dict(_DATA.execute(session, (block.id for block in blocks if not block.held)))
