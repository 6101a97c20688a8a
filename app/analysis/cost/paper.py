"""The paper's pipeline: choose factors, screen records, tune, and fit."""

import numpy as np

from app.analysis.cost.forests import screen, select_factors
from app.analysis.cost.method import CostFit, CostPredictor, CostProblem, Records
from app.analysis.cost.networks import PAPER_UNITS, train_network
from app.analysis.cost.quadratic import fit_groups
from app.analysis.cost.report import CostCandidate, CostDetails
from app.analysis.cost.tuning import Settings, Tuner
from app.arrays import FloatArray

_NETWORK_RANGES = {"learning_rate": (1e-4, 1e-2), "regularisation": (1e-7, 1e-2)}


def fit_paper_method(kind: str, problem: CostProblem, earlier: CostFit | None) -> CostFit:
    records, options = problem.records, problem.options
    tuner = Tuner(problem, list(earlier.details.tuning) if earlier else [])
    importances = select_factors(records, tuner)
    names = [importance.factor for importance in importances if importance.kept]
    screened, replaced = screen(records, tuner)
    # Validation records stay as they are, and take no part in screening the ones before them.
    later = records.latest(0.25)
    learn = screen(records[~later], tuner)[0]

    def fit(some: Records, settings: Settings) -> CostPredictor:
        if kind == "quadratic":
            return fit_groups(some)
        return train_network(
            kind, some, names, settings, options.units or PAPER_UNITS[kind], options.steps, problem.seed
        )

    def residuals(settings: Settings) -> FloatArray:
        return records[later].log_cost - fit(learn, settings).predict(records[later].factors)

    settings: Settings = {}
    if kind != "quadratic":
        settings = tuner.best(
            "network", _NETWORK_RANGES, lambda tried: float(np.abs(residuals(tried)).mean()), (0.25, 0.9)
        )
    missed = residuals(settings)
    candidate = CostCandidate(name=kind, mean_absolute_log_error=np.abs(missed).mean(), weight=1)
    details = CostDetails(
        candidates=[candidate], importances=importances, screened=replaced, tuning=tuner.trials
    )
    return CostFit(fit(screened, settings), missed, details)
