"""What is noted about each request: an id, a log line, its duration, and an audit entry if it changed
anything.
"""

import logging
import secrets
import time

from fastapi.concurrency import run_in_threadpool
from prometheus_client import Histogram
from pydantic import TypeAdapter
from sqlalchemy.exc import SQLAlchemyError
from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.core import logs
from app.core.database import Database
from app.core.http import is_audited
from app.operations.tables import AuditEntry

_DURATIONS = Histogram("spanwatch_request_seconds", "Time to answer", ["operation", "status"])
_FLAG = TypeAdapter(bool)

log = logging.getLogger("spanwatch.requests")


def _is_dry_run(scope: Scope) -> bool:
    """Of a request that succeeded, so that its route took these parameters and read them as flags."""
    query = QueryParams(scope["query_string"])
    return any(_FLAG.validate_python(query.get(name) or False) for name in ("dry_run", "preview"))


class Trace:
    def __init__(self, app: ASGIApp, database: Database) -> None:
        self.app, self.database = app, database

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        own_id, started = secrets.token_hex(8), time.perf_counter()
        logs.request_id.set(own_id)

        async def send_and_note(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"x-request-id", own_id.encode())]
                status, seconds = message["status"], time.perf_counter() - started
                operation = getattr(scope.get("route"), "name", "none")
                caller = scope.get("caller")
                _DURATIONS.labels(operation, status).observe(seconds)
                fields = {"status": status, "ms": round(1e3 * seconds, 1), "by": caller and caller.name}
                log.info("%s %s", scope["method"], scope["path"], extra={"fields": fields})
                is_change = status < 300 and scope["method"] not in ("GET", "HEAD")
                if caller and is_change and is_audited(scope.get("endpoint")) and not _is_dry_run(scope):
                    await run_in_threadpool(self._audit, scope, own_id)
            await send(message)

        return await self.app(scope, receive, send_and_note)

    def _audit(self, scope: Scope, request_id: str) -> None:
        caller, method = scope["caller"], scope["method"]
        path = b"?".join(filter(None, (scope["raw_path"], scope["query_string"]))).decode("latin-1")
        entry = AuditEntry(
            by=caller.name, key_id=caller.key_id, method=method, path=path, request_id=request_id
        )
        try:
            with self.database.write() as session:
                session.add(entry)
        except SQLAlchemyError:
            # The change itself is committed, so the caller must still hear that it was.
            log.exception("The audit entry for this request could not be stored")
