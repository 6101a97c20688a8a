"""How bridges are doing. What is stale, unwatched or not yet judged is never normal."""

import time
from collections import defaultdict

from sqlalchemy import ColumnElement, or_, select
from sqlalchemy.orm import Session

from app.bridges.tables import Bridge, Touch
from app.budgets.schemas import PlannedWorkOut
from app.budgets.tables import PlannedWork
from app.core.times import MINUTE, to_datetime
from app.monitoring.schemas import AlarmOut, Behaviour, BridgeStatus, BridgeSummary
from app.monitoring.scoring import stale_after
from app.monitoring.tables import Alarm, Watch
from app.readings import channels
from app.readings.tables import Channel
from app.registry.tables import Model, Version

_IS_CURRENT = or_(Alarm.ended_at.is_(None), Alarm.state != "cleared")
_HAS_LIMITS = or_(Channel.warning.is_not(None), Channel.alarm.is_not(None))
_LONGEST_LAG = MINUTE


def summaries(session: Session, which: ColumnElement[bool]) -> list[BridgeSummary]:
    """In three queries, however many bridges `which` picks."""
    alarms = defaultdict(list)
    for alarm in session.scalars(select(Alarm).join(Bridge).where(which, _IS_CURRENT)):
        alarms[alarm.bridge].append(alarm)
    limited = set(
        session.scalars(select(Channel.bridge).join(Bridge).where(which, Channel.is_described, _HAS_LIMITS))
    )
    first_unseen = (Touch.bridge == Bridge.id) & (Touch.revision == Watch.seen_revision + 1)
    query = select(Bridge.id, Bridge.name, Bridge.stale_after, Watch, PlannedWork, Touch.at).select_from(
        Bridge
    )
    query = query.outerjoin(Watch).outerjoin(PlannedWork).outerjoin(Touch, first_unseen).where(which)
    clock, result = time.time_ns(), []
    for bridge, name, stated, watch, work, unseen_since in session.execute(query):
        judged = [
            (until, model["step"])
            for model in (watch.judged.values() if watch else ())
            for until in model["until"].values()
        ]
        latest, oldest = watch.latest_reading if watch else None, clock - stale_after(stated)
        going_on = [alarm for alarm in alarms.get(bridge, ()) if alarm.ended_at is None]
        abnormal = [alarm for alarm in going_on if alarm.kind in ("structural", "threshold")]
        behaviour: Behaviour = "unknown"
        if abnormal:
            worst = min(abnormal, key=lambda alarm: alarm.severity != "critical")
            behaviour, need, reason = "abnormal", 4 + (worst.severity == "critical"), worst.why["summary"]
        elif not judged and bridge not in limited:
            need, reason = 0, "No live model or limit watches it."
        elif unseen_since and unseen_since < to_datetime(clock - _LONGEST_LAG):
            need, reason = 3, "New readings are waiting to be judged; no scorer seems to be running."
        elif latest is None or latest < oldest:
            need, reason = 3, "Its readings have stopped."
        elif any(until + step < oldest for until, step in judged):
            need, reason = 1, "A target can't be judged: its measurements or its inputs are missing."
        else:
            behaviour, need, reason = "normal", 0, "Every watched channel is within its limits."
        result.append(
            BridgeSummary(
                bridge=bridge,
                name=name,
                behaviour=behaviour,
                reason=reason,
                need=max(need, 2 * any(alarm.kind == "sensor" for alarm in going_on)),
                judged_until=min(judged)[0] if judged else latest if bridge in limited else None,
                latest_reading=latest,
                open_alarm_count=sum(alarm.state != "cleared" for alarm in alarms.get(bridge, ())),
                planned_work=PlannedWorkOut.model_validate(work) if work else None,
            )
        )
    return result


def by_need(summary: BridgeSummary) -> tuple[int, int, int, str]:
    return (
        -summary.need,
        -summary.open_alarm_count,
        summary.planned_work.year if summary.planned_work else 9999,
        summary.bridge,
    )


def bridge_status(session: Session, bridge: str) -> BridgeStatus:
    (summary,) = summaries(session, Bridge.id == bridge)
    is_live = (Version.model == Model.name) & (Version.number == Model.live_version)
    versions = session.scalars(select(Version).join(Model, is_live).where(Model.bridge == bridge)).all()
    known = channels.all_channels(session, bridge)
    watched = {name for version in versions for name in version.request["targets"]}
    watched |= {name for name, channel in known.items() if channel.warning or channel.alarm}
    inputs = {
        name
        for version in versions
        for role in ("temperatures", "traffic", "extra_inputs")
        for name in version.request[role]
    }
    open_alarms = select(Alarm).where(Alarm.bridge == bridge, Alarm.state != "cleared").order_by(Alarm.id)
    return BridgeStatus(
        **dict(summary),
        watched=[name for name in known if name in watched],
        inputs=[name for name in known if name in inputs],
        unwatched=[name for name in known if name not in watched | inputs],
        open_alarms=[AlarmOut.model_validate(alarm) for alarm in session.scalars(open_alarms)],
        training_findings=[
            f for version in versions for f in version.results["findings"] if f["kind"] in ("step", "trend")
        ],
    )
