from datetime import datetime

from sqlalchemy import JSON, Dialect, ForeignKey, TypeDecorator, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.budgets.schemas import ForecastOut
from app.core.database import JSON_VALUE, NEVER_REUSE_IDS, Base, Json, now


class _Summary(TypeDecorator[ForecastOut]):
    impl = JSON(none_as_null=True)
    cache_ok = True

    def process_bind_param(self, value: ForecastOut | None, dialect: Dialect) -> Json | None:
        return value.model_dump(mode="json") if isinstance(value, ForecastOut) else value

    def process_result_value(self, value: Json | None, dialect: Dialect) -> ForecastOut | None:
        return ForecastOut.model_validate(value) if value else None


class Forecast(Base):
    __tablename__ = "forecasts"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    summary: Mapped[ForecastOut] = mapped_column(_Summary)
    # Those whose plan an adoption replaces.
    bridges: Mapped[list[str]] = mapped_column(deferred=True)
    # Parquet: every scenario's works, and their costs by bridge and year.
    works: Mapped[bytes] = mapped_column(deferred=True)
    costs: Mapped[bytes] = mapped_column(deferred=True)


class PlannedWork(Base):
    """A work of the scenario that was last adopted for its bridge."""

    __tablename__ = "planned_works"
    __table_args__ = (UniqueConstraint("bridge", "year"),)

    position: Mapped[int] = mapped_column(primary_key=True)
    bridge: Mapped[str] = mapped_column(ForeignKey("bridges.id", ondelete="CASCADE"))
    forecast: Mapped[int] = mapped_column(ForeignKey("forecasts.id", ondelete="CASCADE"), index=True)
    scenario: Mapped[str]
    year: Mapped[int]
    treatment: Mapped[str | None]
    probability: Mapped[float]
    cost: Mapped[float]
    currency: Mapped[str]
    # Whether it is its bridge's first.
    is_next: Mapped[bool] = mapped_column(default=True)


class Adoption(Base):
    __tablename__ = "adoptions"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    forecast: Mapped[int] = mapped_column(ForeignKey("forecasts.id", ondelete="CASCADE"), index=True)
    scenario: Mapped[str]
    adopted_at: Mapped[datetime] = mapped_column(default=now)
    # The works that it replaced, as `PlannedWorkOut` has them.
    replaced: Mapped[list[Json]] = mapped_column(JSON_VALUE, deferred=True)
