"""Taking in a file: parsed outside any transaction, written hidden, then published with one update."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import cast

from sqlalchemy import func, insert, select, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from app.bridges.service import keep_bridge, lock_bridge, touched_since
from app.bridges.tables import Bridge, HeldAppend
from app.core.database import Database, Json, now
from app.core.errors import Conflict
from app.core.files import ReceivedFile
from app.formats.dates import ORDER_FORMATS
from app.formats.errors import UnreadableFile
from app.formats.options import ReadOptions, Skipped
from app.formats.readings import Readings, open_readings
from app.formats.series import Series
from app.pipelines import worked_ahead
from app.readings import channel_units, channels, datasets, holding
from app.readings.blocks import BLOCK_INFO, IS_VISIBLE
from app.readings.derived import Follower
from app.readings.history import History
from app.readings.outcome import count_replaced, summarise
from app.readings.schemas import Conversion, DatasetOut, UploadOptions
from app.readings.store import Stored
from app.readings.tables import Block, BlockRow, Dataset, UploadReport
from app.readings.writer import BlockCutter

_TRANSACTION_BYTES = 2**23
_REMEMBERED = ("encoding", "time_format", "decimal", "time_column", "missing", "sheet", "repeated_times")


def upload(
    database: Database, bridge: Bridge, file: ReceivedFile, stated: UploadOptions
) -> tuple[DatasetOut, bool]:
    """Store a file's readings. Also says whether a dataset was made."""
    options = read_options(bridge, stated)
    try:
        return _upload(database, bridge, file, options, stated)
    except UnreadableFile as error:
        if error.parameter not in _REMEMBERED or getattr(options, error.parameter):
            raise
        # Settings that an earlier file needed are tried, and hold only if this one has its channels.
        for settings, usual in _earlier_settings(database, bridge, error.parameter, options):
            with suppress(UnreadableFile):
                retry = options.model_copy(update=settings)
                return _upload(database, bridge, file, retry, stated, list(settings), usual)
        raise


def read_options(bridge: Bridge, stated: ReadOptions) -> ReadOptions:
    """What the request states, else what the bridge stores."""
    given = stated.model_dump(exclude_defaults=True, exclude={"dry_run"})
    return ReadOptions.model_validate({"timezone": bridge.timezone} | (bridge.import_settings or {}) | given)


def _earlier_settings(
    database: Database, bridge: Bridge, needed: str, options: ReadOptions
) -> Iterator[tuple[Json, set[str]]]:
    recent = datasets.published(bridge.id, "upload").order_by(Dataset.id.desc()).limit(200)
    with database.read() as session:
        earlier = session.scalars(recent).all()
    tried: list[tuple[Json, set[str]]] = []
    for dataset in earlier:
        # A file that showed whether its days or its months come first speaks for the next one, too.
        found = dataset.report["read_as"]["time_format"]
        shown = {"time_format": found} if found in (ORDER_FORMATS["dmy"], ORDER_FORMATS["mdy"]) else {}
        used = shown | (dataset.options or {})
        settings = {name: used[name] for name in _REMEMBERED if used.get(name) and not getattr(options, name)}
        candidate = (settings, {channel["name"] for channel in dataset.report["channels"]})
        if needed in settings and candidate not in tried and len(tried) < 3:
            tried.append(candidate)
            yield candidate


def _upload(
    database: Database,
    bridge: Bridge,
    file: ReceivedFile,
    options: ReadOptions,
    stated: UploadOptions,
    remembered: list[str] | None = None,
    usual_channels: set[str] | None = None,
) -> tuple[DatasetOut, bool]:
    dataset = Dataset(
        bridge=bridge.id,
        kind="upload",
        # One file can rightly be sent for several sheets, or for several starts if it has no times.
        identity=" ".join(filter(None, (file.sha256, options.start, options.sheet))),
        state="hidden",
        filename=file.name,
        options=options.model_dump(exclude_defaults=True),
    )
    with database.read() as session:
        twin = _twin(session, dataset)
        if twin and _is_read_alike(twin, dataset, stated) and not _is_written_over(session, twin):
            return datasets.describe(twin), False
        converter = channel_units.UnitConverter(session, bridge.id)
    history = History(database, bridge.id, insists_on_zone=bool(stated.timezone))
    with open_readings(file.content, options, history) as readings:
        readings.read_as.remembered = remembered or []
        with database.write() as session:
            keep_bridge(session, bridge.id)
            session.add(dataset)
        # A transaction that is rolled back leaves the object without its attributes.
        dataset_id = dataset.id
        try:
            cutter = _write_hidden(database, dataset, converter.convert(readings, readings.units))
            if usual_channels is not None and not set(cutter.offered) <= usual_channels:
                raise UnreadableFile("The remembered settings are those of another logger.")
            return _publish(
                database, dataset, readings, cutter, converter.conversions(readings.units), stated
            )
        finally:
            # If the database is gone, the sweep clears up later.
            with suppress(DBAPIError):
                datasets.purge(database, dataset_id)


def _write_hidden(database: Database, dataset: Dataset, stream: Iterable[Series]) -> BlockCutter:
    def write(rows: list[BlockRow]) -> None:
        origin = {"bridge": dataset.bridge, "dataset_id": dataset.id}
        with database.write() as session:
            keep_bridge(session, dataset.bridge)
            _mark_alive(session, dataset)
            session.connection().execute(insert(Block), [{**row, **origin} for row in rows])

    cutter = BlockCutter()
    # While the database takes one transaction, the next is parsed.
    with ThreadPoolExecutor(1) as writer:
        for _ in worked_ahead(writer, write, _transactions(cutter.cut(stream)), lambda _rows: 1):
            pass
    return cutter


def _transactions(blocks: Iterable[BlockRow]) -> Iterator[list[BlockRow]]:
    rows, size = [], 0
    for row in blocks:
        rows.append(row)
        size += len(row["data"]) + 2_000
        if size > _TRANSACTION_BYTES:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows


def _mark_alive(session: Session, dataset: Dataset) -> None:
    mine = update(Dataset).where(Dataset.id == dataset.id, Dataset.state == "hidden").values(written_at=now())
    if session.connection().execute(mine).rowcount == 0:
        raise Conflict("The upload stalled for too long, or its bridge was deleted. Nothing was stored.")


def _publish(
    database: Database,
    dataset: Dataset,
    readings: Readings,
    cutter: BlockCutter,
    converted: list[Conversion],
    stated: UploadOptions,
) -> tuple[DatasetOut, bool]:
    with database.read() as session:
        seen = session.scalar(select(Bridge.revision).where(Bridge.id == dataset.bridge))
        own = Stored.of_dataset(session, dataset.id)
        written = summarise(
            own, readings, cutter, converted, may_repeat="repeated_times" in (dataset.options or {})
        )
        written.replaced = count_replaced(own, dataset.bridge)
        dataset.start, dataset.end = own.extent()
    dataset.rows, dataset.checksum = written.rows, f"{cutter.checksum:016x}"

    with database.write() as session:
        bridge = lock_bridge(session, dataset.bridge)
        if twin := _twin(session, dataset):
            is_alike = twin.options == dataset.options and _zone(twin) == readings.read_as.timezone
            if twin.checksum != dataset.checksum and not is_alike:
                raise _read_differently(twin)
            # One that was published meanwhile had not been counted, and nothing has had time to cover it.
            is_older = (twin.revision or 0) <= (seen or 0)
            return _describe_again(session, twin, written.replaced if is_older else 0), False
        channel_units.confirm(session, bridge.id, readings.units, converted)
        meanwhile = touched_since(session, bridge.id, seen or 0)
        if any(touch.end > dataset.start and touch.start < dataset.end for touch in meanwhile):
            written.replaced = count_replaced(Stored.of_dataset(session, dataset.id), bridge.id)
        report = written.model_dump(include={"channels", "replaced", "converted", "skipped"})
        dataset.report = cast(UploadReport, report | {"read_as": readings.read_as.model_dump()})
        if stated.dry_run:
            Follower(session, bridge).refuse_writes(written.units)
            channels.check_room(session, bridge.id, written.units)
            return datasets.describe(dataset).model_copy(update={"id": None}), False
        _mark_alive(session, dataset)
        dataset.state, dataset.revision = "published", bridge.revision + 1
        session.add(dataset)
        datasets.record_write(session, bridge, written.units, dataset.start, dataset.end)
        datasets.announce(session, "dataset.created", dataset)
        return datasets.describe(dataset), True


def _twin(session: Session, dataset: Dataset) -> Dataset | None:
    return session.scalar(
        datasets.published(dataset.bridge, "upload").where(Dataset.identity == dataset.identity)
    )


def _zone(dataset: Dataset) -> str | None:
    return cast(str | None, dataset.report["read_as"]["timezone"])


def _is_read_alike(twin: Dataset, dataset: Dataset, stated: UploadOptions) -> bool:
    # Stated for this file, the bridge's own zone overrules one that the file gives.
    return twin.options == dataset.options and (not stated.timezone or _zone(twin) in (None, stated.timezone))


def _is_written_over(session: Session, dataset: Dataset) -> bool:
    """Whether later values may cover some of a dataset's. A merged block doesn't say whose it holds."""
    later = BLOCK_INFO.where(
        Block.bridge == dataset.bridge,
        Block.channel.in_([channel["name"] for channel in dataset.report["channels"]]),
        Block.end > dataset.start,
        Block.start < dataset.end,
        Block.dataset_id.is_(None) | (func.coalesce(Block.revision, Dataset.revision) > dataset.revision),
        IS_VISIBLE,
    )
    held = holding.HELD_IN_RANGE.where(HeldAppend.revision > dataset.revision)
    period = {"bridge": dataset.bridge, "start": dataset.start, "end": dataset.end}
    return any(session.execute(query.limit(1), period).first() for query in (later, held))


def _describe_again(session: Session, twin: Dataset, covered: int) -> DatasetOut:
    described = datasets.describe(twin)
    if covered:
        is_later = (Dataset.id > twin.id) | (Dataset.kind == "appends")
        around = datasets.published(twin.bridge).where(
            is_later, Dataset.end > twin.start, Dataset.start < twin.end
        )
        ids = session.scalars(around.with_only_columns(Dataset.id).order_by(Dataset.id.desc()).limit(10))
        reason = (
            f"later values cover these, and still do. Delete the later dataset (in this period: "
            f"{', '.join(map(str, ids))}), or delete dataset {twin.id} and send this file again"
        )
        described.covered = covered
        described.skipped.append(Skipped(what="values", reason=reason, count=covered))
    return described


def _read_differently(twin: Dataset) -> Conflict:
    read_as = twin.report["read_as"]
    how = ", ".join(f"{name} {read_as[name]}" for name in ("timezone", "time_format") if read_as[name])
    return Conflict(
        f"This file is already dataset {twin.id}, where it was read another way ({how or 'other settings'}). "
        f"Delete it first: DELETE /v1/bridges/{twin.bridge}/datasets/{twin.id}."
    )
