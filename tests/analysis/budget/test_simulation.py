from dataclasses import replace

import numpy as np
import pytest

from app.analysis.budget.allocation import Measure, benefits, rank_works, within_cap
from app.analysis.budget.deterioration import Moves, Term, Traits
from app.analysis.budget.luck import RandomLuck, TypicalLuck
from app.analysis.budget.simulation import simulate
from app.analysis.budget.strategy import Network, Strategy, Treatments
from app.analysis.budget.target import least_budget
from tests.support.budgets import most_area_years

COUNT = 200
AREAS = np.random.default_rng(0).lognormal(6, 0.8, COUNT)
UNKNOWN = np.full(COUNT, np.nan)
TRAITS = Traits(np.full(COUNT, 70.0), np.full(COUNT, None), UNKNOWN, AREAS, UNKNOWN, np.full(COUNT, np.inf))
# All begin sound, and a quarter fail each year.
NETWORK = Network(
    np.ones(COUNT, int), np.ones(COUNT, int), TRAITS, Moves.of_matrix(np.array([[1, 0], [0.25, 0.75]])), []
)
NO = np.zeros(2, bool)
MEND = Treatments(
    np.array(["mend"] * 2), np.array([True, False]), np.ones(2, int), 0 * NO, np.ones(2), NO, NO
)


def play(years, network=NETWORK, treatments=MEND, cap=np.inf, luck=None):
    prices, ranks = np.full((COUNT, 2), 10.0), np.arange(2 * COUNT).reshape(-1, 2)
    strategy = Strategy(treatments, lambda _: prices, np.full(years, cap), ranks, np.zeros(COUNT, bool))
    return list(simulate(network, strategy, luck or RandomLuck(0, 400, AREAS)))


def test_a_budget_matches_the_chain_worked_out_by_hand():
    # A quarter fail in the first year, and a quarter of the other three in the second.
    assert [year.done.cost.sum() / 400 for year in play(3)] == pytest.approx([0, 500, 375], rel=0.02)
    capped = play(2, cap=205)[1]
    assert set(np.bincount(capped.done.run, capped.done.cost)) == {200}
    assert capped.waiting.cost.sum() / 400 == pytest.approx(300, rel=0.03)


def test_bridges_decay_from_their_last_inspection():
    (year,) = play(1, replace(NETWORK, years_since=np.tile([1, 3], COUNT // 2)))
    assert np.bincount(year.done.bridge % 2, minlength=2) / 400 == pytest.approx([0, 100 - 56.25], abs=1)


def test_preservation_slows_the_decay_while_it_lasts_and_is_then_repeated():
    seal = replace(MEND, is_due=np.array([False, True]), lasts=np.array([0, 3]), slows_to=np.array([1, 0.6]))
    years = play(4, treatments=seal)
    # Odds of 1 to 3 become 1 to 5.
    assert [len(year.done) / 400 for year in years] == pytest.approx(
        [200, 0, 0, 200 * (5 / 6) ** 3], rel=0.01
    )


def test_a_replaced_bridge_decays_as_a_new_one():
    # Odds of 1 to 3 at 70, and about an eighth of that when new.
    falls = replace(NETWORK.falls, effects={Term("age", centre=np.log(80)): 1})
    poor = replace(NETWORK, states=np.zeros(COUNT, int), falls=falls)
    mended, replaced = (play(2, poor, replace(MEND, renews=NO | renews))[1] for renews in (False, True))
    assert np.mean(mended.states == 0) == pytest.approx(0.25, rel=0.03)
    assert np.mean(replaced.states == 0) == pytest.approx(11 / (11 + 240), rel=0.06)


def test_the_typical_future_has_the_mean_number_and_area_of_failures_among_the_likeliest_bridges():
    ages = np.tile([5.0, 90.0], COUNT // 2)
    falls = replace(NETWORK.falls, effects={Term("age", centre=np.log(100)): 1})
    network = replace(NETWORK, falls=falls, traits=replace(TRAITS, age=ages))
    idle, luck = replace(MEND, is_due=NO), RandomLuck(0, 400, AREAS)
    many = play(6, network, idle, luck=luck)
    typical = play(6, network, idle, luck=TypicalLuck(luck.rates, AREAS))
    for weights, margin in ((np.ones(COUNT), 0.02), (AREAS, 0.08)):
        poor = Measure(weights, np.array([1, 0]))
        assert poor.of(typical[-1].states) == pytest.approx(poor.of(many[-1].states).mean(), rel=margin)
    assert set(ages[typical[0].states[0] == 0]) == {90}


def test_a_cap_is_filled_as_by_going_down_the_list():
    random = np.random.default_rng(0)
    run, cost, rank = np.repeat(np.arange(20), 50), random.lognormal(0, 1.5, 1_000), random.permutation(1_000)
    left, expected = np.full(20, 12.0), np.zeros(1_000, bool)
    funded = within_cap(run, cost, rank, left)
    for work in np.argsort(rank):
        expected[work] = cost[work] <= left[run[work]]
        left[run[work]] -= cost[work] * expected[work]
    assert funded.tolist() == expected.tolist()


def test_the_allocation_is_near_a_solvers_optimum():
    prices = np.tile((AREAS**0.7 * np.random.default_rng(1).lognormal(0, 0.4, COUNT))[:, None], 2)
    network = replace(NETWORK, states=(np.arange(COUNT) >= 30).astype(int), falls=Moves.of_matrix(np.eye(2)))
    cap, nobody = prices[:30, 0].sum() / 6, np.zeros(COUNT, bool)
    ranks = rank_works(benefits(network, MEND, Measure(AREAS, np.array([1.0, 0]))) / prices, -1, nobody)
    strategy = Strategy(MEND, lambda _: prices, np.full(3, cap), ranks, nobody)
    years = simulate(network, strategy, RandomLuck(0, 1, AREAS))
    bought = sum(year.states[0, :30] @ AREAS[:30] for year in years)
    assert 0.95 < bought / most_area_years(AREAS[:30], np.tile(prices[:30, :1], 3), cap) <= 1


@pytest.mark.parametrize("shortfall", [lambda budget: 7_654 - budget, lambda budget: float(budget < 7_654)])
def test_the_least_budget_is_found_for_smooth_and_stepped_outcomes(shortfall):
    assert 7_654 <= least_budget(shortfall, 1e6) <= 7_654 * 1.01
