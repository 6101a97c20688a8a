"""The job that prices a portfolio's future under each scenario."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
from sqlalchemy.orm import Session

from app.analysis.budget.simulation import simulate
from app.analysis.core.progress import Progress
from app.analysis.cost.factors import Factors
from app.arrays import FloatArray
from app.budgets.portfolio import Portfolio, load_portfolio
from app.budgets.schemas import ForecastIn, ForecastOut, Policy, RankedWork, ScenarioOut
from app.budgets.service import describe
from app.budgets.summary import ScenarioSummary
from app.budgets.tables import Forecast
from app.core.database import Database, Json
from app.core.errors import Conflict
from app.estimates.kind import COST
from app.estimates.pricing import Pricing
from app.jobs.leases import Commit
from app.jobs.tables import Job
from app.models.loading import LoadedVersions
from app.models.tables import Model

_RUN_CELLS = 1_000_000
_PRICED_EVERY = 5


def forecast(database: Database, job: Job, progress: Progress) -> Commit:
    request = ForecastIn.model_validate(job.payload["request"])
    progress(0, "learning how bridges deteriorate")
    with database.read() as session:
        model = session.get(Model, job.payload["model"])
        if model is None:
            raise Conflict("The model was deleted before the forecast began.")
        pricing = Pricing.of(session, LoadedVersions().load(session, COST, model, job.payload["version"])[1])
        portfolio = load_portfolio(session, request, pricing.model.currency)
        count = len(portfolio.bridges)
        factors = pricing.of_bridges(session, portfolio.bridges, request.start_year)

    @cache
    def prices(work_type: str | None) -> Callable[[int], FloatArray]:
        return _price_list(pricing, portfolio, factors, work_type, request)

    runs = int(np.clip(_RUN_CELLS // count, 100, 2_000))
    scenarios = []
    works = []
    costs = []
    for done, (scenario, strategy) in enumerate(zip(request.scenarios, portfolio.strategies, strict=True)):
        progress(0.1 + 0.9 * done / len(request.scenarios), f"simulating '{scenario.name}'")
        price = prices(scenario.policy.work_type if isinstance(scenario.policy, Policy) else None)
        summary = ScenarioSummary(request, portfolio, runs)
        for year in simulate(
            portfolio.network,
            strategy,
            price,
            pricing.model.spread,
            portfolio.committed,
            request.years,
            runs,
            request.seed,
        ):
            summary.add(year)
        ranked = summary.ranked_works()
        first = [RankedWork.model_validate(row) for row in ranked[:100].to_dict("records")]
        scenarios.append(
            ScenarioOut(name=scenario.name, total=summary.total(), years=summary.years, works=first)
        )
        works.append(ranked.assign(scenario=scenario.name))
        costs.append(pd.concat(summary.by_bridge).assign(scenario=scenario.name))

    years = np.arange(request.start_year, request.start_year + request.years, dtype=float)
    result = ForecastOut(
        forecast=0,
        model=model.name,
        version=job.payload["version"],
        currency=pricing.model.currency,
        money=request.money,
        discount_rate=request.discount_rate,
        condition_scale=portfolio.states.scale,
        bridges=count,
        assumptions=[
            _money(pricing, request),
            *pricing.assumptions(years if request.money == "nominal" else years[:1], years),
        ],
        transitions=portfolio.network.decay[::-1, ::-1].round(6).tolist(),
        scenarios=scenarios,
        left_out=portfolio.left_out,
    )
    row = Forecast(summary=result, bridges=portfolio.bridges, works=_parquet(works), costs=_parquet(costs))

    def store(session: Session) -> Json:
        session.add(row)
        session.flush()
        return describe(row).model_dump(mode="json")

    return store


def _parquet(tables: list[pd.DataFrame]) -> bytes:
    joined = pd.concat(tables).astype({"scenario": object, "bridge": object})
    return joined[["scenario", *joined.columns[:-1]]].to_parquet(index=False)


def _money(pricing: Pricing, request: ForecastIn) -> str:
    if request.money == "real":
        return f"Money is real: in prices of {request.start_year}."
    source = f"the series '{pricing.model.price_series}'" if pricing.inflation else "the records' own trend"
    return f"Money is nominal: in each year's prices, which follow {source}."


def _price_list(
    pricing: Pricing, portfolio: Portfolio, factors: Factors, work_type: str | None, request: ForecastIn
) -> Callable[[int], FloatArray]:
    """The mean cost of work, shape (bridges, states), for each year.

    Priced every few years, and interpolated.
    """
    ratings, is_real = portfolio.states.ratings, request.money == "real"
    gets_work = np.any([strategy.chances > 0 for strategy in portfolio.strategies], axis=0)
    needed = gets_work | bool(portfolio.committed)

    @cache
    def log_costs(ahead: int) -> FloatArray:
        logs, year = np.zeros((len(portfolio.bridges), len(ratings))), request.start_year + ahead
        for state in np.flatnonzero(needed):
            prices_of = request.start_year if is_real else None
            logs[:, state] = np.log(
                pricing.expected_costs(factors, year, ratings[state], work_type, prices_of)
            )
        return logs

    def price(year: int) -> FloatArray:
        before, share = year - year % _PRICED_EVERY, year % _PRICED_EVERY / _PRICED_EVERY
        logs = log_costs(before)
        if share:
            logs = logs + share * (log_costs(before + _PRICED_EVERY) - logs)
        return np.exp(logs)

    return price
