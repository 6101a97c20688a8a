"""Small reads, kept for as long as nothing in the database changes, in this process or any other.

Each request asks the database once whether it has changed, so a kept result is never stale.
"""

import asyncio
from collections.abc import Callable, Hashable
from contextlib import closing
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from app.core.database import Base, Database, bare_engine

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Row = TypeVar("Row", bound=Base)
_MOST_BYTES = 64 * 2**20
_SMALL_RESULT_BYTES = 2**12
_PATIENCE_SECONDS = 0.5


class Memo:
    def __init__(self, stamp: Hashable) -> None:
        self.stamp = stamp
        self._results: dict[Hashable, Any] = {}
        self._bytes = 0

    def recall(self, read: Callable[..., Result], *arguments: Hashable) -> Result | None:
        return self._results.get((read, *arguments))

    def keep(self, result: object, read: Callable[..., object], *arguments: Hashable) -> None:
        self._bytes += _SMALL_RESULT_BYTES + getattr(result, "nbytes", 0)
        if self._bytes > _MOST_BYTES:
            self._results, self._bytes = {}, 0
        else:
            self._results[read, *arguments] = result


def memoised(
    read: Callable[Concatenate[Session, Arguments], Result],
) -> Callable[Concatenate[Session, Arguments], Result]:
    """For a read with positional, hashable arguments. Requests share its result, so none may change it."""

    unmemoised: Callable[..., Result] = read

    @wraps(read)
    def recalling(session: Session, /, *arguments: Any) -> Any:
        if (memo := session.info.get("memo")) is None:
            return unmemoised(session, *arguments)
        if (result := memo.recall(recalling, *arguments)) is None:
            result = unmemoised(session, *arguments)
            memo.keep(result, recalling, *arguments)
        return result

    return recalling  # type: ignore[return-value]


@memoised
def get_row(session: Session, table: type[Row], key: Hashable) -> Row | None:
    return session.get(table, key)


class Memos:
    """Gives the memo for the database as it stands now."""

    def __init__(self, database: Database) -> None:
        self._is_sqlite = database.is_sqlite
        # SQLite counts changes for each connection, so this one is never used for anything else.
        self._engine = bare_engine(database.engine.url)
        self._latest, self._asking = Memo(None), asyncio.Lock()
        self._next_answer: asyncio.Future[Memo] | None = None

    async def current(self) -> Memo:
        if self._is_sqlite:
            # It answers from shared memory, sooner than a thread could be woken.
            return self._memo_for(self._ask("PRAGMA data_version"))
        self._next_answer = self._next_answer or asyncio.ensure_future(self._ask_postgres())
        return await asyncio.shield(self._next_answer)

    async def _ask_postgres(self) -> Memo:
        """Once for all the requests that came before the question goes out."""
        async with self._asking:
            self._next_answer = None
            asked = asyncio.get_running_loop().run_in_executor(
                None, self._ask, "SELECT pg_current_snapshot()"
            )
            await asyncio.wait([asked], timeout=_PATIENCE_SECONDS)
            return self._memo_for(asked.result() if asked.done() else None)

    def _ask(self, query: str) -> Hashable:
        """None if there is no answer. The reads that follow will tell whether the database is down."""
        try:
            with closing(self._engine.raw_connection()) as connection:
                return connection.execute(query).fetchone()
        except (SQLAlchemyError, self._engine.dialect.loaded_dbapi.Error):
            self._engine.dispose()
            return None

    def _memo_for(self, stamp: Hashable) -> Memo:
        if stamp is None or stamp != self._latest.stamp:
            self._latest = Memo(stamp)
        return self._latest
