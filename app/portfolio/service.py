"""How bridges are doing. What is stale, unwatched or not yet judged is never normal."""

import time
from collections import defaultdict
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Row, func, or_, select
from sqlalchemy.orm import Session

from app.alarms.examining import DEFAULT_STALE_AFTER
from app.alarms.incidents import in_tolerances, weight
from app.alarms.observations import failure_of
from app.alarms.schemas import AlarmOut
from app.alarms.scoring import is_being_judged, longest_wait
from app.alarms.tables import Alarm, JudgedModel, Watch
from app.bridges.service import first_changed_at
from app.bridges.tables import Bridge, Rescoring
from app.budgets.schemas import PlannedWorkOut
from app.budgets.tables import PlannedWork
from app.core.database import is_sqlite, now
from app.models.service import live_versions
from app.monitors.schemas import MonitorRequest
from app.portfolio.offers import better_versions
from app.portfolio.schemas import Behaviour, BridgeStatus, BridgeSummary, TargetFitness, WorstChange
from app.readings import channels
from app.readings.tables import Channel

_NEVER = 9999
_CURRENT_ALARMS = select(Alarm).join(Bridge).where(or_(Alarm.ended_at.is_(None), Alarm.state != "cleared"))
_LIMITED_CHANNELS = (
    select(Channel.bridge, Channel.name)
    .join(Bridge)
    .where(Channel.is_described, or_(Channel.warning.is_not(None), Channel.alarm.is_not(None)))
)
_RESCORING_SINCE = select(func.min(Rescoring.at)).where(Rescoring.bridge == Bridge.id).scalar_subquery()
_WATCHES = (
    select(Bridge.id, Bridge.name, Watch.stale_after, Watch.judged, Watch.latest_reading, PlannedWork)
    .add_columns(Bridge.timezone)
    .add_columns(first_changed_at(Watch.seen_revision).label("unseen_since"))
    .add_columns(_RESCORING_SINCE.label("rescoring_since"), Watch.due_at)
    .select_from(Bridge)
    .outerjoin(Watch)
    .outerjoin(PlannedWork, (PlannedWork.bridge == Bridge.id) & PlannedWork.is_next)
)


def _summaries(
    session: Session, which: ColumnElement[bool], ranks: slice | None = None
) -> list[BridgeSummary]:
    """In four queries, however many bridges `which` picks. `ranks` takes some, in order of planned work."""
    alarms = defaultdict(list)
    for alarm in session.scalars(_CURRENT_ALARMS.where(which).order_by(Alarm.id)):
        alarms[alarm.bridge].append(alarm)
    limited = defaultdict(set)
    for bridge, name in session.execute(_LIMITED_CHANNELS.where(which)):
        limited[bridge].add(name)
    query = _WATCHES.where(which)
    if ranks:
        # By code point, as Python sorts.
        by_id = Bridge.id.collate("BINARY" if is_sqlite(session) else "C")
        query = query.order_by(func.coalesce(PlannedWork.year, _NEVER), by_id).slice(ranks.start, ranks.stop)
    overdue = now() - longest_wait(session)
    return [
        _summary(row, alarms.get(row.id, []), limited.get(row.id, set()), overdue)
        for row in session.connection().execute(query)
    ]


def _summary(
    row: Row[*tuple[Any, ...]], alarms: list[Alarm], limited: set[str], overdue: datetime
) -> BridgeSummary:
    models: list[JudgedModel] = list((row.judged or {}).values())
    judged_until = min((until for model in models for until in model["until"].values()), default=None)
    going_on = [alarm for alarm in alarms if alarm.ended_at is None]
    changes = [alarm for alarm in going_on if alarm.kind in ("structural", "threshold")]
    worst = max(changes, key=weight, default=None)
    failed = [alarm for alarm in going_on if alarm.kind == "sensor"]

    behaviour: Behaviour
    if worst:
        behaviour, need, reason = "abnormal", 4 + (worst.severity == "critical"), worst.summary
    elif doubt := _doubt(row, models, limited, failed, overdue):
        behaviour, (need, reason) = "unknown", doubt
    else:
        behaviour, need, reason = "normal", 0, "No watched channel has changed, or crossed a stated limit."
    return BridgeSummary(
        bridge=row.id,
        name=row.name,
        timezone=row.timezone,
        behaviour=behaviour,
        reason=reason,
        need=max(need, 2 * any(alarm.shelved_until is None for alarm in failed)),
        judged_until=judged_until or (row.latest_reading if limited else None),
        latest_reading=row.latest_reading,
        open_alarm_count=sum(alarm.state != "cleared" and alarm.shelved_until is None for alarm in alarms),
        worst_change=WorstChange.model_validate(worst) if worst else None,
        planned_work=PlannedWorkOut.model_validate(row) if row.forecast else None,
    )


def _doubt(
    row: Row[*tuple[Any, ...]],
    models: list[JudgedModel],
    limited: set[str],
    failed: list[Alarm],
    overdue: datetime,
) -> tuple[int, str] | None:
    """Why a bridge on which nothing rings still can't be called normal, and the need that comes of it."""
    if not models and not limited:
        return 0, "No live model or limit watches it."
    clock, stale_after = time.time_ns(), row.stale_after or DEFAULT_STALE_AFTER
    if any(at and at < overdue for at in (row.unseen_since, row.rescoring_since, row.due_at)):
        return 3, "New readings are waiting to be judged; no scorer seems to be running."
    if row.latest_reading is None or row.latest_reading < clock - stale_after:
        return 3, "Its readings have stopped."
    watched = limited.union(*(model["until"] for model in models))
    for alarm in failed:
        if alarm.channel in watched and failure_of(alarm.subject) != "erratic":
            return 1, f"A watched channel can't be judged. {alarm.summary}"
    for model in models:
        if model["doubts"]:
            return 3, model["doubts"][0]
        for name, until in model["until"].items():
            if until + model["step"] < clock - max(stale_after, model["patience"][name]):
                return 1, f"{name} can't be judged: its measurements or its inputs are missing."
    return None


def _by_need(summary: BridgeSummary) -> tuple[int, float, int, int, str]:
    year = summary.planned_work.year if summary.planned_work else _NEVER
    worst = summary.worst_change
    change = in_tolerances(worst.size, worst.tolerance) if worst else 0
    return -summary.need, -change, -summary.open_alarm_count, year, summary.bridge


def ranked(session: Session, which: ColumnElement[bool], start: int, end: int) -> list[BridgeSummary]:
    """The bridges from rank `start` to before `end`."""
    # Most bridges have no sensors, and so no need or alarm: the database can rank those by itself.
    measured = _summaries(session, which & Bridge.is_measured)
    passed = max(start - len(measured), 0)
    others = _summaries(session, which & (Bridge.revision == 0), slice(passed, end))
    return sorted(measured + others, key=_by_need)[start - passed : end - passed]


def bridge_status(session: Session, bridge: str) -> BridgeStatus:
    (summary,) = _summaries(session, Bridge.id == bridge)
    versions = live_versions(session, bridge)
    known = channels.all_channels(session, bridge)
    watched = {name for version in versions for name in version.request["targets"]}
    watched |= {name for name, channel in known.items() if channel.warning or channel.alarm}
    inputs = {name for version in versions for name in MonitorRequest(**version.request).roles.inputs}
    open_alarms = select(Alarm).where(Alarm.bridge == bridge, Alarm.state != "cleared").order_by(Alarm.id)
    return BridgeStatus(
        **dict(summary),
        watched=[name for name in known if name in watched],
        inputs=[name for name in known if name in inputs],
        unwatched=[name for name in known if name not in watched | inputs],
        fitness=[
            TargetFitness(channel=name, model=version.model, **fitness)
            for version in versions
            for name, fitness in version.results["fitness"].items()
        ],
        is_being_judged=is_being_judged(session, bridge),
        offers=better_versions(session, versions),
        open_alarms=[AlarmOut.model_validate(alarm) for alarm in session.scalars(open_alarms)],
        training_findings=[
            f for version in versions for f in version.results["findings"] if f["kind"] in ("step", "trend")
        ],
    )
