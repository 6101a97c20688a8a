"""What Prometheus is told."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from prometheus_client import REGISTRY, CollectorRegistry, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.alarms.schemas import AlarmKind
from app.alarms.scoring import IS_BEHIND
from app.alarms.tables import Alarm, Watch
from app.bridges.tables import Bridge
from app.core.changes import Change
from app.integrations.tables import Webhook
from app.jobs.schemas import JobStatus
from app.jobs.tables import Job
from app.notifications.tables import Notification
from app.operations.health import readiness


@dataclass(frozen=True)
class _FromDatabase:
    session: Session

    def collect(self) -> Iterator[Metric]:
        return _database_gauges(self.session)


def exposition(session: Session) -> bytes:
    requests = REGISTRY
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(requests := CollectorRegistry())
    return generate_latest(requests) + generate_latest(_FromDatabase(session))


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"spanwatch_{name}", meaning, value)


def _database_gauges(session: Session) -> Iterator[Metric]:
    ready = readiness(session)
    behind = session.scalar(select(func.count()).select_from(Bridge).outerjoin(Watch).where(IS_BEHIND))
    slowest = select(func.min(Webhook.position)).where(Webhook.is_enabled).scalar_subquery()
    backlog = session.scalar(select(func.count()).where(Change.position > slowest))
    disabled = session.scalar(select(func.count()).where(~Webhook.is_enabled))
    yield _gauge("workers", "Processes that take jobs and score readings", len(ready.workers))
    yield _gauge(
        "oldest_waiting_job_seconds", "Age of the oldest queued job", ready.oldest_waiting_seconds or 0
    )
    yield _gauge("bridges_waiting", "Bridges with readings that are not yet judged", behind or 0)
    yield _gauge("webhook_backlog", "Changes that the slowest enabled webhook is behind", backlog or 0)
    yield _gauge("webhooks_disabled", "Webhooks that are sent nothing", disabled or 0)
    failing = session.scalar(select(func.count()).where(Notification.is_enabled, Notification.failures > 0))
    yield _gauge("notifications_failing", "Recipients whose last message could not be sent", failing or 0)
    open_alarms = select(Alarm.kind, func.count()).where(Alarm.state != "cleared")
    for name, column, labels, query in (
        ("jobs", Job.status, JobStatus, select(Job.status, func.count())),
        ("open_alarms", Alarm.kind, AlarmKind, open_alarms),
    ):
        gauge = GaugeMetricFamily(f"spanwatch_{name}", f"By {column.key}", labels=[column.key])
        # To a rule in Prometheus, a series that is absent is not zero.
        counts = dict.fromkeys(get_args(labels), 0) | dict(session.execute(query.group_by(column)).all())
        for label, count in counts.items():
            gauge.add_metric([label], count)
        yield gauge
