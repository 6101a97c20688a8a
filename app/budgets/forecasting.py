"""The job that draws up each scenario's programme, and simulates the risk around it."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sqlalchemy.orm import Session

from app.analysis.core.progress import Progress
from app.budgets.assumptions import assumptions, describe_deterioration
from app.budgets.futures import Futures
from app.budgets.policies import rules_of
from app.budgets.portfolio import HAS_LEFT, load_portfolio
from app.budgets.prices import PriceList
from app.budgets.programme import draw_up
from app.budgets.requests import ForecastIn
from app.budgets.risk import Risk
from app.budgets.schemas import ForecastOut, OpenIncident
from app.budgets.service import describe
from app.budgets.summary import summarise
from app.budgets.tables import Forecast
from app.core.database import Database, Json
from app.core.errors import Conflict
from app.estimates.kind import COST
from app.estimates.pricing import Pricing
from app.jobs.leases import Commit
from app.jobs.tables import Job
from app.models.loading import LoadedVersions
from app.models.tables import Model

_COST_COLUMNS = ["scenario", "bridge", "year", "probability", "cost", "lower", "upper", "discounted"]


def forecast(database: Database, job: Job, progress: Progress) -> Commit:
    request = ForecastIn.model_validate(job.payload["request"])
    progress(0, "learning how bridges deteriorate")
    with database.read() as session:
        model = session.get(Model, job.payload["model"])
        if model is None:
            raise Conflict("The model was deleted before the forecast began.")
        pricing = Pricing.of(session, LoadedVersions().load(session, COST, model, job.payload["version"])[1])
        portfolio = load_portfolio(session, request)
        all_rules = rules_of(request, portfolio, pricing)
        prices = PriceList(session, pricing, portfolio, request)
    futures = Futures(request, portfolio, prices)

    scenarios, tables = [], []
    for done, (scenario, rules) in enumerate(zip(request.scenarios, all_rules, strict=True)):
        stage = "finding the budget for" if scenario.target else "simulating"
        progress(0.1 + 0.9 * done / len(all_rules), f"{stage} '{scenario.name}'")
        strategy = futures.strategy(scenario, rules)
        target = futures.find_budget(scenario.target, strategy) if scenario.target else None
        if target and target.annual_budget is not None:
            strategy = replace(strategy, caps=np.full(request.years, target.annual_budget))
        risk = Risk(futures, strategy, pricing.model)
        programme = draw_up(futures, strategy, rules.floor, risk, pricing.model)
        scenarios.append(summarise(scenario, futures, strategy, programme, risk, target))
        tables.append(programme.works.assign(scenario=scenario.name))

    incidents = portfolio.bridges["incident"].dropna()
    result = ForecastOut(
        forecast=0,
        name=request.name,
        model=model.name,
        version=job.payload["version"],
        currency=pricing.model.currency,
        money=request.money,
        discount_rate=request.discount_rate,
        price_rise=pricing.price_rise(request.start_year, request.period[-1]),
        condition_scale=portfolio.states.scale,
        bridges=len(portfolio.bridges),
        assumptions=assumptions(futures, pricing),
        transitions=futures.network.falls.matrix[::-1, ::-1].round(6).tolist(),
        deterioration=describe_deterioration(futures),
        scenarios=scenarios,
        incidents=[OpenIncident(bridge=bridge, incident=number) for bridge, number in incidents.items()],
        left_out=portfolio.left_out,
        request=request,
    )
    works = pd.concat(tables).assign(currency=result.currency)
    works = works.astype(dict.fromkeys(("scenario", "bridge", "name", "treatment", "reason"), "string"))
    costs = works.assign(discounted=(works["cost"] * works["year"].map(request.discount)).round(2))
    row = Forecast(
        summary=result,
        bridges=[
            *portfolio.bridges.index,
            *(each.bridge for each in result.left_out if each.reason == HAS_LEFT),
        ],
        works=works[["scenario", *works.columns.drop("scenario")]].to_parquet(index=False),
        costs=costs[_COST_COLUMNS].to_parquet(index=False),
    )

    def store(session: Session) -> Json:
        session.add(row)
        session.flush()
        return describe(row).model_dump(mode="json")

    return store
