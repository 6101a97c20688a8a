"""Condition as a Markov chain whose pace depends on the bridge."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit

from app.arrays import FloatArray

_OLDEST = 150
# A bridge that has newly fallen into a condition is at its better end, for about this long.
RECENT_YEARS = 15
# The traits that a change of condition sets. A fall is mostly one component's.
AFTER_FALL = {"components": 1.0, "years_since_fall": 0.0}
AFTER_RISE = {"components": np.nan, "years_since_fall": np.inf}


@dataclass(frozen=True)
class Traits:
    """What may set the pace of n bridges, each shape (n,). NaN or None is unknown."""

    age: FloatArray
    material: np.ndarray
    traffic: FloatArray
    area: FloatArray
    # How many components are rated as low as the bridge.
    components: FloatArray
    # Infinite unless the inspections show it falling into its present condition.
    years_since_fall: FloatArray

    def __getitem__(self, rows: np.ndarray) -> "Traits":
        return Traits(**{name: values[rows] for name, values in vars(self).items()})


@dataclass(frozen=True)
class Term:
    """One column of the regression: mostly a trait's logarithm, or whether the material is `level`."""

    trait: str
    level: str | None = None
    centre: float = 0

    def column(self, values: np.ndarray) -> FloatArray:
        """Zero for the average bridge, and for one of which the trait is unknown."""
        if self.level is not None:
            return np.where(np.equal(values, np.array(None)), 0, (values == self.level) - self.centre)
        if self.trait == "years_since_fall":
            return np.where(values < RECENT_YEARS, 1.0, 0.0) - self.centre
        if self.trait == "age":
            # The first years differ less than their logarithms would.
            values = np.clip(values, 0, _OLDEST) + 10
        return np.nan_to_num(np.log(np.maximum(values, 1)) - self.centre)


@dataclass(frozen=True)
class Moves:
    """Falls, or rises, out of each of s states."""

    # Of a move within a year, for the average bridge, shape (s,); and their standard errors.
    log_odds: FloatArray
    errors: FloatArray
    # Where a move leads, from the row's state to the column's, shape (s, s).
    outcomes: FloatArray
    # What each term adds to the log odds.
    effects: dict[Term, float] = field(default_factory=dict)
    # The σ by which the log odds of all states have differed together between years.
    swing: float = 0
    # The years in which an inspection's weight halves.
    half_life: float = np.inf

    @classmethod
    def of_matrix(cls, matrix: FloatArray) -> "Moves":
        """The falls in yearly transition probabilities, shape (s, s), taken as certain."""
        falls = np.tril(matrix, -1) / matrix.sum(axis=1, keepdims=True)
        chances = falls.sum(axis=1)
        outcomes = falls + np.diag(chances == 0)
        outcomes /= outcomes.sum(axis=1, keepdims=True)
        return cls(logit(np.clip(chances, 1e-15, 1 - 1e-15)), np.zeros(len(matrix)), outcomes)

    @property
    def chances(self) -> FloatArray:
        return expit(self.log_odds)

    @property
    def matrix(self) -> FloatArray:
        """The average bridge's yearly transition probabilities, from the row's state to the column's."""
        return np.diag(1 - self.chances) + self.chances[:, None] * self.outcomes

    def pace(self, **traits: np.ndarray | float) -> FloatArray:
        """The factor that the given traits put on the odds of a move, in their shape."""
        log_odds = np.zeros(np.shape(next(iter(traits.values()))))
        for term, effect in self.effects.items():
            if term.trait in traits:
                log_odds += effect * term.column(np.asarray(traits[term.trait]))
        return np.exp(log_odds)

    def lasting_pace(self, traits: Traits) -> FloatArray:
        """From the traits that never change."""
        return self.pace(material=traits.material, traffic=traits.traffic, area=traits.area)

    def draw_odds(self, random: np.random.Generator, runs: int) -> FloatArray:
        """Odds that the inspections leave possible, shape (runs, s). Their mean is the estimate."""
        own = random.normal(size=(runs, len(self.errors))) * self.errors
        shared = random.normal(size=(runs, 1)) * self.swing
        factors = np.exp(own + shared)
        return np.exp(self.log_odds) * factors / factors.mean(axis=0)

    def years_to_reach(self, state: int) -> FloatArray:
        """The average bridge's mean years from each state until it falls to `state` or worse, shape (s,)."""
        better = self.matrix[state + 1 :, state + 1 :]
        years = np.linalg.solve((1 + 1e-6) * np.eye(len(better)) - better, np.ones(len(better)))
        return np.append(np.zeros(state + 1), years)


class Paces:
    """The factor on each bridge's odds of a move in each run, kept up as it ages, falls and is raised.

    Years count from the one that `traits` describe, and cells are positions in the shape (runs, bridges).
    """

    def __init__(self, moves: Moves, traits: Traits, runs: int) -> None:
        self._moves, self._age = moves, traits.age
        self._lasting = moves.lasting_pace(traits)
        self._components = np.tile(moves.pace(components=traits.components).astype(np.float32), (runs, 1))
        self._fell = np.tile(np.maximum(-traits.years_since_fall, -1000).astype(np.int16), (runs, 1))
        self._renewed = np.full(self._fell.shape, -1, np.int16)

    def in_year(self, year: int) -> np.ndarray:
        moves = self._moves
        by_age = moves.pace(age=self._age + year)
        recent, settled = moves.pace(years_since_fall=np.array([0, np.inf]))
        paces = self._components * (self._lasting * by_age * settled).astype(np.float32)
        if recent != settled:
            paces *= np.where(year - self._fell < RECENT_YEARS, np.float32(recent / settled), np.float32(1))
        run, bridge = np.nonzero(self._renewed >= 0)
        paces[run, bridge] *= moves.pace(age=year - self._renewed[run, bridge]) / by_age[bridge]
        return paces

    def fall(self, cells: np.ndarray, year: int) -> None:
        self._components.put(cells, self._moves.pace(components=AFTER_FALL["components"]))
        self._fell.put(cells, year + 1)

    def rise(self, cells: np.ndarray) -> None:
        self._components.put(cells, 1)
        self._fell.put(cells, -1000)

    def renew(self, cells: np.ndarray, year: int) -> None:
        self._renewed.put(cells, year)
