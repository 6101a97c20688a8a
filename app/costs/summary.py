"""What the cost records and the inspections amount to."""

from pydantic import BaseModel, Field
from sqlalchemy import Float, cast, func, select
from sqlalchemy.orm import Session

from app.core.http import Output
from app.costs.tables import CostRecord, Inspection


class SpentYear(Output):
    currency: str
    year: int
    records: int
    cost: float


class InspectedScale(Output):
    condition_scale: str
    inspections: int
    bridges: int
    first_year: int
    last_year: int


class CostSummary(BaseModel):
    years: list[SpentYear] = Field(description="Those with records, by currency and then by year")
    work_types: list[str]
    scales: list[InspectedScale] = Field(description="Those of the inspections, the most used first")


def summarise(session: Session) -> CostSummary:
    keys = (CostRecord.currency, CostRecord.year)
    spent = select(*keys, func.count().label("records"), func.sum(cast(CostRecord.cost, Float)).label("cost"))
    inspected = select(
        Inspection.condition_scale,
        func.count().label("inspections"),
        func.count(Inspection.bridge.distinct()).label("bridges"),
        func.min(Inspection.year).label("first_year"),
        func.max(Inspection.year).label("last_year"),
    ).group_by(Inspection.condition_scale)
    years = session.execute(spent.group_by(*keys).order_by(*keys))
    scales = session.execute(inspected.order_by(func.count().desc(), Inspection.condition_scale))
    return CostSummary(
        years=[SpentYear.model_validate(row) for row in years],
        work_types=sorted(filter(None, session.scalars(select(CostRecord.work_type).distinct()))),
        scales=[InspectedScale.model_validate(row) for row in scales],
    )
