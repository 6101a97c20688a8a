"""Condition as a Markov chain whose pace depends on the bridge."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit

from app.arrays import FloatArray

_OLDEST = 150


@dataclass(frozen=True)
class Traits:
    """What may set the pace of n bridges, each shape (n,). NaN or None is unknown."""

    age: FloatArray
    material: np.ndarray
    traffic: FloatArray
    area: FloatArray
    # How many components are rated as low as the bridge. It tells only until the condition changes.
    components: FloatArray

    def __getitem__(self, rows: np.ndarray) -> "Traits":
        return Traits(**{name: values[rows] for name, values in vars(self).items()})


@dataclass(frozen=True)
class Term:
    """One column of the regression: a trait's logarithm, or whether the material is `level`."""

    trait: str
    level: str | None = None
    centre: float = 0

    def column(self, values: np.ndarray) -> FloatArray:
        """Zero for the average bridge, and for one of which the trait is unknown."""
        if self.level is not None:
            return np.where(np.equal(values, np.array(None)), 0, (values == self.level) - self.centre)
        if self.trait == "age":
            # The first years differ less than their logarithms would.
            values = np.minimum(values, _OLDEST) + 10
        return np.nan_to_num(np.log(np.maximum(values, 1)) - self.centre)


@dataclass(frozen=True)
class Moves:
    """Falls, or rises, out of each of s states."""

    # Of a move within a year, for the average bridge, shape (s,); and their standard errors.
    log_odds: FloatArray
    errors: FloatArray
    # Where a move leads, from the row's state to the column's, shape (s, s).
    outcomes: FloatArray
    # The σ by which the log odds of all states have differed together between years.
    swing: float = 0
    # The years in which an inspection's weight halves. Infinite where the rates have held steady.
    half_life: float = np.inf

    @property
    def chances(self) -> FloatArray:
        return expit(self.log_odds)

    def draw_odds(self, random: np.random.Generator, runs: int) -> FloatArray:
        """Odds that the inspections leave possible, shape (runs, s). Their mean is the estimate."""
        own = random.normal(size=(runs, len(self.errors))) * self.errors
        shared = random.normal(size=(runs, 1)) * self.swing
        factors = np.exp(own + shared)
        return np.exp(self.log_odds) * factors / factors.mean(axis=0)


@dataclass(frozen=True)
class Deterioration:
    falls: Moves
    # What each term adds to the log odds of a fall.
    effects: dict[Term, float] = field(default_factory=dict)

    @classmethod
    def of_matrix(cls, matrix: FloatArray) -> "Deterioration":
        """From yearly transition probabilities, shape (s, s), taken as certain."""
        falls = np.tril(matrix, -1) / matrix.sum(axis=1, keepdims=True)
        chances = falls.sum(axis=1)
        outcomes = falls + np.diag(chances == 0)
        outcomes /= outcomes.sum(axis=1, keepdims=True)
        return cls(Moves(logit(np.clip(chances, 1e-15, 1 - 1e-15)), np.zeros(len(matrix)), outcomes))

    @property
    def matrix(self) -> FloatArray:
        """The average bridge's yearly transition probabilities, from the row's state to the column's."""
        chances = self.falls.chances
        return np.diag(1 - chances) + chances[:, None] * self.falls.outcomes

    def pace(self, **traits: np.ndarray) -> FloatArray:
        """The factor that the given traits put on the odds of a fall, in their shape."""
        log_odds = np.zeros(len(next(iter(traits.values()))))
        for term, effect in self.effects.items():
            if term.trait in traits:
                log_odds += effect * term.column(traits[term.trait])
        return np.exp(log_odds)

    def years_to_reach(self, state: int) -> FloatArray:
        """The average bridge's mean years from each state until it is in `state` or worse, shape (s,)."""
        better = self.matrix[state + 1 :, state + 1 :]
        years = np.linalg.solve((1 + 1e-6) * np.eye(len(better)) - better, np.ones(len(better)))
        return np.append(np.zeros(state + 1), years)
