"""What each bridge's work would cost in each state and year, and how much was spent before."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.analysis.budget.deterioration import Moves
from app.analysis.budget.strategy import Billing, Prices
from app.arrays import BoolArray, FloatArray
from app.budgets.portfolio import Portfolio, read_frame
from app.budgets.requests import ForecastIn, Treatment
from app.costs.tables import CostRecord
from app.estimates.pricing import Pricing

_PRICED_EVERY = 5
_SPENDING_HALF_LIFE = 2
_LEAST_SPENDING_YEARS = 3


class PriceList:
    """In the forecast's money. The model prices every few years, and the years between are interpolated."""

    def __init__(self, session: Session, pricing: Pricing, portfolio: Portfolio, request: ForecastIn) -> None:
        self._pricing, self._portfolio, self._request = pricing, portfolio, request
        self._factors = pricing.of_bridges(session, list(portfolio.bridges.index), request.start_year)
        self._past_spending = _past_spending(session, pricing, portfolio, request.start_year)
        self._real_costs = cache(self._estimate)
        levels = pricing.price_level(np.array(request.period, float))
        self._levels = levels / levels[0] if request.money == "nominal" else np.ones(request.years)
        self.yearly_rise = float(self._levels[-1] ** (1 / max(request.years - 1, 1)))

    def _estimate(self, year: int, state: int, work_type: str | None) -> FloatArray:
        first, rating = self._request.start_year, self._portfolio.states.ratings[state]
        return self._pricing.expected_costs(self._factors, first + year, rating, work_type, prices_of=first)

    def estimates(self, year: int, state: int, work_type: str | None = None) -> FloatArray:
        """The model's, for every bridge."""
        before, past = year - year % _PRICED_EVERY, year % _PRICED_EVERY
        costs = self._real_costs(before, state, work_type)
        if past:
            later = self._real_costs(before + _PRICED_EVERY, state, work_type)
            costs = costs * (later / costs) ** (past / _PRICED_EVERY)
        return costs * self._levels[year]

    def of(self, treatments: list[Treatment], is_needed: BoolArray) -> Prices:
        """For the treatment of each state. States in which no work can come about aren't priced."""
        areas = self._portfolio.traits.area

        def prices(year: int) -> FloatArray:
            costs = np.ones((len(treatments), len(areas)))
            for state in np.flatnonzero(is_needed).tolist():
                treatment = treatments[state]
                if treatment.unit_cost:
                    costs[state] = treatment.unit_cost * areas * self._levels[year]
                else:
                    costs[state] = self.estimates(year, state, treatment.work_type)
                costs[state] *= treatment.cost_factor
            return costs.T

        return prices

    def billing(self, prices: Prices, practice: Moves) -> Billing:
        """Scales the estimated cost of a year of past practice to what the records show of recent years.

        Inspections show more improvements than there are records, and the records may be of the dearer ones.
        """
        past, portfolio = self._past_spending, self._portfolio
        if len(past) < _LEAST_SPENDING_YEARS:
            return Billing(share=1, error=0, swing=0)
        states = portfolio.bridges["state"].to_numpy()
        chances = expit(practice.log_odds[states] + np.log(practice.pace(**vars(portfolio.traits))))
        # The records are of all of these owners' bridges, of which the forecast may have a few.
        own, whole = (
            each["deck_area_m2"] @ practice.chances[each["state"].astype(int)]
            for each in (portfolio.bridges, portfolio.owned.dropna())
        )
        estimated = prices(0)[np.arange(len(states)), states] @ chances * whole / own
        weights = 0.5 ** (np.arange(len(past))[::-1] / _SPENDING_HALF_LIFE)
        weights /= weights.sum()
        level, records = weights @ past[["spent", "records"]].to_numpy()
        scatter = np.sqrt(weights @ (past["spent"] / level - 1) ** 2)
        # The works' sizes and overruns are simulated, so from year to year only their number has to swing.
        swing = np.std((past["records"] / records).to_numpy())
        return Billing(level / estimated, error=scatter * np.sqrt(weights @ weights), swing=float(swing))


def _past_spending(session: Session, pricing: Pricing, portfolio: Portfolio, start_year: int) -> pd.DataFrame:
    """By year: these owners' `records`, and what they `spent` in the first year's prices."""
    last_year = min(pricing.model.last_year, start_year - 1)
    query = select(CostRecord.bridge, CostRecord.year, CostRecord.cost).where(
        CostRecord.currency == pricing.model.currency, CostRecord.year <= last_year
    )
    records = read_frame(session, query).astype({"cost": float}).query("cost > 0")
    own = records[records["bridge"].isin(portfolio.owned.index)]
    own = own if len(own) else records[records["bridge"].isna()]
    past = own.groupby("year").agg(spent=("cost", "sum"), records=("cost", "size"))
    if past.empty:
        return past
    past = past.reindex(range(past.index.min(), past.index.max() + 1), fill_value=0)
    levels = pricing.price_level(np.append(past.index, start_year).astype(float))
    return past.assign(spent=past["spent"] * levels[-1] / levels[:-1])
