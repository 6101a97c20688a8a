"""From a predicted median to an interval, a mean, and draws of what works may really cost."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.analysis.core.artifacts import Fitted
from app.analysis.cost.contract import CostFit
from app.analysis.cost.factors import Factors
from app.analysis.cost.scatter import Scatter, is_credible
from app.arrays import FloatArray

TAILS = (0.05, 0.95)
_TAIL_SIGMAS = 1.645
# The spread is measured up to about this many years ahead; beyond, the level wanders further.
MEASURED_YEARS = 3
_QUANTILES = 200


@dataclass(frozen=True)
class Band:
    """Costs per m², each of shape (works,)."""

    median: FloatArray
    lower: FloatArray
    upper: FloatArray
    mean: FloatArray


def _scatter_at(scatter: Scatter | None, predicted: FloatArray, factors: Factors) -> FloatArray:
    return scatter.at(predicted, factors) if scatter else np.array([[1.0], [1.0], [0.0], [0.0]])


class Spread(Fitted):
    """How actual costs lay around the predictions, on later records that had reached no fit or choice.

    All are logarithms.
    """

    low: float
    high: float
    mean: float
    quantiles: FloatArray
    # The σ of the error that all estimates share.
    shared: float
    scatter: Scatter | None = None

    @classmethod
    def of(cls, fit: CostFit) -> Self:
        """From its later records, which may come in any order."""
        order = np.lexsort((fit.later.ids, fit.later.years))
        later, predicted = fit.later[order], fit.predicted[order]
        residuals = later.log_cost - predicted
        below, above, lift, _ = _scatter_at(fit.scatter, predicted, later.factors)
        scaled = residuals / np.where(residuals < 0, below, above)
        # Conformal: a little wider than the plain quantiles, the more so the fewer the records.
        # If the latest years scatter more, so will the next.
        latest = scaled[later.years >= later.years[-max(len(later) // 3, 100) :].min()]
        bounds = np.array([np.quantile(part, TAILS, method="weibull") for part in (scaled, latest)])
        kept = is_credible(residuals)
        overruns = (residuals - lift)[kept]
        mean = np.log(np.exp(overruns).mean())
        # Totals are decided by the large works, so each counts by its expected cost.
        areas = np.nan_to_num(later.factors["deck_area_m2"], nan=1)
        expected = (np.exp(predicted + lift + mean) * areas)[kept]
        actual = expected * np.exp(overruns - mean)
        periods = np.array_split(np.arange(len(actual)), min(4, len(actual)))
        misses = np.log([actual[period].sum() / expected[period].sum() for period in periods])
        shares = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
        return cls(
            low=min(bounds[:, 0].min(), 0),
            high=max(bounds[:, 1].max(), 0),
            mean=mean,
            quantiles=np.quantile(overruns, shares, weights=expected, method="inverted_cdf"),
            shared=np.sqrt(np.mean(misses**2)),
            scatter=fit.scatter,
        )

    def around(self, predicted: FloatArray, factors: Factors, last_year: float) -> Band:
        """`predicted`, shape (works,), are the medians' logarithms, from records up to `last_year`."""
        below, above, lift, variance = _scatter_at(self.scatter, predicted, factors)
        drift = self.shared**2 * np.maximum((factors["year"] - last_year) / MEASURED_YEARS - 1, 0)
        further = _TAIL_SIGMAS * np.sqrt(variance + drift)
        return Band(
            median=np.exp(predicted),
            lower=np.exp(predicted - np.hypot(self.low * below, further)),
            upper=np.exp(predicted + np.hypot(self.high * above, further)),
            mean=np.exp(predicted + self.mean + lift),
        )

    def overruns(self, random: np.random.Generator, shape: int | tuple[int, ...]) -> FloatArray:
        """Single works' actual over expected costs: independent, with a mean of one."""
        ratios = np.exp(self.quantiles)
        return random.choice(ratios / ratios.mean(), shape)

    def shared_overruns(self, random: np.random.Generator, runs: int, years_ahead: FloatArray) -> FloatArray:
        """The further factor on all works of a year, shape (runs, years), with a mean of one.

        `years_ahead` count from the model's last year, and rise.
        """
        variances = self.shared**2 * np.maximum(years_ahead / MEASURED_YEARS, 1)
        steps = random.normal(size=(runs, len(variances))) * np.sqrt(np.diff(variances, prepend=0))
        return np.exp(steps.cumsum(axis=1) - variances / 2)
