"""Transactions that behave the same on SQLite and PostgreSQL."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar

import orjson
from sqlalchemy import (
    JSON,
    URL,
    BigInteger,
    Connection,
    DateTime,
    Dialect,
    Double,
    Engine,
    Integer,
    MetaData,
    Select,
    Text,
    TypeDecorator,
    bindparam,
    create_engine,
    event,
    func,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import DeclarativeBase, Session

from app.core.pooling import allow_pooler, limit_idling

Json = dict[str, Any]

# SQLite only counts up, never reusing an id, in a column declared INTEGER with AUTOINCREMENT.
BIG_INTEGER = BigInteger().with_variant(Integer(), "sqlite")
# For a column whose Python type is a TypedDict, or another shape that JSON holds.
JSON_VALUE = JSON(none_as_null=True)
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


class UtcDateTime(TypeDecorator[datetime]):
    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        int: BIG_INTEGER,
        str: Text(),
        float: Double(),
        datetime: UtcDateTime(),
        Json: JSON_VALUE,
        list[str]: JSON_VALUE,
    }


def now() -> datetime:
    return datetime.now(UTC)


# For statements that are built once: the time at which they run.
NOW = bindparam("now", type_=UtcDateTime(), callable_=now)


def is_sqlite(session: Session) -> bool:
    return session.get_bind().dialect.name == "sqlite"


def hold_lock(session: Session, key: int) -> None:
    """Wait for the other writers that name this key. On SQLite, a writer has waited for all."""
    if not is_sqlite(session):
        session.execute(select(func.pg_advisory_xact_lock(key)))


def insert(session: Session, table: type[Base]) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that takes ON CONFLICT clauses."""
    return (sqlite if is_sqlite(session) else postgresql).insert(table)


class Database:
    def __init__(self, url: URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.job_queued = threading.Event()
        # SQLite's own wait for its lock is a poll, which starves some writers; threads queue here instead.
        self._turn: AbstractContextManager[object] = threading.Lock() if self.is_sqlite else nullcontext()
        if self.is_sqlite:
            self.engine = _sqlite_engine(url)
            self._reader = self.engine.execution_options(reads_only=True)
        else:
            self.engine = _postgres_engine(url)
            self._reader = self.engine.execution_options(isolation_level="REPEATABLE READ")

        # For frequent single statements: no transaction, and no round trip to test the connection.
        self._bare = self._reader if self.is_sqlite else _bare_postgres_engine(url)

    def scalars(self, query: Select[*tuple[Any, ...]], **parameters: object) -> list[Any]:
        """The first column, read without a transaction: for loops that mostly find nothing to do."""
        with self._bare.connect() as connection:
            return list(connection.scalars(query, parameters))

    @contextmanager
    def read(self) -> Iterator[Session]:
        """One snapshot of the database."""
        with Session(self._reader) as session:
            yield session

    @contextmanager
    def write(self, commit: bool = True) -> Iterator[Session]:
        """A transaction that commits as the block ends, and so before any answer is sent."""
        with self._turn, Session(self.engine, expire_on_commit=False) as session:
            with session.begin() as transaction:
                if not self.is_sqlite:
                    limit_idling(session.connection())
                yield session
                if not commit:
                    transaction.rollback()
            if session.info.get("job_queued"):
                self.job_queued.set()

    def let_others_write(self, seconds_held: float) -> None:
        """Between the transactions of long work. On SQLite, other processes try ten times a second."""
        if self.is_sqlite:
            time.sleep(min(seconds_held, 0.11))


def _dump_json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z).decode()


_ENGINE_OPTIONS: Json = {
    "json_serializer": _dump_json,
    "json_deserializer": orjson.loads,
    "hide_parameters": True,
    "pool_size": 10,
    "max_overflow": 35,
}


def _bare_postgres_engine(url: URL) -> Engine:
    engine = create_engine(
        url,
        isolation_level="AUTOCOMMIT",
        pool_reset_on_return=None,
        hide_parameters=True,
        connect_args={"connect_timeout": 5},
    )
    return allow_pooler(engine)


def _postgres_engine(url: URL) -> Engine:
    arguments = {"connect_timeout": 5}
    return allow_pooler(create_engine(url, pool_pre_ping=True, connect_args=arguments, **_ENGINE_OPTIONS))


def _sqlite_engine(url: URL) -> Engine:
    Path(url.database or "").parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    engine = create_engine(url, connect_args={"timeout": 30, "isolation_level": None}, **_ENGINE_OPTIONS)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A transaction that turns into a writer halfway fails at once instead of waiting.
        reads_only = connection.get_execution_options().get("reads_only")
        connection.exec_driver_sql("BEGIN" if reads_only else "BEGIN IMMEDIATE")

    return engine
