from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.core.database import JSON_VALUE, Base, Json


class Onboarding(Base):
    """A bridge that was asked to be watched. Times are those of its readings, in nanoseconds."""

    __tablename__ = "onboardings"

    bridge: Mapped[str] = mapped_column(ForeignKey("bridges.id", ondelete="CASCADE"), primary_key=True)
    # An `Order`, for the responses that wait; and the last `WatchOut`.
    order: Mapped[Json]
    outcome: Mapped[Json]
    # The models that watching made, each with the reading at which a longer version is due, if one is.
    models: Mapped[dict[str, int | None]] = mapped_column(JSON_VALUE)
    offer_at: Mapped[int | None] = mapped_column(index=True)
    # Null unless something waits. The rest tell what the last look saw.
    ready_at: Mapped[int | None] = mapped_column(index=True)
    seen_reading: Mapped[int]
    seen_revision: Mapped[int]
    seen_channels_revision: Mapped[int]
