"""A forecast as one Excel file, for readers who won't see the API."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.bridges.tables import Bridge
from app.budgets.schemas import ForecastOut, ScenarioOut
from app.budgets.service import describe, table
from app.budgets.tables import Forecast
from app.core.bulk import Among
from app.formats.workbook_export import export_workbook

_NAMES = Among(select(Bridge.id, Bridge.name), Bridge.id)
_MONEY = (
    *("cost", "lower", "upper", "discounted", "cap", "backlog", "annual_budget", "Total cost", "90% from"),
    *("90% to", "Discounted cost", "Liability at the end", "Whole cost, discounted"),
    *("Backlog at the end", "Yearly budget found"),
)
_SHARES = (
    *("poor_area_share", "poor_area_share_lower", "poor_area_share_upper", "probability", "overrun_chance"),
    "Poor deck area at the end",
)
_COUNTS = (
    *("poor_bridges", "poor_bridges_lower", "poor_bridges_upper", "critical_bridges", "backlog_bridges"),
    *("Poor bridges at the end", "Critical bridges at the end"),
)
_TERMS = {
    "Liability at the end": "Renewing every poor bridge then, and the used share of every other's life.",
    "Whole cost, discounted": "The figure to compare scenarios by. It adds up the mean cost of works, "
    "the liability, and each year that a bridge is poor at what a sound one costs for a year.",
    "lower, upper": "The ends of a 90% interval.",
    "overrun_chance": "That a year's actual costs exceed its cap.",
    "reason": "Due: the last inspection calls for work. Expected: a later one is likely to.",
    "condition, expected_condition": "When last inspected, and when the work begins in a typical future.",
    "probability": "The share of simulated futures in which the bridge gets this work, in any year.",
}


def workbook(session: Session, forecast: Forecast) -> bytes:
    whole = describe(forecast)
    years, works = table(forecast, "years"), table(forecast, "works")
    unnamed = [each.bridge for each in whole.left_out] + [each.bridge for each in whole.incidents]
    if "name" in works.column_names:
        names = dict(_NAMES.execute(session, unnamed))
    else:
        bridges = works["bridge"].to_pylist()
        names = dict(_NAMES.execute(session, {*unnamed, *bridges}))
        works = works.add_column(3, "name", pa.array(map(names.get, bridges), pa.string()))

    scenarios = whole.scenarios
    further = {
        "budget curve": [
            {"scenario": each.name, "year": each.target.by_year} | dict(point)
            for each in scenarios
            if each.target
            for point in each.target.curve
        ],
        "over the cap": [
            {"scenario": each.name} | dict(work) for each in scenarios for work in each.over_cap
        ],
        "open incidents": [
            {"bridge": each.bridge, "name": names.get(each.bridge), "incident": each.incident}
            for each in whole.incidents
        ],
    }
    left_out = {
        "bridge": [each.bridge for each in whole.left_out],
        "name": [names.get(each.bridge) for each in whole.left_out],
        "reason": [each.reason for each in whole.left_out],
    }
    sheets = {
        "totals": pa.Table.from_pylist([_totals(each, whole.currency) for each in scenarios]),
        "assumptions": pa.table(list(zip(*_assumptions(whole), strict=True)), ["Subject", "Assumption"]),
        "years": years,
        "works": works,
        **{name: pa.Table.from_pylist(rows) for name, rows in further.items() if rows},
        "left out": pa.table(left_out),
    }
    by_condition = [name for name in years.column_names if name.startswith("condition_")]
    formats = (
        dict.fromkeys(_MONEY, f'#,##0 "{whole.currency}"')
        | dict.fromkeys(_SHARES, "0.0%")
        | dict.fromkeys((*_COUNTS, *by_condition), "#,##0.0")
        | dict.fromkeys(("mean_condition", "traffic_weighted_condition"), "0.00")
        | {"deck_area_m2": "#,##0"}
    )
    return export_workbook(sheets, formats)


def _totals(scenario: ScenarioOut, currency: str) -> dict[str, Any]:
    total, last, end = scenario.total, scenario.years[-1], scenario.end_state
    return {
        "Scenario": scenario.name,
        "Currency": currency,
        "Works": round(sum(year.works for year in scenario.years)),
        "Total cost": total.cost,
        "90% from": total.lower,
        "90% to": total.upper,
        "Discounted cost": total.discounted,
        "Liability at the end": end.liability if end else None,
        "Whole cost, discounted": end.cost_with_liability if end else None,
        "Backlog at the end": last.backlog,
        "Poor deck area at the end": last.poor_area_share,
        "Poor bridges at the end": last.poor_bridges,
        "Critical bridges at the end": last.critical_bridges,
        "Yearly budget found": scenario.target.annual_budget if scenario.target else None,
    }


def _assumptions(forecast: ForecastOut) -> list[tuple[str, str]]:
    years, request = forecast.scenarios[0].years, forecast.request
    title = f"Number {forecast.forecast}" + (f", {forecast.name}" if forecast.name else "")
    rows = [
        (
            "Forecast",
            f"{title}, made on {forecast.created_at:%Y-%m-%d}, for {years[0].year} to {years[-1].year}.",
        ),
        ("Bridges", f"{forecast.bridges:,} are forecast, and {len(forecast.left_out):,} left out."),
        (
            "Costs",
            f"In {forecast.currency}, from version {forecast.version} of the model '{forecast.model}'.",
        ),
        ("Discounting", f"{100 * forecast.discount_rate:g}% a year, to {years[0].year}."),
        *(("Method", sentence) for sentence in forecast.assumptions),
    ]
    if request is None:
        return rows
    if wanted := request.filter.model_dump(exclude_defaults=True, exclude={"bridges"}):
        rows.append(("Filter", _in_words(wanted)))
    for asked, found in zip(request.scenarios, forecast.scenarios, strict=True):
        stated = {"policy": asked.policy} | asked.model_dump(exclude_defaults=True, exclude={"name"})
        if asked.target or asked.annual_cap is not None:
            stated["objective"] = found.objective
        rows += [(f"Scenario: {asked.name}", text) for text in (_in_words(stated), *found.notes)]
    return rows + list(_TERMS.items())


def _in_words(value: object) -> str:
    """Part of a request, without JSON's punctuation."""
    if isinstance(value, Mapping):
        parts = (
            (
                str(name).replace("_", " "),
                f"({_in_words(own)})" if isinstance(own, Mapping) else _in_words(own),
            )
            for name, own in value.items()
        )
        return "; ".join(f"{name}: {words}" for name, words in parts)
    if isinstance(value, list):
        return ", ".join(
            f"({_in_words(each)})" if isinstance(each, Mapping) else _in_words(each) for each in value
        )
    if isinstance(value, float):
        return f"{value:,.15g}" if abs(value) >= 10_000 else f"{value:g}"
    return str(value)
