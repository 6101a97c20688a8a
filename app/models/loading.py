"""Versions kept in memory. They never change and their ids are never reused, so nothing goes stale."""

from dataclasses import dataclass
from typing import Annotated, Generic, NamedTuple

from fastapi import Depends, Request
from sqlalchemy import BigInteger, bindparam, func, select
from sqlalchemy.orm import Session

from app.access.service import Caller
from app.bridges.tables import Bridge
from app.core.caches import Cache
from app.core.database import Json
from app.core.errors import Invalid
from app.models.kind import Kind, Loaded
from app.models.service import deleted_version, get_version, unknown_model, version_files, version_number
from app.models.tables import Model, Version

_MOST_BYTES = 256 * 2**20
_WANTED = func.coalesce(bindparam("asked", type_=BigInteger), Model.live_version)
_FIND = (
    select(Model.kind, Model.latest_version, Model.live_version, Version.id)
    .add_columns(Model.bridge, Bridge.revision, Bridge.channels_revision)
    .add_columns(Bridge.timezone, Bridge.import_settings, Bridge.has_derived_channels)
    .select_from(Model)
    .outerjoin(Version, (Version.model == Model.name) & (Version.number == _WANTED))
    .outerjoin(Bridge)
    .where(Model.name == bindparam("name"))
)


class BridgeState(NamedTuple):
    """All null for a model that belongs to no bridge."""

    id: str
    revision: int
    channels_revision: int
    timezone: str | None
    import_settings: Json | None
    has_derived_channels: bool


@dataclass(frozen=True)
class Served(Generic[Loaded]):
    """A loaded version, with its bridge as that stood when the request came."""

    id: int
    number: int
    loaded: Loaded
    bridge: BridgeState


class LoadedVersions:
    def __init__(self, most_bytes: int = _MOST_BYTES) -> None:
        self.cache = Cache(most_bytes)

    def load(
        self, session: Session, kind: Kind[Loaded], model: Model, asked: int | None
    ) -> tuple[int, Loaded]:
        """The version asked for or the live one, with its number."""
        number = _choose(kind, model, asked)
        return number, self.with_id(session, kind, get_version(session, model, number).id)

    def with_id(self, session: Session, kind: Kind[Loaded], version_id: int) -> Loaded:
        return self.cache.get(version_id, lambda: _read(session, kind, version_id))


async def find_served(
    request: Request, kind: Kind[Loaded], name: str, asked: int | None, caller: Caller
) -> Served[Loaded]:
    """`LoadedVersions.load` for the event loop: one query, once the version is in memory."""
    state = request.app.state
    row = await state.lookups.first(_FIND, name=name, asked=asked)
    if row is None:
        raise unknown_model(name)
    kind_name, latest, live, version_id = row[:4]
    bridge = BridgeState(*row[4:])
    if not caller.sees(bridge.id):
        raise unknown_model(name)
    number = asked or live
    if version_id is None or kind_name not in kind.names:
        # Only a refusal needs the ORM's row, which is slow to make.
        _choose(kind, Model(name=name, kind=kind_name, latest_version=latest, live_version=live), asked)
        raise deleted_version(name, number)

    def read() -> tuple[Loaded, int]:
        with state.database.read() as session:
            if session.get(Version, version_id) is None:  # Deleted since the query above.
                raise unknown_model(name)
            return _read(session, kind, version_id)

    return Served(version_id, number, await state.versions.cache.get_async(version_id, read), bridge)


def _choose(kind: Kind[Loaded], model: Model, asked: int | None) -> int:
    if model.kind not in kind.names:
        takes = " or ".join(kind.names)
        raise Invalid(f"'{model.name}' is a {model.kind} model; this call takes a {takes} model.")
    return version_number(model, asked)


def _read(session: Session, kind: Kind[Loaded], version_id: int) -> tuple[Loaded, int]:
    files = version_files(session, version_id, "model")
    return kind.load(files), sum(map(len, files.values()))


async def _loaded_versions(request: Request) -> LoadedVersions:
    return request.app.state.versions


Versions = Annotated[LoadedVersions, Depends(_loaded_versions)]
