"""Each response over a period: beside what its model expected, and where it stood at the end."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.analysis.detection.verdict import judge
from app.arrays import FloatArray
from app.bridges.tables import Bridge
from app.durations import SECOND
from app.models.loading import LoadedVersions
from app.models.service import live_versions
from app.models.tables import Version
from app.monitors.kind import MONITOR
from app.monitors.requests import resolved_range
from app.monitors.schemas import MonitorRequest
from app.period_reports.schemas import Standing
from app.predictions.verdicts import Judge, judging_bytes, pieces


@dataclass(frozen=True)
class Course:
    """One value for each window that starts at `seconds`."""

    standing: Standing
    seconds: FloatArray
    measured: FloatArray
    control: FloatArray
    half_width: FloatArray


def courses(
    session: Session,
    bridge: Bridge,
    versions: LoadedVersions,
    period: tuple[int, int],
    need_memory: Callable[[int], None],
) -> Iterator[Course]:
    for live in live_versions(session, bridge.id):
        version = _of_that_time(session, live, period)
        monitor = versions.with_id(session, MONITOR, version.id)
        yield from _follow(
            Judge.of(session, live.model, version.number, monitor, need_memory), version, *period
        )


def _of_that_time(session: Session, live: Version, period: tuple[int, int]) -> Version:
    """The newest up to the live one that hadn't learned most of the period, and so can tell of it."""
    earlier = select(Version.id, Version.request).where(
        Version.model == live.model, Version.number <= live.number
    )
    for number, request in session.execute(earlier.order_by(Version.number.desc())):
        is_alike = set(live.request["targets"]) <= set(request["targets"])
        if is_alike and resolved_range(MonitorRequest(**request))[1] <= sum(period) // 2:
            return session.get_one(Version, number)
    return live


def _follow(own: Judge, version: Version, start: int, end: int) -> Iterator[Course]:
    monitor, step = own.monitor, own.monitor.step
    start, end = -(-start // step) * step, end // step * step
    if end <= start:
        return
    rows = (end - start) // step
    own.need_memory(
        judging_bytes(monitor, start - monitor.reach * step, end) + 100 * rows * len(monitor.targets)
    )
    episodes, tolerances = own.episodes(end), own.described.tolerances
    columns = {target.name: np.empty((3, rows)) for target in monitor.targets}
    for first, last in pieces(monitor, start, end):
        verdict = judge(monitor, own.grid(first, last), first, episodes, tolerances)
        for name, each in verdict.assessed.items():
            values = np.array([np.where(each.is_code, np.nan, each.measured), each.control, each.half_width])
            columns[name][:, (first - start) // step : (last - start) // step] = values[:, monitor.reach :]
    seconds = (start + step * np.arange(rows)) / SECOND
    for target in monitor.targets:
        name = target.name
        standing = Standing(
            channel=name,
            model=own.model,
            version=own.number,
            fitness=version.results["fitness"][name]["verdict"],
            baseline_at=max(
                [monitor.trained_until, *(at for at in target.baseline.accepted_times if at <= end)]
            ),
            tolerance=tolerances.get(name, target.wander.tolerance),
        )
        trend = verdict.trend(name)
        if trend and trend.time >= max(start, monitor.trained_until):
            standing = Standing.model_validate(dict(standing) | dict(trend))
        yield Course(standing, seconds, *columns[name])
