from datetime import datetime

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.core.database import NEVER_REUSE_IDS, Base
from app.integrations.tables import Subscriber, Try


class Notification(Subscriber):
    """Who is told of what, and by which service."""

    __tablename__ = "notifications"
    __table_args__ = NEVER_REUSE_IDS

    name: Mapped[str]
    # Holds passwords and tokens.
    url: Mapped[str]
    service: Mapped[str]
    # Where the API was called to make this. Links lead there unless a public address is set.
    origin: Mapped[str]
    severity: Mapped[str]
    kinds: Mapped[list[str] | None]
    unacknowledged_for: Mapped[str | None]
    remind_every: Mapped[str | None]
    tells_of_end: Mapped[bool]
    monthly_report: Mapped[str | None]
    # When the next month's reports are to be queued.
    reports_at: Mapped[datetime | None]


class Notice(Base):
    """An incident that a recipient is kept informed of until it ends, or a report that is owed to one."""

    __tablename__ = "notices"
    __table_args__ = (
        UniqueConstraint("notification_id", "incident"),
        Index(None, "notification_id", "due_at"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    notification_id: Mapped[int] = mapped_column(ForeignKey("notifications.id", ondelete="CASCADE"))
    # No foreign keys, so that a sender never waits for a bridge's lock. The sender drops what is gone.
    bridge: Mapped[str | None]
    incident: Mapped[int | None]
    # A report's, as 2024-03.
    month: Mapped[str | None]
    # When to see whether there is something to say.
    due_at: Mapped[datetime | None]
    told_severity: Mapped[str | None]
    told_at: Mapped[datetime | None]
    # How often the service has turned this very message down. Those with fewer go first.
    refusals: Mapped[int] = mapped_column(default=0)


class NotificationDelivery(Try):
    __tablename__ = "notification_deliveries"
    __table_args__ = NEVER_REUSE_IDS

    notification_id: Mapped[int] = mapped_column(
        ForeignKey("notifications.id", ondelete="CASCADE"), index=True
    )
    bridge: Mapped[str | None]
    incident: Mapped[int | None]
    title: Mapped[str]
