import re
from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import func

from app.access.guards import Reader
from app.bridges.service import get_bridge
from app.bridges.tables import Bridge
from app.core.http import Db, Name, PathName
from app.core.paging import Page
from app.models.loading import Versions
from app.portfolio import service as status
from app.portfolio.schemas import BridgeStatus, BridgeSummary, TrendOut
from app.portfolio.trends import bridge_trends

router = APIRouter(tags=["monitoring"])


@router.get("/bridges/{bridge}/status")
def get_bridge_status(bridge: PathName, db: Db, caller: Reader) -> BridgeStatus:
    """Whether the bridge behaves, as far as that is known."""
    with db.read() as session:
        return status.bridge_status(session, get_bridge(session, bridge, caller).id)


@router.get("/bridges/{bridge}/trends")
def list_trends(bridge: PathName, db: Db, versions: Versions, caller: Reader) -> Page[TrendOut]:
    """For each target of a live model: its offset from the baseline, its rate, and its tolerance."""
    with db.read() as session:
        return Page(items=bridge_trends(session, get_bridge(session, bridge, caller), versions), next=None)


@router.get("/portfolio")
def list_portfolio(
    db: Db,
    caller: Reader,
    owner: Name | None = None,
    search: Annotated[Name | None, Query(description="Part of an id or a name")] = None,
    measured: Annotated[bool, Query(description="Only bridges that have had readings")] = False,
    limit: Annotated[int, Query(ge=1, le=100_000)] = 500,
    cursor: Annotated[str, Query(pattern=r"^[0-9]{1,9}$")] = "0",
) -> Page[BridgeSummary]:
    """Bridges ranked by need: the worst change first, then the soonest planned work."""
    which = caller.scope(Bridge.id) & (Bridge.owner == owner) if owner else caller.scope(Bridge.id)
    if search:
        pattern = _in_any_case(search.strip())
        which &= Bridge.id.regexp_match(pattern) | func.coalesce(Bridge.name, "").regexp_match(pattern)
    if measured:
        which &= Bridge.is_measured
    start, end = int(cursor), int(cursor) + limit
    with db.read() as session:
        ranked = status.ranked(session, which, start, end + 1)
    return Page(items=ranked[:limit], next=str(end) if len(ranked) > limit else None)


def _in_any_case(text: str) -> str:
    """A regular expression, since SQLite, and PostgreSQL in the C locale, know the cases of ASCII alone."""
    spellings = (sorted({letter, letter.lower(), letter.upper(), letter.casefold()}) for letter in text)
    return "".join(f"(?:{'|'.join(map(re.escape, each))})" for each in spellings)
