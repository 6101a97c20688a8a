"""The plan: adopting a scenario's programme, and undoing that."""

from collections import defaultdict

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from app.bridges.tables import Bridge
from app.budgets.schemas import PlanChange, PlannedWorkOut, PlannedYear
from app.budgets.service import get_forecast, table
from app.budgets.tables import Adoption, Forecast, PlannedWork
from app.core import changes
from app.core.bulk import Among
from app.core.database import Json, hold_lock
from app.core.errors import Conflict, NotFound

_PLAN_LOCK = 0x504C414E
_FIELDS = list(PlannedWorkOut.model_fields)
_PLANNED = select(*(getattr(PlannedWork, name) for name in _FIELDS)).order_by(PlannedWork.position)


def adopt(session: Session, forecast_id: int, scenario: str, dry_run: bool) -> PlanChange:
    """Other bridges than the forecast's keep the plan that they have."""
    hold_lock(session, _PLAN_LOCK)
    forecast = get_forecast(session, forecast_id)
    origin = {"forecast": forecast.id, "currency": forecast.summary.currency, "treatment": None}
    works = table(forecast, "works", scenario).to_pylist()
    if forecast.summary.request is None:
        # Release 0.1.0 listed every bridge's next work, however unlikely.
        works = [work for work in works if work["probability"] >= 0.5]
    before = _planned(session, forecast)
    after = _still_possible(session, [origin | work for work in works])
    if dry_run:
        return _difference(None, before, after)
    adoption = Adoption(forecast=forecast.id, scenario=scenario, replaced=before)
    session.add(adoption)
    session.flush()
    _replace(session, before, after)
    return _difference(adoption.id, before, after)


def undo(session: Session, adoption_id: int, dry_run: bool) -> PlanChange:
    """Puts back the works that an adoption replaced."""
    hold_lock(session, _PLAN_LOCK)
    adoption = session.get(Adoption, adoption_id)
    if adoption is None:
        raise NotFound(f"There is no adoption {adoption_id}. GET /v1/adoptions lists them.")
    forecast = get_forecast(session, adoption.forecast)
    own = set(forecast.bridges)
    later = select(Adoption.id, Forecast.bridges).join(Forecast).where(Adoption.id > adoption_id)
    for number, bridges in session.execute(later.order_by(Adoption.id.desc())).all():
        if not own.isdisjoint(bridges):
            raise Conflict(
                f"Adoption {number} has since replaced the plan for these bridges. Undo that first."
            )
    before, after = _planned(session, forecast), _still_possible(session, adoption.replaced)
    if not dry_run:
        session.delete(adoption)
        _replace(session, before, after)
    return _difference(None if dry_run else adoption_id, before, after)


def delete_forecast(session: Session, forecast_id: int) -> None:
    hold_lock(session, _PLAN_LOCK)
    forecast = get_forecast(session, forecast_id)
    if session.scalar(select(PlannedWork.position).where(PlannedWork.forecast == forecast_id).limit(1)):
        raise Conflict(
            f"The plan has works from forecast {forecast_id}. Adopt another forecast for its bridges first, "
            "or undo its adoption: GET /v1/adoptions lists them."
        )
    session.delete(forecast)


def _planned(session: Session, forecast: Forecast) -> list[Json]:
    own = set(forecast.bridges)
    return [dict(row._mapping) for row in session.connection().execute(_PLANNED) if row.bridge in own]


def _still_possible(session: Session, works: list[Json]) -> list[Json]:
    """Without those whose bridge or forecast has been deleted."""
    bridges, forecasts = (set(session.scalars(select(column))) for column in (Bridge.id, Forecast.id))
    return [
        {name: work[name] for name in _FIELDS}
        for work in works
        if work["bridge"] in bridges and work["forecast"] in forecasts
    ]


def _by_bridge(works: list[Json]) -> dict[str, list[Json]]:
    grouped = defaultdict(list)
    for work in works:
        grouped[work["bridge"]].append(work)
    return dict(grouped)


def _replace(session: Session, before: list[Json], after: list[Json]) -> None:
    """Each bridge's works are in order of year. The feed tells of the bridges whose works differ."""
    old, new = _by_bridge(before), _by_bridge(after)
    Among(delete(PlannedWork), PlannedWork.bridge).execute(session, old)
    if after:
        rows = [work | {"is_next": work is new[work["bridge"]][0]} for work in after]
        session.connection().execute(insert(PlannedWork), rows)
    for bridge in old:
        if bridge not in new:
            changes.record(session, "planned_work.removed", bridge)
    for bridge, works in new.items():
        if old.get(bridge) != works:
            # The next work goes last, so that a client which keeps one for each bridge keeps that.
            for work in reversed(works):
                changes.record(session, "planned_work.set", **work)


def _difference(adoption: int | None, before: list[Json], after: list[Json]) -> PlanChange:
    old, new = ({(work["bridge"], work["year"]) for work in works} for works in (before, after))
    costs: dict[tuple[int, str], tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for side, works in enumerate((before, after)):
        for work in works:
            costs[work["year"], work["currency"]][side].append(work["cost"])
    years = [
        PlannedYear(
            year=year,
            currency=currency,
            works_before=len(then),
            cost_before=round(sum(then), 2),
            works=len(now),
            cost=round(sum(now), 2),
        )
        for (year, currency), (then, now) in sorted(costs.items())
    ]
    return PlanChange(
        adoption=adoption,
        planned_works=len(new),
        added=len(new - old),
        removed=len(old - new),
        kept=len(old & new),
        years=years,
    )
