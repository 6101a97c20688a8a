"""What `auto` stores: a model of the cost's logarithm, linear between hinges, with trees on its residual."""

import numpy as np

from app.analysis.core.artifacts import Fitted
from app.analysis.core.trees import Trees
from app.analysis.cost.contract import CostPredictor, Records
from app.analysis.cost.factors import Encoder, Factors
from app.arrays import FloatArray, IntArray

# Mere summaries of other factors, which would split their credit.
_PAPER_ONLY = ("condition_class", "size_grade")
# With one value a year, hinges in these would only learn the years by heart.
_YEARLY = ("year", "gdp_growth")
_PARTNERS = 8


class StandIns(Fitted):
    """For each number, those that say most about it, best first. The last two have shape (numbers, 8)."""

    means: FloatArray
    partners: IntArray
    slopes: FloatArray

    @classmethod
    def fit(cls, numbers: FloatArray) -> "StandIns":
        """From standardised numbers, shape (records, numbers), with NaN for the missing."""
        means = np.nanmean(numbers, axis=0)
        centred = np.nan_to_num(numbers - means)
        products = centred.T @ centred
        slopes = products / products.diagonal()
        explained = slopes * slopes.T - 2 * np.eye(len(means))
        partners = np.argsort(-explained, axis=1, kind="stable")[:, :_PARTNERS]
        return cls(means=means, partners=partners, slopes=np.take_along_axis(slopes, partners, axis=1))

    def fill(self, numbers: FloatArray) -> FloatArray:
        """Each missing number follows its best known partner, as a deck's rating does the condition."""
        rows, columns = np.nonzero(np.isnan(numbers))
        if not len(rows):
            return numbers
        guesses = (numbers - self.means)[rows[:, None], self.partners[columns]] * self.slopes[columns]
        best = guesses[np.arange(len(rows)), np.isnan(guesses).argmin(axis=1)]
        filled = numbers.copy()
        filled[rows, columns] = self.means[columns] + np.nan_to_num(best)
        return filled


class Basis(Encoder):
    """Beside the plain columns: hinges at each number's quartiles, and a stand-in for what is missing.

    That a factor is missing says nothing of a work: a stored bridge may lack what every record had.
    Release 0.1.0 learned from a mark for it, and its versions have no stand-ins.
    """

    numeric: list[int]
    knots: FloatArray
    lowest: FloatArray
    highest: FloatArray
    stand_ins: StandIns | None = None
    # For each plain column, its category's share of the records that have one.
    shares: FloatArray | None = None

    def numbers(self, factors: Factors) -> FloatArray:
        numbers = super().numbers(factors)
        if self.stand_ins:
            numbers[:, self.numeric] = self.stand_ins.fill(numbers[:, self.numeric])
        return numbers

    def expanded(self, numbers: FloatArray) -> tuple[FloatArray, IntArray, int]:
        """The columns, their factors, and how many come before the marks and hinges."""
        plain, owners = self.design(numbers)
        if self.shares is not None:
            plain = plain + np.isnan(numbers)[:, owners] * self.shares
        own = numbers[:, self.numeric]
        # Hinges level off outside the trained range, where only the straight line goes on.
        inside = np.nan_to_num(own).clip(self.lowest, self.highest)
        hinges = [np.maximum(inside - knots, 0) - np.maximum(-knots, 0) for knots in self.knots]
        columns = np.hstack([plain, np.isnan(own), *hinges])
        all_owners = np.concatenate([owners, np.tile(self.numeric, 1 + len(hinges))]).astype(np.int64)
        return columns, all_owners, len(owners)

    @classmethod
    def of(cls, records: Records) -> "Basis":
        """For every factor of these records that tells something."""
        encoder = Encoder.fit(records.factors, [name for name in records.factors if name not in _PAPER_ONLY])
        numeric = [
            i
            for i, factor in enumerate(encoder.factors)
            if factor.levels is None and factor.name not in _YEARLY
        ]
        numbers = encoder.numbers(records.factors)
        stand_ins = StandIns.fit(numbers[:, numeric])
        own = stand_ins.fill(numbers[:, numeric])
        plain, owners = encoder.design(numbers)
        is_category = np.array([factor.levels is not None for factor in encoder.factors], bool)
        return cls(
            factors=encoder.factors,
            numeric=numeric,
            knots=np.quantile(own, [0.15, 0.4, 0.6, 0.85], axis=0),
            lowest=own.min(axis=0),
            highest=own.max(axis=0),
            stand_ins=stand_ins,
            shares=is_category[owners] * plain.sum(axis=0) / np.isfinite(numbers).sum(axis=0)[owners],
        )

    def for_trees(self, numbers: FloatArray) -> FloatArray:
        """The plain columns, with missing numbers left missing."""
        columns, owners = self.design(numbers)
        return np.where(np.isnan(numbers[:, owners]) & np.isin(owners, self.numeric), np.nan, columns)


class LogLinear(CostPredictor, tag="LogLinear"):
    encoder: Basis
    weights: FloatArray
    intercept: float
    last_year: float
    # After the last year, this much of the fitted trend goes on, and the logarithm gains `rise` a year.
    trend_share: float = 0
    rise: float = 0
    trees: Trees | None = None
    tree_share: float = 0

    def _numbers(self, factors: Factors) -> FloatArray:
        years = factors["year"]
        return self.encoder.numbers(
            factors | {"year": years - (1 - self.trend_share) * np.maximum(years - self.last_year, 0)}
        )

    def _risen(self, factors: Factors) -> FloatArray:
        return self.rise * np.nan_to_num(np.maximum(factors["year"] - self.last_year, 0))

    def predict(self, factors: Factors) -> FloatArray:
        numbers = self._numbers(factors)
        linear = self.intercept + self.encoder.expanded(numbers)[0] @ self.weights + self._risen(factors)
        if self.trees is None:
            return linear
        return linear + self.tree_share * self.trees.predict(self.encoder.for_trees(numbers))

    def explain(self, factors: Factors) -> tuple[FloatArray, FloatArray]:
        numbers = self._numbers(factors)
        columns, owners, _ = self.encoder.expanded(numbers)
        to_factors = owners[:, None] == np.arange(numbers.shape[1])
        effects, start = columns @ (self.weights[:, None] * to_factors), self.intercept
        if self.trees is not None:
            grown = self.tree_share * self.trees.effects(self.encoder.for_trees(numbers))
            effects, start = effects + grown[:, :-1] @ to_factors[: grown.shape[1] - 1], start + grown[0, -1]
        risen = self._risen(factors)
        predicted = start + effects.sum(axis=1) + risen
        if "year" in self.encoder.names:
            effects[:, self.encoder.names.index("year")] += risen
        return predicted, effects
