"""What is stored of a bridge, as it was known by a work's year: its facts and its last inspection."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Integer, bindparam, func, select
from sqlalchemy.orm import Session, aliased

from app.analysis.cost.classes import scale_points
from app.bridges.tables import Bridge
from app.core.bulk import Among
from app.core.database import Json
from app.core.lookups import Lookups
from app.costs.records import BRIDGE_FACTS
from app.costs.schemas import RATINGS
from app.costs.tables import Inspection

# The others fill in for a record's further column of the same name.
_FACTS = (
    *BRIDGE_FACTS,
    *("owner", "structure_type", "material", "year_rebuilt"),
    *("latitude", "longitude", "daily_traffic", "truck_percent"),
)
_INSPECTED = ("year", "condition_scale", *RATINGS)
_YEAR = bindparam("year", type_=Integer)
_BEFORE, _DURING = aliased(Inspection), aliased(Inspection)
_LAST_YEAR = select(func.max(Inspection.year)).where(Inspection.bridge == Bridge.id, Inspection.year < _YEAR)
_ALL = (
    select(Bridge.id, *(getattr(Bridge, name) for name in _FACTS))
    .add_columns(*(getattr(table, name) for table in (_BEFORE, _DURING) for name in _INSPECTED))
    .select_from(Bridge)
    .outerjoin(_BEFORE, (_BEFORE.bridge == Bridge.id) & (_BEFORE.year == _LAST_YEAR.scalar_subquery()))
    .outerjoin(_DURING, (_DURING.bridge == Bridge.id) & (_DURING.year == _YEAR))
)
_ONE = _ALL.where(Bridge.id == bindparam("bridge"))


def read_stored(
    session: Session, bridges: Sequence[str | None], years: Sequence[int], is_planned: bool
) -> list[Json]:
    """For each work, its bridge's facts and an inspection's fields; empty without a stored bridge."""
    by_year: dict[int, set[str]] = {}
    for bridge, year in zip(bridges, years, strict=True):
        if bridge is not None:
            by_year.setdefault(year, set()).add(bridge)
    found = {
        (row[0], year): _described(row, is_planned)
        for year, own in by_year.items()
        for row in Among(_ALL.params(year=year), Bridge.id).execute(session, own)
    }
    return [found.get(work, {}) for work in zip(bridges, years, strict=True)]


async def look_up_stored(lookups: Lookups, bridge: str | None, year: int) -> Json:
    """`read_stored` for one planned work, on the event loop."""
    row = None if bridge is None else await lookups.first(_ONE, bridge=bridge, year=year)
    return _described(row, is_planned=True) if row else {}


def _described(row: Sequence[Any], is_planned: bool) -> Json:
    """An inspection in the year of a work may show its result. So it never counts for a past work, and for
    a planned one only if it shows no improvement.
    """
    width = len(_INSPECTED)
    facts, before, during = row[1 : -2 * width], row[-2 * width : -width], row[-width:]
    is_current = is_planned and during[0] is not None and not _has_improved(before, during)
    return dict(zip((*_FACTS, *_INSPECTED), (*facts, *(during if is_current else before)), strict=True))


def _has_improved(before: Sequence[Any], after: Sequence[Any]) -> bool:
    (_, first_scale, first), (_, scale, second) = before[:3], after[:3]
    if scale != first_scale:
        return False
    worst = next(iter(scale_points(scale)))
    return bool(abs(second - worst) > abs(first - worst))
