from datetime import datetime
from typing import NotRequired, TypedDict

from sqlalchemy import ForeignKey, Index, Text, false, text
from sqlalchemy.orm import Mapped, mapped_column

from app.analysis.profiling.vocabulary import Role
from app.core.database import JSON_VALUE, NEVER_REUSE_IDS, Base, Json, now


def _bridge() -> ForeignKey:
    return ForeignKey("bridges.id", ondelete="CASCADE")


class Bounds(TypedDict, total=False):
    low: float | None
    high: float | None


class ChannelSummary(TypedDict):
    name: str
    unit: str | None
    count: int


class UploadReport(TypedDict, total=False):
    """Nearly empty for a dataset that is no upload."""

    channels: list[ChannelSummary]
    replaced: int
    skipped: list[Json]  # Each is a `Skipped`.
    converted: list[Json]  # Each is a `Conversion`.
    read_as: Json  # A `ReadAs`.
    units: dict[str, str]  # Only for appends.


class Channel(Base):
    __tablename__ = "channels"
    __table_args__ = (Index(None, "bridge", "name", unique=True), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    bridge: Mapped[str] = mapped_column(_bridge())
    name: Mapped[str]
    unit: Mapped[str | None]
    # The unit that its files give, which an engineer may have corrected in `unit`.
    sent_unit: Mapped[str | None]
    is_unit_stated: Mapped[bool] = mapped_column(server_default=false())
    quantity: Mapped[str | None]
    role: Mapped[Role | None] = mapped_column(Text)
    group: Mapped[str | None]
    valid_range: Mapped[Bounds | None] = mapped_column(JSON_VALUE)
    warning: Mapped[Bounds | None] = mapped_column(JSON_VALUE)
    alarm: Mapped[Bounds | None] = mapped_column(JSON_VALUE)
    tolerance: Mapped[float | None]
    # An engineer's description outlives the data that it was written for.
    is_described: Mapped[bool] = mapped_column(default=False)


class Dataset(Base):
    """An upload, a day's appends, or an analysis's or a formula's results. It counts while `published`."""

    __tablename__ = "datasets"
    __table_args__ = (Index(None, "bridge", "kind", "identity"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    bridge: Mapped[str] = mapped_column(_bridge())
    kind: Mapped[str]
    identity: Mapped[str]
    state: Mapped[str] = mapped_column(index=True)
    revision: Mapped[int | None]
    filename: Mapped[str | None]
    rows: Mapped[int] = mapped_column(default=0)
    start: Mapped[int] = mapped_column(default=0)
    end: Mapped[int] = mapped_column(default=0)
    # An upload's `ReadOptions`, or a derived dataset's `Derivation`.
    options: Mapped[Json | None]
    checksum: Mapped[str | None]
    report: Mapped[UploadReport] = mapped_column(JSON_VALUE, default=dict)
    created_at: Mapped[datetime] = mapped_column(default=now)
    written_at: Mapped[datetime] = mapped_column(default=now)


class ReferenceValue(TypedDict):
    value: float | None
    # No reading from here on (ns) bears on it.
    until: int
    # Its readings have changed, and it is looked up before anything more is computed.
    is_stale: NotRequired[bool]


class DerivedChannel(Base):
    __tablename__ = "derived_channels"
    __table_args__ = (
        Index(
            "ix_derived_channels_pending",
            "bridge",
            sqlite_where=text("pending IS NOT NULL"),
            postgresql_where=text("pending IS NOT NULL"),
        ),
    )

    bridge: Mapped[str] = mapped_column(_bridge(), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    formula: Mapped[str]
    within: Mapped[str | None]
    timezone: Mapped[str | None]
    sources: Mapped[list[str]]
    # As `Calculation` has them.
    gaps: Mapped[dict[str, int]] = mapped_column(JSON_VALUE)
    references: Mapped[list[ReferenceValue]] = mapped_column(JSON_VALUE)
    dataset_id: Mapped[int]
    # The start and the end of what is still to be computed.
    pending: Mapped[list[int] | None] = mapped_column(JSON_VALUE)
    defined_at: Mapped[datetime]


class BlockRow(TypedDict):
    """A block before it is given its bridge, dataset and revision."""

    channel: str
    start: int
    end: int
    count: int
    is_open: bool
    summary: bytes | None
    data: bytes


class Block(Base):
    """Up to some tens of thousands of one channel's values, in time order. Never changed once written."""

    __tablename__ = "blocks"
    __table_args__ = (
        Index(None, "bridge", "channel", "end", "start"),
        Index("ix_blocks_open", "bridge", sqlite_where=text("is_open = 1"), postgresql_where=text("is_open")),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    bridge: Mapped[str] = mapped_column(_bridge())
    channel: Mapped[str]
    # Null in a merged block, where each value carries its own dataset and revision.
    dataset_id: Mapped[int | None] = mapped_column(ForeignKey("datasets.id", ondelete="CASCADE"), index=True)
    # Null where the dataset's revision applies, which is only known once the upload is published.
    revision: Mapped[int | None]
    start: Mapped[int]
    end: Mapped[int]
    # Distinct instants; a merged block may also hold values that later ones cover. Zero where the readings
    # were dropped, and `data` holds their `summaries`.
    count: Mapped[int]
    is_open: Mapped[bool]
    summary: Mapped[bytes | None]
    # Last, because SQLite walks through a long value to reach the columns after it.
    data: Mapped[bytes]
