from typing import Annotated

from fastapi import APIRouter, Query, Request
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from app.access.guards import Reader
from app.access.polling import Wait, poll
from app.access.service import Caller
from app.core.changes import RESTORED, Change, ForgottenChange
from app.core.errors import LostCursor
from app.core.http import Db
from app.integrations.schemas import ChangeOut, ChangePage

router = APIRouter(tags=["integration"])


@router.get("/changes")
async def list_changes(
    request: Request,
    db: Db,
    caller: Reader,
    after: Annotated[str, Query(pattern=r"^[0-9]{1,18}$")] = "0",
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
    wait: Wait = 0,
) -> ChangePage:
    """What has happened since a cursor, in order and with nothing left out.

    A cursor from before a restore, whose change the backup didn't hold, gets a 410. So does one that
    is followed by changes that have since been deleted for their age.
    """
    is_seen = _is_seen(Change, caller)
    query = select(Change).where(Change.position > int(after), is_seen).order_by(Change.position).limit(limit)

    def look() -> list[ChangeOut]:
        with db.read() as session:
            _check_cursor(session, int(after), caller)
            return [ChangeOut.model_validate(row) for row in session.scalars(query)]

    items = await poll(request, look, bool, wait)
    return ChangePage(items=items, next=str(items[-1].position) if items else after)


def _is_seen(table: type[Change | ForgottenChange], caller: Caller) -> ColumnElement[bool]:
    return caller.scope(table.bridge) | (table.type == RESTORED)


def _check_cursor(session: Session, after: int, caller: Caller) -> None:
    # One less than a position asks for that change again.
    known = select(Change.position).where(Change.position.between(after, after + 1))
    if not after or session.scalar(known) is not None:
        return
    # However old a cursor is, it holds if nothing that this key sees has been deleted after it.
    last_forgotten = select(func.max(ForgottenChange.position)).where(_is_seen(ForgottenChange, caller))
    forgotten = session.scalar(last_forgotten) or 0
    if after < forgotten:
        raise LostCursor("Changes after this cursor have been deleted for their age.", str(forgotten))
    if after > forgotten:
        earlier = select(func.max(Change.position)).where(Change.position < after, _is_seen(Change, caller))
        raise LostCursor(
            "The feed has no change at this cursor: the service was restored from an earlier backup, or the "
            "cursor is another service's.",
            str(session.scalar(earlier) or forgotten),
        )
