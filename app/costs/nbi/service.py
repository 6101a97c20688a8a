"""Storing an NBI file's bridges and inspections, whole or not at all.

On SQLite every other writer waits for the transaction. So the changes are worked out before it begins, and
go straight to the driver, which takes half the time.
"""

from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from tempfile import TemporaryFile

import orjson
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.bridges.tables import Bridge
from app.core.database import Database, hold_lock, is_sqlite
from app.costs.nbi.merging import ALWAYS_WRITTEN, BRIDGE_COLUMNS, INSPECTION_COLUMNS, Changes, find_changes
from app.costs.nbi.reading import open_nbi
from app.costs.nbi.staging import Staged
from app.costs.schemas import Imported, ImportOptions
from app.formats.containers import Content

_IMPORT_LOCK = 0x4E4249
# Differs once another import has taken an id or brought a later year.
_FINGERPRINT = select(func.count(), func.count(Bridge.nbi_state), func.sum(Bridge.nbi_year))

_PUT_BRIDGE = (
    f"INSERT INTO bridges (revision, created_at, {', '.join(BRIDGE_COLUMNS)}) "
    f"VALUES (0, CURRENT_TIMESTAMP{', ?' * len(BRIDGE_COLUMNS)}) ON CONFLICT (id) DO UPDATE SET "
) + ", ".join(
    f"{name} = excluded.{name}"
    if name in ALWAYS_WRITTEN
    else f"{name} = coalesce(excluded.{name}, bridges.{name})"
    for name in BRIDGE_COLUMNS[1:]
)
_ADD_INSPECTION = (
    f"INSERT INTO inspections ({', '.join(INSPECTION_COLUMNS)}) "
    f"VALUES ({', '.join('?' * len(INSPECTION_COLUMNS))}) ON CONFLICT (bridge, year) DO UPDATE SET "
)
_PUT_INSPECTION = _ADD_INSPECTION + ", ".join(f"{name} = excluded.{name}" for name in INSPECTION_COLUMNS[2:])
_COMPLETE_INSPECTION = (
    _ADD_INSPECTION
    + ", ".join(f"{name} = coalesce(inspections.{name}, excluded.{name})" for name in INSPECTION_COLUMNS[4:])
    + " WHERE inspections.condition = excluded.condition AND inspections.condition_scale = 'nbi'"
)


def import_nbi(database: Database, content: Content, options: ImportOptions) -> Imported | None:
    """None if the file is another kind of inventory."""
    file = open_nbi(content, options)
    if file is None:
        return None
    with closing(Staged()) as staged, TemporaryFile() as spool:
        staged.fill(file)
        file.job.check()
        with database.read() as session:
            fingerprint = session.execute(_FINGERPRINT).one()
            for changes in find_changes(session, staged):
                spool.write(orjson.dumps(changes, option=orjson.OPT_APPEND_NEWLINE))
        spool.seek(0)
        with database.write(commit=options.stores) as session:
            hold_lock(session, _IMPORT_LOCK)
            if session.execute(_FINGERPRINT).one() == fingerprint:
                counts = _write(session, (Changes(**orjson.loads(line)) for line in spool))
            else:
                counts = _write(session, find_changes(session, staged))
    outcome = file.job.outcome(counts["total"], counts["known"])
    outcome.outdated, outcome.prefixed = counts["outdated"], counts["prefixed"]
    return outcome


def _write(session: Session, all_changes: Iterable[Changes]) -> Counter[str]:
    counts, placeholder = Counter[str](), "?" if is_sqlite(session) else "%s"
    for changes in all_changes:
        for statement, rows in (
            (_PUT_BRIDGE, changes.bridges),
            (_PUT_INSPECTION, changes.inspections),
            (_COMPLETE_INSPECTION, changes.older_inspections),
        ):
            if rows:
                session.connection().exec_driver_sql(
                    statement.replace("?", placeholder), list(map(tuple, rows))
                )
        counts.update(changes.counts)
    return counts
