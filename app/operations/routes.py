"""For whoever runs the service: metrics, and who changed what."""

from datetime import datetime
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from prometheus_client import CONTENT_TYPE_LATEST
from sqlalchemy import or_, select

from app.access.guards import Admin, NetworkReader
from app.core.bulk import one_of
from app.core.http import Db, Name, Output
from app.core.paging import Page, Paging
from app.core.times import Range, to_datetime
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
def list_audit_trail(
    db: Db,
    _: Admin,
    paging: Paging,
    period: Range,
    by: Annotated[Name | None, Query(description="A key's name")] = None,
    search: Annotated[Name | None, Query(description="Part of the path, such as a bridge's id")] = None,
) -> Page[AuditOut]:
    """Every call that changed something, oldest first. Live appends and dry runs are left out."""
    query = select(AuditEntry).where(one_of(AuditEntry.by, by))
    start, end = period.resolve("UTC")
    if start is not None:
        query = query.where(AuditEntry.at >= to_datetime(start))
    if end is not None:
        query = query.where(AuditEntry.at < to_datetime(end))
    if search:
        # A path is stored as it was sent, and clients differ in what they escape.
        forms = {search, quote(search, safe=""), quote(search, safe="!'()*")}
        query = query.where(or_(*(AuditEntry.path.icontains(form, autoescape=True) for form in forms)))
    with db.read() as session:
        return paging.page(session, query, AuditEntry.id, AuditOut)
