"""Reading and writing any number of rows in few statements."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ARRAY, Delete, Select, any_, bindparam, func
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.core.database import Base, Json, insert, is_sqlite

_MOST_PARAMETERS = 20_000


class Among:
    """A statement for the rows whose column has one of any number of values."""

    def __init__(
        self, statement: Select[*tuple[Any, ...]] | Delete, column: InstrumentedAttribute[Any]
    ) -> None:
        self._in_list = statement.where(column.in_(bindparam("among", expanding=True)))
        # As one array, the values cost PostgreSQL no parsing.
        self._in_array = statement.where(column == any_(bindparam("among", type_=ARRAY(column.type))))

    def execute(self, session: Session, values: Iterable[Any]) -> list[Any]:
        wanted, rows = list(values), list[Any]()
        for first in range(0, len(wanted), _MOST_PARAMETERS):
            statement = self._in_list if is_sqlite(session) else self._in_array
            result = session.connection().execute(
                statement, {"among": wanted[first : first + _MOST_PARAMETERS]}
            )
            rows += result.all() if result.returns_rows else ()
        return rows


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
