"""For whoever runs the service: metrics, and who changed what."""

from datetime import datetime

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST
from sqlalchemy import select

from app.access.guards import Admin, NetworkReader
from app.core.http import Db, Output
from app.core.paging import Page, Paging
from app.operations.metrics import exposition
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


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {"schema": {"type": "string"}}}}},
)
def get_metrics(db: Db, _: NetworkReader) -> Response:
    """For Prometheus: this server's requests, and the state of jobs, scoring, alarms and webhooks."""
    with db.read() as session:
        return Response(exposition(session), media_type=CONTENT_TYPE_LATEST)


@router.get("/audit")
def list_audit_trail(db: Db, _: Admin, paging: Paging) -> Page[AuditOut]:
    """Every call that changed something, oldest first. Live appends and predictions are left out."""
    with db.read() as session:
        return paging.page(session, select(AuditEntry), AuditEntry.id, AuditOut)
