"""The paper's pipeline: choose factors, screen records, tune, and fit."""

from collections.abc import Callable

import numpy as np

from app.analysis.cost.contract import CostFit, CostPredictor, CostProblem, Records
from app.analysis.cost.forests import screen, select_factors
from app.analysis.cost.report import CostCandidate, CostDetails
from app.analysis.cost.tuning import Settings, Tuner, TuningOptions


def fit_as_in_paper(
    name: str,
    problem: CostProblem,
    options: TuningOptions,
    earlier: CostFit | None,
    fit: Callable[[Records, list[str], Settings], CostPredictor],
    network_ranges: dict[str, tuple[float, float]] | None = None,
) -> CostFit:
    """`fit` takes screened records, the chosen factors, and the settings tuned within `network_ranges`."""
    records = problem.records

    def build(some: Records, tuner: Tuner) -> tuple[CostPredictor, CostDetails]:
        importances = select_factors(some, tuner)
        names = [importance.factor for importance in importances if importance.kept]
        screened, replaced = screen(some, tuner)
        settings: Settings = {}
        if network_ranges:
            # Validation records stay as they are, and take no part in screening the ones before them.
            is_later = some.latest(0.25)
            learn, later = screen(some[~is_later], tuner)[0], some[is_later]

            def error(tried: Settings) -> float:
                return float(np.abs(later.log_cost - fit(learn, names, tried).predict(later.factors)).mean())

            settings = tuner.best("network", network_ranges, error, (0.25, 0.9))
        details = CostDetails(importances=importances, screened=replaced, tuning=tuner.trials)
        return fit(screened, names, settings), details

    # The latest quarter sets the intervals, so it takes no part in the choices that it is predicted with.
    is_later = records.latest(0.25)
    is_fast = options.recipe == "fast"
    tuner = Tuner(problem, options, list(earlier.details.tuning) if earlier and is_fast else [])
    predicted = build(records[~is_later], tuner)[0].predict(records[is_later].factors)
    predictor, details = build(records, tuner if is_fast else Tuner(problem, options))
    missed = np.abs(records.log_cost[is_later] - predicted).mean()
    details.candidates = [CostCandidate(name=name, mean_absolute_log_error=missed, weight=1)]
    return CostFit(predictor, records[is_later], predicted, details)
