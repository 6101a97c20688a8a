"""A network's futures under one strategy. Works are chosen on their expected cost."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.analysis.budget.allocation import within_cap
from app.analysis.budget.luck import Luck
from app.analysis.budget.strategy import Network, Strategy
from app.arrays import BoolArray, FloatArray, IntArray

_LONGEST_CATCHING_UP = 50


@dataclass(frozen=True)
class Works:
    """Each has one entry for every work."""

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
        futures.wear(year, spared=np.nonzero(np.tile(network.years_since <= -year, (luck.runs, 1))))
    for year, cap in enumerate(strategy.caps):
        due = futures.due(year)
        funded = due.is_committed | due.is_urgent | (year >= strategy.idle_years)
        if np.isfinite(cap):
            left = cap - np.bincount(due.run, due.cost * due.is_committed, luck.runs)
            free = np.flatnonzero(funded & ~due.is_committed)
            ranks = strategy.ranks[due.bridge[free], due.state[free]]
            funded[free] = within_cap(due.run[free], due.cost[free], ranks, left)
        done = due[funded]
        raised = futures.treat(year, done)
        futures.wear(year, spared=(raised.run, raised.bridge))
        yield Year(done, due[~funded], futures.states.copy())


class _Futures:
    """What is known of each bridge in each run, shape (runs, bridges)."""

    def __init__(self, network: Network, strategy: Strategy, luck: Luck) -> None:
        self.network, self.strategy, self.luck = network, strategy, luck
        self.states = self._in_each_run(network.states.astype(np.int8))
        self._is_urgent = self._in_each_run(strategy.is_urgent)
        self._lasting_pace = network.lasting_pace.astype(np.float32)
        components = network.deterioration.pace(components=network.traits.components)
        self._components_pace = self._in_each_run(components.astype(np.float32))
        # The year of the last renewal, if any; and the state and last lasting year of the last work.
        self._renewed, self._treated_in, self._lasts_to = np.full((3, *self.states.shape), -100, np.int16)
        self._kinds = np.unique(strategy.treatments.names, return_inverse=True)[1]

    def _in_each_run(self, values: np.ndarray) -> np.ndarray:
        return np.tile(values, (self.luck.runs, 1))

    def due(self, year: int) -> Works:
        strategy, states = self.strategy, self.states
        if strategy.practice:
            is_due = np.zeros(states.shape, bool)
            is_due.put(self.luck.moving("rise", strategy.practice, states, np.ones(1, np.float32)), True)
        else:
            is_due = strategy.treatments.is_due.take(states)
            lasting = np.nonzero(self._lasts_to >= year)
            is_due[lasting] &= self._kinds[states[lasting]] != self._kinds[self._treated_in[lasting]]

        is_committed, stated = np.zeros(states.shape[1], bool), np.full(states.shape[1], np.nan)
        for work in self.network.committed:
            if work.year == year:
                is_committed[work.bridge], stated[work.bridge] = True, work.cost
        run, bridge = np.nonzero(is_due | is_committed | self._is_urgent)
        state, is_fixed = states[run, bridge].astype(np.int64), ~np.isnan(stated[bridge])
        is_urgent = self._is_urgent[run, bridge]
        cost = strategy.prices(year)[bridge, state]
        if strategy.billed:
            cost *= np.where(is_committed[bridge] | is_urgent, 1, strategy.billed.share)
        cost = np.where(is_fixed, stated[bridge], cost).round(2)
        return Works(run, bridge, state, cost, is_committed[bridge], is_fixed, is_urgent)

    def wear(self, year: int, spared: tuple[IntArray, ...]) -> None:
        model = self.network.deterioration
        by_age = model.pace(age=np.maximum(self.network.traits.age + year, 0)).astype(np.float32)
        pace = self._components_pace * (self._lasting_pace * by_age)
        renewed = np.nonzero(self._renewed >= 0)
        pace[renewed] *= model.pace(age=year - self._renewed[renewed].astype(float)) / by_age[renewed[1]]
        lasting = np.nonzero(self._lasts_to >= year)
        pace[lasting] *= self.strategy.treatments.slows_to[self._treated_in[lasting]]
        pace[spared] = 0
        falling = self.luck.moving("fall", model.falls, self.states, pace)
        self.states.put(falling, self.luck.outcomes("fall", model.falls, self.states.take(falling)))
        self._components_pace.put(falling, 1)

    def treat(self, year: int, works: Works) -> Works:
        """Gives those of the works that raised their bridge's state."""
        treatments, cells = self.strategy.treatments, (works.run, works.bridge)
        after = treatments.leads_to[works.state]
        if practice := self.strategy.practice:
            by_chance = ~works.is_committed & ~works.is_urgent
            after[by_chance] = self.luck.outcomes("rise", practice, works.state[by_chance])
        self.states[cells] = after
        self._is_urgent[cells] = False
        self._components_pace[cells] = np.where(after == works.state, self._components_pace[cells], 1)
        self._renewed[cells] = np.where(treatments.renews[works.state], year, self._renewed[cells])
        self._treated_in[cells] = works.state
        self._lasts_to[cells] = year + treatments.lasts[works.state] - 1
        return works[after > works.state]
