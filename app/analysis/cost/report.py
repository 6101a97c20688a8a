"""What training a cost model tells the asset manager."""

from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, Field

from app.analysis.core.methods import Recipe
from app.arrays import FloatArray

Split = Literal["year", "paper", "random"]


class CostErrors(BaseModel):
    """Of the cost per m². Relative errors and shares are fractions, not per cent."""

    records: int
    mean_absolute_log_error: float
    mae: float
    rmse: float
    max_error: float
    min_error: float
    mape: float
    max_relative_error: float
    min_relative_error: float
    within_20_percent: float
    within_30_percent: float

    @classmethod
    def of(cls, actual: FloatArray, predicted: FloatArray) -> Self:
        """From costs per m², both of shape (records,)."""
        misses = np.abs(predicted - actual)
        relative = misses / actual
        return cls(
            records=len(actual),
            mean_absolute_log_error=np.abs(np.log(predicted / actual)).mean(),
            mae=misses.mean(),
            rmse=np.sqrt(np.mean(misses**2)),
            max_error=misses.max(),
            min_error=misses.min(),
            mape=relative.mean(),
            max_relative_error=relative.max(),
            min_relative_error=relative.min(),
            within_20_percent=np.mean(relative <= 0.2),
            within_30_percent=np.mean(relative <= 0.3),
        )


class CostMetrics(CostErrors):
    """From the latest records, which reached no fit, screening or choice behind these figures."""

    split: Split | None = Field(
        None, description="`random` if the records can't be split in time, so that no later year was tested"
    )
    first_year: int
    last_year: int
    interval_coverage: float
    predicted_total: float
    actual_total: float


class BacktestYear(BaseModel):
    """The projects that ended in one year, as estimated at one cut. Totals are in that year's money."""

    cut: int = Field(description="The last year that was learned from")
    year: int
    records: int
    mean_absolute_log_error: float
    interval_coverage: float
    actual_total: float
    predicted_total: float
    lower: float = Field(description="Of the total's 90% interval")
    upper: float

    @property
    def is_covered(self) -> bool:
        return self.lower <= self.actual_total <= self.upper


class Backtest(BaseModel):
    """The method, trained anew at each of several cuts and judged on the next three years."""

    records: int = Field(description="A record counts once for each cut that estimated it")
    mean_absolute_log_error: float
    interval_coverage: float
    totals_covered: int = Field(description="How many of `years` had their total inside its interval")
    total_ratio: float = Field(description="Predicted over actual, for all of them")
    years: list[BacktestYear]


class CostComparison(CostErrors):
    method: str
    recipe: Recipe = "fast"
    seconds: float


class CostCandidate(BaseModel):
    name: str
    mean_absolute_log_error: float = Field(description="On records later than those it was fitted to")
    weight: float = 0


class Importance(BaseModel):
    factor: str
    importance: float
    kept: bool


class Screened(BaseModel):
    """Replaced for training only; the stored record is unchanged."""

    record_id: str
    unit_cost: float
    replaced_with: float


class Trial(BaseModel):
    stage: str
    settings: dict[str, float]
    error: float


class CostDetails(BaseModel):
    candidates: list[CostCandidate] = []
    importances: list[Importance] = []
    screened: list[Screened] = []
    tuning: list[Trial] = []


class LeftOut(BaseModel):
    reason: str
    years: list[int]
    records: int


class Tested(BaseModel):
    record_id: str
    year: int
    actual: float
    predicted: float
    lower: float
    upper: float


class Exploration(BaseModel):
    """For a scatter matrix: up to 1,000 training records' factors and cost, and their rank correlations."""

    columns: dict[str, list[float | str | None]]
    correlations: dict[str, dict[str, float | None]]
