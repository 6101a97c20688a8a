"""Datasets once they are written: finding, undoing and clearing them away."""

import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from itertools import pairwise

from sqlalchemy import BigInteger, Select, bindparam, case, delete, insert, select, update
from sqlalchemy.orm import Session

from app.bridges.service import forget_touches, lock_bridge, touch
from app.bridges.tables import Bridge, HeldAppend
from app.core import changes
from app.core.database import Database, now
from app.core.errors import NotFound
from app.core.times import EARLIEST, LATEST, to_datetime
from app.readings import channel_units, channels, merging
from app.readings.derived import Changed, Follower
from app.readings.schemas import DatasetOut, Derivation
from app.readings.store import Stored
from app.readings.tables import Block, Dataset, DerivedChannel

ABANDONED_AFTER = timedelta(hours=1)
TOUCHES_KEPT = timedelta(days=30)
_CATCH_UP_SECONDS = 20
_BEHIND = select(DerivedChannel.bridge).where(DerivedChannel.pending.is_not(None)).distinct()
_FIRST, _LAST = bindparam("first", type_=BigInteger), bindparam("last", type_=BigInteger)
_EXTEND_APPENDS = (
    update(Dataset)
    .filter_by(bridge=bindparam("of"), kind="appends", identity=bindparam("day"), state="published")
    .values(
        rows=Dataset.rows + bindparam("added"),
        start=case((Dataset.start > _FIRST, _FIRST), else_=Dataset.start),
        end=case((Dataset.end < _LAST, _LAST), else_=Dataset.end),
    )
    .returning(Dataset.id)
)


def published(bridge: str, kind: str | None = None) -> Select[Dataset]:
    query = select(Dataset).where(Dataset.bridge == bridge, Dataset.state == "published")
    return query.where(Dataset.kind == kind) if kind else query


def get_dataset(session: Session, bridge: str, dataset_id: int) -> Dataset:
    dataset = session.scalar(published(bridge).where(Dataset.id == dataset_id))
    if dataset is None:
        raise NotFound(f"Bridge '{bridge}' has no dataset {dataset_id}. GET its /datasets lists them.")
    return dataset


def describe(dataset: Dataset) -> DatasetOut:
    columns = {
        name: getattr(dataset, name) for name in ("id", "kind", "filename", "rows", "start", "created_at")
    }
    return DatasetOut.model_validate({**columns, "end": dataset.end - 1, **dataset.report})


def record_write(
    session: Session, bridge: Bridge, units: Mapping[str, str | None], start: int, end: int
) -> None:
    follower = Follower(session, bridge)
    follower.refuse_writes(units)
    channels.register(session, bridge.id, units)
    _record(session, bridge, follower.follow(Changed(frozenset(units), start, end)))


def follow_held(session: Session, bridge: Bridge, names: list[str], start: int, end: int) -> None:
    """The held append has its revision, so derived channels take the next."""
    follower = Follower(session, bridge)
    follower.refuse_writes(names)
    follower.note(Changed(frozenset(names), start, end))
    _record(session, bridge, follower.work())


def _record(session: Session, bridge: Bridge, changed: Changed) -> None:
    if changed.names:
        touch(session, bridge, changed.start, changed.end, sorted(changed.names))
        if bridge.revision % merging.MERGE_EVERY == 0:
            merging.merge_open_blocks(session, bridge.id)


def record_new_ranges(session: Session, bridge: Bridge, names: frozenset[str]) -> None:
    """These channels have other valid ranges, and with them other readings for a formula."""
    follower = Follower(session, bridge)
    follower.note(Changed(names, EARLIEST, LATEST))
    _record(session, bridge, follower.work())


def catch_up(database: Database, bridge_id: str, seconds: float = _CATCH_UP_SECONDS) -> None:
    """Compute what a bridge's derived channels lack, in short transactions, for up to about so long."""
    deadline = time.monotonic() + seconds
    while database.scalars(_BEHIND.where(DerivedChannel.bridge == bridge_id)):
        began = time.monotonic()
        with suppress(NotFound), database.write() as session:
            bridge = lock_bridge(session, bridge_id)
            _record(session, bridge, Follower(session, bridge).work(with_backlog=True))
        database.let_others_write(time.monotonic() - began)
        if time.monotonic() > deadline:
            return


def catch_up_all(database: Database) -> bool:
    """A round for each bridge that a long history or a killed process left behind. Says whether one was."""
    behind = database.scalars(_BEHIND)
    for bridge in behind:
        catch_up(database, bridge, seconds=0)
    return bool(behind)


def extend_appends(session: Session, bridge: str, rows: int, start: int, end: int) -> int:
    """Count rows into the dataset of today's appends, and give its id. The caller holds the bridge's lock."""
    today = now().date().isoformat()
    added = {"of": bridge, "day": today, "added": rows, "first": start, "last": end}
    if dataset_id := session.connection().scalar(_EXTEND_APPENDS, added):
        return dataset_id
    new = insert(Dataset).values(bridge=bridge, kind="appends", identity=today, state="published")
    return session.execute(new.values(rows=rows, start=start, end=end).returning(Dataset.id)).scalar_one()


def announce(session: Session, change: str, dataset: Dataset) -> None:
    start, end = to_datetime(dataset.start), to_datetime(dataset.end - 1)
    changes.record(session, change, dataset.bridge, dataset=dataset.id, start=start, end=end)


def undo(session: Session, bridge_id: str, dataset_id: int) -> None:
    bridge = lock_bridge(session, bridge_id)
    dataset = get_dataset(session, bridge_id, dataset_id)
    if dataset.kind == "appends":
        merging.cut_held(session, bridge_id, bridge.revision)
        # The free slots still have its values.
        session.execute(delete(HeldAppend).filter_by(bridge=bridge_id))
    dataset.state = "deleted"
    names = merging.withdraw(session, dataset, dataset.start, dataset.end)
    names.update(session.scalars(select(Block.channel).where(Block.dataset_id == dataset_id).distinct()))
    changed = Changed(frozenset(names), dataset.start, dataset.end)
    for results in session.scalars(published(bridge_id, "derived")).all():
        changed |= _withdraw_results(session, results, names, dataset.start, dataset.end)
    changed = Follower(session, bridge).follow(changed)
    channels.forget_empty(session, bridge_id)
    channel_units.withdraw(session, dataset)
    touch(session, bridge, changed.start, changed.end)
    announce(session, "dataset.deleted", dataset)


def _withdraw_results(session: Session, results: Dataset, names: set[str], start: int, end: int) -> Changed:
    """At once, so that nobody reads results of data that is gone. Their maker refills what it can."""
    derivation = Derivation.model_validate(results.options)
    if names.isdisjoint(derivation.sources):
        return Changed()
    window, withdrawn = derivation.window, set[str]()
    start, end = start // window * window, -(-end // window) * window
    # Those of other datasets' dropped readings could never be made again.
    kept = Stored.of(session, results.bridge, derivation.sources, start, end).summarised_windows(window)
    for before, after in pairwise([start - window, *sorted(kept), end]):
        if before + window < after:
            withdrawn |= merging.withdraw(session, results, before + window, after)
    return Changed(frozenset(withdrawn), start, end)


def undo_formula(session: Session, bridge: Bridge, dataset_id: int) -> None:
    """Take away a derived channel's values. No other dataset has any under its name."""
    dataset = session.get_one(Dataset, dataset_id)
    start, end = Stored.of(session, bridge.id, [dataset.identity], None, None).extent()
    dataset.state = "deleted"
    session.execute(delete(Block).filter_by(bridge=bridge.id, channel=dataset.identity, dataset_id=None))
    if start < end:
        touch(session, bridge, start, end, [dataset.identity])


def purge(database: Database, dataset_id: int) -> None:
    """Free the space of a dataset that isn't published, in short transactions."""
    unpublished = (Dataset.id == dataset_id) & (Dataset.state != "published")
    some_blocks = select(Block.id).where(Block.dataset_id == dataset_id).limit(500)
    while True:
        with database.write() as session:
            connection = session.connection()
            if not connection.execute(update(Dataset).where(unpublished).values(state="deleted")).rowcount:
                return
            if not connection.execute(delete(Block).where(Block.id.in_(some_blocks))).rowcount:
                connection.execute(delete(Dataset).where(unpublished))
                return


def sweep(database: Database) -> None:
    """Clear away what a killed process left half written or half deleted."""
    stalled = (Dataset.state == "hidden") & (Dataset.written_at < now() - ABANDONED_AFTER)
    with database.write() as session:
        forget_touches(session, now() - TOUCHES_KEPT)
        leftovers = session.scalars(select(Dataset.id).where(stalled | (Dataset.state == "deleted"))).all()
    for dataset_id in leftovers:
        purge(database, dataset_id)
