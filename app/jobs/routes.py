from fastapi import APIRouter, Depends, Request
from sqlalchemy import func, select

from app.access.guards import Engineer, Reader
from app.access.polling import Wait, poll
from app.core.bulk import one_of
from app.core.errors import TooMany
from app.core.http import AppSettings, Db, Name, PathNumber
from app.core.paging import Page, Paging
from app.jobs import service as jobs
from app.jobs.schemas import JobOut, JobStatus
from app.jobs.tables import Job

router = APIRouter(prefix="/jobs", tags=["jobs"])


def _refuse_when_full(db: Db, settings: AppSettings, caller: Reader) -> None:
    own = select(func.count()).where(Job.status == "queued", Job.requester == caller.identity)
    with db.read() as session:
        waiting = session.scalars(own).one()
    if waiting >= settings.max_queued_jobs:
        raise TooMany(
            f"This key has {waiting:,} jobs waiting, which is the limit. Try again later, or cancel some."
        )


# For the routes that queue a job.
ROOM_FOR_A_JOB = [Depends(_refuse_when_full)]


@router.get("")
def list_jobs(
    db: Db,
    caller: Reader,
    paging: Paging,
    status: JobStatus | None = None,
    bridge: Name | None = None,
    kind: Name | None = None,
) -> Page[JobOut]:
    """Jobs, oldest first."""
    wanted = one_of(Job.status, status) & one_of(Job.bridge, bridge) & one_of(Job.kind, kind)
    query = select(Job).where(caller.scope(Job.bridge), wanted)
    with db.read() as session:
        return paging.page(session, query, Job.id, JobOut)


@router.get("/{job_id}")
async def get_job(request: Request, job_id: PathNumber, db: Db, caller: Reader, wait: Wait = 0) -> JobOut:
    """A job's state. With `wait`, the answer comes when the job has ended or the time is up."""

    def look() -> JobOut:
        with db.read() as session:
            return JobOut.model_validate(jobs.get_job(session, job_id, caller))

    return await poll(request, look, lambda job: job.status not in jobs.UNFINISHED, wait)


@router.post("/{job_id}/cancel")
def cancel_job(job_id: PathNumber, db: Db, caller: Engineer) -> JobOut:
    """Stop a job. It leaves no result."""
    with db.write() as session:
        return JobOut.model_validate(jobs.cancel(session, job_id, caller))


@router.delete("/{job_id}", status_code=204)
def delete_job(job_id: PathNumber, db: Db, caller: Engineer) -> None:
    """Remove the record of a job that has ended. What it made stays."""
    with db.write() as session:
        jobs.remove(session, job_id, caller)
