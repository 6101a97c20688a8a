"""How a method would have fared at earlier cuts: its single estimates, their intervals, and yearly totals."""

from collections.abc import Sequence

import numpy as np

from app.analysis.cost.contract import CostFit, Records
from app.analysis.cost.report import Backtest, BacktestYear
from app.analysis.cost.spread import MEASURED_YEARS, TAILS, Spread
from app.arrays import FloatArray

_DRAWN_WORKS = 400_000


def judge_cut(
    fit: CostFit, cut: int, records: Records, prices: FloatArray, horizon: int = MEASURED_YEARS
) -> list[BacktestYear]:
    """`fit` has learned from the projects that ended by the year `cut`.

    The years within `horizon` are judged, and always the next one that has records.
    """
    spread, ended, random = Spread.of(fit), records.last_years(), np.random.default_rng(0)
    later, judged = np.unique(ended[ended > cut]), []
    for year in later[later <= max(cut + horizon, later[0])]:
        works = records[ended == year]
        band = spread.around(fit.predictor.predict(works.factors), works.factors, cut)
        actual, to_total = np.exp(works.log_cost), works.factors["deck_area_m2"] * prices[ended == year]
        expected = band.mean * to_total
        runs = int(np.clip(_DRAWN_WORKS // len(works), 200, 2_000))
        totals = spread.overruns(random, (runs, len(works))) @ expected
        totals *= spread.shared_overruns(random, runs, np.array([year - cut]))[:, 0]
        lower, upper = np.quantile(totals, TAILS)
        judged.append(
            BacktestYear(
                cut=cut,
                year=year,
                records=len(works),
                mean_absolute_log_error=np.abs(np.log(band.median / actual)).mean(),
                interval_coverage=np.mean((band.lower <= actual) & (actual <= band.upper)),
                actual_total=actual @ to_total,
                predicted_total=expected.sum(),
                lower=lower,
                upper=upper,
            )
        )
    return judged


def sum_up(years: Sequence[BacktestYear]) -> Backtest:
    """Over one or more judged years."""
    counts = [year.records for year in years]
    return Backtest(
        records=sum(counts),
        mean_absolute_log_error=np.average([year.mean_absolute_log_error for year in years], weights=counts),
        interval_coverage=np.average([year.interval_coverage for year in years], weights=counts),
        totals_covered=sum(year.is_covered for year in years),
        total_ratio=sum(year.predicted_total for year in years) / sum(year.actual_total for year in years),
        years=years,
    )
