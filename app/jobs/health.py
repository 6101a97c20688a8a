"""Whether the service is up, and whether it can do its work."""

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy import func, select

from app.core.database import now
from app.core.http import Db
from app.jobs.tables import Job

router = APIRouter(tags=["health"])


class Health(BaseModel):
    status: str = "ok"


class Readiness(Health):
    waiting_jobs: int
    oldest_waiting_seconds: float | None = Field(description="Grows if no worker is taking jobs")


@router.get("/healthz")
async def get_health() -> Health:
    """Answers as long as the process does."""
    return Health()


@router.get("/readyz")
def get_readiness(db: Db) -> Readiness:
    """Answers 503 while the database is unavailable."""
    with db.read() as session:
        count, oldest = session.execute(
            select(func.count(), func.min(Job.created_at)).where(Job.status == "queued")
        ).one()
    return Readiness(
        waiting_jobs=count, oldest_waiting_seconds=(now() - oldest).total_seconds() if count else None
    )
