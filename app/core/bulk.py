"""Reading and writing any number of rows in few statements."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, func
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.core.database import Base, Json, insert


def among(column: InstrumentedAttribute[Any]) -> ColumnElement[bool]:
    """The condition of a query for `rows_among`."""
    return column.in_(bindparam("among", expanding=True))


def rows_among(session: Session, query: Select[*tuple[Any, ...]], values: Iterable[Any]) -> list[Any]:
    """The query's rows for any number of values; databases limit how many one statement takes."""
    wanted = list(values)
    parts = (wanted[first : first + 20_000] for first in range(0, len(wanted), 20_000))
    return [row for part in parts for row in session.connection().execute(query, {"among": part})]


def upsert(session: Session, table: type[Base], rows: Sequence[Json], keep_known: bool = False) -> None:
    """With `keep_known`, a null leaves the stored value alone."""
    if not rows:
        return
    statement = insert(session, table)
    columns = table.metadata.tables[table.__tablename__].columns
    keys = [column.name for column in columns if column.primary_key]
    changes = {
        name: func.coalesce(statement.excluded[name], columns[name])
        if keep_known
        else statement.excluded[name]
        for name in rows[0]
        if name not in keys
    }
    # One order for all writers, so that two imports can't deadlock.
    ordered = sorted(rows, key=lambda row: [row[key] for key in keys])
    session.connection().execute(statement.on_conflict_do_update(index_elements=keys, set_=changes), ordered)
