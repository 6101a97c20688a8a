"""Several planned works for one bridge, and adoptions that can be undone"""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_KEPT = "bridge, forecast, scenario, year, probability, cost, currency"


def _reference(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=name, ondelete="CASCADE")


def upgrade() -> None:
    op.execute("CREATE TABLE next_works AS SELECT * FROM planned_works")
    op.drop_table("planned_works")
    op.create_table(
        "planned_works",
        sa.Column("position", INTEGER, nullable=False),
        sa.Column("bridge", sa.Text(), nullable=False),
        sa.Column("forecast", INTEGER, nullable=False),
        sa.Column("scenario", sa.Text(), nullable=False),
        sa.Column("year", INTEGER, nullable=False),
        sa.Column("treatment", sa.Text()),
        sa.Column("probability", sa.Double(), nullable=False),
        sa.Column("cost", sa.Double(), nullable=False),
        sa.Column("currency", sa.Text(), nullable=False),
        sa.Column("is_next", sa.Boolean(), nullable=False),
        _reference("planned_works", "bridge", "bridges"),
        _reference("planned_works", "forecast", "forecasts"),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_planned_works")),
        sa.UniqueConstraint("bridge", "year", name=op.f("uq_planned_works_bridge_year")),
    )
    op.create_index(op.f("ix_planned_works_forecast"), "planned_works", ["forecast"])
    op.execute(
        f"INSERT INTO planned_works ({_KEPT}, is_next) SELECT {_KEPT}, TRUE FROM next_works ORDER BY bridge"
    )
    op.drop_table("next_works")

    op.create_table(
        "adoptions",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("forecast", INTEGER, nullable=False),
        sa.Column("scenario", sa.Text(), nullable=False),
        sa.Column("adopted_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("replaced", sa.JSON(), nullable=False),
        _reference("adoptions", "forecast", "forecasts"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_adoptions")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_adoptions_forecast"), "adoptions", ["forecast"])
    # What a stored plan replaced is unknown, so undoing it leaves its bridges without one.
    op.execute(
        "INSERT INTO adoptions (forecast, scenario, adopted_at, replaced) "
        "SELECT forecast, scenario, created_at, '[]' FROM forecasts "
        "JOIN (SELECT DISTINCT forecast, scenario FROM planned_works) AS adopted ON forecast = id ORDER BY id"
    )
