"""From cost records to a model that knows how good it is."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from app.analysis.core.errors import UnusableData
from app.analysis.core.methods import methods_to_try
from app.analysis.core.progress import Progress, part_of
from app.analysis.cost.backtest import judge_cut, sum_up
from app.analysis.cost.contract import CostFit, CostProblem, Records, latest
from app.analysis.cost.factors import is_category, without
from app.analysis.cost.methods import METHODS
from app.analysis.cost.options import CostOptions
from app.analysis.cost.report import (
    Backtest,
    CostComparison,
    CostErrors,
    CostMetrics,
    Exploration,
    LeftOut,
    Split,
    Tested,
)
from app.analysis.cost.spread import Spread
from app.arrays import BoolArray, FloatArray, IntArray

LEAST_RECORDS = 20
_COLLAPSE = np.log(3)
_SHOWN_RECORDS = 1_000
_LEAST_PROJECTS = 5
_CUTS = 5
_BACKTEST_RECORDS = 5_000
# A further column that follows the cost this closely is the cost under another name.
_RESTATED = 0.999


@dataclass(frozen=True)
class CostPlan:
    method: str
    options: CostOptions
    seed: int = 0
    refit: bool = True
    is_deflated: bool = False
    # The owner's own numeric columns, any of which may restate the cost.
    further_numbers: Sequence[str] = ()

    def entries(self) -> list[str]:
        """The methods to run. The first is the one to store."""
        return methods_to_try(self.method, self.options.compare, self.options.recipe, METHODS)


@dataclass(frozen=True)
class TrainedCost:
    fit: CostFit
    learned: BoolArray
    metrics: CostMetrics
    comparison: list[CostComparison]
    tested: list[Tested]
    backtest: Backtest | None


def find_unfinished(records: Records, complete: FloatArray) -> tuple[BoolArray, list[LeftOut]]:
    """Records marked incomplete, and final years whose costs collapse.

    `complete` is 1, 0, or NaN if not stated.
    """
    marked, years = complete == 0, np.unique(records.years)
    # Measured against each kind of work's own level, so that a year of small jobs isn't a collapse.
    kinds = pd.Series(records.factors["work_type"]).fillna("")
    relative = records.log_cost - pd.Series(records.log_cost).groupby(kinds).transform("median").to_numpy()
    medians = pd.Series(relative[~marked]).groupby(records.years[~marked]).median()
    collapsed = np.zeros(len(records), bool)
    for first in years[-4:][::-1]:
        before, since = medians[medians.index < first][-5:], (records.years >= first) & ~marked
        is_lower = medians[medians.index >= first] < before.median() - _COLLAPSE
        if len(before) >= 3 and since.sum() >= 5 and is_lower.all():
            collapsed = since & np.isnan(complete)
    reasons = {
        "marked incomplete": marked,
        "costs per m² fall below a third of the years before, as when projects are unfinished; "
        "a record that is marked complete is kept": collapsed,
    }
    return marked | collapsed, describe_left_out(records, reasons)


def describe_left_out(records: Records, reasons: dict[str, BoolArray]) -> list[LeftOut]:
    """Each reason marks its records, shape (records,). One that marks none is passed over."""
    return [
        LeftOut(reason=reason, years=np.unique(records.years[rows]).tolist(), records=rows.sum())
        for reason, rows in reasons.items()
        if rows.any()
    ]


def split(records: Records, options: CostOptions) -> tuple[BoolArray, Split]:
    """Which records are for testing, shape (records,), and how they were chosen. Refuses too few."""
    projects = len(set(records.projects))
    if len(records) < LEAST_RECORDS or projects < LEAST_RECORDS / 2:
        raise UnusableData(
            f"Too little data: {len(records)} usable records in {projects} projects. Training needs "
            f"{LEAST_RECORDS} in {LEAST_RECORDS // 2}. Import more, or widen `filter`, `start` and `end`."
        )
    how: Split = options.split
    if how == "paper":
        by_group = pd.Series(records.years).groupby(records.groups())
        learned = np.ceil(by_group.transform("size") * (1 - options.test_share))
        test = np.isin(records.projects, records.projects[by_group.rank(method="first") > learned])
    else:
        years, least = records.last_years(), LEAST_RECORDS // 2
        test = latest(years, options.test_share, least)
        if not _can_learn(records, ~test):
            test, how = latest(years + records.lots(), options.test_share, least), "random"
    if not _can_learn(records, ~test):
        raise UnusableData(
            "These records can't be split into earlier and later ones. Import more, or change "
            "`options.split`."
        )
    return test, how


def _can_learn(records: Records, rows: BoolArray) -> bool:
    """Whether these are enough, and leave some to test."""
    return LEAST_RECORDS / 2 <= rows.sum() < len(rows) and len(set(records.projects[rows])) >= _LEAST_PROJECTS


def _restating(records: Records, prices: FloatArray, names: Sequence[str]) -> list[str]:
    """Those of these numbers that are the cost, or the cost per m², under another name."""
    unit_costs = np.exp(records.log_cost) * prices
    table = pd.DataFrame({name: records.factors[name] for name in names})
    table = table.loc[:, table.nunique() > 10]
    costs = [pd.Series(each) for each in (unit_costs, unit_costs * records.factors["deck_area_m2"])]
    with warnings.catch_warnings(action="ignore"):  # Equal costs have no correlation.
        return [
            str(name)
            for name, column in table.items()
            if any(abs(column.corr(cost, "spearman")) > _RESTATED for cost in costs)
        ]


@dataclass(frozen=True)
class _Trainer:
    records: Records
    prices: FloatArray
    plan: CostPlan

    def fit(self, method: str, rows: IntArray, progress: Progress, earlier: CostFit | None = None) -> CostFit:
        """Nothing about the other records reaches it."""
        plan, some = self.plan, self.records[rows]
        unfit = [*plan.options.ignore, *_restating(some, self.prices[rows], plan.further_numbers)]
        some = replace(some, factors=without(some.factors, unfit))
        return METHODS[method](
            CostProblem(some, plan.seed, progress, plan.is_deflated), plan.options, earlier
        )

    def backtest(self, tested: CostFit, is_test: BoolArray, progress: Progress) -> Backtest | None:
        """None if too few records lie before the last year."""
        ended, method = self.records.last_years(), self.plan.method
        cuts = [
            int(year)
            for year in np.unique(ended)[-_CUTS - 1 :]
            if np.sum(ended <= year) >= LEAST_RECORDS and _can_learn(self.records, ended <= year)
        ]
        if METHODS[method].is_from_paper:
            # Tuning takes long. A later cut can take over the tested fit's, but an earlier one would leak.
            cuts = [cut for cut in cuts if cut >= ended[~is_test].max()] or cuts[-1:]
            cuts = cuts[:1] if self.plan.options.recipe == "paper" else cuts
        years = []
        for done, cut in enumerate(cuts):
            is_known = ended <= cut
            fit = tested
            if (is_known == is_test).any():
                rows = np.flatnonzero(is_known)
                earlier = tested if is_known[~is_test].all() else None
                part = part_of(progress, done / len(cuts), 1 / len(cuts), f"backtest from {cut}, ")
                fit = self.fit(method, rows[:: len(rows) // _BACKTEST_RECORDS + 1], part, earlier)
            years += judge_cut(fit, cut, self.records, self.prices)
        return sum_up(years) if years else None


def train_cost(records: Records, prices: FloatArray, plan: CostPlan, progress: Progress) -> TrainedCost:
    """Score each method on the latest records, backtest the one to store, and fit it.

    `prices`, shape (records,), turns each cost back into its own year's money, in which errors are reported.
    """
    (is_test, how), entries = split(records, plan.options), plan.entries()
    trainer, test, money = _Trainer(records, prices, plan), records[is_test], prices[is_test]
    actual = np.exp(test.log_cost) * money
    fits, comparison = [], []
    for done, name in enumerate(entries):
        part = part_of(progress, 0.6 * done / len(entries), 0.6 / len(entries), f"{name}, ")
        started = time.perf_counter()
        fits.append(trainer.fit(name, np.flatnonzero(~is_test), part))
        errors = CostErrors.of(actual, np.exp(fits[-1].predictor.predict(test.factors)) * money)
        seconds, recipe = round(time.perf_counter() - started, 2), METHODS[name].recipe(plan.options)
        comparison.append(CostComparison(method=name, recipe=recipe, seconds=seconds, **dict(errors)))

    fit, last_learned = fits[0], records.years[~is_test].max()
    band = Spread.of(fit).around(fit.predictor.predict(test.factors), test.factors, last_learned)
    median, lower, upper = band.median * money, band.lower * money, band.upper * money
    area = test.factors["deck_area_m2"]
    metrics = CostMetrics(
        **dict(CostErrors.of(actual, median)),
        split=how,
        first_year=test.years.min(),
        last_year=test.years.max(),
        interval_coverage=np.mean((lower <= actual) & (actual <= upper)),
        predicted_total=band.mean * money @ area,
        actual_total=actual @ area,
    )
    tested = [
        Tested(
            record_id=test.ids[i],
            year=test.years[i],
            actual=actual[i],
            predicted=median[i],
            lower=lower[i],
            upper=upper[i],
        )
        for i in range(0, len(test), len(test) // _SHOWN_RECORDS + 1)
    ]
    backtest = trainer.backtest(fit, is_test, part_of(progress, 0.6, 0.25))
    if plan.refit:
        part = part_of(progress, 0.85, 0.15, "with the latest records, ")
        fit = trainer.fit(plan.method, np.arange(len(records)), part, fit)
    return TrainedCost(
        fit, ~is_test | plan.refit, metrics, comparison if len(entries) > 1 else [], tested, backtest
    )


def explore(records: Records, names: list[str]) -> Exploration:
    """A sample of these factors beside the cost per m²."""
    some = records.thinned(_SHOWN_RECORDS)
    columns = {name: some.factors[name] for name in names} | {"unit_cost": np.exp(some.log_cost).round(2)}
    numeric = pd.DataFrame({name: values for name, values in columns.items() if not is_category(values)})
    ranks = numeric.corr("spearman")
    correlations = ranks.round(3).astype(object).where(ranks.notna(), None).to_dict()
    cells = {
        name: [None if pd.isna(cell) else cell for cell in own.tolist()] for name, own in columns.items()
    }
    return Exploration(columns=cells, correlations=correlations)
