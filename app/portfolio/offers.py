"""Candidates that have proved better than the live version."""

from collections.abc import Sequence
from statistics import median

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.models.tables import Version
from app.monitors.requests import resolved_range
from app.monitors.schemas import MonitorRequest
from app.portfolio.schemas import Offer
from app.reports.wording import lasting


def better_versions(session: Session, live: Sequence[Version]) -> list[Offer]:
    offers = []
    for version in live:
        later = select(Version).where(Version.model == version.model, Version.number > version.number)
        newest = session.scalar(later.order_by(Version.number.desc()).limit(1))
        if newest is None:
            continue
        compared = [each for each in newest.results["against"].values() if each["version"] == version.number]
        ratios = [each["rmse"] / each["its_rmse"] for each in compared if each["its_rmse"]]
        if ratios and median(ratios) < 1:
            summary = (
                f"Version {newest.number} has learned {_length(newest)}, and the live one "
                f"{_length(version)}. On rows that neither had seen, its error is typically "
                f"{1 - median(ratios):.0%} smaller."
            )
            offers.append(
                Offer(model=version.model, version=newest.number, error_ratio=median(ratios), summary=summary)
            )
    return offers


def _length(version: Version) -> str:
    start, end = resolved_range(MonitorRequest(**version.request))
    return lasting(end - start)
