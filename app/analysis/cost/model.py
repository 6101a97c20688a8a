"""A trained cost model: a job's factors in, its cost with an interval and reasons out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from app.analysis.core.artifacts import AnyOf, Fitted
from app.analysis.cost.contract import CostPredictor, Records
from app.analysis.cost.factors import Encoder, Factors
from app.arrays import BoolArray, FloatArray, IntArray

COVERAGE = 0.9
_COMPARED_RECORDS = 3_000
_SIMILAR = 3


class Spread(Fitted):
    """How actual costs lay around the predictions, on records that the fits hadn't seen.

    All are logarithms.
    """

    low: float
    high: float
    mean: float
    quantiles: FloatArray
    # The σ of the error that all estimates share.
    shared: float

    @classmethod
    def of(cls, residuals: FloatArray) -> Self:
        """From actual minus predicted logarithms, shape (records,), in time order."""
        # Conformal: a little wider than the plain quantiles, the more so the fewer the records.
        # If the latest scatter more, so will the next.
        tails = [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2]
        latest = residuals[-max(len(residuals) // 3, 100) :]
        bounds = np.array([np.quantile(part, tails, method="weibull") for part in (residuals, latest)])
        low, high = bounds[:, 0].min(), bounds[:, 1].max()
        by_period = [part.mean() for part in np.array_split(residuals, min(4, len(residuals)))]
        return cls(
            low=min(low, 0),
            high=max(high, 0),
            mean=np.log(np.exp(residuals).mean()),
            quantiles=np.quantile(residuals, (np.arange(200) + 0.5) / 200),
            shared=np.sqrt(np.var(by_period) + residuals.var() / len(residuals)),
        )

    def overruns(self, random: np.random.Generator, shape: int | tuple[int, ...]) -> FloatArray:
        """Single works' actual over expected costs: independent, with a mean of one."""
        ratios = np.exp(self.quantiles)
        return random.choice(ratios / ratios.mean(), shape)

    def shared_overruns(self, random: np.random.Generator, runs: int, years_ahead: FloatArray) -> FloatArray:
        """The further factor on all works of a year, shape (runs, years), with a mean of one.

        `years_ahead` count from the model's last year, and rise.
        """
        variances = self.shared**2 * np.maximum(years_ahead, 3) / 3
        steps = random.normal(size=(runs, len(variances))) * np.sqrt(np.diff(variances, prepend=0))
        return np.exp(steps.cumsum(axis=1) - variances / 2)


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

    median: FloatArray
    lower: FloatArray
    upper: FloatArray
    mean: FloatArray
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

    @cached_property
    def trend(self) -> float:
        """How much the logarithm of an estimate grows with each year after the records."""
        blank = {name: np.full(2, None if is_text else np.nan) for name, is_text in self.factors.items()}
        first, last = self.predictor.predict(blank | {"year": self.last_year + np.array([0.0, 5.0])})
        return float(last - first) / 5

    def estimate(self, factors: Factors) -> Estimates:
        """One row for each job in `factors`."""
        encoder, spread = self.predictor.encoder, self.spread
        predicted, effects = self.predictor.explain(factors)
        # The spread was measured up to about three years ahead; beyond, the level wanders further.
        drift = 1.645 * spread.shared * np.sqrt(np.maximum(factors["year"] - self.last_year - 3, 0) / 3)
        numbers = encoder.numbers(factors)
        outside, unseen = np.zeros((2, *effects.shape), bool)
        for column, factor in enumerate(encoder.factors):
            values = factors[factor.name]
            if factor.levels is None:
                outside[:, column] = (values < factor.low) | (values > factor.high)
            else:
                unseen[:, column] = numbers[:, column] == -2
        return Estimates(
            median=np.exp(predicted),
            lower=np.exp(predicted - np.hypot(spread.low, drift)),
            upper=np.exp(predicted + np.hypot(spread.high, drift)),
            mean=np.exp(predicted + spread.mean),
            similar=self.precedents.nearest(encoder, numbers),
            multipliers=np.exp(effects),
            extrapolated=outside,
            unseen=unseen,
        )
