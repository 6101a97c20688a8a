from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from app.analysis.cost import classes
from app.analysis.cost.contract import Records
from app.analysis.cost.economy import Rates
from app.analysis.cost.methods import METHODS
from app.analysis.cost.model import CostModel, Precedents
from app.analysis.cost.options import CostOptions
from app.analysis.cost.spread import Spread
from app.analysis.cost.training import find_unfinished, split
from app.simulation.portfolio import simulate_portfolio
from tests.support.cost_records import as_records, fit

PORTFOLIO = simulate_portfolio(seed=4, records=460)
ALL, TRUE = as_records(PORTFOLIO.records), as_records(PORTFOLIO.records.assign(cost=PORTFOLIO.true_costs))
EARLIER, LATER = ALL[ALL.years < 2023], TRUE[ALL.years >= 2023]
OPTIONS = {"trials": 6, "units": 32, "steps": 150}


@cache
def fit_once(method):
    return fit(EARLIER, method, **OPTIONS)


@pytest.fixture(params=METHODS)
def fitted(request):
    return request.param, fit_once(request.param)


def test_every_method_follows_costs_into_later_years_despite_gross_errors(fitted):
    method, result = fitted
    assert np.mean(np.abs(np.exp(result.predictor.predict(LATER.factors) - LATER.log_cost) - 1)) < (
        0.085 if method == "auto" else 0.25
    )


def test_every_method_repeats_itself_and_survives_saving(fitted):
    method, result = fitted
    # `quadratic` repeats the tuner, which the networks share.
    earlier = result if result.predictor.has_network else None
    assert fit(EARLIER, method, earlier, **OPTIONS).predictor.to_files() == result.predictor.to_files()
    model = CostModel(
        predictor=result.predictor,
        spread=Spread.of(result),
        precedents=Precedents.of(EARLIER, np.exp(EARLIER.log_cost), result.predictor),
        factors={},
        last_year=2022,
        base_year=2022,
        currency="EUR",
        gdp_growth={},
        inflation={},
        gdp_series=None,
        price_series=None,
    )
    loaded, whole = CostModel.from_files(model.to_files()), np.exp(result.predictor.predict(LATER.factors))
    np.testing.assert_allclose(loaded.estimate(LATER.factors).band.median, whole, rtol=1e-9)
    np.testing.assert_allclose(loaded.estimate(LATER[np.array([5])].factors).band.median, whole[5], rtol=1e-6)


def test_the_papers_forests_keep_the_real_factors_and_screen_the_gross_errors():
    details = fit_once("quadratic").details
    kept = {each.factor for each in details.importances if each.kept}
    assert {"year", "condition_class"} <= kept
    assert not kept & {"superstructure", "location"}
    gross = set(ALL.ids[(np.abs(ALL.log_cost - TRUE.log_cost) > 2) & (ALL.years < 2023)])
    assert len(gross & {each.record_id for each in details.screened}) >= 0.9 * len(gross) > 5


def test_the_papers_recipe_ranks_factors_by_their_shares_of_the_impurity():
    ranked = fit(EARLIER, "quadratic", trials=2, recipe="paper").details.importances
    assert sum(each.importance for each in ranked) == pytest.approx(1)
    assert {"year", "condition_class"} <= {each.factor for each in ranked if each.importance >= 0.1}


def test_a_project_stays_on_one_side_of_the_split():
    shared = Records(ALL.ids, np.arange(len(ALL)) // 2, ALL.factors, ALL.log_cost)
    for how in ("paper", "year"):
        is_test = split(shared, CostOptions(split=how))[0]
        assert not set(shared.projects[is_test]) & set(shared.projects[~is_test])
    assert shared.years[~is_test].max() < shared.last_years()[is_test].min()


@pytest.mark.parametrize(("earlier", "how"), [(40, "year"), (3, "random"), (0, "random"), (459, "random")])
def test_the_split_follows_time_when_one_year_dominates_or_says_that_it_cannot(earlier, how):
    years = np.where(np.arange(len(ALL)) < earlier, 2019.0, 2020.0)
    is_test, chosen = split(replace(ALL, factors=ALL.factors | {"year": years}), CostOptions())
    assert chosen == how
    assert is_test[years == 2019].any() == (earlier == 459)
    assert is_test.sum() == (len(ALL) - earlier if how == "year" else len(ALL) / 5)


def test_the_papers_split_tests_the_latest_fifth_of_each_group():
    is_test = split(ALL, CostOptions(split="paper"))[0]
    for group in set(ALL.groups()):
        own = ALL.groups() == group
        assert is_test[own].sum() == int(own.sum() * 0.2 + 1e-9)
        assert ALL.years[own & ~is_test].max() <= ALL.years[own & is_test].min(initial=9999)


def test_a_collapse_in_the_last_years_is_left_out_unless_marked_complete():
    collapsed = Records(TRUE.ids, TRUE.projects, TRUE.factors, TRUE.log_cost - 2.5 * (TRUE.years >= 2023))
    unstated = np.full(len(TRUE), np.nan)
    assert find_unfinished(collapsed, unstated)[1][0].years == [2023, 2024]
    assert find_unfinished(TRUE, unstated)[1] == find_unfinished(collapsed, np.ones(len(TRUE)))[1] == []


def test_the_classifications_follow_the_papers_tables():
    def to_class(values, scale):
        return classes.condition_class(
            classes.rating(np.array(values, float), np.array([scale] * len(values)))
        ).tolist()

    assert to_class([100, 95, 94, 80, 79, 60, 59, 40, 39], "jtg_score") == [1, 1, 2, 2, 3, 3, 4, 4, 5]
    assert to_class([9, 8, 7, 6, 5, 4, 3, 2, 0], "nbi") == [1, 1, 2, 3, 3, 4, 4, 5, 5]
    assert to_class([1, 2, 3, 4, 5], "jtg_class") == [1, 2, 3, 4, 5]
    assert classes.size_grade(
        np.array([20, 60, 500, 1200, 90]), np.array([10, 25, 60, 100, 160])
    ).tolist() == [1, 2, 3, 4, 4]


def test_prices_compound_and_go_on_at_the_recent_rate():
    rates = Rates.of_index({2020: 100, 2021: 110, 2022: 121})
    assert rates.compounded(np.array([2020.0, 2022, 2024]), 2021) == pytest.approx([1 / 1.1, 1.1, 1.331])
