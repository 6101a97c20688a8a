"""Not all works are equally predictable.

A large deck, or a work that is expected to be cheap, may get a patch or a renewal. So its interval is wider,
and its mean lies further above its median.
"""

from typing import Self

import numpy as np

from app.analysis.core.artifacts import Fitted
from app.analysis.core.metrics import robust_sigma
from app.analysis.cost.factors import Factors, is_missing
from app.arrays import BoolArray, FloatArray

_ROUNDS = 25
_SLIP = np.log(50)


def is_credible(residuals: FloatArray) -> BoolArray:
    """All but costs so far above the rest that they must be in the wrong unit, and would ruin a mean."""
    return residuals <= max(_SLIP, 4.5 * robust_sigma(residuals))


def _traits(predicted: FloatArray, factors: Factors) -> FloatArray:
    return np.column_stack([predicted, np.nan_to_num(np.log(factors["deck_area_m2"]))])


def _slopes(traits: FloatArray, amounts: FloatArray, weights: FloatArray) -> FloatArray:
    """Of the logarithm of the amounts' mean: a gamma regression, shrunk by what chance would explain."""
    count = traits.shape[1]
    if len(amounts) < 5 * count or not amounts.any():
        return np.zeros(count)
    design = np.column_stack([traits, np.ones(len(traits))])
    slight = 1e-3 * np.eye(count + 1)
    solution = np.append(np.zeros(count), np.log(np.average(amounts, weights=weights)))
    for _ in range(_ROUNDS):
        ratios = amounts * np.exp(-design @ solution)
        # Newton's step, but never longer than Fisher's, so that a gross error can't throw it.
        curvature = design.T @ (design * (weights * np.maximum(ratios, 1))[:, None])
        solution += np.linalg.solve(curvature + slight, design.T @ (weights * (ratios - 1)))
    slopes = solution[:count]
    moves = traits @ slopes
    explained = weights @ (moves - np.average(moves, weights=weights)) ** 2
    by_chance = count * np.average((ratios - 1) ** 2, weights=weights)
    return slopes * max(1 - by_chance / explained, 0) if explained else np.zeros(count)


class Scatter(Fitted):
    """How a work's residual differs from the usual one, by its predicted cost and its area."""

    centre: FloatArray
    lowest: FloatArray
    highest: FloatArray
    # Shape (2, 3). Of the logarithms of: the scale below the median, the scale above, and mean over median.
    slopes: FloatArray
    # By factor, the variance of the logarithm that is added where it isn't known.
    lacking: dict[str, float]

    @classmethod
    def fit(
        cls,
        predicted: FloatArray,
        residuals: FloatArray,
        factors: Factors,
        weights: FloatArray,
        lacking: dict[str, float],
    ) -> Self:
        """From predictions by fits that hadn't seen their records. The arrays have shape (records,)."""
        kept = is_credible(residuals)
        traits, residuals, weights = _traits(predicted, factors)[kept], residuals[kept], weights[kept]
        centre, is_below = traits.mean(axis=0), residuals < 0
        slopes = [
            _slopes(traits[side] - centre, np.abs(residuals[side]), weights[side])
            for side in (is_below, ~is_below)
        ]
        slopes.append(_slopes(traits - centre, np.exp(residuals), weights))
        return cls(
            centre=centre,
            lowest=traits.min(axis=0),
            highest=traits.max(axis=0),
            slopes=np.column_stack(slopes),
            lacking=lacking,
        )

    def at(self, predicted: FloatArray, factors: Factors) -> FloatArray:
        """Shape (4, works): the two scales, what is added to the mean's logarithm, and the added variance."""
        traits = _traits(predicted, factors).clip(self.lowest, self.highest)
        below, above, lift = ((traits - self.centre) @ self.slopes).T
        variance = np.zeros(len(predicted))
        for name, added in self.lacking.items():
            variance += added * is_missing(factors[name])
        return np.array([np.exp(below), np.exp(above), lift + variance / 2, variance])
