import time
from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import delete

from app.access.guards import Admin, Engineer, Reader
from app.bridges.service import get_bridge
from app.core.bulk import upsert
from app.core.http import Db, PathName, PathNumber
from app.jobs.routes import ROOM_FOR_A_JOB
from app.models.service import get_model
from app.readings import channels
from app.retention import readings, records
from app.retention.schemas import Ages, RetentionIn, RetentionOut, ServiceRetentionOut
from app.retention.tables import BridgeRetention, ServiceRetention

router = APIRouter(tags=["retention"])
DryRun = Annotated[bool, Query(description="Say what would go, and change nothing")]
# What is left after this goes within the hour.
_DELETING_SECONDS = 20


@router.get("/bridges/{bridge}/retention")
def get_bridge_retention(bridge: PathName, db: Db, caller: Reader) -> RetentionOut:
    """How long a bridge's high-rate readings are kept, and what has been dropped."""
    with db.read() as session:
        return readings.describe(
            session, get_bridge(session, bridge, caller), session.get(BridgeRetention, bridge)
        )


@router.put("/bridges/{bridge}/retention", dependencies=ROOM_FOR_A_JOB)
def put_bridge_retention(
    bridge: PathName, body: RetentionIn, db: Db, caller: Engineer, dry_run: DryRun = False
) -> RetentionOut:
    """Drop old high-rate readings, now and each day. Their summaries and modes stay. This can't be undone."""
    with db.read() as session:
        row = get_bridge(session, bridge, caller)
        channels.match(channels.all_channels(session, bridge), body.channels or [], "channels")
        described = readings.describe(session, row, body)
    if not dry_run:
        with db.write() as session:
            described.job = readings.set_policy(
                session, get_bridge(session, bridge, caller, lock=True), body, caller
            )
    return described


@router.delete("/bridges/{bridge}/retention", status_code=204)
def delete_bridge_retention(bridge: PathName, db: Db, caller: Engineer) -> None:
    """Keep every reading from now on."""
    with db.write() as session:
        get_bridge(session, bridge, caller, lock=True)
        session.execute(delete(BridgeRetention).filter_by(bridge=bridge))


@router.get("/retention")
def get_service_retention(db: Db, _: Admin) -> ServiceRetentionOut:
    """How long jobs, forecasts, versions, the change log and the audit trail are kept."""
    with db.read() as session:
        return records.describe(session, records.stated_ages(session))


@router.put("/retention")
def put_service_retention(body: Ages, db: Db, _: Admin, dry_run: DryRun = False) -> ServiceRetentionOut:
    """Delete what is older, now and each hour. An age that isn't sent stays as it is."""
    with db.read() as session:
        ages = records.stated_ages(session).model_copy(update=body.model_dump(exclude_unset=True))
        described = records.describe(session, ages)
    if not dry_run:
        with db.write() as session:
            upsert(session, ServiceRetention, [{"id": 1, "ages": ages.model_dump()}])
        deadline = time.monotonic() + _DELETING_SECONDS
        while time.monotonic() < deadline and records.delete_some_old(db):
            pass
    return described


@router.delete("/models/{model}/versions/{version}", status_code=204, tags=["models"])
def delete_version(model: PathName, version: PathNumber, db: Db, caller: Engineer) -> None:
    """Remove a version that isn't live, and that no open alarm rests on."""
    with db.write() as session:
        records.delete_version(session, get_model(session, model, caller, lock=True), version)
