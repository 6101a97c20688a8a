"""Every failure as an RFC 9457 answer."""

import errno
import logging
import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from psycopg.errors import DeadlockDetected
from pydantic import BaseModel, Field, ValidationError
from sqlalchemy import exc as sql
from sqlalchemy.orm.exc import ObjectDeletedError, StaleDataError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app.analysis.core.errors import UnusableData
from app.core.errors import LostCursor, Refusal
from app.formats.errors import FileTooLarge, UnreadableFile, quoted

# The part of the request, and pydantic's names for the members of a union.
_NO_FIELD = re.compile(r"body|query|path|float|constrained-\w+|(function-\w+|literal|list|dict)\[.*\]")
MEDIA_TYPE = "application/problem+json"
BAD_INPUT = (Refusal, UnreadableFile, UnusableData)
# A row that this request had read was deleted or replaced before it wrote.
_OVERTAKEN = (sql.IntegrityError, sql.NoResultFound, StaleDataError, ObjectDeletedError)
EXPECTED = (
    *BAD_INPUT,
    *_OVERTAKEN,
    RequestValidationError,
    HTTPException,
    ClientDisconnect,
    OSError,
    sql.DBAPIError,
    sql.TimeoutError,
)

_RACE = "Another request changed the same thing at the same moment. Try again."
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "5"}}

log = logging.getLogger(__name__)


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause and the remedy")
    parameter: str | None = Field(None, description="The parameter that settles an ambiguous file")
    next: str | None = Field(None, description="With a 410 from the feed: the cursor to go on from")


def problem_response(error: Exception) -> Response:
    match error:
        case LostCursor():
            return _respond(error.status, str(error), next=error.last_kept)
        case Refusal():
            return _respond(error.status, str(error), _HEADERS.get(error.status))
        case FileTooLarge():
            return _respond(413, str(error))
        case UnreadableFile():
            return _respond(422, str(error), parameter=error.parameter)
        case UnusableData():
            return _respond(422, str(error))
        case RequestValidationError():
            return _respond(422, explain(error))
        case HTTPException():
            return _respond(error.status_code, f"{error.detail}. See /docs for the calls.", error.headers)
        case ClientDisconnect():
            return _respond(400, "The connection closed before the whole body arrived. Send it again.")
        case sql.DataError():
            return _respond(422, "A value can't be stored: it is too large or holds a NUL character.")
        case sql.OperationalError(orig=DeadlockDetected()):
            return _respond(409, _RACE)
        case _ if isinstance(error, _OVERTAKEN):
            return _respond(409, _RACE)
        case sql.OperationalError() | sql.InterfaceError() | sql.TimeoutError():
            log.error("The database is unavailable: %s", getattr(error, "orig", error))
            return _respond(503, "The database is unavailable or full. Try again.", _HEADERS[503])
        case OSError(errno=errno.ENOSPC | errno.EDQUOT | errno.EFBIG):
            log.error("The temporary folder is full: %s", error)
            return _respond(503, "The server has no room for this file. Try again.", _HEADERS[503])
    log.error("A request failed", exc_info=error)
    return _respond(500, "Spanwatch failed unexpectedly. The server's log has the cause.")


async def answer_with_problem(_request: Request, error: Exception) -> Response:
    return problem_response(error)


def explain(error: RequestValidationError | ValidationError, with_input: bool = False) -> str:
    return " ".join(_explain_one(fault, with_input) for fault in error.errors()[:10])


def _explain_one(fault: Mapping[str, Any], with_input: bool) -> str:
    where = ".".join(part for part in map(str, fault["loc"]) if not _NO_FIELD.fullmatch(part)) or "body"
    if fault["type"] == "extra_forbidden":
        return f"{where}: unknown field. Remove it, or see /docs for its spelling."
    if fault["type"] == "json_invalid":
        return f"The body is not valid JSON: {fault['ctx']['error']}, at character {where}."
    if isinstance(fault.get("input"), bytes):
        return "The body must be JSON, sent with the header Content-Type: application/json."
    if with_input and isinstance(fault.get("input"), str | float | int):
        where += f" is {quoted(fault['input'])}"
    return f"{where}: {fault['msg'].removeprefix('Value error, ').rstrip('.')}."


def _respond(status: int, detail: str, headers: Mapping[str, str] | None = None, **more: Any) -> Response:
    printable = detail.encode(errors="backslashreplace").decode()
    problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=printable, **more)
    return Response(problem.model_dump_json(exclude_none=True), status, headers, MEDIA_TYPE)
