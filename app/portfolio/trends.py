"""Where each watched response stands, as the scorer last saw it."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.analysis.detection.trends import Trend
from app.bridges.tables import Bridge
from app.models.loading import LoadedVersions
from app.portfolio.schemas import TrendOut
from app.predictions.tables import StoredVerdict
from app.predictions.verdicts import live_judges


def bridge_trends(session: Session, bridge: Bridge, versions: LoadedVersions) -> list[TrendOut]:
    trends = []
    for judge in live_judges(session, bridge.id, versions):
        stated = judge.described.tolerances
        own = select(StoredVerdict.trends).filter_by(model=judge.model, version=judge.number)
        stored, units = session.scalar(own) or {}, judge.units()
        for target in judge.monitor.targets:
            name = target.name
            out = TrendOut(
                channel=name,
                model=judge.model,
                version=judge.number,
                unit=units[name],
                baseline_at=max([judge.monitor.trained_until, *target.baseline.accepted_times]),
                tolerance=stated.get(name, target.wander.tolerance),
                is_default_tolerance=name not in stated,
            )
            trends.append(out.showing(Trend.model_validate(stored[name])) if name in stored else out)
    return trends
