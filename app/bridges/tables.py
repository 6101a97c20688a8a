from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from app.core.database import Base, Json, now


class Bridge(Base):
    __tablename__ = "bridges"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str | None]
    timezone: Mapped[str | None]
    owner: Mapped[str | None]
    structure_type: Mapped[str | None]
    in_service: Mapped[bool] = mapped_column(default=True)
    deck_area_m2: Mapped[float | None]
    year_built: Mapped[int | None]
    length_m: Mapped[float | None]
    span_m: Mapped[float | None]
    location: Mapped[str | None]
    highway_grade: Mapped[str | None]
    superstructure: Mapped[str | None]
    import_settings: Mapped[Json | None]
    # Counts the changes to this bridge's readings. Of two values for one instant, the higher one wins.
    revision: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[datetime] = mapped_column(default=now)
