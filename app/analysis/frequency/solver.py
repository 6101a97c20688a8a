"""The Lasso with cross-validation, from Gram matrices, for thousands of columns of which few are kept."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from app.arrays import FloatArray

_GRID_POINTS, _GRID_DEPTH = 100, 1e-3
_PAST_THE_BEST = 8
_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Moments:
    """Sums over some rows of [columns, target, 1] times itself. Those of different rows add up."""

    sums: FloatArray

    @classmethod
    def of(cls, chunks: Iterable[tuple[FloatArray, FloatArray]]) -> "Moments":
        total = None
        for columns, target in chunks:
            joined = np.column_stack([columns, target, np.ones(len(target))])
            total = joined.T @ joined if total is None else np.add(total, joined.T @ joined, out=total)
        assert total is not None
        return cls(total)

    @property
    def rows(self) -> float:
        return float(self.sums[-1, -1])

    @property
    def means(self) -> FloatArray:
        return self.sums[-1, :-1] / self.rows

    def mse(self, weights: FloatArray, intercept: float) -> float:
        full = np.append(weights, (-1, intercept))
        used = np.flatnonzero(full)
        return float(full[used] @ self.sums[np.ix_(used, used)] @ full[used] / self.rows)


def lasso_path(
    moments: Moments, scales: FloatArray, penalties: FloatArray, tolerance: float = _TOLERANCE
) -> Iterator[tuple[FloatArray, float]]:
    """Weights and intercept at each falling penalty, which applies to the columns divided by `scales`.

    Coordinate descent runs on a working set, which grows until no other column wants to enter.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import lasso_path as descend

    means, sums, rows = moments.means, moments.sums, moments.rows
    pull = (sums[:-2, -2] / rows - means[:-1] * means[-1]) / scales
    spread = np.sqrt([max(sums[-2, -2] / rows - means[-1] ** 2, 0)])
    weights, slopes = np.zeros(len(pull)), pull
    for penalty in penalties:
        working = weights != 0
        for attempt in range(100):
            eager = np.flatnonzero(~working & (np.abs(slopes) > penalty * (1 + 10 * tolerance)))
            if (attempt or not working.any()) and not len(eager):
                break
            working[eager[np.argsort(-np.abs(slopes[eager]))[:40]]] = True
            some = np.flatnonzero(working)
            gram = (sums[some, :-2] / rows - np.outer(means[some], means[:-1])) / np.outer(
                scales[some], scales
            )
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                # Given the Gram matrix, scikit-learn uses X only for its shape, and y for its norm.
                weights[some] = descend(
                    np.zeros((1, len(some)), order="F"),
                    spread,
                    alphas=[penalty],
                    precompute=np.ascontiguousarray(gram[:, some]),
                    Xy=pull[some],
                    coef_init=weights[some],
                    check_input=False,
                    tol=tolerance,
                    max_iter=round(0.1 / tolerance),
                )[1][:, 0]
            slopes = pull - weights[some] @ gram
        yield weights / scales, float(means[-1] - means[:-1] @ (weights / scales))


@dataclass(frozen=True)
class CrossValidated:
    penalties: FloatArray
    mse: FloatArray
    standard_error: FloatArray
    chosen: int
    scales: FloatArray

    def fit(self, moments: Moments, tolerance: float = 1e-6) -> tuple[FloatArray, float]:
        """At the chosen penalty."""
        coarse = self.penalties[self.chosen % 5 : self.chosen + 1 : 5]
        return list(lasso_path(moments, self.scales, coarse, tolerance))[-1]


def cross_validate(folds: list[Moments]) -> CrossValidated:
    """The largest penalty within one standard error of the best. The path stops once the error has turned."""
    whole = Moments(sum((fold.sums for fold in folds[1:]), folds[0].sums))
    means, squares = whole.means, whole.sums.diagonal()[:-1] / whole.rows
    variances = squares[:-1] - means[:-1] ** 2
    scales = np.where(variances > 1e-12 * squares[:-1], np.sqrt(np.abs(variances)), np.inf)
    largest = np.abs((whole.sums[:-2, -2] / whole.rows - means[:-1] * means[-1]) / scales).max()
    penalties = max(largest, 1e-300) * np.geomspace(1, _GRID_DEPTH, _GRID_POINTS)

    errors = []
    paths = [lasso_path(Moments(whole.sums - fold.sums), scales, penalties) for fold in folds]
    for fits in zip(*paths, strict=True):
        errors.append([fold.mse(*fit) for fold, fit in zip(folds, fits, strict=True)])
        mse = np.mean(errors, axis=1)
        if len(mse) - mse.argmin() > _PAST_THE_BEST and all(a < b for a, b in pairwise(mse[-4:])):
            break
    standard_error, best = np.std(errors, axis=1, ddof=1) / np.sqrt(len(folds)), mse.argmin()
    chosen = int(np.argmax(mse <= mse[best] + standard_error[best]))
    return CrossValidated(penalties[: len(mse)], mse, standard_error, chosen, scales)
