from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlalchemy import func, select

from app.access.guards import Engineer, NetworkEngineer, NetworkReader, NetworkUploader, Reader
from app.bridges.service import get_bridge
from app.core.answers import TableAnswer, table_responses
from app.core.bodies import FILE_BODY, File, HeldFile
from app.core.errors import Invalid, NotFound
from app.core.http import Db, Name, PathName, PathNumber
from app.core.paging import Page, Paging
from app.costs import inventories, records, series
from app.costs.schemas import (
    Currency,
    Imported,
    ImportOptions,
    InspectionOut,
    Record,
    SeriesOut,
    SeriesUnit,
    Year,
    file_or_json,
)
from app.costs.summary import CostSummary, summarise
from app.costs.tables import CostRecord, EconomicSeries, Inspection
from app.formats import limits

router = APIRouter(tags=["costs"])
Options = Annotated[ImportOptions, Query()]

_RECORD_BYTES = 2_500

_RECORD = {
    "record_id": "r1",
    "bridge": "b1",
    "year": 2021,
    "cost": 184000.5,
    "currency": "EUR",
    "deck_area_m2": 920,
}
_INSPECTION = {"bridge": "b1", "year": 2020, "condition": 5, "condition_scale": "nbi"}


@router.post("/cost-records", openapi_extra=file_or_json([_RECORD]))
def import_cost_records(_: NetworkUploader, options: Options, file: HeldFile, db: Db) -> Imported:
    """Store past works, all or none. Sending the same ones again makes no duplicates."""
    return records.import_records(db, file, options)


@router.get("/cost-records", response_model=None, responses=table_responses(Page[Record]))
async def list_cost_records(
    db: Db,
    _: NetworkReader,
    paging: Paging,
    answer: TableAnswer,
    bridge: Name | None = None,
    project: Name | None = None,
    currency: Currency | None = None,
    work_type: Name | None = None,
    start: Year | None = None,
    end: Annotated[Year | None, Query(description="The first year that is left out")] = None,
) -> Page[Record] | Response:
    """A page of records; or with `format`, all that match as a file."""
    query = records.matching(
        start, end, bridge=bridge, project=project, currency=currency, work_type=work_type
    )

    def read() -> Page[Record] | Response:
        with db.read() as session:
            if answer.format == "json":
                rows, cursor = paging.rows(session, query, CostRecord.record_id)
                return Page[Record](items=[records.describe(row) for row in rows], next=cursor)
            count = session.scalars(select(func.count()).select_from(query.subquery())).one()
            if count > limits.HELD_RECORDS:
                raise Invalid(
                    f"A file holds at most {limits.HELD_RECORDS:,} records. Ask for some years at a time "
                    "with `start` and `end`."
                )
            answer.allowance.need(count * _RECORD_BYTES)
            found = session.connection().execute(query.order_by(CostRecord.record_id)).all()
        return answer.respond(records.as_table(found))

    return await answer.allowance.run(read)


@router.get("/cost-summary")
def get_cost_summary(db: Db, _: NetworkReader) -> CostSummary:
    """What was spent in each year, the types of work, and the scales that inspections use."""
    with db.read() as session:
        return summarise(session)


@router.get("/cost-records/{record_id}")
def get_cost_record(record_id: PathName, db: Db, _: NetworkReader) -> Record:
    """One record, with its further columns."""
    with db.read() as session:
        return records.describe(records.get_record(session, record_id))


@router.put("/cost-records/{record_id}", responses={201: {"model": Record, "description": "Created"}})
def put_cost_record(
    record_id: PathName, body: Record, db: Db, _: NetworkEngineer, response: Response
) -> Record:
    """Add a record, or replace it."""
    with db.write() as session:
        record, is_new = records.put_record(session, record_id, body)
    response.status_code = 201 if is_new else 200
    return record


@router.delete("/cost-records/{record_id}", status_code=204)
def delete_cost_record(record_id: PathName, db: Db, _: NetworkEngineer) -> None:
    """Versions that learned from it stay as they are."""
    with db.write() as session:
        session.delete(records.get_record(session, record_id))


@router.post("/bridges/import", openapi_extra=FILE_BODY)
def import_bridges(_: NetworkEngineer, options: Options, file: HeldFile, db: Db) -> Imported:
    """Create or update bridges from an inventory: our columns, or an NBI or SNBI file with its ratings."""
    return inventories.import_inventory(db, file, options)


@router.post("/inspections", openapi_extra=file_or_json([_INSPECTION]))
def import_inspections(_: NetworkUploader, options: Options, file: HeldFile, db: Db) -> Imported:
    """Store condition ratings, one for each bridge and year."""
    return inventories.import_inspections(db, file, options)


@router.get("/bridges/{bridge}/inspections")
def list_inspections(bridge: PathName, db: Db, caller: Reader, paging: Paging) -> Page[InspectionOut]:
    """A bridge's ratings, oldest first."""
    with db.read() as session:
        own = select(Inspection).where(Inspection.bridge == get_bridge(session, bridge, caller).id)
        return paging.page(session, own, Inspection.year, InspectionOut)


@router.delete("/bridges/{bridge}/inspections/{year}", status_code=204)
def delete_inspection(bridge: PathName, year: PathNumber, db: Db, caller: Engineer) -> None:
    """Remove one year's rating."""
    with db.write() as session:
        inspection = session.get(Inspection, (get_bridge(session, bridge, caller).id, year))
        if inspection is None:
            raise NotFound(f"Bridge '{bridge}' has no inspection in {year}.")
        session.delete(inspection)


@router.put("/economic-series/{name}", openapi_extra=file_or_json({"values": {"2023": 5.2, "2024": 5.0}}))
def put_economic_series(
    name: PathName,
    _: NetworkEngineer,
    file: File,
    db: Db,
    country: Name | None = None,
    unit: SeriesUnit | None = None,
) -> SeriesOut:
    """Store GDP growth, inflation or a price index, past and forecast; as JSON or a World Bank file."""
    row = series.read_series(name, file, country, unit)
    with db.write() as session:
        return SeriesOut.model_validate(session.merge(row))


@router.get("/economic-series")
def list_economic_series(db: Db, _: NetworkReader, paging: Paging) -> Page[SeriesOut]:
    """Every series, with its values."""
    with db.read() as session:
        return paging.page(session, select(EconomicSeries), EconomicSeries.name, SeriesOut)


@router.get("/economic-series/{name}")
def get_economic_series(name: PathName, db: Db, _: NetworkReader) -> SeriesOut:
    """One series."""
    with db.read() as session:
        return SeriesOut.model_validate(series.get_series(session, name))


@router.delete("/economic-series/{name}", status_code=204)
def delete_economic_series(name: PathName, db: Db, _: NetworkEngineer) -> None:
    """Versions keep the years that they learned from."""
    with db.write() as session:
        session.delete(series.get_series(session, name))
