"""A scenario's figures, from its programme and the risk around it."""

import numpy as np
import pandas as pd

from app.analysis.budget.strategy import Strategy
from app.analysis.cost.spread import TAILS
from app.arrays import FloatArray
from app.budgets.futures import Futures
from app.budgets.programme import Programme
from app.budgets.requests import ForecastIn, Scenario
from app.budgets.risk import Risk, YearsRisk
from app.budgets.schemas import (
    EndState,
    ForecastYear,
    ProgrammedWork,
    ScenarioOut,
    Spending,
    TargetOut,
    WorkOverCap,
)
from app.core.database import Json


def summarise(
    scenario: Scenario,
    futures: Futures,
    strategy: Strategy,
    programme: Programme,
    risk: Risk,
    target: TargetOut | None,
) -> ScenarioOut:
    request = futures.request
    by_year = (
        programme.works.groupby("year")["cost"].agg(["sum", "size"]).reindex(request.period, fill_value=0)
    )
    years = [
        ForecastYear.model_validate(
            dict(_spending(cost, own.spent, cost * request.discount(year)))
            | {"year": year, "works": count}
            | ({} if np.isinf(cap) else {"cap": cap, "overrun_chance": np.mean(own.spent > cap).round(3)})
            | _conditions(own, futures.portfolio.states.labels)
        )
        for (year, cost, count), cap, own in zip(by_year.itertuples(), strategy.caps, risk.years, strict=True)
    ]
    spent = np.sum([year.spent for year in risk.years], axis=0)
    total = _spending(by_year["sum"].sum(), spent, sum(year.discounted for year in years))
    return ScenarioOut(
        name=scenario.name,
        objective=scenario.pursued,
        total=total,
        end_state=_end_state(risk, request),
        target=target,
        notes=_notes(years, programme, strategy, target),
        years=years,
        works=[ProgrammedWork.model_validate(row) for row in _rows(programme.works[:100])],
        over_cap=[WorkOverCap.model_validate(row) for row in _rows(programme.over_cap)],
    )


def _rows(table: pd.DataFrame) -> list[object]:
    return list(table.astype(object).where(table.notna(), None).to_dict("records"))


def _spending(cost: float, by_run: FloatArray, discounted: float) -> Spending:
    # In a small network, the year of one large work is less certain than one in twenty.
    lower, upper = np.quantile(by_run, TAILS)
    amounts = {"cost": cost, "lower": min(lower, cost), "upper": max(upper, cost), "discounted": discounted}
    return Spending(**{name: round(amount, 2) for name, amount in amounts.items()})


def _end_state(risk: Risk, request: ForecastIn) -> EndState:
    discounts = np.array([request.discount(year) for year in request.period])
    parts = {
        "mean_cost": discounts @ [year.expected_cost for year in risk.years],
        "lost_service": discounts @ [year.lost_service for year in risk.years],
        "discounted": discounts[-1] * risk.liability,
    }
    figures = parts | {
        "liability": risk.liability,
        "cost_with_liability": sum(parts.values()),
        "poor_bridge_years": sum(year.measures["poor_bridges"].mean() for year in risk.years),
    }
    return EndState(**{name: round(figure, 2) for name, figure in figures.items()})


def _conditions(year: YearsRisk, labels: list[float]) -> Json:
    figures = {name: by_run.mean() for name, by_run in year.measures.items()}
    for name in ("poor_bridges", "poor_area_share"):
        figures[f"{name}_lower"], figures[f"{name}_upper"] = np.quantile(year.measures[name], TAILS)
    return {name: round(figure, 4) for name, figure in figures.items()} | {
        "backlog": round(year.backlog, 2),
        "backlog_bridges": round(year.backlog_bridges, 2),
        "conditions": dict(zip(map(str, labels), year.conditions.round(2), strict=True)),
    }


def _notes(
    years: list[ForecastYear], programme: Programme, strategy: Strategy, target: TargetOut | None
) -> list[str]:
    notes = []
    if target and not target.is_reached:
        notes.append(
            f"No budget reaches the target by {target.by_year} under this policy, so the scenario has no "
            "cap. Treat bridges before they are poor, or ease the target."
        )
    if overspent := [str(year.year) for year in years if year.cap is not None and year.cost > year.cap]:
        notes.append(f"Committed works alone exceed the cap in {', '.join(overspent)}.")
    if count := len(programme.over_cap):
        notes.append(
            f"Works that cost more than a whole year's cap are not in the programme: {count:,}, together "
            f"{programme.over_cap['cost'].sum():,.0f}. Raise one year's cap, or commit them."
        )
    if strategy.billed and strategy.billed.share != 1:
        notes.append(
            f"Each work counts at {strategy.billed.share:.0%} of its estimate, so that spending goes on at "
            "the level of the recent cost records."
        )
    return notes
