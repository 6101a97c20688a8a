"""Who is calling, and whether their role allows the call."""

import secrets
import time
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from app.access.schemas import Role
from app.access.service import Caller, find_caller, fingerprint
from app.core.database import Database
from app.core.errors import Forbidden, TooMany, Unauthenticated
from app.core.problems import EXPECTED, problem_response
from app.settings import Settings

_BURST_SECONDS = 2


class Authenticate:
    """Checks the key before a route reads the body, so a stranger can't make the server parse anything."""

    def __init__(self, app: ASGIApp, database: Database, settings: Settings) -> None:
        self.app = app
        self.database = database
        self.admin = fingerprint(settings.admin_key.get_secret_value()) if settings.admin_key else ""
        self.rate = settings.max_requests_per_second
        # By key: when its requests so far would have ended, had they come at the allowed rate.
        self._paid_until: dict[int | None, float] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope["type"] == "http" and scope["path"].startswith("/v1"):
            try:
                scope["caller"] = await self._identify(Headers(scope=scope).get("authorization"))
                self._count(scope["caller"])
            except EXPECTED as error:
                answer = problem_response(error)
        await answer(scope, receive, send)

    def _count(self, caller: Caller) -> None:
        now = time.monotonic()
        paid_until = max(self._paid_until.get(caller.key_id, now), now) + 1 / self.rate
        if paid_until - now > max(_BURST_SECONDS, 1.01 / self.rate):
            raise TooMany(f"This key is over its limit of {self.rate:g} requests a second. Slow down.")
        self._paid_until[caller.key_id] = paid_until

    async def _identify(self, authorization: str | None) -> Caller:
        scheme, key = get_authorization_scheme_param(authorization)
        if scheme.lower() != "bearer" or not key:
            raise Unauthenticated("Send an API key in the header Authorization: Bearer <key>.")
        if secrets.compare_digest(fingerprint(key), self.admin):
            return Caller("SPANWATCH_ADMIN_KEY", "admin")
        if caller := await run_in_threadpool(self._look_up, key):
            return caller
        raise Unauthenticated("This key is unknown or revoked. `spanwatch keys create` makes a new one.")

    def _look_up(self, key: str) -> Caller | None:
        with self.database.read() as session:
            return find_caller(session, key)


_bearer = HTTPBearer(auto_error=False, scheme_name="apiKey")


def _having(*roles: Role, unscoped: bool = False) -> Any:
    async def check_role(request: Request, _documented: Annotated[object, Depends(_bearer)]) -> Caller:
        caller: Caller = request.scope["caller"]
        if caller.role not in roles:
            raise Forbidden(f"This key's role is {caller.role}; the call needs {' or '.join(roles)}.")
        if unscoped and caller.bridges is not None:
            raise Forbidden(
                "This key is scoped to some bridges; the call concerns all, and needs an unscoped key."
            )
        return caller

    return Depends(check_role)


Reader = Annotated[Caller, _having("read", "engineer", "admin")]
Uploader = Annotated[Caller, _having("ingest", "engineer", "admin")]
Engineer = Annotated[Caller, _having("engineer", "admin")]
NetworkReader = Annotated[Caller, _having("read", "engineer", "admin", unscoped=True)]
NetworkUploader = Annotated[Caller, _having("ingest", "engineer", "admin", unscoped=True)]
NetworkEngineer = Annotated[Caller, _having("engineer", "admin", unscoped=True)]
Admin = Annotated[Caller, _having("admin")]
