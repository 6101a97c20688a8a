"""What an estimate rests on: each factor's value and source, and whatever was unknown, old or passed over."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, get_args

import numpy as np

from app.analysis.cost.factors import Factors, is_category, is_missing
from app.arrays import BoolArray
from app.core.database import Json
from app.costs.schemas import RATINGS, Work
from app.estimates.pricing import Pricing

Source = Literal["given", "unknown", "bridge", "inspection", "series"]
Made = TypeVar("Made")
_SOURCES = get_args(Source)
_GIVEN, _UNKNOWN, _BRIDGE, _INSPECTION, _SERIES = range(len(_SOURCES))
_OLD_INSPECTION_YEARS = 10
# Through these, other factors count.
_SUMMARIES = {"condition_class": ("condition",), "size_grade": ("length_m", "span_m")}


def _by_row(codes: np.ndarray, make: Callable[[bytes], Made]) -> list[Made]:
    """From one byte in each cell. Few different rows occur, so each result is made once."""
    rows = [row.tobytes() for row in codes]
    made = {row: make(row) for row in set(rows)}
    return [made[row] for row in rows]


def marked(names: Sequence[str], marks: BoolArray) -> list[list[str]]:
    """For each row of `marks`, shape (items, names), the names that it marks."""
    return _by_row(marks, lambda row: [name for name, mark in zip(names, row, strict=True) if mark])


@dataclass(frozen=True)
class Origins:
    pricing: Pricing
    items: list[Work]
    stored: list[Json]
    # What the items say, and that completed.
    stated: Factors
    factors: Factors

    def columns(self, unseen: BoolArray) -> dict[str, list[Any]]:
        """By field of an estimate. `unseen` marks the categories that the predictor didn't know."""
        names, count = self.pricing.model.predictor.encoder.names, len(self.items)
        codes = np.array([self._sources(name) for name in names], np.uint8).reshape(-1, count).T
        is_inspected = (codes == _INSPECTION).any(axis=1).tolist()
        pairs = zip(self.stored, is_inspected, strict=True)
        inspected = [bridge["year"] if is_used else None for bridge, is_used in pairs]
        strangers = [
            [*listed, *(name for name in self._strangers(item, bridge) if name not in listed)]
            for listed, item, bridge in zip(marked(names, unseen), self.items, self.stored, strict=True)
        ]
        unknown, ages = marked(names, codes == _UNKNOWN), self.stated["age"].tolist()
        return {
            "unseen": strangers,
            "factors": self._values(names),
            "sources": _by_row(codes, lambda row: {n: _SOURCES[c] for n, c in zip(names, row, strict=True)}),
            "inspection_year": inspected,
            "unused": self._unused(names),
            "warnings": list(map(_warnings, self.items, strangers, unknown, inspected, ages)),
        }

    def _values(self, names: list[str]) -> list[Json]:
        """A NaN is sent as null."""
        cells = np.empty((len(self.items), len(names)), object)
        for column, name in enumerate(names):
            values = self.factors[name]
            cells[:, column] = values if is_category(values) else values.round(4)
        return [dict(zip(names, row, strict=True)) for row in cells.tolist()]

    def _sources(self, name: str) -> np.ndarray:
        is_rating = name == "condition_class" or self.pricing.reader.fields.get(name, name) in RATINGS
        otherwise = _SERIES if name == "gdp_growth" else _INSPECTION if is_rating else _BRIDGE
        completed = np.where(is_missing(self.factors[name]), _UNKNOWN, otherwise)
        return np.where(is_missing(self.stated[name]), completed, _GIVEN)

    def _strangers(self, item: Work, bridge: Json) -> list[str]:
        """These count even where they are no factor."""
        names, known = [], self.pricing.model.known_work_types
        if item.bridge is not None and not bridge:
            names.append("bridge")
        if item.work_type is not None and known is not None and item.work_type.casefold() not in known:
            names.append("work_type")
        return names

    def _unused(self, used: list[str]) -> list[list[str]]:
        counted = {"year", "deck_area_m2", *_SUMMARIES, *used}
        counted.update(part for name in used for part in _SUMMARIES.get(name, ()))
        others = [name for name in self.stated if name not in counted]
        is_stated = np.array([~is_missing(self.stated[name]) for name in others], bool)
        return marked(others, is_stated.reshape(-1, len(self.items)).T)


def _warnings(
    item: Work, unseen: list[str], unknown: list[str], inspected: int | None, age: float
) -> list[str]:
    warnings = []
    if "bridge" in unseen:
        warnings.append(f"Bridge '{item.bridge}' is unknown, so only the item's own factors count.")
    if "work_type" in unseen:
        warnings.append(f"No record has the work type '{item.work_type}', so this is not its price.")
    if item.year_built is not None and age != item.year - item.year_built:
        warnings.append(f"`year_built` {item.year_built} gives no age in {item.year}, and is passed over.")
    if inspected is not None and item.year - inspected > _OLD_INSPECTION_YEARS:
        warnings.append(
            f"The condition is that of {inspected}, {item.year - inspected} years before the work. Give "
            "`condition` if you expect another."
        )
    if unknown:
        warnings.append(f"The model learned from these, which aren't known here: {', '.join(unknown)}.")
    return warnings
