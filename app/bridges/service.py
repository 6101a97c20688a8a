from datetime import datetime
from typing import NamedTuple

import orjson
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    SQLColumnExpression,
    Subquery,
    and_,
    bindparam,
    case,
    delete,
    func,
    literal,
    select,
    true,
    union_all,
    update,
)
from sqlalchemy.orm import Session, aliased

from app.access.service import Caller
from app.bridges.schemas import BridgeIn
from app.bridges.tables import Bridge, HeldAppend, Rescoring, Touch
from app.core.database import insert, now
from app.core.errors import Forbidden, NotFound
from app.core.lookups import Lookups
from app.core.times import EARLIEST, LATEST

_DESTINATION = select(Bridge.timezone, Bridge.import_settings).where(Bridge.id == bindparam("id"))
_NEXT_REVISION = (
    update(Bridge)
    .where(Bridge.id == bindparam("of"))
    .values(revision=Bridge.revision + 1, is_measured=true())
    .returning(Bridge.revision, Bridge.cut_revision, Bridge.has_derived_channels)
)


class Touched(NamedTuple):
    start: int
    end: int
    channels: list[str] | None


# Stands for the touches that were swept away.
ANYTHING = Touched(EARLIEST, LATEST, None)


def get_bridge(session: Session, bridge_id: str, caller: Caller, lock: bool = False) -> Bridge:
    if lock and caller.sees(bridge_id):
        return lock_bridge(session, bridge_id)
    bridge = session.get(Bridge, bridge_id) if caller.sees(bridge_id) else None
    if bridge is None:
        raise _not_found(bridge_id)
    return bridge


async def look_up_destination(lookups: Lookups, bridge_id: str, caller: Caller) -> Bridge:
    """For the event loop: a bridge with only what is needed to read a file that is sent to it."""
    row = await lookups.first(_DESTINATION, id=bridge_id) if caller.sees(bridge_id) else None
    if row is None:
        raise _not_found(bridge_id)
    return Bridge(id=bridge_id, timezone=row[0], import_settings=row[1])


def lock_bridge(session: Session, bridge_id: str) -> Bridge:
    """Take the lock that every change to a bridge, or to what belongs to it, holds until it commits.

    It comes before any other, since deleting the bridge locks it first and all the rest after it.
    """
    bridge = session.get(Bridge, bridge_id, with_for_update={"key_share": True}, populate_existing=True)
    if bridge is None:
        raise _not_found(bridge_id)
    return bridge


def keep_bridge(session: Session, bridge_id: str) -> None:
    """In place of `lock_bridge`, for a write that others needn't wait for, unless they delete the bridge."""
    kept = select(Bridge.id).where(Bridge.id == bridge_id).with_for_update(read=True, key_share=True)
    if session.scalar(kept) is None:
        raise _not_found(bridge_id)


def touch(session: Session, bridge: Bridge, start: int, end: int, names: list[str] | None = None) -> None:
    """Note that a locked bridge's readings changed in a range."""
    bridge.revision += 1
    bridge.is_measured = True
    session.add(Touch(bridge=bridge.id, revision=bridge.revision, start=start, end=end, channels=names))


def next_revision(session: Session, bridge_id: str) -> tuple[int, int, bool]:
    """`lock_bridge` and a new revision in one statement, for an append that is its own touch.

    Gives that revision, `cut_revision` and `has_derived_channels`.
    """
    row = session.connection().execute(_NEXT_REVISION, {"of": bridge_id}).first()
    if row is None:
        raise _not_found(bridge_id)
    return row.revision, row.cut_revision, row.has_derived_channels


def held_after(revision: SQLColumnExpression[int]) -> ColumnElement[bool]:
    """Joins a bridge to the appends that it holds from after a revision."""
    return and_(
        HeldAppend.bridge == Bridge.id,
        HeldAppend.revision > revision,
        HeldAppend.revision > Bridge.cut_revision,
        # This follows from the rest, and lets the index find them.
        HeldAppend.slot.between(revision - Bridge.cut_revision + 1, Bridge.revision - Bridge.cut_revision),
    )


def _touches_after(revision: SQLColumnExpression[int]) -> Subquery:
    stored = select(Touch.start, Touch.at).where(Touch.bridge == Bridge.id, Touch.revision > revision)
    held = select(HeldAppend.start, HeldAppend.at).where(held_after(revision))
    return union_all(stored.correlate_except(Touch), held.correlate_except(HeldAppend)).subquery()


def first_change(revision: SQLColumnExpression[int]) -> ColumnElement[int]:
    """For a query of bridges: the earliest instant whose readings may have changed after a revision.

    It is `LATEST` if none has, and `EARLIEST` if the revision is null.
    """
    latest, earliest = literal(LATEST, BigInteger), literal(EARLIEST, BigInteger)
    start = select(func.min(_touches_after(revision).c.start)).scalar_subquery()
    return case((revision == Bridge.revision, latest), else_=func.coalesce(start, earliest))


def first_changed_at(revision: SQLColumnExpression[int]) -> ColumnElement[datetime]:
    """For a query of bridges: when the first change after a revision was made; null if none was."""
    at = select(func.min(_touches_after(revision).c.at)).scalar_subquery()
    return case((revision < Bridge.revision, at))


def touched_since(session: Session, bridge_id: str, revision: int) -> list[Touched]:
    stored = select(Touch.start, Touch.end, Touch.channels).where(
        Touch.bridge == bridge_id, Touch.revision > revision
    )
    held = select(HeldAppend.start, HeldAppend.end, HeldAppend.channels).where(
        Bridge.id == bridge_id, held_after(literal(revision, BigInteger))
    )
    return [
        *map(Touched._make, session.execute(stored)),
        *(Touched(start, end, orjson.loads(names)) for start, end, names in session.execute(held)),
    ]


def forget_touches(session: Session, before: datetime) -> None:
    """A bridge's last old one stays for all of them, and says that anything may have changed."""
    later = aliased(Touch)
    is_followed = select(later).where(
        later.bridge == Touch.bridge, later.revision > Touch.revision, later.at < before
    )
    is_old, connection = Touch.at < before, session.connection()
    is_exact = (Touch.start > EARLIEST) | (Touch.end < LATEST) | Touch.channels.is_not(None)
    connection.execute(delete(Touch).where(is_old, is_followed.exists()))
    connection.execute(update(Touch).where(is_old, is_exact).values(ANYTHING._asdict()))


def changed_since(session: Session, bridge: Bridge, revision: int) -> int:
    """`first_change` for one bridge."""
    if revision == bridge.revision:
        return LATEST
    return session.scalars(
        select(first_change(literal(revision, BigInteger))).where(Bridge.id == bridge.id)
    ).one()


def request_rescoring(session: Session, bridge_id: str, start: int = EARLIEST) -> None:
    """Have a bridge judged anew from `start` (ns), after a change to its models, limits or settings."""
    if lock_bridge(session, bridge_id).revision:
        session.add(Rescoring(bridge=bridge_id, start=start))


def put_bridge(session: Session, bridge_id: str, fields: BridgeIn, caller: Caller) -> tuple[Bridge, bool]:
    """Create the bridge or replace its description. Also says whether it is new."""
    if not caller.sees(bridge_id):
        raise Forbidden(f"This key is scoped to other bridges than '{bridge_id}'.")
    created_at = now()
    create = insert(session, Bridge).values(id=bridge_id, created_at=created_at)
    # An update that changes nothing locks a bridge that is there, so it can't be deleted meanwhile.
    create = create.on_conflict_do_update(index_elements=["id"], set_={"revision": Bridge.revision})
    bridge = session.scalars(create.returning(Bridge)).one()
    for name, value in fields.model_dump().items():
        setattr(bridge, name, value)
    request_rescoring(session, bridge_id, LATEST)
    return bridge, bridge.created_at == created_at


def patch_bridge(session: Session, bridge_id: str, fields: BridgeIn, caller: Caller) -> Bridge:
    bridge = get_bridge(session, bridge_id, caller, lock=True)
    for name, value in fields.model_dump(exclude_unset=True).items():
        setattr(bridge, name, value)
    request_rescoring(session, bridge_id, LATEST)
    return bridge


def _not_found(bridge_id: str) -> NotFound:
    return NotFound(f"There is no bridge '{bridge_id}'. Create it with PUT /v1/bridges/{{bridge}}.")
