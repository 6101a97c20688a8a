from fastapi import APIRouter
from sqlalchemy import select

from app.access.guards import Engineer, Reader
from app.core.http import Db, Name, PathNumber
from app.core.paging import Page, Paging
from app.core.polling import Wait, poll
from app.jobs import service as jobs
from app.jobs.schemas import JobOut, JobStatus
from app.jobs.tables import Job

router = APIRouter(prefix="/jobs", tags=["jobs"])


@router.get("")
def list_jobs(
    db: Db, caller: Reader, paging: Paging, status: JobStatus | None = None, bridge: Name | None = None
) -> Page[JobOut]:
    """Jobs, oldest first."""
    query = select(Job).where(caller.scope(Job.bridge))
    if status:
        query = query.where(Job.status == status)
    if bridge:
        query = query.where(Job.bridge == bridge)
    with db.read() as session:
        return paging.page(session, query, Job.id, JobOut)


@router.get("/{job_id}")
async def get_job(job_id: PathNumber, db: Db, caller: Reader, wait: Wait = 0) -> JobOut:
    """A job's state. With `wait`, the answer comes when the job has ended or the time is up."""

    def look() -> JobOut:
        with db.read() as session:
            return JobOut.model_validate(jobs.get_job(session, job_id, caller))

    return await poll(look, lambda job: job.status not in jobs.UNFINISHED, wait)


@router.post("/{job_id}/cancel")
def cancel_job(job_id: PathNumber, db: Db, caller: Engineer) -> JobOut:
    """Stop a job. It leaves no result."""
    with db.write() as session:
        return JobOut.model_validate(jobs.cancel(session, job_id, caller))
