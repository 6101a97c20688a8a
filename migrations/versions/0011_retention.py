"""How long readings and the service's own records are kept"""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

_BIG = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "bridge_retentions",
        sa.Column("bridge", sa.Text(), sa.ForeignKey("bridges.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("raw_readings", sa.Text(), nullable=False),
        sa.Column("channels", sa.JSON()),
        sa.Column("next_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("job_id", _BIG, nullable=False),
        sa.Column("done_until", sa.JSON(), nullable=False),
        sa.Column("seen_revision", _BIG, nullable=False),
    )
    op.create_table(
        "service_retention",
        sa.Column("id", _BIG, primary_key=True, autoincrement=False),
        sa.Column("ages", sa.JSON(), nullable=False),
    )
    op.create_table(
        "forgotten_changes",
        sa.Column("position", _BIG, primary_key=True, autoincrement=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("bridge", sa.Text()),
    )
