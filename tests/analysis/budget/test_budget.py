import numpy as np
import pytest

from app.analysis.budget.deterioration import Pairs, learn_decay
from app.analysis.budget.simulation import Network, Strategy, simulate
from app.analysis.cost.spread import Spread


def test_decay_is_learned_from_two_yearly_inspections_and_never_from_repairs():
    random, truth = np.random.default_rng(0), np.array([[1, 0, 0], [0.1, 0.9, 0], [0, 0.3, 0.7]])
    before = random.integers(0, 3, 30_000)
    after = (random.random((30_000, 1)) > (truth @ truth).cumsum(axis=1)[before]).sum(axis=1)
    after[before == 0] = random.choice([0, 2], np.sum(before == 0))
    np.testing.assert_allclose(learn_decay(Pairs(before, after, np.full(30_000, 2)), 3), truth, atol=0.012)


def test_a_budget_matches_the_chain_worked_out_by_hand():
    network = Network(np.ones(200, int), np.ones(200, int), np.arange(200), np.array([[1, 0], [0.25, 0.75]]))
    exact = Spread(low=0, high=0, mean=0, quantiles=np.zeros(9), shared=0)

    def years(cap):
        strategy = Strategy(np.array([1.0, 0]), np.array([[0, 1.0], [0, 1]]), annual_cap=cap)
        return list(simulate(network, strategy, lambda _: np.full((200, 2), 10.0), exact, [], 3, 500, 0))

    # A quarter fail in the first year, and a quarter of the other three in the second.
    assert [year.spent.sum() / 500 for year in years(None)] == pytest.approx([0, 500, 375], rel=0.02)
    assert {year.spent.sum(axis=1).max() for year in years(205)[1:]} == {200}
    assert years(205)[1].unfunded.sum() / 500 == pytest.approx(300, rel=0.03)
