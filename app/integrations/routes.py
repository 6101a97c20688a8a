from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field
from sqlalchemy import select

from app.access.guards import Reader
from app.core.changes import Change
from app.core.http import Db, Output
from app.core.polling import Wait, poll

router = APIRouter(tags=["changes"])


class ChangeOut(Output):
    position: int
    type: str = Field(examples=["version.created"])
    bridge: str | None
    at: datetime
    data: dict[str, Any]


class ChangePage(BaseModel):
    items: list[ChangeOut]
    next: str = Field(description="Pass as `after` to get what comes later")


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
