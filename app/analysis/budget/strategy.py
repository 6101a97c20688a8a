"""What is done to a bridge in each state, and with how much money."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.analysis.budget.deterioration import Moves, Traits
from app.arrays import BoolArray, FloatArray, IntArray

# The expected cost of work on each bridge in each state, shape (bridges, states), in a year counted from 0.
Prices = Callable[[int], FloatArray]


@dataclass(frozen=True)
class Committed:
    year: int
    bridge: int
    cost: float | None


@dataclass(frozen=True)
class Network:
    # Each bridge's state when last inspected, and the years from then to the forecast's first.
    states: IntArray
    years_since: IntArray
    # In the forecast's first year.
    traits: Traits
    falls: Moves
    committed: list[Committed]

    @property
    def size(self) -> int:
        """The number of states."""
        return len(self.falls.log_odds)


@dataclass(frozen=True)
class Treatments:
    """For a bridge in each of s states, the work that it would get. All have shape (s,)."""

    names: np.ndarray
    # Whether the state calls for it. In the others it is done only if committed or urgent.
    is_due: BoolArray
    leads_to: IntArray
    # The work isn't repeated for `lasts` years, in which the odds of a fall are multiplied by `slows_to`.
    lasts: IntArray
    slows_to: FloatArray
    # Whether the bridge is new afterwards.
    renews: BoolArray
    # Whether the owner stated its price, so that only the general level of prices is in doubt.
    is_priced: BoolArray


@dataclass(frozen=True)
class Billing:
    """Under past practice, the `share` of the works' estimates that reaches the budget."""

    share: float
    # The σ of its logarithm: for all years together, and from year to year.
    error: float
    swing: float


@dataclass(frozen=True)
class Strategy:
    treatments: Treatments
    prices: Prices
    # For each year; infinite without one.
    caps: FloatArray
    # Under a cap, the lower rank is funded first. Shape (bridges, states).
    ranks: IntArray
    # Bridges that are due in any state until their first work.
    is_urgent: BoolArray
    idle_years: int = 0
    # In place of `treatments`: work comes about by chance, as it did before.
    practice: Moves | None = None
    billed: Billing | None = None
