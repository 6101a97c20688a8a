"""A scenario over many futures, in each of which its rules choose every year's works anew."""

from dataclasses import dataclass

import numpy as np

from app.analysis.budget.simulation import Works, simulate
from app.analysis.budget.strategy import Strategy
from app.analysis.cost.model import CostModel
from app.arrays import FloatArray
from app.budgets.futures import Futures

# Overruns are cheap to draw and have long tails, so each future is priced until there are this many.
_PRICED_FUTURES = 1_000


@dataclass(frozen=True)
class YearsRisk:
    # For each run: the actual costs, several times over, and each of the network's measures.
    spent: FloatArray
    measures: dict[str, FloatArray]
    # Means over the runs.
    conditions: FloatArray
    backlog: float
    backlog_bridges: float


class Risk:
    def __init__(self, futures: Futures, strategy: Strategy, model: CostModel) -> None:
        runs, request = futures.runs, futures.request
        self.luck = futures.new_luck()
        self.years: list[YearsRisk] = []
        # How often each bridge gets work in each run.
        self.work_counts = np.zeros((runs, len(futures.network.states)), np.int8)

        random, repeats = np.random.default_rng(request.seed), -(-_PRICED_FUTURES // runs)
        ahead = np.array(request.period, float) - model.last_year
        shared = model.spread.shared_overruns(random, repeats * runs, ahead)
        if strategy.billed:
            swing = strategy.billed.swing
            shared *= random.lognormal(-(swing**2) / 2, swing, shared.shape)

        def spent(works: Works, shared: FloatArray) -> FloatArray:
            """The overruns are drawn only now, after the works were chosen."""
            fixed = np.bincount(works.run, works.cost * works.is_fixed, runs)
            estimated = works.cost * ~works.is_fixed
            actual = (estimated * model.spread.overruns(random, len(works)) for _ in range(repeats))
            totals = np.array([np.bincount(works.run, costs, runs) for costs in actual])
            return (fixed + totals * shared.reshape(repeats, runs)).ravel().astype(float)

        for number, year in enumerate(simulate(futures.network, strategy, self.luck)):
            self.work_counts[year.done.run, year.done.bridge] += 1
            self.years.append(
                YearsRisk(
                    spent=spent(year.done, shared[:, number]),
                    measures={name: measure.of(year.states) for name, measure in futures.measures.items()},
                    conditions=np.bincount(year.states.ravel(), minlength=futures.network.size) / runs,
                    backlog=year.waiting.cost.sum() / runs,
                    backlog_bridges=len(year.waiting) / runs,
                )
            )
        self.liability = _liability(futures, year.states)


def _liability(futures: Futures, states: np.ndarray) -> float:
    """The worn value of the bridges in `states`, shape (runs, bridges), by one yardstick for all scenarios.

    A poor bridge owes its renewal. Any other owes as much of that as it has used of a renewed bridge's years.
    """
    scale, last_year = futures.portfolio.states, futures.request.years - 1
    years_left = futures.network.deterioration.years_to_reach(scale.last_poor)
    used = np.clip(1 - years_left / years_left[scale.restored], 0, 1)
    # A model may find the worst bridges cheaper, but letting one decay never lowers what is owed.
    renewals = np.zeros(states.shape[1])
    total = 0.0
    for state in reversed(range(len(scale))):
        renewals = np.maximum(renewals, futures.prices.estimates(last_year, min(state, scale.last_poor)))
        total += used[state] * (states == state).mean(axis=0) @ renewals
    return total
