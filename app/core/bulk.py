"""Reading and writing any number of rows in few statements."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, Delete, Insert, Select, any_, bindparam, true
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.core.database import Base, Json, is_sqlite

_MOST_PARAMETERS = 20_000
# From the stored cell and the new one, the cell to keep.
Merge = Callable[[Any, Any], Any]


def in_parts(values: Iterable[Any]) -> list[list[Any]]:
    """Lists that each fit into one statement."""
    listed = list(values)
    return [listed[first : first + _MOST_PARAMETERS] for first in range(0, len(listed), _MOST_PARAMETERS)]


class Among:
    """A statement for the rows whose column has one of any number of values."""

    def __init__(
        self, statement: Select[*tuple[Any, ...]] | Delete, column: InstrumentedAttribute[Any]
    ) -> None:
        self._in_list = statement.where(column.in_(bindparam("among", expanding=True)))
        # As one array, the values cost PostgreSQL no parsing.
        self._in_array = statement.where(column == any_(bindparam("among", type_=ARRAY(column.type))))

    def execute(self, session: Session, values: Iterable[Any], **parameters: object) -> list[Any]:
        rows = list[Any]()
        for some in in_parts(values):
            statement = self._in_list if is_sqlite(session) else self._in_array
            result = session.connection().execute(statement, {"among": some, **parameters})
            rows += result.all() if result.returns_rows else ()
        return rows


def one_of(column: InstrumentedAttribute[Any], allowed: str | list[str] | None) -> ColumnElement[bool]:
    """A request's filter: one value, several, or None for any."""
    return true() if allowed is None else column.in_([allowed] if isinstance(allowed, str) else allowed)


def upsert(
    session: Session, table: type[Base], rows: Sequence[Json], merge: Merge = lambda _stored, new: new
) -> None:
    """All rows have the same keys."""
    if not rows:
        return
    statement, keys = _upsert(is_sqlite(session), table, tuple(rows[0]), merge)
    # One order for all writers, so that two imports can't deadlock.
    ordered = sorted(rows, key=lambda row: [row[key] for key in keys])
    session.connection().execute(statement, ordered)


# Building one takes longer than running it.
@lru_cache(maxsize=64)
def _upsert(
    on_sqlite: bool, table: type[Base], names: tuple[str, ...], merge: Merge
) -> tuple[Insert, list[str]]:
    statement = sqlite.insert(table) if on_sqlite else postgresql.insert(table)
    columns = table.metadata.tables[table.__tablename__].columns
    keys = [column.name for column in columns if column.primary_key]
    changes = {name: merge(columns[name], statement.excluded[name]) for name in names if name not in keys}
    return statement.on_conflict_do_update(index_elements=keys, set_=changes), keys
