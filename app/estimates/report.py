"""The report of a cost version."""

from itertools import combinations

import numpy as np
import pandas as pd
from sqlalchemy.orm import Session

from app.analysis.cost.report import CostErrors
from app.estimates.schemas import CostVersion
from app.reports.page import ChartStyle, Section, Table, chart, scatter, series, shown

_UNITS = {
    "deck_area_m2": "m²",
    "length_m": "m",
    "span_m": "m",
    "age": "years",
    "gdp_growth": "%",
    "condition": "0–9",
}
_NAMES = {
    "deck_area_m2": "Deck area",
    "length_m": "Length",
    "span_m": "Longest span",
    "gdp_growth": "GDP growth",
    "unit_cost": "Cost",
}
_SIZES = ("deck_area_m2", "length_m", "span_m", "unit_cost")
_PAIRED_FACTORS = 3
_LISTED_CATEGORIES = 12


def cost_report(_session: Session, _version_id: int, version: CostVersion) -> list[Section]:
    unit = f"{version.currency}/m²"
    return [_quality(version, unit), *_backtest(version), _drivers(version, unit), _screened(version, unit)]


def _how_tested(version: CostVersion) -> str:
    metrics, is_refitted = version.metrics, version.request.refit
    years = f"{version.trained_from} to {version.trained_until - 1}"
    learned = version.records - metrics.records * is_refitted
    is_random = metrics.split == "random"
    others = "others, drawn at random since nearly all are of one year" if is_random else "later ones"
    test = f"learned from {learned:,} records, and was tested on {metrics.records:,} {others}."
    if is_refitted:
        return f"A first fit {test} This version then learned from all {version.records:,}, of {years}."
    return f"This version knows the years {years}. It {test}"


def _quality(version: CostVersion, unit: str) -> Section:
    metrics = version.metrics
    actual = np.array([each.actual for each in version.tested])
    predicted = np.array([each.predicted for each in version.tested])
    sentences = [
        _how_tested(version),
        f"In the test, estimates were typically off by a factor of "
        f"{np.exp(metrics.mean_absolute_log_error):.2f}, and {metrics.within_20_percent:.0%} were within "
        f"20%. The 90% intervals held {metrics.interval_coverage:.0%} of the costs.",
        f"For their total it expected {version.currency} {shown(metrics.predicted_total)}; they cost "
        f"{shown(metrics.actual_total)}.",
        *([version.price_rise.sentence] if version.price_rise else []),
        *(
            f"Left out: {each.records} records of {', '.join(map(str, each.years))} ({each.reason})."
            for each in version.left_out
        ),
    ]
    scored: list[tuple[str, str, CostErrors]] = [
        (each.method, each.recipe, each) for each in version.comparison
    ]
    errors = []
    for name, recipe, each in scored or [(version.method, version.request.options.recipe, metrics)]:
        shares = (f"{each.mape:.1%}", f"{each.within_20_percent:.0%}", f"{each.within_30_percent:.0%}")
        errors.append((name, recipe, each.mae, each.rmse, each.max_error, *shares))
    header = ["Method", "Recipe", "MAE", "RMSE", "Largest", "MAPE", "Within 20%", "Within 30%"]
    relative = np.sort(100 * (predicted / actual - 1))
    return Section(
        "How good it is",
        sentences,
        [Table(f"Errors on the unseen records ({unit})", header, errors)],
        [
            scatter(
                "Predicted against actual",
                f"Actual ({unit})",
                f"Predicted ({unit})",
                actual,
                predicted,
                is_comparison=True,
                logX=True,
                logY=True,
            ),
            chart(
                "Relative errors, sorted",
                "Share of records (%)",
                "Error (%)",
                np.linspace(0, 100, len(relative)),
                series("Error", relative, "points"),
            ),
        ],
    )


def _backtest(version: CostVersion) -> list[Section]:
    backtest, money = version.backtest, f"{version.currency} million"
    if backtest is None:
        return []
    years = backtest.years
    sentences = [
        "The method was trained anew on what was known at each cut, and estimated the works that were done "
        "in the next three years.",
        f"Of {backtest.records:,} estimates, the 90% intervals held {backtest.interval_coverage:.0%}. They "
        f"were typically off by a factor of {np.exp(backtest.mean_absolute_log_error):.2f}.",
        f"A year's total lay inside its 90% interval {backtest.totals_covered} times out of {len(years)}. In "
        f"all, it expected {backtest.total_ratio:.2f} times what was spent.",
    ]
    totals = np.array([(y.actual_total, y.predicted_total, y.lower, y.upper) for y in years]) / 1e6
    rows = []
    for each, (spent, expected, lower, upper) in zip(years, totals, strict=True):
        singles = (str(each.cut), str(each.year), each.records, f"{each.interval_coverage:.0%}")
        held = "yes" if each.is_covered else "no"
        rows.append((*singles, spent, expected, f"{shown(lower)} to {shown(upper)}", held))
    header = ["Known until", "Year", "Works", "Costs held", "Spent", "Expected", "90% interval", "Total held"]
    table = Table(f"Totals ({money})", header, rows)
    section = Section("How it would have fared earlier", sentences, [table])
    # Cuts come in order, so each year keeps its latest.
    latest = {each.year: row for each, row in zip(years, totals, strict=True)}
    if len(latest) > 1:
        spent, expected, lower, upper = np.transpose(list(latest.values()))
        band = series("90% interval", upper, "upper"), series("90% interval", lower, "lower")
        lines = (*band, series("Expected", expected), series("Spent", spent))
        section.charts.append(
            chart("Each year's total, from the cut before", "Year", money, list(latest), *lines)
        )
    return [section]


def _in_words(factor: str) -> str:
    return _NAMES.get(factor) or factor[:1].upper() + factor[1:].replace("_", " ")


def _drivers(version: CostVersion, unit: str) -> Section:
    importances = [
        (_in_words(each.factor), each.importance, "yes" if each.kept else "no")
        for each in version.importances
    ]
    section = Section("What drives the cost")
    section.tables.append(Table("Importance", ["Factor", "Importance", "Used"], importances, bars=1))
    sample = pd.DataFrame(version.exploration.columns)
    ranked = [each.factor for each in version.importances if each.factor in sample]
    numeric = [name for name in ranked if name in version.exploration.correlations]
    units = _UNITS | {"unit_cost": unit}
    names = {name: _in_words(name) for name in (*ranked, "unit_cost")}
    labels = {name: f"{words} ({units[name]})" if name in units else words for name, words in names.items()}
    for x, y in [*((name, "unit_cost") for name in numeric), *combinations(numeric[:_PAIRED_FACTORS], 2)]:
        style = ChartStyle(logX=x in _SIZES, logY=y in _SIZES, height=190)
        xs, ys = sample[x].astype(float), sample[y].astype(float)
        section.charts.append(
            scatter(f"{names[y]} against {names[x]}", labels[x], labels[y], xs, ys, **style)
        )
    for name in (name for name in ranked if name not in numeric):
        groups = sample.groupby(name)["unit_cost"].agg(["size", "median"])
        rows = list(groups.nlargest(_LISTED_CATEGORIES, "size").itertuples(name=None))
        header = [names[name], "Records in the sample", f"Median ({unit})"]
        section.tables.append(Table(f"Cost by {names[name]}", header, rows))
    return section


def _screened(version: CostVersion, unit: str) -> Section:
    replaced = "This method replaces no records."
    if version.screened:
        replaced = (
            f"{len(version.screened)} records were replaced for training; the stored ones are unchanged."
        )
    first = [(each.record_id, each.unit_cost, each.replaced_with) for each in version.screened[:50]]
    listed = Table("The first 50", ["Record", f"Cost ({unit})", "Replaced with"], first)
    return Section("Screened records", [replaced], [listed])
