from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import select

from app.access.guards import Engineer, Reader
from app.bridges.service import get_bridge
from app.bridges.tables import Bridge
from app.core.database import now
from app.core.errors import Invalid, NotFound
from app.core.http import Db, Name, PathName, PathNumber
from app.core.paging import Page, Paging
from app.monitoring import alarms, status
from app.monitoring.retraining import period
from app.monitoring.schemas import (
    Acknowledgement,
    AlarmDetail,
    AlarmKind,
    AlarmOut,
    AlarmState,
    BridgeStatus,
    BridgeSummary,
    Resolution,
    ScheduleIn,
    ScheduleOut,
)
from app.monitoring.tables import Alarm, Schedule
from app.registry.service import get_model

router = APIRouter(tags=["monitoring"])


@router.get("/alarms")
def list_alarms(
    db: Db,
    caller: Reader,
    paging: Paging,
    bridge: Name | None = None,
    state: AlarmState | None = None,
    kind: AlarmKind | None = None,
) -> Page[AlarmOut]:
    """Alarms in the order in which they were raised."""
    wanted = {
        name: value for name, value in {"bridge": bridge, "state": state, "kind": kind}.items() if value
    }
    with db.read() as session:
        return paging.page(
            session, select(Alarm).where(caller.scope(Alarm.bridge)).filter_by(**wanted), Alarm.id, AlarmOut
        )


@router.get("/alarms/{alarm_id}")
def get_alarm(alarm_id: PathNumber, db: Db, caller: Reader) -> AlarmDetail:
    """Why it rang, and what has happened to it since."""
    with db.read() as session:
        return alarms.describe(session, alarms.get_alarm(session, alarm_id, caller))


@router.post("/alarms/{alarm_id}/acknowledge")
def acknowledge_alarm(
    alarm_id: PathNumber, db: Db, caller: Engineer, body: Acknowledgement | None = None
) -> AlarmOut:
    """Record that someone has seen this alarm."""
    with db.write() as session:
        return AlarmOut.model_validate(
            alarms.acknowledge(session, alarm_id, caller, body.note if body else None)
        )


@router.post("/alarms/{alarm_id}/resolve")
def resolve_alarm(alarm_id: PathNumber, db: Db, caller: Engineer, body: Resolution | None = None) -> AlarmOut:
    """Clear it with a cause. If its episode goes on, the bridge stays abnormal but doesn't ring again."""
    with db.write() as session:
        return AlarmOut.model_validate(alarms.resolve(session, alarm_id, caller, body or Resolution()))


@router.get("/bridges/{bridge}/status")
def get_bridge_status(bridge: PathName, db: Db, caller: Reader) -> BridgeStatus:
    """Whether the bridge behaves, as far as that is known."""
    with db.read() as session:
        return status.bridge_status(session, get_bridge(session, bridge, caller).id)


@router.get("/portfolio")
def list_portfolio(
    db: Db,
    caller: Reader,
    owner: Name | None = None,
    search: Annotated[Name | None, Query(description="Part of an id or a name")] = None,
    limit: Annotated[int, Query(ge=1, le=100_000)] = 500,
    cursor: Annotated[str, Query(pattern=r"^[0-9]{1,9}$")] = "0",
) -> Page[BridgeSummary]:
    """Bridges ranked by need: alarms first, then the soonest planned work."""
    which = caller.scope(Bridge.id) & (Bridge.owner == owner) if owner else caller.scope(Bridge.id)
    if search:
        which &= Bridge.id.icontains(search, autoescape=True) | Bridge.name.icontains(search, autoescape=True)
    start, end = int(cursor), int(cursor) + limit
    with db.read() as session:
        ranked = status.ranked(session, which, start, end + 1)
    return Page(items=ranked[:limit], next=str(end) if len(ranked) > limit else None)


@router.put("/models/{model}/schedule")
def put_schedule(model: PathName, body: ScheduleIn, db: Db, caller: Engineer) -> ScheduleOut:
    """Retrain the live version's request at this interval. A candidate never goes live by itself."""
    with db.write() as session:
        if get_model(session, model, caller).bridge is None:
            raise Invalid("Only deflection and frequency models are retrained on a schedule.")
        return ScheduleOut.model_validate(
            session.merge(Schedule(model=model, every=body.every, next_at=now() + period(body.every)))
        )


@router.get("/models/{model}/schedule")
def get_schedule(model: PathName, db: Db, caller: Reader) -> ScheduleOut:
    """When it next retrains, and how the last round went."""
    with db.read() as session:
        if schedule := session.get(Schedule, get_model(session, model, caller).name):
            return ScheduleOut.model_validate(schedule)
    raise NotFound(f"Model '{model}' has no schedule. PUT to this address sets one.")


@router.delete("/models/{model}/schedule", status_code=204)
def delete_schedule(model: PathName, db: Db, caller: Engineer) -> None:
    """Stop retraining."""
    with db.write() as session:
        if schedule := session.get(Schedule, get_model(session, model, caller).name):
            session.delete(schedule)
