from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from app.access.guards import Reader
from app.console import page
from app.console.cost_report import cost_report
from app.console.monitor_report import monitor_report
from app.core.http import Db, PathName, PathNumber
from app.registry import service as models
from app.registry.schemas import CostVersion

router = APIRouter(tags=["models"])
home = APIRouter(include_in_schema=False)


@home.get("/")
async def get_console() -> HTMLResponse:
    return HTMLResponse(page.asset("index.html"), headers={"Content-Security-Policy": page.console_policy()})


@router.get("/models/{model}/versions/{version}/report", response_class=HTMLResponse)
def get_report(model: PathName, version: PathNumber, db: Db, caller: Reader) -> str:
    """One printable page that needs no other file."""
    with db.read() as session:
        row = models.get_model(session, model, caller)
        stored = models.get_version(session, row, version)
        described = models.describe(row, stored)
        sections = (
            cost_report(described)
            if isinstance(described, CostVersion)
            else monitor_report(session, stored.id, described)
        )
    return page.render_report(described, sections)
