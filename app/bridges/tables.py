from datetime import datetime

from sqlalchemy import ForeignKey, false
from sqlalchemy.orm import Mapped, mapped_column

from app.core.database import NEVER_REUSE_IDS, Base, Json, now


class Bridge(Base):
    __tablename__ = "bridges"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str | None]
    timezone: Mapped[str | None]
    owner: Mapped[str | None]
    structure_type: Mapped[str | None]
    in_service: Mapped[bool] = mapped_column(default=True)
    deck_area_m2: Mapped[float | None]
    year_built: Mapped[int | None]
    length_m: Mapped[float | None]
    span_m: Mapped[float | None]
    location: Mapped[str | None]
    highway_grade: Mapped[str | None]
    superstructure: Mapped[str | None]
    material: Mapped[str | None]
    year_rebuilt: Mapped[int | None]
    latitude: Mapped[float | None]
    longitude: Mapped[float | None]
    daily_traffic: Mapped[int | None]
    truck_percent: Mapped[float | None]
    traffic_year: Mapped[int | None]
    # From the latest NBI file that listed it: its state's code, the file's year, and its inspection (YYYYMM).
    nbi_state: Mapped[str | None]
    nbi_year: Mapped[int | None]
    nbi_inspected: Mapped[int | None]
    stale_after: Mapped[str | None]
    # As `ImportSettings` has them.
    import_settings: Mapped[Json | None]
    # Counts the changes to this bridge's readings. Of two values for one instant, the higher one wins.
    revision: Mapped[int] = mapped_column(default=0)
    # Whether that is above zero. An index on the revision itself would grow with every write.
    is_measured: Mapped[bool] = mapped_column(server_default=false(), index=True)
    # Appends up to this revision are in blocks. Later small ones are in `held_appends`.
    cut_revision: Mapped[int] = mapped_column(server_default="0")
    # Counts the changes to its channels' descriptions.
    channels_revision: Mapped[int] = mapped_column(server_default="0")
    # So that a write to any other bridge needn't look for them.
    has_derived_channels: Mapped[bool] = mapped_column(server_default=false())
    created_at: Mapped[datetime] = mapped_column(default=now)


class Event(Base):
    __tablename__ = "events"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    bridge: Mapped[str] = mapped_column(ForeignKey("bridges.id", ondelete="CASCADE"), index=True)
    kind: Mapped[str]
    start: Mapped[int]
    end: Mapped[int]
    channels: Mapped[list[str] | None]
    note: Mapped[str | None]
    new_baseline: Mapped[bool]
    created_at: Mapped[datetime] = mapped_column(default=now)


class Touch(Base):
    """The range that a write or an undo changed, for whatever is derived from readings.

    One may stand for several, under the last one's revision.
    """

    __tablename__ = "touches"

    bridge: Mapped[str] = mapped_column(ForeignKey("bridges.id", ondelete="CASCADE"), primary_key=True)
    revision: Mapped[int] = mapped_column(primary_key=True)
    start: Mapped[int]
    end: Mapped[int]
    # Null where any channel may have changed.
    channels: Mapped[list[str] | None]
    at: Mapped[datetime] = mapped_column(default=now, index=True)


class HeldAppend(Base):
    """A small append that is not yet in blocks, and its own touch. `readings/holding.py` has the layout."""

    __tablename__ = "held_appends"

    bridge: Mapped[str] = mapped_column(ForeignKey("bridges.id", ondelete="CASCADE"), primary_key=True)
    # Its revision, counted from the bridge's `cut_revision`. A row from before that is only a free slot.
    slot: Mapped[int] = mapped_column(primary_key=True)
    revision: Mapped[int]
    dataset_id: Mapped[int]
    start: Mapped[int]
    end: Mapped[int]
    at: Mapped[datetime]
    # A JSON list, as text, by which PostgreSQL can group.
    channels: Mapped[str]
    data: Mapped[bytes]


class Rescoring(Base):
    """A request to judge unchanged readings anew. The scorer deletes it with the result."""

    __tablename__ = "rescorings"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    bridge: Mapped[str] = mapped_column(ForeignKey("bridges.id", ondelete="CASCADE"), index=True)
    start: Mapped[int]
    at: Mapped[datetime] = mapped_column(default=now)
