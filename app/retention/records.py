"""Deleting old jobs, forecasts, versions, changes and audit entries, unless something still uses them."""

import time
from contextlib import suppress
from datetime import datetime

from sqlalchemy import ColumnElement, CompoundSelect, Select, delete, false, func, select, tuple_, union
from sqlalchemy.orm import InstrumentedAttribute, Session, aliased

from app.alarms.tables import Alarm
from app.budgets.plan import delete_forecast
from app.budgets.tables import Adoption, Forecast, PlannedWork
from app.core import changes
from app.core.changes import LAST_POSITION, Change
from app.core.database import Database
from app.core.errors import Conflict, NotFound
from app.integrations.tables import Webhook
from app.jobs.service import UNFINISHED
from app.jobs.tables import Job
from app.models import service as models
from app.models.tables import Model, Version
from app.notifications.tables import Notification
from app.operations.tables import AuditEntry
from app.retention.schemas import Ages, Counts, ServiceRetentionOut, time_at_age
from app.retention.tables import ServiceRetention
from app.schedules.tables import Schedule
from app.vibration.tables import ModalAnalysis

_ROWS_AT_ONCE, _FILES_AT_ONCE = 5_000, 20
# A disabled webhook keeps its backlog, and a disabled notification passes over it.
_POSITIONS = {
    "webhook": select(Webhook.id, Webhook.position),
    "notification": select(Notification.id, Notification.position).where(Notification.is_enabled),
}
_JOBS_OF_MODEL = select(Job.id).where(
    Job.status.in_(UNFINISHED), Job.payload["model"].as_string() == Version.model
)


def stated_ages(session: Session) -> Ages:
    return Ages.model_validate(session.scalar(select(ServiceRetention.ages)) or {})


def _is_older(
    column: InstrumentedAttribute[datetime] | InstrumentedAttribute[datetime | None], age: str | None
) -> ColumnElement[bool]:
    return column < time_at_age(age) if age else false()


def _old_jobs(ages: Ages) -> Select[int]:
    # The latest of an analysis or a schedule says how that is doing.
    latest = select(func.coalesce(ModalAnalysis.job_id, 0)).union(select(func.coalesce(Schedule.last_job, 0)))
    return select(Job.id).where(_is_older(Job.finished_at, ages.jobs), Job.id.not_in(latest))


def _old_forecasts(ages: Ages) -> Select[int]:
    adopted = select(Adoption.forecast).union(select(PlannedWork.forecast))
    return select(Forecast.id).where(
        _is_older(Forecast.created_at, ages.forecasts), Forecast.id.not_in(adopted)
    )


def _old_audit_entries(ages: Ages) -> Select[int]:
    return select(AuditEntry.id).where(_is_older(AuditEntry.at, ages.audit))


def _old_versions(ages: Ages) -> Select[int]:
    """Not a model's newest, nor one that was live so lately that somebody may go back to it."""
    replaced = select(
        Change.data["model"].as_string(), func.coalesce(Change.data["replaces"].as_integer(), 0)
    )
    lately = Change.type.in_(("version.live", "model.unwatched")) & ~_is_older(Change.at, ages.versions)
    other = aliased(Version)
    in_use: CompoundSelect[str, int] = union(
        select(other.model, func.max(other.number)).group_by(other.model),
        select(Model.name, Model.live_version).where(Model.live_version.is_not(None)),
        replaced.where(lately),
        *(
            select(Alarm.model, number).where(Alarm.model.is_not(None), number.is_not(None))
            for number in (Alarm.version, Alarm.followed_version)
        ),
    )
    is_unused = tuple_(Version.model, Version.number).not_in(in_use) & ~_JOBS_OF_MODEL.exists()
    return select(Version.id).where(_is_older(Version.created_at, ages.versions), is_unused)


def _old_changes_end(session: Session, ages: Ages) -> int:
    """The position up to which every change is old."""
    if ages.changes is None:
        return 0
    young = select(Change.position).where(~_is_older(Change.at, ages.changes)).order_by(Change.position)
    first = session.scalar(young.limit(1))
    return session.scalars(LAST_POSITION).one() if first is None else first - 1


def _waiting(session: Session, end: int) -> dict[str, int]:
    """The positions of those who have yet to be given a change up to `end`."""
    last = select(func.max(Change.position)).where(Change.position <= end).scalar_subquery()
    return {
        f"{kind} {number}": position
        for kind, query in _POSITIONS.items()
        for number, position in session.execute(query.where(query.selected_columns.position < last))
    }


def _old_changes(session: Session, ages: Ages) -> Select[int]:
    end = _old_changes_end(session, ages)
    return select(Change.position).where(Change.position <= min([end, *_waiting(session, end).values()]))


def describe(session: Session, ages: Ages) -> ServiceRetentionOut:
    def count(old: Select[int]) -> int:
        return session.scalars(select(func.count()).select_from(old.subquery())).one()

    due = Counts(
        jobs=count(_old_jobs(ages)),
        forecasts=count(_old_forecasts(ages)),
        versions=count(_old_versions(ages)),
        changes=count(_old_changes(session, ages)),
        audit=count(_old_audit_entries(ages)),
    )
    held_by = list(_waiting(session, _old_changes_end(session, ages)))
    return ServiceRetentionOut(**dict(ages), due=due, changes_held_by=held_by)


def delete_some_old(database: Database) -> bool:
    """A few of each kind, in short transactions. Says whether there were any."""
    began = time.monotonic()
    with database.read() as session:
        ages = stated_ages(session)
        jobs, entries, positions, forecasts, versions = (
            session.scalars(old.order_by(*old.selected_columns).limit(most)).all()
            for old, most in (
                (_old_jobs(ages), _ROWS_AT_ONCE),
                (_old_audit_entries(ages), _ROWS_AT_ONCE),
                (_old_changes(session, ages), _ROWS_AT_ONCE),
                (_old_forecasts(ages), _FILES_AT_ONCE),
                (_old_versions(ages), _FILES_AT_ONCE),
            )
        )
    for table, ids in ((Job, jobs), (AuditEntry, entries)):
        if ids:
            with database.write() as session:
                # A bridge that is being deleted holds some of these, in another order.
                free = select(table.id).where(table.id.in_(ids)).with_for_update(skip_locked=True)
                session.execute(delete(table).where(table.id.in_(free)))
    if positions:
        with database.write() as session:
            changes.forget(session, positions[-1])
    for forecast in forecasts:
        with suppress(Conflict, NotFound), database.write() as session:
            delete_forecast(session, forecast)
    for version in versions:
        with suppress(Conflict, NotFound), database.write() as session:
            _delete_old_version(session, version)
    if found := any((jobs, entries, positions, forecasts, versions)):
        database.let_others_write(time.monotonic() - began)
    return found


def _delete_old_version(session: Session, version_id: int) -> None:
    named = select(Version.model, Model.bridge, Version.number).join(Model).where(Version.id == version_id)
    for name, bridge, number in session.execute(named).all():
        if model := models.lock_model(session, name, bridge):
            delete_version(session, model, number)


def delete_version(session: Session, model: Model, number: int) -> None:
    """Of a locked model. Its number is not used again."""
    version = models.get_version(session, model, number)
    is_named = (Alarm.version == number) | (Alarm.followed_version == number)
    ringing = select(Alarm.id).where(Alarm.model == model.name, Alarm.state != "cleared", is_named)
    if number == model.live_version:
        raise Conflict(f"Version {number} is live. PUT another to the model's /live, or DELETE that, first.")
    if alarm := session.scalar(ringing.limit(1)):
        raise Conflict(f"Alarm {alarm} is open, and rests on version {number}. Resolve it first.")
    if job := session.scalar(_JOBS_OF_MODEL.where(Version.id == version.id).limit(1)):
        raise Conflict(f"Job {job} may need version {number}. Wait for it, or cancel it.")
    session.delete(version)
    changes.record(session, "version.deleted", model.bridge, model=model.name, version=number)
