"""Finding models and versions, and moving the live pointer."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.service import Caller
from app.bridges.service import lock_bridge, request_rescoring
from app.core import changes
from app.core.errors import Conflict, NotFound
from app.models.tables import Model, Version, VersionFile


def get_model(session: Session, name: str, caller: Caller, lock: bool = False) -> Model:
    model = session.get(Model, name)
    if model and lock and caller.sees(model.bridge):
        model = lock_model(session, name, model.bridge)
    if model is None or not caller.sees(model.bridge):
        raise unknown_model(name)
    return model


def lock_model(session: Session, name: str, bridge: str | None) -> Model | None:
    """That bridge's model of this name, as it is once its bridge and then it are locked."""
    if bridge:
        lock_bridge(session, bridge)
    own = select(Model).filter_by(name=name, bridge=bridge).execution_options(populate_existing=True)
    return session.scalar(own.with_for_update(key_share=True))


def unknown_model(name: str) -> NotFound:
    return NotFound(f"There is no model '{name}'. POST /v1/models/{{model}}/versions trains one.")


def version_number(model: Model, asked: int | None) -> int:
    """The number asked for, or else the live one."""
    if asked is not None and not 1 <= asked <= model.latest_version:
        raise NotFound(
            f"Model '{model.name}' has no version {asked}; it has {model.latest_version} versions."
        )
    if number := asked or model.live_version:
        return number
    remedy = "Pass `version`, or PUT its /live." if model.latest_version else "Wait for its training job."
    raise Conflict(f"Model '{model.name}' has no live version. {remedy}")


def get_version(session: Session, model: Model, number: int | None) -> Version:
    number = version_number(model, number)
    if version := session.scalar(select(Version).filter_by(model=model.name, number=number)):
        return version
    raise deleted_version(model.name, number)


def deleted_version(model: str, number: int) -> NotFound:
    return NotFound(
        f"Version {number} of '{model}' has been deleted. GET the model's /versions lists the others."
    )


def live_versions(session: Session, bridge: str) -> Sequence[Version]:
    is_live = (Version.model == Model.name) & (Version.number == Model.live_version)
    query = select(Version).join(Model, is_live).where(Model.bridge == bridge)
    return session.scalars(query.order_by(Version.model)).all()


def version_files(session: Session, version_id: int, stem: str) -> dict[str, bytes]:
    query = select(VersionFile).where(
        VersionFile.version_id == version_id, VersionFile.name.startswith(f"{stem}.", autoescape=True)
    )
    return {file.name: file.content for file in session.scalars(query)}


def channels_read(session: Session, bridge: str, *, only_live: bool) -> dict[str, set[str]]:
    """By model, the channels that its versions have as targets or inputs."""
    versions = select(Model.name, Version.request).join(Version).where(Model.bridge == bridge)
    if only_live:
        versions = versions.where(Version.number == Model.live_version)
    read: dict[str, set[str]] = {}
    for model, request in session.execute(versions.order_by(Model.name)):
        # A stored request lists the channels of each role by name.
        roles = (field for field in request.values() if isinstance(field, list))
        read.setdefault(model, set()).update(name for role in roles for name in role if isinstance(name, str))
    return read


def set_live(session: Session, model: Model, number: int | None) -> None:
    if number is not None:
        get_version(session, model, number)
    if number != model.live_version:
        change = "version.live" if number else "model.unwatched"
        changes.record(
            session, change, model.bridge, model=model.name, version=number, replaces=model.live_version
        )
        model.live_version = number
        if model.bridge:
            request_rescoring(session, model.bridge)
