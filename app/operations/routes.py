"""For whoever runs the service: metrics, and who changed what."""

from datetime import datetime
from functools import partial
from typing import get_args

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, Gauge, generate_latest
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.access.guards import Admin, NetworkReader
from app.alarms.schemas import AlarmKind
from app.alarms.scoring import IS_BEHIND
from app.alarms.tables import Alarm, Watch
from app.bridges.tables import Bridge
from app.core.changes import Change
from app.core.http import Db, Output
from app.core.paging import Page, Paging
from app.integrations.tables import Webhook
from app.jobs.schemas import JobStatus
from app.jobs.tables import Job
from app.notifications.tables import Notification
from app.operations.health import readiness
from app.operations.tables import AuditEntry

router = APIRouter(tags=["integration"])


class AuditOut(Output):
    id: int
    at: datetime
    by: str
    key_id: int | None
    method: str
    path: str
    request_id: str


def _database_gauges(session: Session) -> CollectorRegistry:
    registry = CollectorRegistry()
    gauge = partial(Gauge, namespace="spanwatch", registry=registry)
    ready = readiness(session)
    behind = session.scalar(select(func.count()).select_from(Bridge).outerjoin(Watch).where(IS_BEHIND))
    slowest = select(func.min(Webhook.position)).where(Webhook.is_enabled).scalar_subquery()
    backlog = session.scalar(select(func.count()).where(Change.position > slowest))
    disabled = session.scalar(select(func.count()).where(~Webhook.is_enabled))
    gauge("workers", "Processes that take jobs and score readings").set(len(ready.workers))
    gauge("oldest_waiting_job_seconds", "Age of the oldest queued job").set(ready.oldest_waiting_seconds or 0)
    gauge("bridges_waiting", "Bridges with readings that are not yet judged").set(behind or 0)
    gauge("webhook_backlog", "Changes that the slowest enabled webhook is behind").set(backlog or 0)
    gauge("webhooks_disabled", "Webhooks that are sent nothing").set(disabled or 0)
    failing = session.scalar(select(func.count()).where(Notification.is_enabled, Notification.failures > 0))
    gauge("notifications_failing", "Recipients whose last message could not be sent").set(failing or 0)
    open_alarms = select(Alarm.kind, func.count()).where(Alarm.state != "cleared")
    for name, column, labels, query in (
        ("jobs", Job.status, JobStatus, select(Job.status, func.count())),
        ("open_alarms", Alarm.kind, AlarmKind, open_alarms),
    ):
        counts = gauge(name, f"By {column.key}", [column.key])
        # To a rule in Prometheus, a series that is absent is not zero.
        for label in get_args(labels):
            counts.labels(label).set(0)
        for label, count in session.execute(query.group_by(column)):
            counts.labels(label).set(count)
    return registry


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {"schema": {"type": "string"}}}}},
)
def get_metrics(db: Db, _: NetworkReader) -> Response:
    """For Prometheus: this process's requests, and the state of jobs, scoring, alarms and webhooks."""
    with db.read() as session:
        gauges = _database_gauges(session)
    return Response(generate_latest(REGISTRY) + generate_latest(gauges), media_type=CONTENT_TYPE_LATEST)


@router.get("/audit")
def list_audit_trail(db: Db, _: Admin, paging: Paging) -> Page[AuditOut]:
    """Every call that changed something, oldest first. Live appends and predictions are left out."""
    with db.read() as session:
        return paging.page(session, select(AuditEntry), AuditEntry.id, AuditOut)
