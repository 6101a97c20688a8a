from datetime import datetime

from sqlalchemy import ForeignKey, Index, false
from sqlalchemy.orm import Mapped, mapped_column

from app.core.database import NEVER_REUSE_IDS, Base, Json, now


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (Index(None, "requester", "kind", "started_at"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    bridge: Mapped[str | None] = mapped_column(ForeignKey("bridges.id", ondelete="CASCADE"), index=True)
    # Only the handler of its kind knows the shape of this, and of the result.
    payload: Mapped[Json]
    requester: Mapped[str] = mapped_column(server_default="")
    # It has once outstayed a worker's spare place, and now waits for an ordinary one.
    is_long: Mapped[bool] = mapped_column(server_default=false())
    status: Mapped[str] = mapped_column(default="queued", index=True)
    progress: Mapped[float] = mapped_column(default=0)
    stage: Mapped[str] = mapped_column(default="waiting for a worker")
    error: Mapped[str | None]
    result: Mapped[Json | None]
    attempts: Mapped[int] = mapped_column(default=0)
    lease_token: Mapped[str | None]
    lease_until: Mapped[datetime | None]
    handed_out_at: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]

    @property
    def model(self) -> str | None:
        return self.payload.get("model")


class Worker(Base):
    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    seen_at: Mapped[datetime]
