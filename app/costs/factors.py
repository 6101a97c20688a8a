"""Records and planned works as the factors that cost models take, completed from their bridges."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from app.analysis.cost import classes
from app.analysis.cost.economy import Rates
from app.analysis.cost.factors import Factors, is_missing
from app.arrays import FloatArray
from app.core.database import Json
from app.costs.records import BRIDGE_FACTS, EARLIEST_YEAR_BUILT
from app.costs.schemas import COMPONENTS
from app.formats.records import field_name

Columns = Mapping[str, Sequence[Any]]
CATEGORIES = ("highway_grade", "superstructure", "location", "work_type")
NUMBERS = ("year", "deck_area_m2", "gdp_growth", "length_m", "span_m", "year_built", "condition")
GIVEN = ("bridge", "condition_scale", *CATEGORIES, *NUMBERS)
# Up to this share of a column's cells may be slips.
_STRAY_SHARE = 0.1


def _numbers(cells: Sequence[Any]) -> np.ndarray:
    try:
        return np.array(cells, float)
    except ValueError:
        return pd.to_numeric(np.array(cells, object), errors="coerce").astype(float)


def _categories(cells: Sequence[Any]) -> np.ndarray:
    return np.array([f"{cell:.15g}" if isinstance(cell, float) else cell for cell in cells], object)


def _further_kinds(further: Sequence[Mapping[str, Any]]) -> dict[str, bool]:
    """For each further column, whether it is a category: whether more than a few of its cells are text."""
    cells = pd.DataFrame(list(further), dtype=object)
    counts = {name: (column.dropna().map(type) == str).mean() for name, column in cells.items()}  # noqa: E721
    return {str(name): bool(share > _STRAY_SHARE) for name, share in counts.items()}


def _or_else(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.where(is_missing(values), others, values)


def _past(dates: FloatArray, years: FloatArray) -> FloatArray:
    """Without placeholders such as 0, and without dates after the work, which tell of its result."""
    return np.where((dates >= EARLIEST_YEAR_BUILT) & (dates <= years), dates, np.nan)


@dataclass(frozen=True)
class FactorReader:
    """One model's way from works to factors."""

    # The further columns to take, and whether each is a category.
    kinds: Mapping[str, bool]
    # That of a component rating which names none. With None, such ratings stay as they are written.
    component_scale: str | None

    @classmethod
    def of(cls, given: Columns, further: Sequence[Mapping[str, Any]]) -> Self:
        """For these records. Their components share the condition's scale, unless they don't fit it."""
        kinds, scales = _further_kinds(further), Counter(filter(None, given["condition_scale"]))
        reader = cls(kinds, max(scales, key=scales.__getitem__, default=None))
        named = np.array(given["condition_scale"], object)
        for name in reader._components:
            ratings = _numbers([row.get(name) for row in further])
            for scale in scales:
                own, points = ratings[named == scale], classes.scale_points(scale)
                if np.mean((own < min(points)) | (own > max(points))) > _STRAY_SHARE:
                    return cls(kinds, None)
        return reader

    @cached_property
    def fields(self) -> dict[str, str]:
        """By further column, the field of a bridge or an inspection that it may stand for."""
        return {name: field_name(name) for name in self.kinds}

    @cached_property
    def _components(self) -> list[str]:
        """The further columns that are ratings from 0 to 9, like the condition."""
        rated = [name for name, field in self.fields.items() if field in COMPONENTS and not self.kinds[name]]
        return rated if self.component_scale else []

    def stated(self, given: Columns, further: Sequence[Mapping[str, Any]]) -> Factors:
        """What the works themselves say. `given` holds the columns in GIVEN."""
        known = {name: _numbers(given[name]) for name in NUMBERS}
        known |= {name: np.array(given[name], object) for name in CATEGORIES}
        scales = np.array([scale or self.component_scale for scale in given["condition_scale"]], object)
        known["condition"] = classes.rating(known["condition"], scales)
        known["age"] = known["year"] - _past(known.pop("year_built"), known["year"])
        known |= _summaries(known)
        for name, is_category in self.kinds.items():
            cells = self._column(name, [row.get(name) for row in further], known["year"], scales)
            if name not in known:
                known[name] = cells
            elif not is_category:
                # An owner's own `age` counts where no year of building is known.
                known[name] = _or_else(known[name], cells)
        return known

    def _column(self, name: str, cells: list[Any], years: FloatArray, scales: np.ndarray) -> np.ndarray:
        if self.kinds[name]:
            return _categories(cells)
        if name in self._components:
            return classes.rating(_numbers(cells), scales)
        # A rebuilding in the work's own year is that work.
        return _past(_numbers(cells), years - 1) if self.fields[name] == "year_rebuilt" else _numbers(cells)

    def completed(self, stated: Factors, stored: Sequence[Json], gdp: Rates | None) -> Factors:
        """With what the works leave out taken from their `stored` bridges, and from the series."""
        known, years = dict(stated), stated["year"]
        if any(stored):
            held = set(next(filter(None, stored))) - {"year"}
            names = (*BRIDGE_FACTS, "condition", "condition_scale")
            facts = {name: [bridge.get(name) for bridge in stored] for name in names}
            unstated = dict.fromkeys(GIVEN, [None] * len(years))
            fields = [(name, field) for name, field in self.fields.items() if field in held]
            further = [{name: bridge.get(field) for name, field in fields} for bridge in stored]
            bridges = self.stated(unstated | facts | {"year": years.tolist()}, further)
            bridges = self.at_condition(bridges, _or_else(stated["condition"], bridges["condition"]))
            known = {name: _or_else(values, bridges[name]) for name, values in stated.items()}
            known |= {name: _or_else(values, known[name]) for name, values in _summaries(known).items()}
        if gdp:
            known["gdp_growth"] = _or_else(known["gdp_growth"], gdp.at(years))
        return known

    def at_condition(self, bridges: Factors, condition: FloatArray) -> Factors:
        """The bridges once they have reached this rating. Their components move along."""
        change = condition - bridges["condition"]
        moved = {name: (bridges[name] + change).clip(0, 9) for name in self._components}
        rated = {"condition": condition, "condition_class": classes.condition_class(condition)}
        return bridges | moved | rated


def _summaries(known: Factors) -> Factors:
    return {
        "condition_class": classes.condition_class(known["condition"]),
        "size_grade": classes.size_grade(known["length_m"], known["span_m"]),
    }
