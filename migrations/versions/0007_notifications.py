"""Notifications: their recipients, what each is owed, and the tries"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_TIME = sa.DateTime(timezone=True)
_JSON = sa.JSON(none_as_null=True)


def _recipient() -> sa.Column[int]:
    key = sa.ForeignKey("notifications.id", ondelete="CASCADE")
    return sa.Column("notification_id", _NUMBER, key, nullable=False)


def upgrade() -> None:
    op.create_table(
        "notifications",
        sa.Column("id", _NUMBER, primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("bridges", _JSON),
        sa.Column("severity", sa.Text(), nullable=False),
        sa.Column("kinds", _JSON),
        sa.Column("unacknowledged_for", sa.Text()),
        sa.Column("remind_every", sa.Text()),
        sa.Column("tells_of_end", sa.Boolean(), nullable=False),
        sa.Column("monthly_report", sa.Text()),
        sa.Column("reports_at", _TIME),
        sa.Column("is_enabled", sa.Boolean(), server_default=sa.true(), nullable=False),
        sa.Column("position", _NUMBER, nullable=False),
        sa.Column("failures", _NUMBER, nullable=False),
        sa.Column("next_try_at", _TIME, nullable=False),
        sa.Column("created_at", _TIME, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "notices",
        sa.Column("id", _NUMBER, primary_key=True),
        _recipient(),
        sa.Column("bridge", sa.Text()),
        sa.Column("incident", _NUMBER),
        sa.Column("month", sa.Text()),
        sa.Column("due_at", _TIME),
        sa.Column("told_severity", sa.Text()),
        sa.Column("told_at", _TIME),
        sa.Column("refusals", _NUMBER, nullable=False),
        sa.UniqueConstraint("notification_id", "incident"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_notices_notification_id_due_at", "notices", ["notification_id", "due_at"])
    op.create_table(
        "notification_deliveries",
        sa.Column("id", _NUMBER, primary_key=True),
        _recipient(),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("bridge", sa.Text()),
        sa.Column("incident", _NUMBER),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("at", _TIME, nullable=False),
        sa.Column("status", _NUMBER),
        sa.Column("error", sa.Text()),
        sqlite_autoincrement=True,
    )
    for column in ("at", "notification_id"):
        op.create_index(f"ix_notification_deliveries_{column}", "notification_deliveries", [column])
