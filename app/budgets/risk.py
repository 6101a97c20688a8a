"""A scenario over many futures, in each of which its rules choose every year's works anew."""

from dataclasses import dataclass

import numpy as np

from app.analysis.budget.simulation import Works, simulate
from app.analysis.budget.strategy import Strategy
from app.analysis.cost.model import CostModel
from app.arrays import FloatArray
from app.budgets.futures import Futures
from app.budgets.wear import Wear

# Overruns are cheap to draw and have long tails, so each future is priced until there are this many.
_PRICED_FUTURES = 1_000


@dataclass(frozen=True)
class YearsRisk:
    # For each run: the actual costs, several times over, and each of the network's measures.
    spent: FloatArray
    measures: dict[str, FloatArray]
    # Means over the runs.
    conditions: FloatArray
    expected_cost: float
    lost_service: float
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
        if billed := strategy.billed:
            for sigma, shape in ((billed.error, (len(shared), 1)), (billed.swing, shared.shape)):
                shared *= random.lognormal(-(sigma**2) / 2, sigma, shape)

        def spent(works: Works, shared: FloatArray) -> FloatArray:
            """The overruns are drawn only now, after the works were chosen."""
            fixed = np.bincount(works.run, works.cost * works.is_fixed, runs)
            estimated, is_priced = works.cost * ~works.is_fixed, strategy.treatments.is_priced[works.state]
            totals = np.zeros((repeats, runs))
            for total in totals:
                overruns = np.where(is_priced, 1, model.spread.overruns(random, len(works)))
                total += np.bincount(works.run, estimated * overruns, runs)
            return (totals * shared.reshape(repeats, runs) + fixed).ravel()

        wear, size, count = Wear(futures), futures.network.size, len(futures.network.states)
        for number, year in enumerate(simulate(futures.network, strategy, self.luck)):
            self.work_counts[year.done.run, year.done.bridge] += 1
            cells = np.arange(count) * size + year.states
            shares = np.bincount(cells.ravel(), minlength=count * size).reshape(count, size) / runs
            self.years.append(
                YearsRisk(
                    spent=spent(year.done, shared[:, number]),
                    measures={name: measure.of(year.states) for name, measure in futures.measures.items()},
                    conditions=shares.sum(axis=0),
                    expected_cost=year.done.cost.sum() / runs,
                    lost_service=wear.lost_service(number, shares),
                    backlog=year.waiting.cost.sum() / runs,
                    backlog_bridges=len(year.waiting) / runs,
                )
            )
        self.liability = wear.liability(number, shares)
