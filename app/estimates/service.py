"""Cost estimates from a version, in each item's own year's money."""

from operator import attrgetter
from typing import TypedDict

import numpy as np
from sqlalchemy.orm import Session

from app.analysis.cost.factors import Factors
from app.analysis.cost.model import CostModel
from app.arrays import BoolArray, FloatArray
from app.core.database import Json
from app.core.errors import Invalid
from app.costs.factors import GIVEN
from app.costs.records import bridge_facts
from app.costs.schemas import Work
from app.estimates.pricing import Pricing


class Priced(TypedDict):
    # Each has the fields of `routes.Estimate`. Validating 100,000 of them would take longer than estimating.
    items: list[Json]
    assumptions: list[str]


def estimate(session: Session, pricing: Pricing, items: list[Work]) -> Priced:
    """Asks the database only if an item names a bridge."""
    model = pricing.model
    further = [item.model_extra or {} for item in items]
    given = dict(zip(GIVEN, zip(*map(attrgetter(*GIVEN), items), strict=True), strict=True))
    factors = pricing.factors(session, given, further)
    _check(session, model, items, further, factors)
    years = factors["year"]
    found = model.estimate(factors)
    names = model.predictor.encoder.names
    prices, area = pricing.prices(years), factors["deck_area_m2"]

    def amounts(values: FloatArray) -> list[float]:
        return (values * prices).round(4).tolist()

    def marked(marks: BoolArray) -> list[list[str]]:
        # Few patterns occur, so each list is made once.
        codes = [row.tobytes() for row in marks]
        lists = {code: [name for name, mark in zip(names, code, strict=True) if mark] for code in set(codes)}
        return [lists[code] for code in codes]

    past = model.precedents
    shown = {
        i: {"record_id": past.ids[i], "year": past.years[i], "unit_cost": past.unit_costs[i]}
        for i in np.unique(found.similar).tolist()
    }
    columns = {
        "bridge": given["bridge"],
        "year": given["year"],
        "currency": [model.currency] * len(items),
        "deck_area_m2": area.tolist(),
        "unit_cost": amounts(found.median),
        "lower": amounts(found.lower),
        "upper": amounts(found.upper),
        "expected_unit_cost": amounts(found.mean),
        "total_cost": (found.mean * prices * area).round(2).tolist(),
        "base_unit_cost": amounts(found.median / found.multipliers.prod(axis=1)),
        "contributions": [dict(zip(names, row, strict=True)) for row in found.multipliers.round(4).tolist()],
        "similar": [[shown[i] for i in row] for row in found.similar.tolist()],
        "extrapolated": marked(found.extrapolated),
        "unseen": marked(found.unseen),
    }
    return {
        "items": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
        "assumptions": pricing.assumptions(years, years[np.isnan(np.array(given["gdp_growth"], float))]),
    }


def _check(
    session: Session, model: CostModel, items: list[Work], further: list[Json], factors: Factors
) -> None:
    if unknown := {name for fields in further for name in fields} - model.factors.keys():
        raise Invalid(
            f"'{min(unknown)}' is no field of this model's records. Its factors are "
            f"{', '.join(model.predictor.encoder.names)}."
        )
    if other := {item.currency for item in items} - {None, model.currency}:
        raise Invalid(
            f"This model estimates in {model.currency}, not {other.pop()}. Leave `currency` out, or train "
            "another."
        )
    for name in {name for fields in further for name in fields if not model.factors[name]}:
        for position in np.flatnonzero(np.isnan(factors[name])):
            if further[position].get(name) not in (None, ""):
                raise Invalid(f"items.{position}.{name}: '{further[position][name]}' is not a number.")
    lacking = np.flatnonzero(np.isnan(factors["deck_area_m2"]))
    if len(lacking):
        bridge = items[lacking[0]].bridge
        if bridge is None:
            why = "it names no bridge"
        elif bridge_facts(session, {bridge}):
            why = f"bridge '{bridge}' has none"
        else:
            why = f"bridge '{bridge}' is unknown"
        raise Invalid(f"items.{lacking[0]} has no `deck_area_m2`, and {why}. Give the area.")
