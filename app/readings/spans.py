"""When a bridge's channels begin and end, from the bounds of their blocks and held appends alone."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

import numpy as np
from sqlalchemy import Select, bindparam, func, select
from sqlalchemy.orm import Session

from app.arrays import IntArray
from app.core.bulk import Among, in_parts, one_of
from app.core.times import EARLIEST
from app.durations import DAY, MINUTE
from app.readings import holding
from app.readings.blocks import IS_RAW, IS_VISIBLE
from app.readings.store import Stored
from app.readings.tables import Block, Channel, Dataset

_OWN = (
    select(Block.end)
    .outerjoin(Dataset)
    .where(Block.bridge == Channel.bridge, Block.channel == Channel.name, IS_VISIBLE)
)
_START = _OWN.with_only_columns(func.min(Block.start)).scalar_subquery()
_END = _OWN.order_by(Block.end.desc()).limit(1).scalar_subquery()
_SPANS = select(Channel.name, _START, _END).where(Channel.bridge == bindparam("bridge"))
_LAST_ENDS = Among(select(Channel.bridge, Channel.name, _END), Channel.bridge)
_LAST_END = select(func.max(_END)).where(Channel.bridge == bindparam("bridge"))
_LAST_END_OF_SOME = _LAST_END.where(Channel.name.in_(bindparam("names", expanding=True)))
_OF_SOME = (
    select(Block.end, Block.count)
    .outerjoin(Dataset)
    .where(Block.bridge == bindparam("bridge"), Block.channel.in_(bindparam("names", expanding=True)))
    .where(IS_VISIBLE)
)
_BLOCKS_IN_A_SHARE = 2_000
_EARLIEST_ENDING = (
    _OF_SOME.where(Block.end > bindparam("start"), Block.start < bindparam("end"))
    .order_by(Block.end)
    .limit(_BLOCKS_IN_A_SHARE)
)
# About the most work that a block of summaries makes, in values.
_SUMMARY_BLOCK_VALUES = 2**13


def share_of_work(session: Session, bridge: str, few: list[str], start: int, end: int, values: int) -> int:
    """Where the first part of a range ends that holds about so many values: on a minute, or at `end`."""
    wanted = {"bridge": bridge, "names": few, "start": start, "end": end}
    for number, (block_end, count) in enumerate(
        session.connection().execute(_EARLIEST_ENDING, wanted).all(), 1
    ):
        values -= count or _SUMMARY_BLOCK_VALUES
        if values <= 0 or number == _BLOCKS_IN_A_SHARE:
            return min(-(-block_end // MINUTE) * MINUTE, end)
    return end


def start_of_latest(session: Session, bridge: str, channel: str, values: int) -> int | None:
    """From where a channel has about so many raw values. None if it has fewer in all."""
    latest = _OF_SOME.with_only_columns(Block.start, Block.count).where(IS_RAW).order_by(Block.end.desc())
    for start, count in session.execute(latest.limit(values), {"bridge": bridge, "names": [channel]}).all():
        values -= count
        if values <= 0:
            return start
    return None


def has_summaries(session: Session, bridge: str, few: list[str]) -> bool:
    """Whether any readings of these channels have been dropped."""
    found = session.execute(_OF_SOME.where(~IS_RAW).limit(1), {"bridge": bridge, "names": few})
    return found.first() is not None


def channel_spans(session: Session, bridge: str, few: list[str] | None = None) -> dict[str, tuple[int, int]]:
    """For each channel that has values, or each of a `few`, the range that holds them."""
    rows = session.execute(_SPANS.where(one_of(Channel.name, few)), {"bridge": bridge})
    spans, held = dict[str, tuple[int, int]](), holding.spans(session, [bridge])[bridge]
    for name, start, end in rows:
        if end is not None:
            spans[name] = start, end
        if name in held:
            holding.widen(spans, [name], *held[name])
    return spans


def without_strays(starts: IntArray, counts: IntArray | None = None) -> IntArray:
    """Of some windows' rising starts, those that don't come from a logger whose clock was reset.

    Long windows need the `counts` of their readings, or a few days would weigh no more than a stray row.
    """
    stretches = np.cumsum(np.diff(starts, prepend=starts[:1]) > 365 * DAY)
    sizes = np.bincount(stretches, counts)
    return starts[20 * sizes[stretches] >= sizes.max(initial=0)]


def latest_reading(session: Session, bridge: str, channels: Iterable[str] | None = None) -> int | None:
    """The last instant at which any of these channels has a value. Costs the same for any history."""
    held = holding.spans(session, [bridge])[bridge]
    if channels is None:
        names, end = list(held), session.scalar(_LAST_END, {"bridge": bridge})
    else:
        names = list(channels)
        end = _last_end(session, _LAST_END_OF_SOME, bridge, names)
    ends = [end, *(held[name][1] for name in names if name in held)]
    return max((end - 1 for end in ends if end is not None), default=None)


def _last_end(session: Session, query: Select[int], bridge: str, channels: Iterable[str]) -> int | None:
    ends = (session.scalar(query, {"bridge": bridge, "names": some}) for some in in_parts(channels))
    return max((end for end in ends if end is not None), default=None)


def latest_by_channel(session: Session, bridges: Collection[str]) -> defaultdict[str, dict[str, int]]:
    """For each of many bridges, each channel's `latest_reading`."""
    found = defaultdict[str, dict[str, int]](dict)
    for bridge, name, end in _LAST_ENDS.execute(session, bridges):
        if end is not None:
            found[bridge][name] = end - 1
    for bridge, held in holding.spans(session, bridges).items():
        for name, (_, end) in held.items():
            found[bridge][name] = max(end - 1, found[bridge].get(name, EARLIEST))
    return found


def latest_reading_before(
    session: Session,
    bridge: str,
    channels: list[str] | None,
    limit: int,
    known: Mapping[str, int] | None = None,
) -> int | None:
    """As `latest_reading`, without the rows that a wrong clock has put at or after `limit`.

    The bridge's part of `latest_by_channel`, if that is `known`, saves a query.
    """
    if known is None:
        latest = latest_reading(session, bridge, channels)
    else:
        latest = max((known[name] for name in channels or known if name in known), default=None)
    if latest is None or latest < limit:
        return latest
    names = channels or list(channel_spans(session, bridge))
    last_end = _OWN.where(Block.end <= limit).order_by(Block.end.desc()).limit(1).scalar_subquery()
    end = _last_end(session, _LAST_END_OF_SOME.with_only_columns(func.max(last_end)), bridge, names)
    # Only the blocks that reach across the limit are decoded.
    across = Stored.of(session, bridge, names, end, limit)
    times = [int(piece.times[-1]) for name in across.blocks for piece in across.pieces(name)]
    return max(times, default=None if end is None else end - 1)
