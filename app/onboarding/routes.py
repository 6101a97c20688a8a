from fastapi import APIRouter, Response

from app.access.guards import Engineer, Reader
from app.bridges.service import get_bridge
from app.core.errors import NotFound
from app.core.http import Db, PathName
from app.core.times import Range, TimeRange
from app.jobs.routes import ROOM_FOR_A_JOB
from app.jobs.schemas import JobOut
from app.onboarding.rounds import request_watch
from app.onboarding.schemas import Order, WatchIn, WatchOut
from app.onboarding.tables import Onboarding

router = APIRouter(prefix="/bridges/{bridge}/watch", tags=["monitoring"])


@router.post("", status_code=202, dependencies=ROOM_FOR_A_JOB)
def watch_bridge(
    bridge: PathName, query: Range, db: Db, caller: Engineer, response: Response, body: WatchIn | None = None
) -> JobOut:
    """Profile the bridge, train on a sound period, and go live; with too little data, once there is enough.

    The period may be given in the body or in the query. The job's result is what GET gives.
    """
    period = TimeRange(**vars(query) | (body.model_dump(exclude_none=True) if body else {}))
    with db.write() as session:
        start, end = period.resolve(get_bridge(session, bridge, caller, lock=True).timezone)
        job = JobOut.model_validate(request_watch(session, bridge, Order(start=start, end=end), caller))
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return job


@router.get("")
def get_watch(bridge: PathName, db: Db, caller: Reader) -> WatchOut:
    """What the last such job put live, what waits, and what it left out."""
    with db.read() as session:
        if onboarding := session.get(Onboarding, get_bridge(session, bridge, caller).id):
            return WatchOut.model_validate(onboarding.outcome)
    raise NotFound(f"Bridge '{bridge}' has not been set up in this way. POST to this address does that.")


@router.delete("", status_code=204)
def end_automatic_training(bridge: PathName, db: Db, caller: Engineer) -> None:
    """Train nothing more unasked. Live models stay live."""
    with db.write() as session:
        if onboarding := session.get(Onboarding, get_bridge(session, bridge, caller, lock=True).id):
            onboarding.ready_at = onboarding.offer_at = None
            onboarding.models = dict.fromkeys(onboarding.models)
