"""A network's future under one maintenance strategy, by Monte Carlo simulation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from app.analysis.cost.spread import Spread
from app.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class Network:
    # Each bridge's state when last inspected, and the years from then to the forecast's first.
    states: IntArray
    years_since: IntArray
    # Among bridges in the same state, a lower rank is funded first.
    ranks: IntArray
    decay: FloatArray


@dataclass(frozen=True)
class Strategy:
    # By state: the yearly chance that work falls due, and the chances of each state after it.
    chances: FloatArray
    outcomes: FloatArray
    idle_years: int = 0
    annual_cap: float | None = None
    # The share of works that cost money from this budget.
    billed_share: float = 1


@dataclass(frozen=True)
class Committed:
    year: int
    bridge: int
    cost: float | None


@dataclass(frozen=True)
class Year:
    """The first three have shape (runs, bridges). `states` are those at the year's end."""

    worked: BoolArray
    spent: np.ndarray
    states: np.ndarray
    # The cost of each work that waits, in all runs together.
    unfunded: FloatArray


def _draw(matrix: FloatArray, states: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Each state's successor. Most stay, so only the others are looked up."""
    bounds, own, draws = matrix.cumsum(axis=1), states.ravel(), draws.ravel()
    top = bounds.diagonal().astype(np.float32)
    moves = (draws >= top.take(own)) | (draws < (top - matrix.diagonal().astype(np.float32)).take(own))
    movers, following = np.flatnonzero(moves), own.copy()
    following[movers] = (draws[movers, None] >= bounds[own[movers], :-1]).sum(axis=1)
    return following.reshape(states.shape)


def simulate(
    network: Network,
    strategy: Strategy,
    price: Callable[[int], FloatArray],
    spread: Spread,
    committed: list[Committed],
    years: int,
    runs: int,
    seed: int,
) -> Iterator[Year]:
    """Each year in turn, over `runs` random futures.

    `price(year)` is the expected cost of work, shape (bridges, states), with years counted from 0. One seed
    gives every strategy the same random draws.
    """
    random = np.random.default_rng(seed)
    shape = (runs, len(network.states))
    states = np.tile(network.states.astype(np.int8), (runs, 1))
    for behind in range(1, min(int(network.years_since.max()), 50)):
        decayed = _draw(network.decay, states, random.random(shape, np.float32))
        states = np.where(network.years_since > behind, decayed, states)
    ratios = np.exp(spread.quantiles) / np.exp(spread.quantiles).mean()
    shared = random.normal(size=runs)
    shared = np.exp(spread.shared * shared) / np.exp(spread.shared * shared).mean()

    for year in range(years):
        wear, need, tender = random.random((3, *shape), np.float32)
        needs_work = need < strategy.chances.astype(np.float32).take(states)
        fixed = [work for work in committed if work.year == year]
        is_committed = np.isin(np.arange(shape[1]), [work.bridge for work in fixed])
        # Each possible work is one cell of a run and a bridge.
        cells = np.flatnonzero(needs_work | is_committed)
        run, bridge = np.divmod(cells, shape[1])
        state, is_fixed = states.take(cells), is_committed[bridge]
        ratio = ratios[(tender.take(cells) * (len(ratios) - 1e-3)).astype(int)]
        cost = price(year)[bridge, state] * shared[run] * ratio * np.where(is_fixed, 1, strategy.billed_share)
        for work in fixed:
            if work.cost is not None:
                cost[bridge == work.bridge] = work.cost
        funded = is_fixed | (year >= strategy.idle_years)
        if strategy.annual_cap is not None:
            priority = state.astype(int) * shape[1] + network.ranks[bridge]
            funded = _within_cap(run, cost, is_fixed, funded, priority, strategy.annual_cap)

        done = cells[funded]
        worked = np.zeros(shape, bool)
        spent = np.zeros(shape)
        worked.put(done, True)
        spent.put(done, cost[funded])
        states = _draw(network.decay, states, wear)
        states.put(done, _draw(strategy.outcomes, state[funded], wear.take(done)))
        yield Year(worked, spent, states, cost[~funded])


def _within_cap(
    run: IntArray, cost: FloatArray, is_fixed: BoolArray, wanted: BoolArray, priority: IntArray, cap: float
) -> BoolArray:
    """Committed works first, then by priority. A work that doesn't fit lets smaller ones pass."""
    order = np.argsort(run * (int(priority.max(initial=0)) + 1) + priority)
    funded = is_fixed.copy()
    for _ in range(4):
        left = cap - np.bincount(run, cost * funded)
        queue = order[(wanted & ~funded & (cost <= left[run]))[order]]
        before = np.cumsum(cost[queue]) - cost[queue]
        own_start = before[np.searchsorted(run[queue], run[queue])]
        funded[queue[before - own_start + cost[queue] <= left[run[queue]]]] = True
    return funded
