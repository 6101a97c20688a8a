"""Importing bridges and their inspections."""

from sqlalchemy import func, select

from app.bridges.schemas import BridgeFacts
from app.bridges.tables import Bridge
from app.core.bulk import Among, upsert
from app.core.database import Database
from app.core.files import ReceivedFile
from app.costs.imports import TableImport, complete_bridges
from app.costs.nbi.service import import_nbi
from app.costs.schemas import COMPONENTS, Imported, ImportOptions, InspectionIn, InventoryRow
from app.costs.tables import Inspection
from app.formats.containers import open_content

_RATING = ("condition", "condition_scale")
_STORED = Among(
    select(*(getattr(Inspection, name) for name in ("bridge", "year", *_RATING, *COMPONENTS))),
    Inspection.bridge,
)
_INSPECTION_ALIASES = {
    "bridge": ("bridge_id",),
    "year": ("date", "inspection_date", "date_of_inspection", "inspection_year", "inspected"),
}


def import_inventory(database: Database, file: ReceivedFile, options: ImportOptions) -> Imported:
    """What a row leaves empty stays as it is."""
    with open_content(file.content, options) as content:
        if outcome := import_nbi(database, content, options):
            return outcome
        job = TableImport(content, options, InventoryRow, {"bridge": ("id", "bridge_id")})
        bridges = job.distinct(job.rows(), lambda row: row.bridge, "bridge")
    job.check()
    stated = set(BridgeFacts.model_fields) & set(job.reader.names) | {"in_service"}
    with database.write(commit=options.stores) as session:
        in_service = dict(Among(select(Bridge.id, Bridge.in_service), Bridge.id).execute(session, bridges))
        rows = [
            row.model_dump(include=stated)
            | {"id": bridge}
            | ({} if "in_service" in row.model_fields_set else {"in_service": in_service.get(bridge, True)})
            for bridge, row in bridges.items()
        ]
        upsert(session, Bridge, rows, merge=lambda stored, new: func.coalesce(new, stored))
        return job.outcome(len(rows), len(in_service))


def import_inspections(database: Database, file: ReceivedFile, options: ImportOptions) -> Imported:
    with open_content(file.content, options) as content:
        job = TableImport(content, options, InspectionIn, _INSPECTION_ALIASES)
        if not set(COMPONENTS) & set(job.reader.names):
            job.require("condition")
        lines = _latest_of_each_year(job.rows(), job.reader.times)
    inspections = job.distinct(lines, lambda row: (row.bridge, row.year), "bridge and year")
    job.check()
    facts: dict[str, dict[str, object]] = {}
    for (bridge, _), row in sorted(inspections.items()):
        known = facts.get(bridge, {})
        facts[bridge] = {
            name: getattr(row, name) or known.get(name)
            for name in ("year_built", "deck_area_m2", "highway_grade")
        }
    with database.write(commit=options.stores) as session:
        stored = {(row.bridge, row.year): row for row in _STORED.execute(session, facts)}
        rows = []
        # Empty columns take as long to write as full ones.
        is_by_components = set(COMPONENTS) & set(job.reader.names) or any(
            rating is not None for old in stored.values() for rating in old[-len(COMPONENTS) :]
        )
        components = COMPONENTS if is_by_components else ()
        for key, row in inspections.items():
            new = {name: getattr(row, name) for name in ("bridge", "year", *_RATING, *components)}
            old = stored.get(key)
            # Stored components still hold if the rating that sums them up is the same.
            if old and all(getattr(old, name) == new[name] for name in _RATING):
                new |= {name: getattr(old, name) for name in components if new[name] is None}
            rows.append(new)
        complete_bridges(session, facts)
        upsert(session, Inspection, rows)
        return job.outcome(len(inspections), len(inspections.keys() & stored.keys()))


def _latest_of_each_year(
    rows: list[tuple[int, InspectionIn]], times: dict[int, int]
) -> list[tuple[int, InspectionIn]]:
    """Leaves out the rows whose date shows that their bridge was inspected again that year."""
    latest: dict[tuple[str, int], int] = {}
    for line, row in rows:
        if line in times:
            latest[row.bridge, row.year] = max(times[line], latest.get((row.bridge, row.year), times[line]))
    return [
        (line, row) for line, row in rows if line not in times or times[line] == latest[row.bridge, row.year]
    ]
