"""`auto`: a robust log-linear model, with as much LightGBM on its residual as helps in later years."""

from itertools import pairwise

import numpy as np

from app.analysis.core.methods import BaseOptions
from app.analysis.core.metrics import robust_sigma
from app.analysis.core.trees import grow_trees
from app.analysis.cost.contract import CostFit, CostMethod, CostProblem, Records
from app.analysis.cost.economy import USUAL_RISE, rise_ahead
from app.analysis.cost.factors import without
from app.analysis.cost.log_linear import Basis, LogLinear
from app.analysis.cost.report import CostCandidate, CostDetails, Importance
from app.analysis.cost.scatter import Scatter
from app.arrays import BoolArray, FloatArray, IntArray

# The first is taken unless another is better by two standard errors.
_TREE_SHARES = np.array([0.5, 0.0, 1.0])
_FOLDS = 4
# With fewer, hinges and trees would mostly learn noise.
_RECORDS_FOR_CURVES = 100
_MOST_VALIDATION_RECORDS = 10_000
_EXPLAINED_RECORDS = 5_000
_BLANKED_RECORDS = 300


def _robust_ridge(design: FloatArray, groups: IntArray, records: Records) -> FloatArray:
    """Ridge regression with Huber's weights; then gross errors are dropped outright.

    The records set a penalty for each group of columns, which drops those that explain nothing. The last
    column is the intercept's, and has no group.
    """
    target, project_weights = records.log_cost, records.weights()
    penalties, huber_weights = np.ones(len(groups)), np.ones(len(target))
    for round_ in range(12):
        weighted = design * (project_weights * huber_weights)[:, None]
        inverse = np.linalg.inv(weighted.T @ design + np.diag([*penalties, 1e-9]))
        solution = inverse @ (target @ weighted)
        residual = target - design @ solution
        sigma = 1.4826 * np.median(np.abs(residual)) + 1e-4
        sigmas = np.abs(residual) / sigma
        huber_weights = np.minimum(1, 1.345 / np.maximum(sigmas, 1e-9)) * ((sigmas < 4.5) | (round_ < 3))
        if round_ >= 3:
            # MacKay's update: a group's effective number of weights, over their size in units of the noise.
            determined = np.bincount(groups, 1 - penalties * inverse.diagonal()[:-1])
            size = np.bincount(groups, solution[:-1] ** 2) / sigma**2
            penalties = ((determined + 1e-6) / (size + 1e-12)).clip(1e-3, 1e5)[groups]
    return solution


def _learn(records: Records, problem: CostProblem, tree_share: float) -> LogLinear:
    basis = Basis.of(records)
    numbers = basis.numbers(records.factors)
    columns, owners, plain = basis.expanded(numbers)
    is_curved = len(records) >= _RECORDS_FOR_CURVES
    groups = 2 * owners + (np.arange(len(owners)) >= plain)
    # The marks for missing numbers stay empty.
    is_used = np.count_nonzero(columns, axis=0) > 0
    is_used[plain:] &= is_curved
    design = np.column_stack([columns[:, is_used], np.ones(len(records))])
    solution, weights = _robust_ridge(design, groups[is_used], records), np.zeros(len(owners))
    weights[is_used] = solution[:-1]
    residual = records.log_cost - design @ solution

    trend = 0.0
    if "year" in basis.names:
        position = basis.names.index("year")
        trend = weights[owners == position].sum() / basis.factors[position].scale
    trees = None
    if tree_share and is_curved and basis.factors:
        bound = 2 * robust_sigma(residual)
        settings = {
            "learning_rate": 0.05,
            "num_leaves": 8 if len(residual) < 5_000 else 24,
            "min_data_in_leaf": 10,
            "feature_fraction": 0.7,
        }
        trees = grow_trees(
            basis.for_trees(numbers), residual.clip(-bound, bound), problem.seed, 80, **settings
        )
    return LogLinear(
        encoder=basis,
        weights=weights,
        intercept=solution[-1],
        last_year=records.years.max(),
        rise=rise_ahead(trend, records.years, residual, 0 if problem.is_deflated else USUAL_RISE),
        trees=trees,
        tree_share=tree_share if trees else 0,
    )


def _forward_folds(records: Records) -> list[tuple[BoolArray, BoolArray]]:
    """The records to learn from and those to predict, the earliest first."""
    timeline = records.timeline()
    tried = np.unique(np.quantile(timeline, np.linspace(0.45, 1, _FOLDS + 1)[:-1], method="higher"))
    cuts = [cut for cut in tried if np.sum(timeline < cut) >= max(8, len(records) / 4)]
    folds = [(timeline < a, (timeline >= a) & (timeline < b)) for a, b in pairwise([*cuts, np.inf])]
    later = records.latest(0.3)
    return folds or [(~later, later)]


def _best_share(missed: FloatArray) -> int:
    """From the residuals under each of the trees' shares, shape (records, shares)."""
    if not len(missed):
        return 0
    # Gross errors would drown the differences.
    errors = np.minimum(np.abs(missed), 3 * robust_sigma(missed[:, 0]))
    losses = errors - errors[:, :1]
    return int((losses.mean(axis=0) + 2 * losses.std(axis=0) / np.sqrt(len(losses))).argmin())


def _scatter(final: LogLinear, problem: CostProblem) -> Scatter:
    """Its shape needs every kind of work, so here each project is predicted from the others of all years."""
    records = problem.records.thinned(_MOST_VALIDATION_RECORDS)
    folds, predicted = (records.lots() * _FOLDS).astype(int), np.empty(len(records))
    for fold in np.unique(folds):
        others = _learn(records[folds != fold], problem, final.tree_share)
        predicted[folds == fold] = others.predict(records[folds == fold].factors)
    some = records.thinned(_BLANKED_RECORDS).factors
    known = final.predict(some)
    lacking = {
        name: float(np.var(known - final.predict(without(some, [name])))) for name in final.encoder.names
    }
    return Scatter.fit(predicted, records.log_cost - predicted, records.factors, records.weights(), lacking)


def fit_auto(problem: CostProblem, _options: BaseOptions, _earlier: CostFit | None) -> CostFit:
    """The trees' share is chosen by the error on later years."""
    records, folds = problem.records, _forward_folds(problem.records)
    missed, predicted, from_median = np.empty((0, len(_TREE_SHARES))), [], []
    for done, (is_earlier, is_later) in enumerate(folds):
        problem.progress(0.5 * done / len(folds), "predicting later years")
        earlier, later = records[is_earlier].thinned(_MOST_VALIDATION_RECORDS), records[is_later]
        model = _learn(earlier, problem, tree_share=1)
        linear = model.model_copy(update={"trees": None}).predict(later.factors)
        mixes = linear[:, None] + np.outer(model.predict(later.factors) - linear, _TREE_SHARES)
        # These set the intervals, so a fold has no say in its own share.
        predicted.append(mixes[:, _best_share(missed)])
        missed = np.vstack([missed, later.log_cost[:, None] - mixes])
        from_median.append(later.log_cost - np.median(earlier.log_cost))

    problem.progress(0.5, "fitting the model and its scatter")
    best = _best_share(missed)
    final = _learn(records, problem, _TREE_SHARES[best])
    names = [f"robust log-linear, with {share:.0%} of LightGBM on its residual" for share in _TREE_SHARES]
    scores = dict(zip(names, np.abs(missed).mean(axis=0), strict=True))
    scores["the median"] = np.abs(np.concatenate(from_median)).mean()
    spread = final.explain(records.thinned(_EXPLAINED_RECORDS).factors)[1].std(axis=0)
    details = CostDetails(
        candidates=[
            CostCandidate(name=name, mean_absolute_log_error=score, weight=name == names[best])
            for name, score in sorted(scores.items(), key=lambda item: item[1])
        ],
        importances=[
            Importance(factor=final.encoder.names[i], importance=spread[i] / (spread.sum() or 1), kept=True)
            for i in np.argsort(-spread)
        ],
    )
    later = records[np.concatenate([np.flatnonzero(is_later) for _, is_later in folds])]
    return CostFit(final, later, np.concatenate(predicted), details, _scatter(final, problem))


AUTO = CostMethod(
    "The mix of a robust log-linear model and LightGBM that best predicts later years",
    fit_auto,
    is_from_paper=False,
)
