"""What condition is worth in money, by one yardstick for all scenarios: the estimate for a renewal."""

import numpy as np

from app.arrays import FloatArray
from app.budgets.futures import Futures


class Wear:
    """`shares` are each bridge's chances of each state, shape (bridges, states). Years count from 0."""

    def __init__(self, futures: Futures) -> None:
        self._prices, self._states = futures.prices, futures.portfolio.states
        years_left = futures.network.falls.years_to_reach(self._states.last_poor)
        life = years_left[self._states.restored]
        self._used = np.clip(1 - years_left / life, 0, 1)
        interest = (1 + futures.request.discount_rate) / futures.prices.yearly_rise - 1
        self._yearly_share = max(interest, 0) + 1 / life

    def _renewals(self, year: int) -> FloatArray:
        """Shape (bridges, states). A sound bridge's is the one that it will need when it turns poor."""
        last_poor = self._states.last_poor
        costs = [self._prices.estimates(year, min(state, last_poor)) for state in range(len(self._states))]
        # A model may find the worst bridges cheaper, but letting one decay never lowers what is owed.
        return np.maximum.accumulate(costs[::-1])[::-1].T

    def liability(self, year: int, shares: FloatArray) -> float:
        """A poor bridge owes its renewal, and any other as much of it as it has used of its years."""
        return float(np.sum(shares * self._renewals(year) * self._used))

    def lost_service(self, year: int, shares: FloatArray) -> float:
        """A poor bridge has no life left to use, so without this charge waiting would be free."""
        return float(np.sum(shares * self._renewals(year) * self._states.is_poor) * self._yearly_share)
