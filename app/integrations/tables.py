from datetime import datetime

from sqlalchemy import ForeignKey, true
from sqlalchemy.orm import Mapped, mapped_column

from app.core.database import NEVER_REUSE_IDS, Base, now


class Subscriber(Base):
    """The change log is its outbox: it is given everything after `position`, in order."""

    __abstract__ = True

    id: Mapped[int] = mapped_column(primary_key=True)
    is_enabled: Mapped[bool] = mapped_column(default=True, server_default=true())
    bridges: Mapped[list[str] | None]
    position: Mapped[int]
    failures: Mapped[int] = mapped_column(default=0)
    # Also the end of a sender's turn, by which that sender knows that the turn is still its own.
    next_try_at: Mapped[datetime] = mapped_column(default=now)
    created_at: Mapped[datetime] = mapped_column(default=now)

    def follows(self, bridge: str | None) -> bool:
        return self.bridges is None or bridge in self.bridges

    def start_afresh(self) -> None:
        """Ends any pause, and the turn of a sender that still has the earlier settings."""
        self.failures, self.next_try_at = 0, now()


class Webhook(Subscriber):
    __tablename__ = "webhooks"
    __table_args__ = NEVER_REUSE_IDS

    url: Mapped[str]
    secret: Mapped[str]
    old_secret: Mapped[str | None]
    old_secret_until: Mapped[datetime | None]
    types: Mapped[list[str] | None]

    def secrets_at(self, at: datetime) -> list[str]:
        if self.old_secret and self.old_secret_until and at < self.old_secret_until:
            return [self.secret, self.old_secret]
        return [self.secret]


class Try(Base):
    __abstract__ = True

    id: Mapped[int] = mapped_column(primary_key=True)
    type: Mapped[str]
    at: Mapped[datetime] = mapped_column(default=now, index=True)
    status: Mapped[int | None]
    error: Mapped[str | None]


class Delivery(Try):
    __tablename__ = "deliveries"
    __table_args__ = NEVER_REUSE_IDS

    webhook_id: Mapped[int] = mapped_column(ForeignKey("webhooks.id", ondelete="CASCADE"), index=True)
    position: Mapped[int | None]
