"""A whole backup in one file, taken while the service runs."""

import os
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from sqlalchemy import func, inspect, select, text
from sqlalchemy.orm import Session

from app.core import changes
from app.core.database import Database, now
from app.core.errors import Conflict, Invalid
from app.core.pooling import is_pooled

# Every release has had these.
_OWN_TABLES = {"alembic_version", "bridges", "changes", "counters", "versions"}
# The tables whose ids other systems keep.
_NUMBERED = (
    "adoptions",
    "alarms",
    "api_keys",
    "datasets",
    "events",
    "forecasts",
    "jobs",
    "notifications",
    "webhooks",
)
_SKIPPED_IDS = 1_000_000
_SIGNATURES = {"SQLite": b"SQLite format 3\0", "PostgreSQL": b"PGDMP"}
_SKIP_ON_SQLITE = (
    "INSERT INTO sqlite_sequence SELECT :name, 0 WHERE :name NOT IN (SELECT name FROM sqlite_sequence)",
    "UPDATE sqlite_sequence SET seq = seq + :skipped WHERE name = :name",
)
_SKIP_ON_POSTGRES = (
    "SELECT setval(ids, nextval(ids) + :skipped) FROM pg_get_serial_sequence(:name, 'id') AS ids",
)


def _copy_sqlite(source: Path | str, target: Path | str) -> None:
    try:
        with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
            old.backup(new)
            # With a write-ahead log, the copy could not be opened on a read-only disk.
            new.execute("PRAGMA journal_mode=DELETE")
    except sqlite3.Error as error:
        raise Invalid(f"SQLite can't copy {source}: {error}.") from None


def _run_postgres_tool(database: Database, *command: str | Path) -> str:
    with database.engine.connect() as connection:
        if is_pooled(connection):
            # Its empty search path would stay on a session that the service gets next.
            raise Invalid(
                f"{command[0]} can't work through a connection pooler. For this command, point "
                "SPANWATCH_DATABASE_URL at PostgreSQL itself."
            )
    url = database.engine.url
    # The password goes through the environment, where other users can't list it.
    address = url._replace(drivername="postgresql", password=None).render_as_string()
    environment = os.environ | ({"PGPASSWORD": url.password} if url.password else {})
    try:
        return subprocess.run(
            [*command, f"--dbname={address}"], env=environment, check=True, capture_output=True, text=True
        ).stdout
    except FileNotFoundError:
        raise Invalid(f"{command[0]} is not installed. It comes with PostgreSQL's client programs.") from None
    except subprocess.CalledProcessError as error:
        raise Invalid(error.stderr.strip()) from None


def _tables(database: Database) -> set[str]:
    # Connecting to SQLite would make the file.
    if database.is_sqlite and not Path(database.engine.url.database or "").exists():
        return set()
    return set(inspect(database.engine).get_table_names())


def back_up(database: Database, file: Path) -> None:
    if file.exists():
        raise Conflict(f"{file} exists. Choose another name.")
    if not _tables(database) >= _OWN_TABLES:
        raise Invalid(
            f"There is no Spanwatch database at {database.engine.url.database}, so nothing was backed up. "
            "Set SPANWATCH_DATA_DIR or SPANWATCH_DATABASE_URL as the service has them."
        )
    # Only a whole backup gets its name. It holds secrets, so only its owner may read it.
    partial = file.with_name(f"{file.name}.partial")
    partial.unlink(missing_ok=True)
    partial.touch(0o600)
    try:
        if database.is_sqlite:
            _copy_sqlite(database.engine.url.database or "", partial)
        else:
            _run_postgres_tool(database, "pg_dump", "--format=custom", "--compress=0", f"--file={partial}")
        _check_backup(database, partial)
        partial.rename(file)
    finally:
        partial.unlink(missing_ok=True)


def restore(database: Database, file: Path) -> None:
    _check_backup(database, file)
    if _tables(database):
        raise Conflict("The database is not empty. Restore into a new one, and then point the service at it.")
    database.engine.dispose()
    if database.is_sqlite:
        _copy_sqlite(file, database.engine.url.database or "")
    else:
        _run_postgres_tool(database, "pg_restore", "--single-transaction", "--no-owner", file.resolve())
    with database.write() as session:
        _mark_restore(session, database.is_sqlite)


def _check_backup(database: Database, file: Path) -> None:
    with file.open("rb") as content:
        head = content.read(16)
    wanted = "SQLite" if database.is_sqlite else "PostgreSQL"
    kind = next((name for name, signature in _SIGNATURES.items() if head.startswith(signature)), None)
    if kind is None:
        fault = "is not a file that `spanwatch backup` wrote" if head else "is empty"
        raise Invalid(f"{file} {fault}. Use another backup.")
    if kind != wanted:
        raise Invalid(f"{file} is a backup of {kind}, and the database is {wanted}. Restore it into {kind}.")
    if database.is_sqlite:
        tables = _tables_of_sound_sqlite(file)
    else:
        listed = _run_postgres_tool(database, "pg_restore", "--list", file.resolve())
        tables = set(re.findall(r" TABLE DATA \S+ (\S+)", listed))
    if not tables >= _OWN_TABLES:
        raise Invalid(f"{file} holds no Spanwatch data. Use another backup.")


def _tables_of_sound_sqlite(file: Path) -> set[str]:
    try:
        with closing(sqlite3.connect(file)) as backup:
            (verdict,) = backup.execute("PRAGMA quick_check(1)").fetchone()
            (page_size,) = backup.execute("PRAGMA page_size").fetchone()
            tables = {name for (name,) in backup.execute("SELECT name FROM sqlite_master")}
    except sqlite3.Error as error:
        raise Invalid(f"{file} is damaged or cut short ({error}). Use another backup.") from None
    # SQLite fills up a last page that is cut short with zeros.
    if verdict != "ok" or file.stat().st_size % page_size:
        raise Invalid(f"{file} is damaged or cut short. Use another backup.")
    return tables


def _mark_restore(session: Session, is_sqlite: bool) -> None:
    """Tell listeners, and pass over the ids that were given out after the backup was made."""
    last_at = session.scalar(select(func.max(changes.Change.at)))
    changes.record(session, changes.RESTORED, None, last_change_at=last_at)
    # More for an older backup, and so more each time that the same one is restored.
    skipped = _SKIPPED_IDS + max(int((now() - (last_at or now())).total_seconds()), 0)
    statements = _SKIP_ON_SQLITE if is_sqlite else _SKIP_ON_POSTGRES
    for table in _NUMBERED:
        for statement in statements:
            session.execute(text(statement), {"name": table, "skipped": skipped})
