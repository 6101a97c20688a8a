"""A network's futures under one strategy. Works are chosen on their expected cost."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.analysis.budget.allocation import within_cap
from app.analysis.budget.deterioration import Paces
from app.analysis.budget.luck import Luck
from app.analysis.budget.strategy import Network, Strategy
from app.arrays import BoolArray, FloatArray, IntArray

_LONGEST_CATCHING_UP = 50


@dataclass(frozen=True)
class Works:
    """Each has one entry for every work."""

    # The position in the shape (runs, bridges).
    cell: IntArray
    run: IntArray
    bridge: IntArray
    state: IntArray
    cost: FloatArray
    is_committed: BoolArray
    # Whether the owner stated the cost, so that it can't overrun.
    is_fixed: BoolArray
    is_urgent: BoolArray

    def __len__(self) -> int:
        return len(self.run)

    def __getitem__(self, rows: np.ndarray) -> "Works":
        return Works(**{name: values[rows] for name, values in vars(self).items()})


@dataclass(frozen=True)
class Year:
    done: Works
    waiting: Works
    # At the year's end, shape (runs, bridges).
    states: np.ndarray


def simulate(network: Network, strategy: Strategy, luck: Luck) -> Iterator[Year]:
    """Each year of `strategy.caps` in turn."""
    futures = _Futures(network, strategy, luck)
    for year in range(1 - min(int(network.years_since.max()), _LONGEST_CATCHING_UP), 0):
        futures.catch_up(year)
    for year, cap in enumerate(strategy.caps):
        due = futures.due(year)
        funded = due.is_committed | due.is_urgent | (year >= strategy.idle_years)
        if np.isfinite(cap):
            left = cap - np.bincount(due.run, due.cost * due.is_committed, luck.runs)
            free = np.flatnonzero(funded & ~due.is_committed)
            ranks = strategy.ranks[due.bridge[free], due.state[free]]
            funded[free] = within_cap(due.run[free], due.cost[free], ranks, left)
        done = due[funded]
        futures.wear(year, spared=futures.treat(year, done))
        yield Year(done, due[~funded], futures.states.copy())


class _Futures:
    """What is known of each bridge in each run, shape (runs, bridges)."""

    def __init__(self, network: Network, strategy: Strategy, luck: Luck) -> None:
        self.network, self.strategy, self.luck = network, strategy, luck
        self.states = np.tile(network.states.astype(np.int8), (luck.runs, 1))
        self._is_urgent = np.tile(strategy.is_urgent, (luck.runs, 1))
        # For falls, and for the rises of past practice if that goes on.
        all_moves = filter(None, (network.falls, strategy.practice))
        self._paces = [Paces(moves, network.traits, luck.runs) for moves in all_moves]
        # The state in which the last work was done, and the last year that it lasts.
        self._treated_in, self._lasts_to = np.full((2, *self.states.shape), -100, np.int16)
        self._kinds = np.unique(strategy.treatments.names, return_inverse=True)[1]

    def catch_up(self, year: int) -> None:
        """A year before the forecast, for the bridges that were last inspected before that."""
        spared = np.flatnonzero(np.tile(self.network.years_since <= -year, (self.luck.runs, 1)))
        if practice := self.strategy.practice:
            pace = self._paces[1].in_year(year)
            pace.put(spared, 0)
            raised = self.luck.moving("rise", practice, self.states, pace)
            self.states.put(raised, self.luck.outcomes("rise", practice, self.states.take(raised)))
            for paces in self._paces:
                paces.rise(raised)
            spared = np.append(spared, raised)
        self.wear(year, spared)

    def due(self, year: int) -> Works:
        strategy, states = self.strategy, self.states
        if strategy.practice:
            is_due = np.zeros(states.shape, bool)
            is_due.put(
                self.luck.moving("rise", strategy.practice, states, self._paces[1].in_year(year)), True
            )
        else:
            is_due = strategy.treatments.is_due.take(states)
            lasting = np.nonzero(self._lasts_to >= year)
            is_due[lasting] &= self._kinds[states[lasting]] != self._kinds[self._treated_in[lasting]]

        is_committed, stated = np.zeros(states.shape[1], bool), np.full(states.shape[1], np.nan)
        for work in self.network.committed:
            if work.year == year:
                is_committed[work.bridge], stated[work.bridge] = True, work.cost
        cell = np.flatnonzero(is_due | is_committed | self._is_urgent)
        run, bridge = np.divmod(cell, states.shape[1])
        state, is_urgent = states.take(cell).astype(np.int64), self._is_urgent.take(cell)
        cost = strategy.prices(year)[bridge, state]
        if strategy.billed:
            cost *= np.where(is_committed[bridge] | is_urgent, 1, strategy.billed.share)
        is_fixed = ~np.isnan(stated[bridge])
        cost = np.where(is_fixed, stated[bridge], cost).round(2)
        return Works(cell, run, bridge, state, cost, is_committed[bridge], is_fixed, is_urgent)

    def treat(self, year: int, works: Works) -> IntArray:
        """Gives the cells whose state was raised."""
        treatments = self.strategy.treatments
        after = treatments.leads_to[works.state]
        if practice := self.strategy.practice:
            by_chance = ~works.is_committed & ~works.is_urgent
            after[by_chance] = self.luck.outcomes("rise", practice, works.state[by_chance])
        self.states.put(works.cell, after)
        self._is_urgent.put(works.cell, False)
        self._treated_in.put(works.cell, works.state)
        self._lasts_to.put(works.cell, year + treatments.lasts[works.state] - 1)
        raised = works.cell[after > works.state]
        for paces in self._paces:
            paces.rise(raised)
            paces.renew(works.cell[treatments.renews[works.state]], year)
        return raised

    def wear(self, year: int, spared: IntArray) -> None:
        pace, falls = self._paces[0].in_year(year), self.network.falls
        lasting = np.nonzero(self._lasts_to >= year)
        pace[lasting] *= self.strategy.treatments.slows_to[self._treated_in[lasting]]
        pace.put(spared, 0)
        falling = self.luck.moving("fall", falls, self.states, pace)
        self.states.put(falling, self.luck.outcomes("fall", falls, self.states.take(falling)))
        for paces in self._paces:
            paces.fall(falling, year)
