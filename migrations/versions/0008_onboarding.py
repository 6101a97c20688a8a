"""Channels' roles and groups, and bridges that are set up from their profile"""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("channels", sa.Column("role", sa.Text()))
    op.add_column("channels", sa.Column("group", sa.Text()))
    op.create_table(
        "onboardings",
        sa.Column("bridge", sa.Text(), nullable=False),
        sa.Column("order", sa.JSON(), nullable=False),
        sa.Column("outcome", sa.JSON(), nullable=False),
        sa.Column("models", sa.JSON(), nullable=False),
        sa.Column("offer_at", INTEGER),
        sa.Column("ready_at", INTEGER),
        sa.Column("seen_reading", INTEGER, nullable=False),
        sa.Column("seen_revision", INTEGER, nullable=False),
        sa.Column("seen_channels_revision", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(
            ["bridge"], ["bridges.id"], name=op.f("fk_onboardings_bridge"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("bridge", name=op.f("pk_onboardings")),
    )
    op.create_index(op.f("ix_onboardings_offer_at"), "onboardings", ["offer_at"])
    op.create_index(op.f("ix_onboardings_ready_at"), "onboardings", ["ready_at"])
