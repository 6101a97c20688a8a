"""Intervals, means, price rises and backtests, against simulated truths."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from app.analysis.cost.backtest import judge_cut, sum_up
from app.analysis.cost.contract import CostFit
from app.analysis.cost.economy import USUAL_RISE, rise_ahead
from app.analysis.cost.factors import without
from app.analysis.cost.options import CostOptions
from app.analysis.cost.spread import Spread
from app.analysis.cost.training import CostPlan, train_cost
from app.simulation.portfolio import simulate_portfolio
from tests.support.cost_records import as_records, fit

SMALL = as_records(simulate_portfolio(seed=5, records=110, gross_errors=0).records)


def band_of(fitted, works):
    return Spread.of(fitted).around(fitted.predictor.predict(works.factors), works.factors, 2024)


def trained(records, **plan):
    plan = CostPlan("auto", CostOptions(), refit=False, **plan)
    return train_cost(records, np.ones(len(records)), plan, lambda *_: None)


def test_large_decks_that_are_often_patched_get_wider_intervals_and_their_full_mean():
    works = simulate_portfolio(2, bridges=2_000, records=12_000, noise=0.3, gross_errors=0, patches=0.15)
    records = as_records(works.records)
    fitted, others = fit(records[np.arange(2_000)]), records[np.arange(2_000, 12_000)]
    band, actual, area = band_of(fitted, others), np.exp(others.log_cost), others.factors["deck_area_m2"]
    is_small, is_large = area < np.quantile(area, 0.3), area > np.quantile(area, 0.85)
    is_covered = (band.lower <= actual) & (actual <= band.upper)
    assert is_covered.mean() == pytest.approx(0.9, abs=0.025)
    for rows in (is_small, is_large):
        assert is_covered[rows].mean() > 0.85
        assert band.mean[rows] @ area[rows] == pytest.approx(actual[rows] @ area[rows], rel=0.1)
    widths = np.log(band.upper / band.lower)
    assert widths[is_large].mean() > 1.3 * widths[is_small].mean()


def test_a_work_of_unknown_type_is_priced_as_the_mix_of_types():
    records = as_records(simulate_portfolio(3, records=900, noise=0.2, gross_errors=0).records)
    is_renewal = np.arange(len(records)) % 5 < 2
    types = np.where(is_renewal, "renewal", "repair").astype(object)
    typed = replace(
        records, factors=records.factors | {"work_type": types}, log_cost=records.log_cost + is_renewal
    )
    band = band_of(fit(typed), replace(typed, factors=without(typed.factors, ["work_type"])))
    actual = np.exp(typed.log_cost)
    assert np.mean(actual / band.mean) == pytest.approx(1, abs=0.05)
    assert np.mean((band.lower <= actual) & (actual <= band.upper)) > 0.88


def test_the_latest_years_widen_the_interval_in_whatever_order_the_records_come():
    records = as_records(simulate_portfolio(1, records=3_000).records)
    noise = np.random.default_rng(0).normal(size=len(records)) * np.where(records.years >= 2019, 1, 0.1)
    spread = Spread.of(CostFit(None, records, records.log_cost - noise))
    assert (spread.low, spread.high) == pytest.approx((-1.645, 1.645), abs=0.15)


def test_a_cost_in_the_wrong_unit_and_a_lone_last_record_leave_the_mean_alone():
    years = np.where(np.arange(len(SMALL)) == 0, 2025.0, 2024.0)
    slip = np.log(1_000) * (np.arange(len(SMALL)) % 30 == 5)
    records = replace(SMALL, factors=SMALL.factors | {"year": years}, log_cost=SMALL.log_cost + slip)
    assert band_of(fit(records), records).mean.sum() == pytest.approx(np.exp(SMALL.log_cost).sum(), rel=0.1)


def test_draws_keep_the_expected_cost_and_the_shared_part_persists():
    spread = Spread(low=-1, high=1, mean=0, quantiles=np.linspace(-1, 1, 200), shared=0.2)
    random = np.random.default_rng(0)
    shared = spread.shared_overruns(random, 20_000, np.array([1.0, 3, 12]))
    assert [spread.overruns(random, 20_000).mean(), *shared.mean(axis=0)] == pytest.approx([1] * 4, abs=0.01)
    assert np.log(shared).std(axis=0) == pytest.approx([0.2, 0.2, 0.4], rel=0.03)
    assert np.corrcoef(np.log(shared).T)[0, 2] == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    ("trend", "yearly_sigma", "expected"),
    [(0.08, 0.02, 0.08), (0.08, 0.2, USUAL_RISE), (0, 0.01, USUAL_RISE), (-0.05, 0.01, USUAL_RISE)],
)
def test_only_a_clear_rise_in_the_records_goes_on(trend, yearly_sigma, expected):
    levels = np.random.default_rng(0).normal(0, yearly_sigma, 12)
    assert rise_ahead(trend, np.arange(2000.0, 2012), levels, USUAL_RISE) == expected


def test_later_costs_reach_neither_the_tested_fit_nor_an_earlier_cut():
    """The column restates the cost only before the test years, so seeing those would let it in."""
    is_late = SMALL.years > 2021
    records = replace(SMALL, factors=SMALL.factors | {"bill": np.exp(SMALL.log_cost)})
    dearer = replace(records, log_cost=records.log_cost + 3 * is_late)
    first, second = (trained(each, further_numbers=["bill"]) for each in (records, dearer))
    assert (first.learned == ~is_late).all()
    assert "bill" not in second.fit.predictor.encoder.names
    assert [(t.lower, t.upper) for t in first.tested] == [(t.lower, t.upper) for t in second.tested]
    assert [year.upper for year in first.backtest.years if year.cut <= 2021] == [
        year.upper for year in second.backtest.years if year.cut <= 2021
    ]
    surprises = [year for year in second.backtest.years if year.cut <= 2021 < year.year]
    assert [(year.interval_coverage, year.is_covered) for year in surprises] == [(0, False)] * 6
    assert first.backtest.total_ratio == pytest.approx(1, abs=0.06)


def test_the_records_that_set_a_papers_intervals_reach_none_of_its_choices():
    first = fit(SMALL, "quadratic", trials=2)
    shifted = replace(SMALL, log_cost=SMALL.log_cost + 2 * np.isin(SMALL.ids, first.later.ids))
    second = fit(shifted, "quadratic", trials=2)
    assert first.details.tuning == second.details.tuning
    assert (first.predicted == second.predicted).all()


def test_massachusetts_meets_its_intervals_at_six_cuts(shared_data):
    costs = pd.read_csv(shared_data / "massdot_costs.csv").query("year <= 2014")
    records = as_records(costs, [name for name in costs if name.endswith("_rating")])
    years = []
    for cut in range(2007, 2013):
        years += judge_cut(fit(records[records.years <= cut]), cut, records, np.ones(len(records)))
    backtest = sum_up(years)
    assert (backtest.records, backtest.interval_coverage) == (994, pytest.approx(0.9, abs=0.03))
    assert backtest.mean_absolute_log_error < 0.86
