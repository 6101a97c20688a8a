"""A job's life as its owner sees it: queued, looked at, ended."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.service import Caller
from app.core import changes
from app.core.database import Json, now
from app.core.errors import Conflict, NotFound
from app.jobs.schemas import JobStatus
from app.jobs.tables import Job

UNFINISHED = ("queued", "running")


def enqueue(
    session: Session, kind: str, bridge: str | None, payload: Json, caller: Caller | None = None
) -> Job:
    requester = caller.identity if caller else f"bridge {bridge}"
    job = Job(kind=kind, bridge=bridge, payload=payload, requester=requester)
    session.add(job)
    session.flush()
    session.info["job_queued"] = True
    announce(session, job)
    return job


def get_job(session: Session, job_id: int, caller: Caller, lock: bool = False) -> Job:
    job = session.get(Job, job_id, with_for_update=lock or None)
    if job is None or not caller.sees(job.bridge):
        raise NotFound(f"There is no job {job_id}. GET /v1/jobs lists them.")
    return job


def cancel(session: Session, job_id: int, caller: Caller) -> Job:
    job = get_job(session, job_id, caller, lock=True)
    if job.status in UNFINISHED:
        end(session, job, "cancelled")
    elif job.status != "cancelled":
        raise Conflict(f"Job {job_id} has already {job.status}, so there is nothing to cancel.")
    return job


def remove(session: Session, job_id: int, caller: Caller) -> None:
    job = get_job(session, job_id, caller, lock=True)
    if job.status in UNFINISHED:
        raise Conflict(f"Job {job_id} is {job.status}. Wait for it, or cancel it first.")
    session.delete(job)


def cancel_for_model(session: Session, model: str) -> None:
    """A job names its model, and would take a later one of that name for it."""
    own = select(Job).where(Job.status.in_(UNFINISHED), Job.payload["model"].as_string() == model)
    for job in session.scalars(own.order_by(Job.id).with_for_update()).all():
        end(session, job, "cancelled", f"The model '{model}' was deleted.")


def end(session: Session, job: Job, status: JobStatus, error: str | None = None) -> None:
    job.status = job.stage = status
    job.error, job.finished_at = error, now()
    job.lease_token = job.lease_until = None
    announce(session, job)


def announce(session: Session, job: Job) -> None:
    # A long result, such as a forecast, stays with the job.
    brief = job.result and {
        name: value for name, value in job.result.items() if not isinstance(value, list | dict)
    }
    changes.record(
        session, f"job.{job.status}", job.bridge, job=job.id, kind=job.kind, result=brief, error=job.error
    )
