"""The change log: what happened, in the order in which it was committed."""

import time
from datetime import datetime

from sqlalchemy import case, delete, event, func, insert, select, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from app.core.database import Base, Json, hold_lock, now

# The one change that concerns every bridge.
RESTORED = "service.restored"
_FORGETTING_LOCK = 0x53504147


class Change(Base):
    __tablename__ = "changes"

    position: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    type: Mapped[str]
    bridge: Mapped[str | None]
    at: Mapped[datetime]
    data: Mapped[Json]


class ForgottenChange(Base):
    """The last change of each type and bridge that was deleted for its age. It tells who has missed one."""

    __tablename__ = "forgotten_changes"

    position: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    type: Mapped[str]
    bridge: Mapped[str | None]


class Counter(Base):
    __tablename__ = "counters"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[int]


LAST_POSITION = select(Counter.value).where(Counter.name == "changes")


def record(session: Session, type: str, bridge: str | None, **data: object) -> None:
    """Log a change if, and when, this transaction commits."""
    session.info.setdefault("changes", []).append({"type": type, "bridge": bridge, "at": now(), "data": data})


def forget(session: Session, position: int) -> None:
    """Delete the changes up to and including this one."""
    hold_lock(session, _FORGETTING_LOCK)
    old = Change.position <= position
    last = select(func.max(Change.position), Change.type, Change.bridge).group_by(Change.type, Change.bridge)
    session.execute(insert(ForgottenChange).from_select(["position", "type", "bridge"], last.where(old)))
    session.execute(delete(Change).where(old))
    own = select(ForgottenChange.position, ForgottenChange.type, ForgottenChange.bridge).subquery()
    newest = select(func.max(own.c.position)).group_by(own.c.type, own.c.bridge)
    session.execute(delete(ForgottenChange).where(ForgottenChange.position.not_in(newest)))


@event.listens_for(Session, "before_commit")
def _number_changes(session: Session) -> None:
    # A sequence's ids don't commit in order, so a reader would skip some. The counter's row is locked
    # last and held until the commit, which makes the two orders the same.
    if pending := session.info.pop("changes", None):
        session.flush()
        # Positions keep up with the clock, in microseconds. So none is used twice, however the database is
        # taken back to an earlier state, and the gap between two doesn't count the changes in it.
        clock = time.time_ns() // 1000
        start = case((Counter.value > clock, Counter.value), else_=clock)
        advance = update(Counter).where(Counter.name == "changes").values(value=start + len(pending))
        last = session.execute(advance.returning(Counter.value)).scalar_one()
        numbered = enumerate(pending, start=last - len(pending) + 1)
        session.connection().execute(insert(Change), [change | {"position": n} for n, change in numbered])
