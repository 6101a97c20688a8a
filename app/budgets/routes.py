from typing import Literal

from fastapi import APIRouter, Response
from sqlalchemy import select

from app.access.guards import NetworkEngineer, NetworkReader, Reader
from app.budgets import plan
from app.budgets import service as forecasts
from app.budgets.policies import rules_of
from app.budgets.portfolio import load_portfolio
from app.budgets.requests import ForecastIn
from app.budgets.schemas import (
    AdoptionIn,
    AdoptionOut,
    ForecastOut,
    ForecastTable,
    ListedForecast,
    PlanChange,
    PlannedWorkOut,
)
from app.budgets.tables import Adoption, Forecast, PlannedWork
from app.budgets.workbook import workbook
from app.core.answers import MEDIA_TYPES, TableAnswer, table_responses
from app.core.bulk import one_of
from app.core.http import Db, Name, PathName, PathNumber
from app.core.memory import ROOM_IN_MEMORY
from app.core.paging import Page, Paging
from app.costs.schemas import Year
from app.estimates.kind import COST
from app.estimates.pricing import Pricing
from app.formats.export import columns_of
from app.jobs.routes import ROOM_FOR_A_JOB
from app.jobs.schemas import JobOut
from app.jobs.service import enqueue
from app.models.loading import Versions
from app.models.schemas import VersionNumber
from app.models.service import get_model, unknown_model

router = APIRouter(tags=["budgets"])
Part = Literal["years", "works", "costs"]


@router.post(
    "/models/{model}/budget-forecasts", status_code=202, dependencies=ROOM_FOR_A_JOB + ROOM_IN_MEMORY
)
def forecast_budget(
    model: PathName,
    body: ForecastIn,
    db: Db,
    caller: NetworkReader,
    versions: Versions,
    version: VersionNumber = None,
) -> JobOut:
    """Draw up each scenario's programme for the network's next years. The job's result is the forecast."""
    with db.read() as session:
        row = get_model(session, model, caller)
        number, loaded = versions.load(session, COST, row, version)
        rules_of(body, load_portfolio(session, body), Pricing.of(session, loaded))
    with db.write() as session:
        if get_model(session, model, caller, lock=True).created_at != row.created_at:
            raise unknown_model(model)
        payload = {"model": model, "version": number, "request": body.model_dump(mode="json")}
        return JobOut.model_validate(enqueue(session, "budget_forecast", None, payload, caller))


@router.get("/budget-forecasts")
def list_forecasts(db: Db, _: NetworkReader, paging: Paging) -> Page[ListedForecast]:
    """Every stored forecast, oldest first."""
    with db.read() as session:
        rows, cursor = paging.rows(session, select(Forecast), Forecast.id)
        return Page(items=forecasts.as_listed(session, rows), next=cursor)


@router.get("/budget-forecasts/{forecast_id}")
def get_forecast(forecast_id: PathNumber, db: Db, _: NetworkReader) -> ForecastOut:
    """A forecast's scenarios, side by side."""
    with db.read() as session:
        return forecasts.describe(forecasts.get_forecast(session, forecast_id))


@router.delete("/budget-forecasts/{forecast_id}", status_code=204)
def delete_forecast(forecast_id: PathNumber, db: Db, _: NetworkEngineer) -> None:
    """Refused while the plan has works from it."""
    with db.write() as session:
        plan.delete_forecast(session, forecast_id)


@router.get(
    "/budget-forecasts/{forecast_id}/workbook",
    response_class=Response,
    dependencies=ROOM_IN_MEMORY,
    responses={200: {"content": {MEDIA_TYPES["xlsx"]: {"schema": {"type": "string", "format": "binary"}}}}},
)
def get_forecast_workbook(forecast_id: PathNumber, db: Db, _: NetworkReader) -> Response:
    """Totals, assumptions, years, works and the bridges left out, as sheets of one Excel file."""
    with db.read() as session:
        content = workbook(session, forecasts.get_forecast(session, forecast_id))
    attachment = {"Content-Disposition": f'attachment; filename="forecast-{forecast_id}.xlsx"'}
    return Response(content, headers=attachment, media_type=MEDIA_TYPES["xlsx"])


@router.get(
    "/budget-forecasts/{forecast_id}/{part}",
    responses=table_responses(ForecastTable),
    dependencies=ROOM_IN_MEMORY,
)
def get_forecast_table(
    forecast_id: PathNumber,
    part: Part,
    db: Db,
    _: NetworkReader,
    answer: TableAnswer,
    scenario: Name | None = None,
) -> Response:
    """`years` for the network, `works` for the programme, or `costs` by bridge and year."""
    with db.read() as session:
        table = forecasts.table(forecasts.get_forecast(session, forecast_id), part, scenario)
    return answer.respond(columns_of(table))


@router.post("/budget-forecasts/{forecast_id}/adopt")
def adopt_scenario(
    forecast_id: PathNumber, body: AdoptionIn, db: Db, _: NetworkEngineer, dry_run: bool = False
) -> PlanChange:
    """Make a scenario's programme the plan for this forecast's bridges. A dry run shows what would change."""
    with db.read() if dry_run else db.write() as session:
        return plan.adopt(session, forecast_id, body.scenario, dry_run)


@router.get("/adoptions")
def list_adoptions(db: Db, _: NetworkReader, paging: Paging) -> Page[AdoptionOut]:
    """The adoptions that have not been undone, oldest first."""
    with db.read() as session:
        return paging.page(session, select(Adoption), Adoption.id, AdoptionOut)


@router.delete("/adoptions/{adoption_id}")
def undo_adoption(adoption_id: PathNumber, db: Db, _: NetworkEngineer, dry_run: bool = False) -> PlanChange:
    """Put back the plan that an adoption replaced."""
    with db.read() if dry_run else db.write() as session:
        return plan.undo(session, adoption_id, dry_run)


@router.get("/planned-works")
def list_planned_works(
    db: Db, caller: Reader, paging: Paging, year: Year | None = None, bridge: Name | None = None
) -> Page[PlannedWorkOut]:
    """The works of the adopted plan, in their programme's order."""
    query = select(PlannedWork).where(caller.scope(PlannedWork.bridge), one_of(PlannedWork.bridge, bridge))
    if year:
        query = query.where(PlannedWork.year == year)
    with db.read() as session:
        return paging.page(session, query, PlannedWork.position, PlannedWorkOut)
