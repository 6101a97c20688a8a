import numpy as np
import pytest

from app.analysis.cost import classes
from app.analysis.cost.contract import CostProblem, Records
from app.analysis.cost.economy import Rates
from app.analysis.cost.methods import METHODS
from app.analysis.cost.model import CostModel, Precedents
from app.analysis.cost.options import CostOptions
from app.analysis.cost.spread import Spread
from app.analysis.cost.training import find_unfinished, split
from app.simulation.portfolio import simulate_portfolio

PORTFOLIO = simulate_portfolio(seed=4, records=460)


def as_records(works, costs):
    factors = {name: works[name].to_numpy(object) for name in ("highway_grade", "superstructure", "location")}
    factors |= {name: works[name].to_numpy(float) for name in ("year", "deck_area_m2", "gdp_growth")}
    factors |= {
        "condition_class": works["condition"].to_numpy(float),
        "condition": classes.CLASS_RATINGS[5 - works["condition"]],
        "age": (works["year"] - works["year_built"]).to_numpy(float),
        "size_grade": np.full(len(works), np.nan),
        "work_type": np.full(len(works), None),
    }
    return Records(
        works["record_id"].to_numpy(object),
        np.arange(len(works)),
        factors,
        np.log(costs / works["deck_area_m2"]).to_numpy(),
    )


ALL, TRUE = (
    as_records(PORTFOLIO.records, PORTFOLIO.records["cost"]),
    as_records(PORTFOLIO.records, PORTFOLIO.true_costs),
)
EARLIER, LATER = ALL[ALL.years < 2023], TRUE[ALL.years >= 2023]


def fit(method):
    return METHODS[method](
        CostProblem(EARLIER, 1, lambda *_: None), CostOptions(trials=6, units=32, steps=150)
    )


@pytest.fixture(scope="module", params=METHODS)
def fitted(request):
    return request.param, fit(request.param)


def test_every_method_follows_costs_into_later_years_despite_gross_errors(fitted):
    method, result = fitted
    assert np.mean(np.abs(np.exp(result.predictor.predict(LATER.factors) - LATER.log_cost) - 1)) < (
        0.085 if method == "auto" else 0.25
    )


def test_every_method_repeats_itself_and_survives_saving(fitted):
    method, result = fitted
    assert fit(method).predictor.to_files() == result.predictor.to_files()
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
    details = fit("quadratic").details
    kept = {each.factor for each in details.importances if each.kept}
    assert {"year", "condition_class"} <= kept
    assert not kept & {"superstructure", "location"}
    gross = set(ALL.ids[(np.abs(ALL.log_cost - TRUE.log_cost) > 2) & (ALL.years < 2023)])
    assert len(gross & {each.record_id for each in details.screened}) >= 0.9 * len(gross) > 5


def test_the_papers_recipe_ranks_factors_by_their_shares_of_the_impurity():
    options = CostOptions(trials=2, recipe="paper")
    ranked = METHODS["quadratic"](CostProblem(EARLIER, 1, lambda *_: None), options).details.importances
    assert sum(each.importance for each in ranked) == pytest.approx(1)
    assert {"year", "condition_class"} <= {each.factor for each in ranked if each.importance >= 0.1}


def test_a_project_stays_on_one_side_of_the_split():
    shared = Records(ALL.ids, np.arange(len(ALL)) // 2, ALL.factors, ALL.log_cost)
    is_test = split(shared, CostOptions())[0]
    assert not set(shared.projects[is_test]) & set(shared.projects[~is_test])
    assert shared.years[~is_test].max() < shared.timeline()[is_test].min()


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
