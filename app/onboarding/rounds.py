"""What follows by itself as a record grows: a first model, and versions that have learned more seasons."""

import logging
from contextlib import suppress

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from app.access.service import Caller
from app.alarms.scoring import IS_BEHIND
from app.alarms.tables import Watch
from app.analysis.profiling.periods import YEAR
from app.bridges.service import lock_bridge
from app.bridges.tables import Bridge
from app.core.database import Database
from app.core.errors import Conflict, NotFound
from app.core.problems import BAD_INPUT
from app.durations import DAY
from app.jobs import service as jobs
from app.jobs.tables import Job
from app.models.tables import Model
from app.models.training import request_training
from app.monitors.kind import MONITOR
from app.monitors.requests import resolved_range
from app.onboarding.drafts import SERVICE
from app.onboarding.schemas import Order
from app.onboarding.tables import Onboarding
from app.readings.tables import Dataset
from app.schedules.next_request import LEAD, next_request
from app.schedules.tables import Schedule

_IS_WATCH_JOB = (Job.kind == "watch") & Job.status.in_(jobs.UNFINISHED)
_BROUGHT_OLDER_READINGS = select(Dataset).where(
    Dataset.bridge == Bridge.id,
    Dataset.revision > Onboarding.seen_revision,
    Dataset.start < Onboarding.seen_reading - DAY,
)
_HAS_NEWS = or_(
    (Bridge.revision > Onboarding.seen_revision) & (Watch.latest_reading >= Onboarding.ready_at),
    _BROUGHT_OLDER_READINGS.exists(),
    Bridge.channels_revision > Onboarding.seen_channels_revision,
)
# Only once the readings have been judged, or an alarm might not be known yet.
_IDLE = (
    select(Onboarding.bridge)
    .join(Bridge)
    .join(Watch)
    .where(~IS_BEHIND, ~select(Job).where(Job.bridge == Bridge.id, _IS_WATCH_JOB).exists())
)
_MAY_BE_READY = _IDLE.where(Onboarding.ready_at.is_not(None), _HAS_NEWS)
# A bridge that isn't watched at all comes before a better version for another.
_HAS_GROWN = _IDLE.where(
    Onboarding.offer_at <= Watch.latest_reading, ~select(Job).where(_IS_WATCH_JOB).exists()
)

log = logging.getLogger(__name__)


def request_watch(session: Session, bridge: str, order: Order, caller: Caller | None = None) -> Job:
    """For a locked bridge. The same order twice is one job."""
    payload = order.model_dump()
    running = session.scalars(select(Job).where(Job.bridge == bridge, _IS_WATCH_JOB)).first()
    if running is None:
        return jobs.enqueue(session, "watch", bridge, payload, caller)
    if running.payload != payload:
        raise Conflict(f"Job {running.id} is setting this bridge up. Wait for it, or cancel it.")
    return running


def offer_due_at(start: int, end: int) -> int | None:
    """The reading with which a training period could be twice as long, or a year; None once it is that."""
    return None if end - start >= YEAR else start + min(2 * (end - start), YEAR) + LEAD


def follow_growing_records(database: Database) -> None:
    for bridge in database.scalars(_MAY_BE_READY):
        with suppress(NotFound), database.write() as session:
            _look_again(session, lock_bridge(session, bridge))
    for bridge in database.scalars(_HAS_GROWN):
        with suppress(NotFound):
            _offer_versions(database, bridge)


def _look_again(session: Session, bridge: Bridge) -> None:
    if not session.scalar(_MAY_BE_READY.where(Onboarding.bridge == bridge.id)):
        return
    waiting = session.get_one(Onboarding, bridge.id)
    request_watch(session, bridge.id, Order.model_validate(waiting.order))
    # Should the job fail, it isn't repeated before there is more to see.
    waiting.ready_at = (session.get_one(Watch, bridge.id).latest_reading or 0) + DAY
    waiting.seen_revision, waiting.seen_channels_revision = bridge.revision, bridge.channels_revision


def _offer_versions(database: Database, bridge: str) -> None:
    with database.write() as session:
        lock_bridge(session, bridge)
        if not session.scalar(_HAS_GROWN.where(Onboarding.bridge == bridge)):
            return
        onboarding = session.get_one(Onboarding, bridge)
        latest = session.get_one(Watch, bridge).latest_reading or 0
        due = [name for name, at in onboarding.models.items() if at is not None and at <= latest]
        # Unless its training is queued below, each is looked at again a week's readings later.
        _plan_offers(onboarding, dict.fromkeys(due, latest + 7 * DAY))
    for name in due:
        try:
            next_at = _train_longer(database, bridge, name)
        except BAD_INPUT as error:
            log.info("No longer version of %r yet: %s", name, error)
            continue
        with database.write() as session:
            lock_bridge(session, bridge)
            if own := session.get(Onboarding, bridge):
                _plan_offers(own, {name: next_at and max(next_at, latest + 7 * DAY)})


def _train_longer(database: Database, bridge: str, name: str) -> int | None:
    """Gives the reading at which the next is due. A model with a schedule is left to that."""
    with database.read() as session:
        model = session.scalar(select(Model).filter_by(name=name, bridge=bridge))
        schedule = session.get(Schedule, name)
        if model is None or model.live_version is None or schedule:
            return None
        request = next_request(session, model)
    request_training(database, MONITOR, name, request, SERVICE, of=model)
    return offer_due_at(*resolved_range(request))


def _plan_offers(onboarding: Onboarding, times: dict[str, int | None]) -> None:
    onboarding.models = onboarding.models | times
    onboarding.offer_at = min(filter(None, onboarding.models.values()), default=None)
