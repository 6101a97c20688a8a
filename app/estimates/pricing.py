"""A cost model in today's economy: what works are expected to cost, in any year's money."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from app.analysis.cost.classes import condition_class
from app.analysis.cost.economy import Rates
from app.analysis.cost.factors import Factors
from app.analysis.cost.model import CostModel
from app.arrays import FloatArray
from app.core.database import Json
from app.core.errors import Invalid
from app.costs.factors import GIVEN, Columns, to_factors
from app.costs.series import yearly_rates


class PriceRise(BaseModel):
    percent: float = Field(description="A year, on average")
    source: Literal["series", "records", "usual"]
    sentence: str


@dataclass(frozen=True)
class Pricing:
    """A cost model with the economic series as they stand now."""

    model: CostModel
    gdp: Rates | None
    inflation: Rates | None

    @classmethod
    def of(cls, session: Session, model: CostModel) -> "Pricing":
        gdp, inflation = (yearly_rates(session, name) for name in (model.gdp_series, model.price_series))
        return cls.with_rates(model, gdp, inflation)

    @classmethod
    def with_rates(cls, model: CostModel, gdp: dict[int, float], inflation: dict[int, float]) -> "Pricing":
        """From today's series, in per cent by year."""

        def rates(learned: dict[str, float], current: dict[int, float]) -> Rates | None:
            # The years that it learned from stay as they were; forecasts may have been revised since.
            later = {year: rate for year, rate in current.items() if year > model.base_year}
            known = {int(year): rate for year, rate in learned.items()} | later
            return Rates(known) if known else None

        return cls(model, rates(model.gdp_growth, gdp), rates(model.inflation, inflation))

    def factors(self, session: Session, given: Columns, further: list[Json]) -> Factors:
        kinds = {name: is_category for name, is_category in self.model.factors.items() if name not in GIVEN}
        return to_factors(session, given, further, kinds, self.gdp)

    def of_bridges(self, session: Session, bridges: list[str], year: int) -> Factors:
        """Stored bridges as they were known before `year`."""
        count = len(bridges)
        given: Columns = {name: [None] * count for name in GIVEN} | {
            "bridge": bridges,
            "year": [year] * count,
        }
        return self.factors(session, given, [{}] * count)

    def expected_costs(
        self,
        bridges: Factors,
        year: int,
        ratings: FloatArray | float,
        work_type: str | None = None,
        prices_of: int | None = None,
    ) -> FloatArray:
        """The mean total cost of one work on each of `bridges`, when they have reached `ratings` in `year`.

        It is in that year's money, or in that of the year `prices_of`.
        """
        count = len(bridges["year"])
        years, priced = np.full(count, float(year)), np.full(count, float(prices_of or year))
        condition = np.full(count, ratings, float)
        works = bridges | {
            # Without a price series, the model's trend is the only inflation that it knows.
            "year": years if self.inflation else priced,
            "age": bridges["age"] + years - bridges["year"],
            "condition": condition,
            "condition_class": condition_class(condition),
            "work_type": np.full(count, work_type, object),
        }
        if self.gdp:
            works["gdp_growth"] = self.gdp.at(years)
        unit_costs = np.exp(self.model.predictor.predict(works) + self.model.spread.mean)
        return unit_costs * bridges["deck_area_m2"] * self.prices(priced)

    def prices(self, years: FloatArray) -> FloatArray:
        """What turns the model's own money into each year's."""
        return (
            self.inflation.compounded(years, self.model.base_year) if self.inflation else np.ones(len(years))
        )

    def price_level(self, years: FloatArray) -> FloatArray:
        """What one unit of the base year's money comes to in each year."""
        if self.inflation:
            return self.prices(years)
        return np.exp(self.model.trend * (years - self.model.base_year))

    def price_rise(self, first_year: int, last_year: int) -> PriceRise:
        """From one year to the other; for a single year, from the year before."""
        first_year = min(first_year, last_year - 1)
        first, last = self.price_level(np.array([first_year, last_year], float))
        percent = round(100 * ((last / first) ** (1 / (last_year - first_year)) - 1), 2)
        origin = f"the series '{self.model.price_series}'" if self.inflation else "the records' own trend"
        return PriceRise(
            percent=percent,
            source="series" if self.inflation else "records",
            sentence=f"Prices rise by {percent:.1f}% a year, following {origin}.",
        )

    def assumptions(self, years: FloatArray, years_without_gdp: FloatArray) -> list[str]:
        uses_gdp = "gdp_growth" in self.model.predictor.encoder.names
        gdp = self.gdp.assumption("GDP growth", years_without_gdp) if self.gdp and uses_gdp else []
        return gdp + (self.inflation.assumption("Inflation", years) if self.inflation else [])

    def check_work_type(self, name: str | None) -> None:
        """Refuses one that no record had, since its price would be that of any work."""
        factors = {factor.name: factor for factor in self.model.predictor.encoder.factors}
        known = (factors["work_type"].levels or []) if "work_type" in factors else []
        if name is not None and name.casefold() not in known:
            raise Invalid(
                f"No record of this model has the work type '{name}'. They have: "
                f"{', '.join(known[:20]) or 'none'}. Use one of those, or leave `work_type` out."
            )
