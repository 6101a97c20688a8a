"""Small appends are held as rows, and one touch stands for those that were swept away"""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

_BIG = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_EARLIEST, _LATEST = -(2**62), 2**63 - 2**58


def upgrade() -> None:
    op.add_column("bridges", sa.Column("cut_revision", _BIG, nullable=False, server_default="0"))
    op.add_column(
        "bridges", sa.Column("is_measured", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.execute("UPDATE bridges SET is_measured = true WHERE revision > 0")
    op.drop_index("ix_bridges_revision", "bridges")
    op.create_index("ix_bridges_is_measured", "bridges", ["is_measured"])
    op.create_table(
        "held_appends",
        sa.Column("bridge", sa.Text(), sa.ForeignKey("bridges.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("slot", _BIG, primary_key=True),
        sa.Column("revision", _BIG, nullable=False),
        sa.Column("dataset_id", _BIG, nullable=False),
        sa.Column("start", _BIG, nullable=False),
        sa.Column("end", _BIG, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("channels", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        # A row's next version must fit on its page, or only a vacuum frees the old one.
        op.execute("ALTER TABLE held_appends SET (fillfactor = 80)")
    op.execute(
        f"""
        INSERT INTO touches (bridge, revision, start, "end", at)
        SELECT id, swept, {_EARLIEST}, {_LATEST}, created_at FROM (
            SELECT id, created_at,
                coalesce((SELECT min(revision) - 1 FROM touches WHERE bridge = bridges.id), revision) AS swept
            FROM bridges WHERE revision > 0
        ) AS measured WHERE swept > 0
        """
    )
