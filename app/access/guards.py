"""Who is calling, and whether their role allows the call."""

import secrets
import time
from typing import Annotated, Any, get_args

from fastapi import Depends
from fastapi.security import HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param
from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from app.access.schemas import Role
from app.access.service import Caller, find_caller, fingerprint
from app.core.errors import Forbidden, TooMany, Unauthenticated
from app.core.lookups import Lookups
from app.core.problems import EXPECTED, problem_response
from app.settings import Settings

_BURST_SECONDS = 2


class Authenticate:
    """Checks the key before a route reads the body, so a stranger can't make the server parse anything."""

    def __init__(self, app: ASGIApp, lookups: Lookups, settings: Settings) -> None:
        self.app = app
        self.lookups = lookups
        self.admin = fingerprint(settings.admin_key.get_secret_value()) if settings.admin_key else ""
        self.rate = settings.max_requests_per_second
        # By key: when its requests so far would have ended, had they come at the allowed rate.
        self._paid_until: dict[int | None, float] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope["type"] == "http" and scope["path"].startswith(f"{scope.get('root_path', '')}/v1"):
            try:
                scope["caller"] = await self._identify(scope)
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

    async def _identify(self, scope: Scope) -> Caller:
        scheme, key = get_authorization_scheme_param(Headers(scope=scope).get("authorization"))
        if scheme.lower() != "bearer" or not key:
            raise Unauthenticated("Send an API key in the header Authorization: Bearer <key>.")
        sha256 = fingerprint(key)
        if secrets.compare_digest(sha256, self.admin):
            return Caller("SPANWATCH_ADMIN_KEY", "admin")
        if caller := await find_caller(self.lookups, sha256):
            return caller
        raise Unauthenticated("This key is unknown or revoked. `spanwatch keys create` makes a new one.")


class _Having(HTTPBearer):
    """Checks the caller's role. As a bearer scheme, it also marks its route in the API's description."""

    def __init__(self, *roles: Role, unscoped: bool = False) -> None:
        super().__init__(scheme_name="apiKey")
        self.roles, self.unscoped = roles, unscoped

    async def __call__(self, request: HTTPConnection) -> Any:
        caller: Caller = request.scope["caller"]
        if caller.role not in self.roles:
            raise Forbidden(f"This key's role is {caller.role}; the call needs {' or '.join(self.roles)}.")
        if self.unscoped and caller.bridges is not None:
            raise Forbidden(
                "This key is scoped to some bridges; the call concerns all, and needs an unscoped key."
            )
        return caller


Anyone = Annotated[Caller, Depends(_Having(*get_args(Role)))]
Reader = Annotated[Caller, Depends(_Having("read", "engineer", "admin"))]
Uploader = Annotated[Caller, Depends(_Having("ingest", "engineer", "admin"))]
Engineer = Annotated[Caller, Depends(_Having("engineer", "admin"))]
NetworkReader = Annotated[Caller, Depends(_Having("read", "engineer", "admin", unscoped=True))]
NetworkUploader = Annotated[Caller, Depends(_Having("ingest", "engineer", "admin", unscoped=True))]
NetworkEngineer = Annotated[Caller, Depends(_Having("engineer", "admin", unscoped=True))]
Admin = Annotated[Caller, Depends(_Having("admin"))]
