"""Training requests for cost models: from stored records to a version."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sqlalchemy.orm import Session

from app.access.service import Caller
from app.analysis.core.progress import Progress
from app.analysis.cost.contract import Records
from app.analysis.cost.economy import Rates
from app.analysis.cost.factors import is_category
from app.analysis.cost.model import CostModel, Precedents
from app.analysis.cost.report import LeftOut
from app.analysis.cost.spread import Spread
from app.analysis.cost.training import (
    CostPlan,
    describe_left_out,
    explore,
    find_unfinished,
    split,
    train_cost,
)
from app.arrays import FloatArray
from app.core.database import Database
from app.core.errors import Forbidden, Invalid
from app.costs.factors import GIVEN, FactorReader
from app.costs.records import matching
from app.costs.series import yearly_rates
from app.costs.stored import read_stored
from app.costs.tables import CostRecord
from app.estimates.pricing import DEFAULT_PRICE_SERIES, Pricing
from app.estimates.schemas import CostRequest, CostResults
from app.models.kind import Product


@dataclass(frozen=True)
class _Loaded:
    records: Records
    prices: FloatArray
    currency: str
    last_year: int
    gdp_growth: dict[int, float]
    inflation: dict[int, float]
    left_out: list[LeftOut]
    reader: FactorReader


def _rates(session: Session, name: str | None, field: str) -> dict[int, float]:
    rates = yearly_rates(session, name)
    if name and not rates:
        raise Invalid(
            f"`{field}`: there is no economic series '{name}'. PUT /v1/economic-series/{name} stores one."
        )
    return rates


def _load(session: Session, request: CostRequest) -> _Loaded:
    names = ("record_id", "project", "cost", "currency", "complete", "further", *GIVEN)
    wanted = request.filter
    query = matching(
        request.start,
        request.end,
        currency=wanted.currency,
        bridge=wanted.bridges,
        work_type=wanted.work_type,
    )
    selected = query.with_only_columns(*(getattr(CostRecord, name) for name in names))
    # Sorted here, since databases collate text differently.
    rows = sorted(session.connection().execute(selected), key=lambda row: row[0])
    if not rows:
        raise Invalid(
            "Too little data: no cost record matches. Import some, or widen `filter`, `start` and `end`."
        )
    given = dict(zip(names, zip(*rows, strict=True), strict=True))
    currencies = sorted(set(given["currency"]))
    if len(currencies) > 1:
        raise Invalid(
            f"The records are in {', '.join(currencies)}, and a model never mixes currencies. Set "
            "`filter.currency`."
        )
    gdp = _rates(session, request.gdp_series, "gdp_series")
    inflation = _rates(session, request.price_series, "price_series")
    reader = FactorReader.of(given, given["further"])
    stored = read_stored(session, given["bridge"], given["year"], is_planned=False)
    factors = reader.completed(reader.stated(given, given["further"]), stored, Rates(gdp) if gdp else None)

    costs, years = np.array(given["cost"], float), factors["year"]
    unit_costs = costs / factors["deck_area_m2"]
    unknown = [name for name in request.options.ignore if name not in factors or name == "year"]
    if unknown:
        raise Invalid(
            f"`options.ignore`: '{unknown[0]}' is no factor that can be left out. The factors are "
            f"{', '.join(factors)}."
        )

    prices = Rates(inflation).compounded(years, int(years.max())) if inflation else np.ones(len(years))
    pairs = zip(given["project"], given["record_id"], strict=True)
    keys = [f"p{project}" if project else f"r{record}" for project, record in pairs]
    projects = pd.factorize(np.array(keys))[0]
    log_costs = np.log(np.maximum(unit_costs, 1e-300) / prices)
    records = Records(np.array(given["record_id"], object), projects, factors, log_costs)
    is_free = costs == 0
    left_out = describe_left_out(records, {"no cost": is_free})
    unfinished, reasons = find_unfinished(records[~is_free], np.array(given["complete"], float)[~is_free])
    kept = np.flatnonzero(~is_free)[~unfinished]
    if not gdp:
        medians = pd.Series(factors["gdp_growth"]).groupby(years.astype(int)).median().dropna()
        gdp = dict(zip(medians.index.tolist(), medians.tolist(), strict=True))
    left_out += reasons
    return _Loaded(
        records[kept], prices[kept], currencies[0], int(years.max()), gdp, inflation, left_out, reader
    )


def _plan(request: CostRequest, further_numbers: Sequence[str] = ()) -> CostPlan:
    is_deflated = request.price_series is not None
    return CostPlan(
        request.method, request.options, request.seed, request.refit, is_deflated, further_numbers
    )


def resolve(session: Session, request: CostRequest, caller: Caller) -> CostRequest:
    if caller.bridges is not None:
        raise Forbidden("A cost model learns from all bridges, so it needs an unscoped key.")
    _plan(request).entries()
    if "price_series" not in request.model_fields_set and yearly_rates(session, DEFAULT_PRICE_SERIES):
        request = request.model_copy(update={"price_series": DEFAULT_PRICE_SERIES})
    loaded = _load(session, request)
    split(loaded.records, request.options)
    explicit = {
        "end": request.end or loaded.last_year + 1,
        "filter": request.filter.model_copy(update={"currency": loaded.currency}),
    }
    return request.model_copy(update=explicit)


def train_version(database: Database, _model: str, request: CostRequest, progress: Progress) -> Product:
    progress(0, "reading")
    with database.read() as session:
        loaded = _load(session, request)
    further_numbers = [name for name, is_text in loaded.reader.kinds.items() if not is_text]
    trained = train_cost(loaded.records, loaded.prices, _plan(request, further_numbers), progress)
    learned, predictor = loaded.records[trained.learned], trained.fit.predictor
    model = CostModel(
        predictor=predictor,
        spread=Spread.of(trained.fit),
        precedents=Precedents.of(
            learned, np.exp(learned.log_cost) * loaded.prices[trained.learned], predictor
        ),
        factors={name: is_category(values) for name, values in learned.factors.items()},
        last_year=int(learned.years.max()),
        base_year=loaded.last_year,
        currency=loaded.currency,
        gdp_growth={str(year): rate for year, rate in loaded.gdp_growth.items()},
        inflation={str(year): rate for year, rate in loaded.inflation.items()},
        gdp_series=request.gdp_series,
        price_series=request.price_series,
        work_types=sorted(set(learned.factors["work_type"]) - {None}),
        component_scale=loaded.reader.component_scale,
    )
    shown = [each.factor for each in trained.fit.details.importances if each.kept][:6]
    results = CostResults(
        **dict(trained.fit.details),
        currency=loaded.currency,
        records=len(learned),
        trained_from=int(learned.years.min()),
        trained_until=model.last_year + 1,
        factors=predictor.encoder.names,
        metrics=trained.metrics,
        comparison=trained.comparison,
        left_out=loaded.left_out,
        tested=trained.tested,
        exploration=explore(learned, shown),
        backtest=trained.backtest,
        price_rise=Pricing.with_rates(model, {}, {}).price_rise(model.last_year, model.last_year + 5),
        work_types=model.work_types,
    )
    records = loaded.records
    table = pd.DataFrame(records.factors | {"": records.log_cost, " ": records.projects}, records.ids)
    return Product(model.to_files(), results, hashlib.sha256(table.to_csv().encode()).hexdigest())
