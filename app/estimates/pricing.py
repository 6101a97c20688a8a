"""A cost model in today's economy: what works are expected to cost, in any year's money."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from app.analysis.cost.economy import USUAL_RISE, Rates
from app.analysis.cost.factors import Factors
from app.analysis.cost.model import CostModel
from app.arrays import FloatArray
from app.core.errors import Invalid
from app.costs.factors import GIVEN, FactorReader
from app.costs.series import yearly_rates
from app.costs.stored import read_stored

DEFAULT_PRICE_SERIES = "inflation"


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

    @cached_property
    def reader(self) -> FactorReader:
        kinds = {name: is_category for name, is_category in self.model.factors.items() if name not in GIVEN}
        return FactorReader(kinds, self.model.component_scale)

    def of_bridges(self, session: Session, bridges: list[str], year: int) -> Factors:
        """Stored bridges as they are known in `year`."""
        years = [year] * len(bridges)
        given = dict.fromkeys(GIVEN, [None] * len(bridges)) | {"year": years}
        stated = self.reader.stated(given, [{}] * len(bridges))
        return self.reader.completed(stated, read_stored(session, bridges, years, is_planned=True), self.gdp)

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
        works = self.reader.at_condition(bridges, np.full(count, ratings, float)) | {
            # Without a price series, the model's trend is the only inflation that it knows.
            "year": years if self.inflation else priced,
            "age": bridges["age"] + years - bridges["year"],
            "work_type": np.full(count, work_type, object),
        }
        if self.gdp:
            works["gdp_growth"] = self.gdp.at(years)
        model = self.model
        band = model.spread.around(model.predictor.predict(works), works, model.last_year)
        return band.mean * bridges["deck_area_m2"] * self.prices(priced)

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
        sentence = f"Prices {'fall' if percent < 0 else 'rise'} by {abs(percent):.1f}% a year"
        if self.inflation:
            sentence += f", following the series '{self.model.price_series}'."
            if further := round(100 * np.expm1(self.model.trend), 1):
                sentence += f" Costs change by a further {further}%, as in the records."
            return PriceRise(percent=percent, source="series", sentence=sentence)
        if np.isclose(self.model.trend, USUAL_RISE):
            sentence += (
                ": a usual rate, since the records show no clear one of their own. To use yours, store it "
                f"as the series '{DEFAULT_PRICE_SERIES}' and train again."
            )
            return PriceRise(percent=percent, source="usual", sentence=sentence)
        return PriceRise(percent=percent, source="records", sentence=f"{sentence}, as in the records.")

    def assumptions(self, years: FloatArray, years_without_gdp: FloatArray) -> list[str]:
        uses_gdp = "gdp_growth" in self.model.predictor.encoder.names
        gdp = self.gdp.assumption("GDP growth", years_without_gdp) if self.gdp and uses_gdp else []
        return gdp + (self.inflation.assumption("Inflation", years) if self.inflation else [])

    def check_work_type(self, name: str | None) -> None:
        """Refuses one that no record had, since its price would be that of any work."""
        known = self.model.known_work_types
        if name is not None and known is not None and name.casefold() not in known:
            raise Invalid(
                f"No record of this model has the work type '{name}'. They have: "
                f"{', '.join(sorted(known)[:20]) or 'none'}. Use one of those, or leave `work_type` out."
            )
