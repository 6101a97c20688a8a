from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.core.database import JSON_VALUE, Base, Json


class BridgeRetention(Base):
    __tablename__ = "bridge_retentions"

    bridge: Mapped[str] = mapped_column(ForeignKey("bridges.id", ondelete="CASCADE"), primary_key=True)
    raw_readings: Mapped[str]
    channels: Mapped[list[str] | None]
    next_at: Mapped[datetime]
    job_id: Mapped[int]
    # How far (ns) each channel has been gone through, as the readings stood at that revision.
    done_until: Mapped[dict[str, int]] = mapped_column(JSON_VALUE)
    seen_revision: Mapped[int]


class ServiceRetention(Base):
    """At most one row."""

    __tablename__ = "service_retention"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    # An `Ages`.
    ages: Mapped[Json]
