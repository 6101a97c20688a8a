"""Finished forecasts, and their tables."""

from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as parquet
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.budgets.schemas import ForecastOut, ListedForecast
from app.budgets.tables import Forecast, PlannedWork
from app.core.errors import Invalid, NotFound


def get_forecast(session: Session, forecast_id: int) -> Forecast:
    if forecast := session.get(Forecast, forecast_id):
        return forecast
    raise NotFound(f"There is no forecast {forecast_id}. GET /v1/budget-forecasts lists them.")


def describe(forecast: Forecast) -> ForecastOut:
    return forecast.summary.model_copy(update={"forecast": forecast.id, "created_at": forecast.created_at})


def as_listed(session: Session, forecasts: list[Forecast]) -> list[ListedForecast]:
    adopted = defaultdict(list)
    for forecast, scenario in session.execute(select(PlannedWork.forecast, PlannedWork.scenario).distinct()):
        adopted[forecast].append(scenario)
    return [
        ListedForecast.model_validate(
            dict(each)
            | {
                "start_year": each.scenarios[0].years[0].year,
                "years": len(each.scenarios[0].years),
                "scenarios": [scenario.name for scenario in each.scenarios],
                "adopted": sorted(adopted[each.forecast]),
            }
        )
        for each in map(describe, forecasts)
    ]


def table(forecast: Forecast, part: str, scenario: str | None = None) -> pa.Table:
    """`part` is years, works or costs."""
    scenarios = forecast.summary.scenarios
    names = [each.name for each in scenarios]
    if scenario is not None and scenario not in names:
        raise Invalid(f"This forecast has no scenario '{scenario}'. It has: {', '.join(names)}.")
    if part == "years":
        rows = [
            {"scenario": each.name, "year": year.year}
            | year.model_dump(exclude={"conditions"})
            | {f"condition_{label}": count for label, count in year.conditions.items()}
            for each in scenarios
            for year in each.years
        ]
        whole = pa.Table.from_pylist(rows)
        # A column without any value is still one of numbers.
        fields = [each.with_type(pa.float64()) if each.type == pa.null() else each for each in whole.schema]
        whole = whole.cast(pa.schema(fields))
    else:
        whole = parquet.read_table(pa.BufferReader(getattr(forecast, part)))
    return whole if scenario is None or not len(whole) else whole.filter(pc.field("scenario") == scenario)
