"""The models and formulas that read an analysis's channels, whose meaning must not change under them."""

from collections.abc import Iterable

from sqlalchemy.orm import Session

from app.core.errors import Conflict
from app.models.service import channels_read
from app.readings.lineage import Lineage


def models_reading(session: Session, bridge: str, analysis: str, *, only_live: bool) -> dict[str, str]:
    """A model's name for each channel of the analysis that one has as a target or an input."""
    readers: dict[str, str] = {}
    for model, names in channels_read(session, bridge, only_live=only_live).items():
        for channel in names:
            if channel.startswith(f"{analysis}."):
                readers.setdefault(channel, model)
    return readers


def refuse_losing_sources(session: Session, bridge: str, lost: Iterable[str]) -> None:
    if reading := Lineage.of(session, bridge).formula_reading(lost):
        raise Conflict(
            f"The derived channel '{reading[0]}' reads '{reading[1]}', which the analysis would no longer "
            "give. Change or delete that channel first."
        )
