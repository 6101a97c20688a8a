"""Cost estimates from a version, in each item's own year's money."""

from operator import attrgetter
from typing import TypedDict

import numpy as np

from app.analysis.cost.factors import Factors
from app.analysis.cost.model import CostModel
from app.arrays import FloatArray
from app.core.database import Json
from app.core.errors import Invalid
from app.costs.factors import GIVEN
from app.costs.schemas import Work
from app.estimates.origins import Origins, marked
from app.estimates.pricing import Pricing


class Priced(TypedDict):
    # Each has the fields of `routes.Estimate`. Validating 100,000 of them would take longer than estimating.
    items: list[Json]
    assumptions: list[str]
    price_rise: Json


def estimate(pricing: Pricing, items: list[Work], stored: list[Json]) -> Priced:
    """`stored` holds what is known of each item's bridge."""
    model = pricing.model
    further = [item.model_extra or {} for item in items]
    given = dict(zip(GIVEN, zip(*map(attrgetter(*GIVEN), items), strict=True), strict=True))
    stated = pricing.reader.stated(given, further)
    factors = pricing.reader.completed(stated, stored, pricing.gdp)
    _check(model, items, further, stated)
    _require_areas(items, stored, factors)
    years = factors["year"]
    found = model.estimate(factors)
    names = model.predictor.encoder.names
    prices, area = pricing.prices(years), factors["deck_area_m2"]

    def amounts(values: FloatArray) -> list[float]:
        return (values * prices).round(4).tolist()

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
        "unit_cost": amounts(found.band.median),
        "lower": amounts(found.band.lower),
        "upper": amounts(found.band.upper),
        "expected_unit_cost": amounts(found.band.mean),
        "total_cost": (found.band.mean * prices * area).round(2).tolist(),
        "base_unit_cost": amounts(found.band.median / found.multipliers.prod(axis=1)),
        "contributions": [dict(zip(names, row, strict=True)) for row in found.multipliers.round(4).tolist()],
        "similar": [[shown[i] for i in row] for row in found.similar.tolist()],
        "extrapolated": marked(names, found.extrapolated),
        **Origins(pricing, items, stored, stated, factors).columns(found.unseen),
    }
    return {
        "items": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
        "assumptions": pricing.assumptions(years, years[np.isnan(stated["gdp_growth"])]),
        "price_rise": dict(pricing.price_rise(model.last_year, max(int(years.max()), model.last_year + 1))),
    }


def _check(model: CostModel, items: list[Work], further: list[Json], factors: Factors) -> None:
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
            if (cell := further[position].get(name)) and isinstance(cell, str):
                raise Invalid(f"items.{position}.{name}: '{cell}' is not a number.")


def _require_areas(items: list[Work], stored: list[Json], factors: Factors) -> None:
    lacking = np.flatnonzero(np.isnan(factors["deck_area_m2"]))
    if len(lacking):
        bridge = items[lacking[0]].bridge
        if bridge is None:
            why = "it names no bridge"
        elif stored[lacking[0]]:
            why = f"bridge '{bridge}' has none"
        else:
            why = f"bridge '{bridge}' is unknown"
        raise Invalid(f"items.{lacking[0]} has no `deck_area_m2`, and {why}. Give the area.")
