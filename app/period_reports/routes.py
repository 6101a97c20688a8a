from collections.abc import Sequence
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from app.access.guards import Reader
from app.bridges.service import get_bridge
from app.bridges.tables import Bridge
from app.core.answers import MEDIA_TYPES
from app.core.bulk import one_of
from app.core.http import Db, Name, Names, PathName
from app.core.memory import allowance_of
from app.core.times import Range
from app.models.loading import Versions
from app.period_reports.periods import Asked
from app.period_reports.schemas import BridgeReport, PortfolioReport
from app.period_reports.service import OfBridge, OfPortfolio, bridge_report, portfolio_report
from app.period_reports.workbook import as_workbook

router = APIRouter(tags=["monitoring"])
Format = Literal["html", "xlsx", "json"]
Month = Annotated[
    str | None,
    Query(
        pattern=r"^(19|20)[0-9]{2}-(0[1-9]|1[0-2])$",
        description="Such as 2026-02. Default: the last whole one",
    ),
]


async def _asked(period: Range, month: Month = None) -> Asked:
    return Asked(month, period)


AskedPeriod = Annotated[Asked, Depends(_asked)]


def _answers(schema: type[BaseModel]) -> dict[int | str, dict[str, Any]]:
    files = {
        "text/html": {"schema": {"type": "string"}},
        MEDIA_TYPES["xlsx"]: {"schema": {"type": "string", "format": "binary"}},
    }
    return {200: {"model": schema, "content": files}}


def _respond(made: OfBridge | OfPortfolio, bridges: Sequence[BridgeReport], format: Format) -> Response:
    if format == "html":
        return HTMLResponse(made.page())
    if format == "json":
        return Response(made.report.model_dump_json(), media_type=MEDIA_TYPES["json"])
    headers = {"Content-Disposition": 'attachment; filename="report.xlsx"'}
    return Response(as_workbook(bridges), headers=headers, media_type=MEDIA_TYPES["xlsx"])


@router.get("/bridges/{bridge}/report", responses=_answers(BridgeReport))
async def get_bridge_report(
    bridge: PathName,
    asked: AskedPeriod,
    db: Db,
    versions: Versions,
    caller: Reader,
    request: Request,
    format: Format = "html",
) -> Response:
    """A period's report for the owner, as one page that prints on A4."""
    allowance = allowance_of(request)

    def write() -> Response:
        with db.read() as session:
            made = bridge_report(
                session, get_bridge(session, bridge, caller), asked, versions, allowance.need
            )
            return _respond(made, [made.report], format)

    return await allowance.run(write)


@router.get("/portfolio/report", responses=_answers(PortfolioReport))
async def get_portfolio_report(
    asked: AskedPeriod,
    db: Db,
    versions: Versions,
    caller: Reader,
    request: Request,
    owner: Name | None = None,
    bridge: Annotated[Names | None, Query(description="Default: all that this key sees")] = None,
    format: Format = "html",
) -> Response:
    """The same for many bridges, the worst first. Times without an offset are on each bridge's own clock."""
    allowance, which = allowance_of(request), caller.scope(Bridge.id) & one_of(Bridge.owner, owner)
    if bridge:
        which &= Bridge.id.in_(bridge)

    def write() -> Response:
        with db.read() as session:
            for name in bridge or ():
                get_bridge(session, name, caller)
            made = portfolio_report(session, which, asked, versions, allowance.need)
            return _respond(made, made.report.bridges, format)

    return await allowance.run(write)
