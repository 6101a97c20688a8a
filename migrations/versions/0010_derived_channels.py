"""Channels that a formula computes from others"""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_BIG = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_IS_PENDING = sa.text("pending IS NOT NULL")


def upgrade() -> None:
    op.add_column(
        "bridges", sa.Column("has_derived_channels", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.create_table(
        "derived_channels",
        sa.Column("bridge", sa.Text(), sa.ForeignKey("bridges.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("formula", sa.Text(), nullable=False),
        sa.Column("within", sa.Text()),
        sa.Column("timezone", sa.Text()),
        sa.Column("sources", sa.JSON(), nullable=False),
        sa.Column("gaps", sa.JSON(), nullable=False),
        sa.Column("references", sa.JSON(), nullable=False),
        sa.Column("dataset_id", _BIG, nullable=False),
        sa.Column("pending", sa.JSON()),
        sa.Column("defined_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_index(
        "ix_derived_channels_pending",
        "derived_channels",
        ["bridge"],
        sqlite_where=_IS_PENDING,
        postgresql_where=_IS_PENDING,
    )
