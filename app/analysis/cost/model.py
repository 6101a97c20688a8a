"""A trained cost model: a job's factors in, its cost with an interval and reasons out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from app.analysis.core.artifacts import AnyOf, Fitted
from app.analysis.cost.contract import CostPredictor, Records
from app.analysis.cost.economy import USUAL_RISE
from app.analysis.cost.factors import Encoder, Factors
from app.analysis.cost.spread import Band, Spread
from app.arrays import BoolArray, FloatArray, IntArray

_COMPARED_RECORDS = 3_000
_SIMILAR = 3


class Precedents(Fitted):
    """The latest records, placed so that distance weighs each factor by its effect on cost."""

    weights: FloatArray
    places: np.ndarray
    ids: list[str]
    years: list[int]
    unit_costs: list[float]

    @classmethod
    def of(cls, records: Records, unit_costs: FloatArray, predictor: CostPredictor) -> Self:
        """`unit_costs`, shape (records,), are per m² in each record's own year's money."""
        latest = np.argsort(-records.years, kind="stable")[:_COMPARED_RECORDS]
        some, encoder = records[latest], predictor.encoder
        design, owners = encoder.design(encoder.numbers(some.factors))
        weights = (predictor.explain(some.factors)[1].std(axis=0) + 1e-3)[owners]
        places = (design * weights).astype(np.float32)
        return cls(
            weights=weights,
            places=places,
            ids=some.ids.tolist(),
            years=some.years.tolist(),
            unit_costs=unit_costs[latest].round(2).tolist(),
        )

    @cached_property
    def _halves(self) -> np.ndarray:
        return np.vstack([self.places.T, -(self.places**2).sum(axis=1) / 2])

    def nearest(self, encoder: Encoder, numbers: FloatArray) -> IntArray:
        """Shape (rows, 3), the most similar first."""
        places = np.column_stack([encoder.design(numbers)[0] * self.weights, np.ones(len(numbers))]).astype(
            np.float32
        )
        nearest = np.empty((len(places), min(_SIMILAR, len(self.ids))), np.int64)
        for first in range(0, len(places), 256):
            closeness = places[first : first + 256] @ self._halves
            for rank in range(nearest.shape[1]):
                nearest[first : first + 256, rank] = best = closeness.argmax(axis=1)
                closeness[np.arange(len(best)), best] = -np.inf
        return nearest


@dataclass(frozen=True)
class Estimates:
    """Per m², in the base year's money. The last three have a column for each factor."""

    band: Band
    similar: IntArray
    multipliers: FloatArray
    extrapolated: BoolArray
    unseen: BoolArray


class CostModel(Fitted):
    predictor: AnyOf[CostPredictor]
    spread: Spread
    precedents: Precedents
    # Every factor that the records had, and whether it is a category.
    factors: dict[str, bool]
    last_year: int
    # The year in whose money it predicts, if it has a price series.
    base_year: int
    currency: str
    # Per cent by year, as known at training; empty without such a series.
    gdp_growth: dict[str, float]
    inflation: dict[str, float]
    gdp_series: str | None
    price_series: str | None
    # Those of the records. Versions from before it was stored have None.
    work_types: list[str] | None = None
    # The scale of a component rating that names none. With None, such ratings were learned as they stand.
    component_scale: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _has_inflation(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Release 0.1.0 stored versions whose prices stood still after their records."""
        stored = fields["predictor"]
        is_released = isinstance(stored, dict) and "rise" not in stored
        if is_released and stored.get("trend_share") == 0 and not fields["inflation"]:
            return fields | {"predictor": stored | {"rise": USUAL_RISE}}
        return fields

    @cached_property
    def known_work_types(self) -> set[str] | None:
        """In lower case. None for a version that can't tell."""
        learned = (factor.levels for factor in self.predictor.encoder.factors if factor.name == "work_type")
        known = next(learned, None) if self.work_types is None else self.work_types
        return None if known is None else {name.casefold() for name in known}

    def unknown_works(self, years: FloatArray) -> Factors:
        """A work in each of these years, of which nothing else is known."""
        blanks = {name: None if is_category else np.nan for name, is_category in self.factors.items()}
        return {name: np.full(len(years), blank) for name, blank in blanks.items()} | {"year": years}

    @cached_property
    def trend(self) -> float:
        """How much the logarithm of an estimate grows with each year after the records."""
        first, last = self.predictor.predict(self.unknown_works(self.last_year + np.array([0.0, 5.0])))
        return float(last - first) / 5

    def estimate(self, factors: Factors) -> Estimates:
        """One row for each job in `factors`."""
        encoder = self.predictor.encoder
        predicted, effects = self.predictor.explain(factors)
        numbers = encoder.numbers(factors)
        outside, unseen = np.zeros((2, *effects.shape), bool)
        for column, factor in enumerate(encoder.factors):
            values = factors[factor.name]
            if factor.levels is None:
                outside[:, column] = (values < factor.low) | (values > factor.high)
            else:
                unseen[:, column] = numbers[:, column] == -2
        return Estimates(
            band=self.spread.around(predicted, factors, self.last_year),
            similar=self.precedents.nearest(encoder, numbers),
            multipliers=np.exp(effects),
            extrapolated=outside,
            unseen=unseen,
        )
