from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.access.guards import Engineer, Reader, Uploader
from app.bridges.service import get_bridge, look_up_destination
from app.bridges.tables import Bridge
from app.core.answers import TableAnswer, table_responses
from app.core.bodies import FILE_BODY, File, LargeFile
from app.core.bulk import one_of
from app.core.errors import Invalid
from app.core.http import Db, Name, PathName, PathNumber, unaudited
from app.core.paging import Page, Paging
from app.core.times import Range
from app.formats.instants import Zone
from app.readings import channels, datasets
from app.readings import service as readings
from app.readings.calendar import Every
from app.readings.columns import Statistics
from app.readings.posted import AmbiguousTime, read_posted
from app.readings.schemas import (
    READINGS_BODY,
    ChannelOut,
    ChannelPatch,
    DatasetKind,
    DatasetOut,
    ReadingsTable,
    UploadOptions,
    Written,
)
from app.readings.tables import Channel, Dataset
from app.readings.windows import Stat

router = APIRouter(prefix="/bridges/{bridge}", tags=["readings"])


async def _destination(request: Request, bridge: PathName, caller: Uploader) -> Bridge:
    return await look_up_destination(request.app.state.lookups, bridge, caller)


# Named before the body in a route, so that a refusal doesn't wait for a large file.
Destination = Annotated[Bridge, Depends(_destination)]


@router.post(
    "/datasets",
    status_code=201,
    openapi_extra=FILE_BODY,
    responses={200: {"model": DatasetOut, "description": "Already stored, or a dry run"}},
)
def upload_dataset(
    destination: Destination,
    options: Annotated[UploadOptions, Query()],
    file: LargeFile,
    db: Db,
    response: Response,
) -> DatasetOut:
    """Store a logger's file, whole or not at all. Sending it again changes nothing."""
    dataset, is_new = readings.upload(db, destination, file, options)
    datasets.catch_up(db, destination.id)
    response.status_code = 201 if is_new else 200
    return dataset


@router.get("/datasets")
def list_datasets(
    bridge: PathName, db: Db, caller: Reader, paging: Paging, kind: DatasetKind = "upload"
) -> Page[DatasetOut]:
    """Uploads, oldest first; or with `kind=appends`, each day's live readings."""
    with db.read() as session:
        get_bridge(session, bridge, caller)
        rows, cursor = paging.rows(session, datasets.published(bridge, kind), Dataset.id)
        return Page(items=[datasets.describe(row) for row in rows], next=cursor)


@router.get("/datasets/{dataset_id}")
def get_dataset(bridge: PathName, dataset_id: PathNumber, db: Db, caller: Reader) -> DatasetOut:
    """What an upload held, and how it was read."""
    with db.read() as session:
        get_bridge(session, bridge, caller)
        return datasets.describe(datasets.get_dataset(session, bridge, dataset_id))


@router.delete("/datasets/{dataset_id}", status_code=204)
def delete_dataset(bridge: PathName, dataset_id: PathNumber, db: Db, caller: Engineer) -> None:
    """Undo an upload. The values that it covered come back."""
    with db.read() as session:
        get_bridge(session, bridge, caller)
    readings.delete_dataset(db, bridge, dataset_id)


@router.post("/readings", openapi_extra=READINGS_BODY)
@unaudited
async def append_readings(
    destination: Destination,
    body: File,
    db: Db,
    timezone: Zone | None = None,
    ambiguous_time: AmbiguousTime = None,
) -> Written:
    """Add live readings. The answer comes once they are on disk."""
    posted = await read_posted(db, destination, body, timezone, ambiguous_time)
    return await run_in_threadpool(readings.append, db, destination.id, posted)


@router.get("/readings", responses=table_responses(ReadingsTable))
async def get_readings(
    bridge: PathName,
    db: Db,
    caller: Reader,
    period: Range,
    answer: TableAnswer,
    channel: Annotated[list[str] | None, Query(description="Names or patterns; default all")] = None,
    every: Annotated[
        Every | None, Query(description="Such as 10min; or 1d, 1w or 1mo on the bridge's clock. Default raw")
    ] = None,
    stat: Annotated[
        list[Stat] | None,
        Query(description="With `every`; default mean. With several, columns are named like `T1.max`"),
    ] = None,
) -> Response:
    """Readings exactly as they were sent, or statistics per window."""
    if stat and not every:
        raise Invalid("`stat` needs `every`, such as every=10min.")
    stats: list[Stat] = list(dict.fromkeys(stat)) if stat else ["mean"]

    def read() -> Response:
        with db.read() as session:
            zone = get_bridge(session, bridge, caller).timezone
            wanted = Statistics(every, period.timezone or zone, stats) if every else None
            table = readings.read_table(session, bridge, channel, period.resolve(zone), wanted, answer)
        return answer.respond(table.columns, **table.about)

    return await answer.allowance.run(read)


@router.get("/channels")
def list_channels(
    bridge: PathName, db: Db, caller: Reader, paging: Paging, group: Name | None = None
) -> Page[ChannelOut]:
    """Channels with their counts, spans and health."""
    with db.read() as session:
        get_bridge(session, bridge, caller)
        own = channels.of_bridge(bridge).where(one_of(Channel.group, group))
        rows, cursor = paging.rows(session, own, Channel.id)
        return Page(items=channels.describe(session, bridge, rows), next=cursor)


@router.patch("/channels")
def patch_channels(
    bridge: PathName, body: list[ChannelPatch] | ChannelPatch, db: Db, caller: Engineer
) -> Page[ChannelOut]:
    """Describe channels, by name or by pattern. Only the fields that are sent change."""
    with db.write() as session:
        get_bridge(session, bridge, caller, lock=True)
        changed = readings.patch_channels(session, bridge, body if isinstance(body, list) else [body])
    datasets.catch_up(db, bridge)
    with db.read() as session:
        return Page(items=channels.describe(session, bridge, changed), next=None)
