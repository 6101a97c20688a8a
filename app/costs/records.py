"""Cost records: importing, storing, finding and exporting them."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.bridges.tables import Bridge
from app.core.bulk import Among, one_of, upsert
from app.core.database import Database, Json
from app.core.errors import Invalid, NotFound
from app.core.files import ReceivedFile
from app.costs.imports import TableImport, complete_bridges
from app.costs.schemas import Imported, ImportOptions, Record, Work
from app.costs.tables import CostRecord
from app.formats.containers import open_content
from app.formats.export import Column

BRIDGE_FACTS = (
    "deck_area_m2",
    "year_built",
    "length_m",
    "span_m",
    "superstructure",
    "location",
    "highway_grade",
)
# Inventories write 0, or two digits, for a year that they don't know.
EARLIEST_YEAR_BUILT = 100
_FACTS = Among(select(Bridge.id, *(getattr(Bridge, name) for name in BRIDGE_FACTS)), Bridge.id)
_KNOWN = Among(select(CostRecord.record_id), CostRecord.record_id)
_ROWS_AT_ONCE = 10_000
_NO_AREA = "deck_area_m2 is missing, and isn't known from its bridge."


def bridge_facts(session: Session, bridges: set[str | None]) -> dict[str | None, Json]:
    return {
        row[0]: dict(zip(BRIDGE_FACTS, row[1:], strict=True))
        for row in _FACTS.execute(session, bridges - {None})
    }


def _row(record: Record, facts: dict[str | None, Json]) -> Json:
    row = {name: getattr(record, name) for name in Work.model_fields}
    row |= {name: value for name, value in facts.get(record.bridge, {}).items() if row[name] is None}
    return row | {"cost": f"{record.cost:f}", "further": record.model_extra or {}}


def _store(session: Session, rows: list[Json]) -> int:
    """Takes them oldest first, and returns how many were known."""
    known = _KNOWN.execute(session, (row["record_id"] for row in rows))
    facts = {row["bridge"]: {name: row[name] for name in BRIDGE_FACTS} for row in rows if row["bridge"]}
    for own in facts.values():
        # A placeholder would keep the real year out.
        own["year_built"] = own["year_built"] if (own["year_built"] or 0) >= EARLIEST_YEAR_BUILT else None
    complete_bridges(session, facts)
    upsert(session, CostRecord, rows)
    return len(known)


def import_records(database: Database, file: ReceivedFile, options: ImportOptions) -> Imported:
    with open_content(file.content, options) as content:
        job = TableImport(content, options, Record)
        lines = job.rows()
    # Without an id, a record is known by what it says, and by which of its identical twins it is.
    twins = Counter[str]()
    for _, record in lines:
        if record.record_id is None:
            said = sorted((record.model_dump(exclude_none=True) | {"cost": record.cost.normalize()}).items())
            digest = hashlib.sha256(repr(said).encode()).hexdigest()[:16]
            twins[digest] += 1
            record.record_id = f"{digest}-{twins[digest]}"
    with database.read() as session:
        facts = bridge_facts(session, {record.bridge for _, record in lines})
    for line, record in lines:
        if not (record.deck_area_m2 or facts.get(record.bridge, {}).get("deck_area_m2")):
            job.refuse(line, _NO_AREA)
    distinct = job.distinct(lines, lambda record: record.record_id, "record_id")
    job.check()
    by_age, total, known = sorted(distinct.values(), key=lambda record: record.year), 0, 0
    with database.write(commit=options.stores) as session:
        # The newest first, since the first facts that a bridge is given stay.
        for end in range(len(by_age), 0, -_ROWS_AT_ONCE):
            rows = [_row(record, facts) for record in by_age[max(end - _ROWS_AT_ONCE, 0) : end]]
            rows = [row for row in rows if row["deck_area_m2"]]
            total, known = total + len(rows), known + _store(session, rows)
        return job.outcome(total, known)


def put_record(session: Session, record_id: str, record: Record) -> tuple[Record, bool]:
    """Also says whether it is new."""
    if record.record_id not in (None, record_id):
        raise Invalid(
            f"The body's record_id is '{record.record_id}', but the address names '{record_id}'. Leave it "
            "out."
        )
    row = _row(record, bridge_facts(session, {record.bridge})) | {"record_id": record_id}
    if not row["deck_area_m2"]:
        raise Invalid(f"{_NO_AREA} Give it.")
    return describe(CostRecord(**row)), not _store(session, [row])


def get_record(session: Session, record_id: str) -> CostRecord:
    if record := session.get(CostRecord, record_id):
        return record
    raise NotFound(f"There is no cost record '{record_id}'. GET /v1/cost-records lists them.")


def matching(start: int | None, end: int | None, **allowed: str | list[str] | None) -> Select[CostRecord]:
    """Records from year `start` until before `end`, whose named fields have one of the allowed values."""
    query = select(CostRecord).where(CostRecord.year >= (start or 0), CostRecord.year < (end or 9999))
    return query.where(*(one_of(getattr(CostRecord, name), values) for name, values in allowed.items()))


def describe(record: CostRecord) -> Record:
    return Record.model_validate(
        record.further | {name: getattr(record, name) for name in Record.model_fields}
    )


def as_table(records: Sequence[Any]) -> dict[str, Column]:
    """Rows of the table, in the columns that an import takes."""
    columns = {name: [getattr(record, name) for record in records] for name in Record.model_fields}
    columns["cost"] = [Decimal(cost) for cost in columns["cost"]]
    for name in dict.fromkeys(name for record in records for name in record.further):
        cells = [record.further.get(name) for record in records]
        is_mixed = len({type(cell) for cell in cells if cell is not None}) > 1
        columns[name] = [None if cell is None else str(cell) for cell in cells] if is_mixed else cells
    return {name: pa.array(cells) for name, cells in columns.items()}
