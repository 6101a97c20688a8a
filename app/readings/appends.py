"""Storing live rows. A day's appends make one dataset."""

from sqlalchemy import bindparam, or_, select
from sqlalchemy.orm import Session

from app.bridges.service import lock_bridge, next_revision
from app.bridges.tables import HeldAppend
from app.core.bulk import upsert
from app.core.database import Database, now
from app.formats.sentinels import IS_CODE
from app.readings import channel_units, channels, datasets, holding, merging
from app.readings.holding import SmallAppend
from app.readings.outcome import count_replaced, summarise, summarise_small
from app.readings.posted import Posted
from app.readings.schemas import Written
from app.readings.store import Stored
from app.readings.tables import Block, Channel
from app.readings.writer import BlockCutter

_IN_A_BLOCK = select(Block.id).where(
    Block.bridge == Channel.bridge,
    Block.channel == Channel.name,
    Block.end > bindparam("start"),
    Block.start < bindparam("end"),
)
# With a limit, PostgreSQL keeps to one probe of the index for each channel.
_IN_A_CHANNEL = select(Channel.id).where(
    Channel.bridge == bindparam("bridge"), _IN_A_BLOCK.limit(1).scalar_subquery().is_not(None)
)
_MAY_REPLACE = or_(holding.HELD_IN_RANGE.exists(), _IN_A_CHANNEL.exists())
_HAS_KNOWN_CHANNELS = holding.HELD.where(HeldAppend.channels == bindparam("channels")).exists()
_SURROUNDINGS = select(_MAY_REPLACE, _HAS_KNOWN_CHANNELS)


def append(database: Database, bridge: str, posted: Posted) -> Written:
    if small := SmallAppend.of(posted.series):
        written = summarise_small(small, posted)
        with database.write() as session:
            _hold(session, bridge, small, posted, written)
    else:
        cutter = BlockCutter()
        blocks = list(cutter.cut(posted.series))
        if not blocks and any(skipped.reason.endswith(IS_CODE) for skipped in posted.skipped):
            # A logger whose only sensor has failed did nothing wrong, and shouldn't try again.
            start, end = posted.bounds(1)
            return Written.model_validate(
                {"rows": posted.rows, "start": start, "end": end - 1, "skipped": posted.skipped}
            )
        with database.write() as session:
            own = Stored.of_rows(session, blocks)
            written = summarise(own, posted, cutter, posted.converted)
            locked = lock_bridge(session, bridge)
            written.replaced = count_replaced(own, bridge)
            dataset_id = _enter(session, bridge, posted, written, *own.extent())
            merging.add_blocks(session, locked, dataset_id, blocks)
            datasets.record_write(session, locked, written.units, *own.extent())
    if session.info.get("is_behind"):
        datasets.catch_up(database, bridge)
    return written


def _hold(session: Session, bridge: str, small: SmallAppend, posted: Posted, written: Written) -> None:
    """Most writes come this way, so it loads no objects and asks little."""
    revision, cut_revision, has_derived_channels = next_revision(session, bridge)
    start, end = small.extent
    cells = small.cells() | {"bridge": bridge}
    may_replace, has_known_channels = session.connection().execute(_SURROUNDINGS, cells).one()
    if may_replace:
        written.replaced = count_replaced(Stored.of_small(session, small), bridge)
    dataset_id = _enter(session, bridge, posted, written, start, end)
    if not has_known_channels or channel_units.beside_names(written.units):
        channels.register(session, bridge, written.units)

    if revision - cut_revision > holding.SLOTS:
        # Before this one is added, so that a scorer that has kept up still finds just its range.
        cut_revision = revision - 1
        merging.cut_held(session, bridge, cut_revision)
    elif revision % merging.MERGE_EVERY == 0:
        merging.merge_open_blocks(session, bridge)
    place = {"slot": revision - cut_revision, "revision": revision, "dataset_id": dataset_id, "at": now()}
    upsert(session, HeldAppend, [cells | place])
    if has_derived_channels:
        datasets.follow_held(session, lock_bridge(session, bridge), small.channels, start, end)


def _enter(session: Session, bridge: str, posted: Posted, written: Written, start: int, end: int) -> int:
    """Into today's dataset, whose id it gives."""
    dataset_id = datasets.extend_appends(session, bridge, written.rows, start, end)
    if units := channel_units.beside_names(posted.units):
        channel_units.confirm(session, bridge, units, posted.converted)
        channel_units.note_appended(session, dataset_id, channel_units.beside_names(written.units))
    return dataset_id
