"""What every route shares: the database, the settings, and strictness about what a request holds."""

import re
from collections.abc import Callable
from typing import Annotated, TypeVar, get_args, get_origin
from urllib.parse import unquote

from fastapi import Depends, Path, Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Path as InPath
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints
from starlette.types import ASGIApp, Receive, Scope, Send

from app.core.database import Database
from app.core.errors import Invalid
from app.settings import Settings


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Output(BaseModel):
    model_config = ConfigDict(from_attributes=True)


def _printable(text: str) -> str:
    if re.search(r"[\x00-\x1f]", text):
        raise ValueError("control characters are not allowed")
    return text


Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Names = Annotated[list[Name], Field(max_length=1_000)]
Note = Annotated[str, StringConstraints(max_length=10_000, pattern=r"^[^\x00]*$")]
PathName = Annotated[str, Path(max_length=200), AfterValidator(unquote), AfterValidator(_printable)]
PathNumber = Annotated[int, Path(ge=0, lt=2**63)]


async def _database(request: Request) -> Database:
    return request.app.state.database


async def _settings(request: Request) -> Settings:
    return request.app.state.settings


Db = Annotated[Database, Depends(_database)]
AppSettings = Annotated[Settings, Depends(_settings)]

Endpoint = TypeVar("Endpoint", bound=Callable[..., object])
_unaudited: set[object] = set()


def unaudited(endpoint: Endpoint) -> Endpoint:
    """Keeps a route out of the audit trail: a POST that changes nothing, or one that loggers repeat."""
    _unaudited.add(endpoint)
    return endpoint


def is_audited(endpoint: object) -> bool:
    return endpoint not in _unaudited


# For each parameter, whether it may be repeated.
_parameters_by_route: dict[str, dict[str, bool]] = {}


def _takes_several(annotation: object) -> bool:
    return get_origin(annotation) in (list, set, tuple) or any(map(_takes_several, get_args(annotation)))


async def refuse_unknown_parameters(request: Request) -> None:
    """And those that are given two values but take one, of which FastAPI would keep the last."""
    route, given = request.scope["route"], request.query_params
    if route.name not in _parameters_by_route:
        _parameters_by_route[route.name] = {
            field.alias: _takes_several(field.field_info.annotation)
            for field in get_flat_params(route.dependant)
            if not isinstance(field.field_info, InPath)
        }
    known = _parameters_by_route[route.name]
    unknown = given.keys() - known.keys()
    if unknown:
        takes = ", ".join(sorted(known)) or "none"
        raise Invalid(f"Unknown query parameter '{min(unknown)}'. This call takes: {takes}.")
    for name, value in given.multi_items():
        if not known[name] and value != given[name]:
            raise Invalid(f"The query parameter '{name}' is given several values, but takes one. Send one.")


class KeepEscapedSlashes:
    """Routes on a path in which %2F is still escaped, since owners' ids hold slashes."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if b"%" in scope.get("raw_path", b""):
            # Escaped twice, so that one round of unescaping is left for PathName.
            scope["path"] = unquote(re.sub("%(2[fF5])", r"%25\1", scope["raw_path"].decode("latin-1")))
        await self.app(scope, receive, send)
