"""Playing a forecast's scenarios: many futures for the risk, and a typical one for the programme."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from app.analysis.budget.allocation import Measure, benefits, rank_works
from app.analysis.budget.deterioration import Moves
from app.analysis.budget.learning import learn
from app.analysis.budget.luck import RandomLuck
from app.analysis.budget.simulation import Year, simulate
from app.analysis.budget.strategy import Network, Strategy
from app.analysis.budget.target import least_budget, rounded
from app.arrays import FloatArray
from app.budgets.policies import Rules, measures_of
from app.budgets.portfolio import Portfolio
from app.budgets.prices import PriceList
from app.budgets.requests import ForecastIn, Scenario, Target
from app.budgets.schemas import CurvePoint, TargetOut

_RUN_CELLS, _RUNS = 1_000_000, (50, 1_000)
# The curve's budgets, as multiples of the one that was found.
_CURVE = (0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2)


class Futures:
    """What all scenarios of a forecast share."""

    def __init__(self, request: ForecastIn, portfolio: Portfolio, prices: PriceList) -> None:
        self.request, self.portfolio, self.prices = request, portfolio, prices
        bridges, states = portfolio.bridges, portfolio.states
        if not request.transitions or any(each.policy == "as_before" for each in request.scenarios):
            falls, self._practice = learn(portfolio.pairs, len(states))
        if request.transitions:
            falls = Moves.of_matrix(np.array(request.transitions)[::-1, ::-1])
        self.network = Network(
            states=bridges["state"].to_numpy(),
            years_since=request.start_year - bridges["year"].to_numpy(),
            traits=portfolio.traits,
            falls=falls,
            committed=portfolio.committed,
        )
        self.runs = int(np.clip(_RUN_CELLS // len(bridges), *_RUNS))
        is_critical = np.arange(len(states)) <= states.last_critical
        self.measures: dict[str, Measure] = {
            **{str(name): measure for name, measure in measures_of(portfolio).items()},
            "critical_bridges": Measure(np.ones(len(bridges)), is_critical.astype(float)),
        }

    def new_luck(self) -> RandomLuck:
        return RandomLuck(self.request.seed, self.runs, self.portfolio.traits.area)

    def strategy(self, scenario: Scenario, rules: Rules) -> Strategy:
        bridges, is_as_before = self.portfolio.bridges, scenario.policy == "as_before"
        is_urgent = bridges["incident"].notna().to_numpy() & scenario.incidents_first
        may_be_any = is_as_before or is_urgent.any() or bool(self.network.committed)
        prices = self.prices.of(rules.chosen, rules.treatments.is_due | may_be_any)
        if scenario.pursued == "worst_first":
            # The busier road first, then the smaller deck, so that a cap mends as many bridges as it can.
            grade = bridges["highway_grade"].map({"high": 0, "medium": 1}).fillna(2).to_numpy(float)
            merit = -np.argsort(np.lexsort((self.portfolio.traits.area, grade))).astype(float)
            ranks = rank_works(np.tile(merit[:, None], self.network.size), self.network.size, is_urgent)
        else:
            benefit = benefits(self.network, rules.treatments, self.measures[scenario.pursued])
            ranks = rank_works(benefit / prices(0), rules.floor, is_urgent)
        strategy = Strategy(rules.treatments, prices, rules.caps, ranks, is_urgent, rules.idle_years)
        if not is_as_before:
            return strategy
        return replace(strategy, practice=self._practice, billed=self.prices.billing(prices, self._practice))

    def find_budget(self, target: Target, strategy: Strategy) -> TargetOut:
        """Every trial has the same luck as the scenario itself, whose figures therefore meet the target."""
        name, value = target.figure
        by_year, sign = target.by_year or self.request.period[-1], self.measures[name].sign

        def play(budget: float) -> Iterator[Year]:
            caps = np.full(by_year - self.request.start_year + 1, budget)
            return simulate(self.network, replace(strategy, caps=caps), self.new_luck())

        needs: list[float] = []

        @cache
        def outcome(budget: float) -> dict[str, FloatArray]:
            for year in play(budget):
                needs.append(np.bincount(year.done.run, year.done.cost, 1).max())
            return {name: measure.of(year.states) for name, measure in self.measures.items()}

        def shortfall(budget: float) -> float:
            return float(sign * (outcome(budget)[name].mean() - value))

        is_reached = shortfall(np.inf) <= 0
        ample = rounded(1.01 * max(needs))
        found = least_budget(shortfall, ample) if is_reached else np.inf
        middle = found if 0 < found < np.inf else ample / 4
        curve = [
            CurvePoint.model_validate(
                {"annual_budget": budget, "traffic_weighted_condition": None}
                | {each: round(by_run.mean(), 4) for each, by_run in outcome(budget).items()}
            )
            for budget in sorted({rounded(middle * multiple) for multiple in _CURVE})
        ]
        return TargetOut(
            measure=name,
            value=value,
            by_year=by_year,
            is_reached=is_reached,
            annual_budget=found if is_reached else None,
            chance=np.mean(sign * outcome(found)[name] <= sign * value).round(3),
            curve=curve,
        )
