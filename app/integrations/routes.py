from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import select

from app.access.guards import Reader
from app.core.changes import Change
from app.core.http import Db
from app.core.polling import Wait, poll
from app.integrations.schemas import ChangeOut, ChangePage

router = APIRouter(tags=["integration"])


@router.get("/changes")
async def list_changes(
    db: Db,
    caller: Reader,
    after: Annotated[str, Query(pattern=r"^[0-9]{1,18}$")] = "0",
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
    wait: Wait = 0,
) -> ChangePage:
    """What has happened since a cursor, in order and with nothing left out."""
    query = select(Change).where(Change.position > int(after), caller.scope(Change.bridge))

    def look() -> list[ChangeOut]:
        with db.read() as session:
            rows = session.scalars(query.order_by(Change.position).limit(limit))
            return [ChangeOut.model_validate(row) for row in rows]

    items = await poll(look, bool, wait)
    return ChangePage(items=items, next=str(items[-1].position) if items else after)
