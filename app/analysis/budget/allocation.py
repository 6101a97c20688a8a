"""Which works a limited budget buys."""

from dataclasses import dataclass

import numpy as np

from app.analysis.budget.strategy import Network, Treatments
from app.arrays import BoolArray, FloatArray, IntArray

# Benefits count well past a forecast's end, so that its last years aren't planned short-sightedly.
_BENEFIT_YEARS, _BENEFIT_DISCOUNT = 30, 0.95


@dataclass(frozen=True)
class Measure:
    """A figure for the network: the sum over bridges of their weight times their state's value."""

    weights: FloatArray
    values: FloatArray

    @property
    def sign(self) -> int:
        """1 if less is better, else -1."""
        return 1 if self.values[0] > self.values[-1] else -1

    def of(self, states: np.ndarray) -> FloatArray:
        """One figure for each run of `states`, shape (runs, bridges)."""
        return np.array([self.values.take(run) @ self.weights for run in states])


def benefits(network: Network, treatments: Treatments, measure: Measure) -> FloatArray:
    """How much work now improves `measure` over the coming years, shape (bridges, states)."""
    falls, lasting = network.falls, network.falls.lasting_pace(network.traits)
    pace, renewed = lasting * falls.pace(age=network.traits.age), lasting * falls.pace(age=0)
    loss = measure.sign * measure.values

    def losses(pace: FloatArray, lasts: int = 0, slows_to: float = 1) -> FloatArray:
        """From each state at a year's end onwards, if nothing more is done."""
        total = np.zeros((len(pace), network.size))
        for year in reversed(range(_BENEFIT_YEARS)):
            odds = np.outer(pace * (slows_to if year < lasts else 1), np.exp(falls.log_odds))
            following = total + odds / (1 + odds) * (total @ falls.outcomes.T - total)
            total = loss + _BENEFIT_DISCOUNT * following
        return total

    kinds = list(zip(treatments.renews, treatments.lasts, treatments.slows_to, strict=True))
    after = {kind: losses(renewed if kind[0] else pace, *kind[1:]) for kind in {*kinds, (False, 0, 1)}}
    treated = np.column_stack(
        [after[kind][:, state] for kind, state in zip(kinds, treatments.leads_to, strict=True)]
    )
    return measure.weights[:, None] * (after[False, 0, 1] - treated)


def rank_works(merit: FloatArray, floor: int, is_urgent: BoolArray) -> IntArray:
    """The order of funding, in the shape of `merit`: (bridges, states).

    Urgent bridges come first; then those in state `floor` or worse, the worst first; then the greater merit.
    """
    bridge, state = np.indices(merit.shape).reshape(2, -1)
    order = np.lexsort((-merit.ravel(), np.minimum(state, floor + 1), ~is_urgent[bridge]))
    ranks = np.empty(merit.size, np.int64)
    ranks[order] = np.arange(merit.size)
    return ranks.reshape(merit.shape)


def within_cap(run: IntArray, cost: FloatArray, rank: IntArray, left: FloatArray) -> BoolArray:
    """Which works the money that is `left` in each run pays for, taken by rank.

    A work that doesn't fit lets smaller ones pass.
    """
    # Sorting keys that end in their own position takes a third of the time of `argsort`.
    keys = (run * (rank.max(initial=0) + 1) + rank) * len(run) + np.arange(len(run))
    queue = np.sort(keys) % max(len(run), 1)
    funded = np.zeros(len(run), bool)
    while len(queue := queue[cost[queue] <= left[run[queue]]]):
        runs, costs = run[queue], cost[queue]
        before = np.cumsum(costs) - costs
        run_starts = np.searchsorted(runs, np.arange(len(left)))
        fits = before - before[run_starts[runs]] + costs <= left[runs]
        funded[queue[fits]] = True
        left = left - np.bincount(runs[fits], costs[fits], len(left))
        queue = queue[~fits]
    return funded
