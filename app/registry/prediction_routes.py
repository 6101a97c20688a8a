from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from sqlalchemy.orm import Session

from app.access.guards import Reader
from app.access.service import Caller
from app.analysis.monitor.model import Monitor
from app.bridges.tables import Bridge
from app.core.answers import TableAnswer, TableWriter, table_responses
from app.core.bodies import File, ReceivedFile
from app.core.database import Database
from app.core.http import Db, Name, PathName
from app.core.times import Range, TimeRange
from app.formats.instants import Zone
from app.readings.posted import read_posted
from app.readings.schemas import READINGS_BODY
from app.registry import predictions
from app.registry import service as models
from app.registry.loading import LoadedVersions, Versions
from app.registry.schemas import ControlValues, ResidualFlags

router = APIRouter(prefix="/models/{model}", tags=["predictions"])
VersionNumber = Annotated[int | None, Query(ge=0, lt=2**31, description="Default: the live one")]


@dataclass(frozen=True)
class _Asking:
    """Who asks which version, and in what format."""

    name: str
    number: int | None
    caller: Caller
    database: Database
    versions: LoadedVersions
    writer: TableWriter
    target: str | None

    def about_stored(self, period: TimeRange, with_flags: bool) -> Response:
        with self.database.read() as session:
            bridge, number, monitor = self._load(session)
            names = monitor.channels if with_flags else monitor.inputs
            question = predictions.stored_question(
                session, bridge.id, monitor, *period.resolve(bridge.timezone), names
            )
        return self._answer(monitor, number, question, with_flags)

    def about_posted(self, body: ReceivedFile, timezone: str | None, with_flags: bool) -> Response:
        with self.database.read() as session:
            bridge, number, monitor = self._load(session)
            question = predictions.posted_question(
                session, bridge.id, monitor, read_posted(bridge, body, timezone)
            )
        return self._answer(monitor, number, question, with_flags)

    def _load(self, session: Session) -> tuple[Bridge, int, Monitor]:
        model = models.get_model(session, self.name, self.caller)
        number, monitor = self.versions.monitor(session, model, self.number)
        return session.get_one(Bridge, model.bridge), number, monitor

    def _answer(
        self, monitor: Monitor, number: int, question: predictions.Question, with_flags: bool
    ) -> Response:
        self.writer.check_size(len(question.rows) * len(monitor.targets), 12 if with_flags else 7)
        return self.writer.respond(
            predictions.answer(monitor, question, with_flags, self.target), model=self.name, version=number
        )


async def _asking(
    model: PathName,
    caller: Reader,
    db: Db,
    versions: Versions,
    writer: TableAnswer,
    version: VersionNumber = None,
    target: Annotated[Name | None, Query(description="Default: all")] = None,
) -> _Asking:
    return _Asking(model, version, caller, db, versions, writer, target)


Asking = Annotated[_Asking, Depends(_asking)]


@router.get("/control-values", responses=table_responses(ControlValues))
def get_control_values(asking: Asking, period: Range) -> Response:
    """What each target should read, with its limits. The default range is the last day that has data."""
    return asking.about_stored(period, with_flags=False)


@router.post("/control-values", responses=table_responses(ControlValues), openapi_extra=READINGS_BODY)
def compute_control_values(asking: Asking, body: File, timezone: Zone | None = None) -> Response:
    """Control values for the posted readings. Nothing is stored; stored readings supply the past."""
    return asking.about_posted(body, timezone, with_flags=False)


@router.get("/residual-flags", responses=table_responses(ResidualFlags))
def get_residual_flags(asking: Asking, period: Range) -> Response:
    """Measurements against control values. The default range is the last day that has data."""
    return asking.about_stored(period, with_flags=True)


@router.post("/residual-flags", responses=table_responses(ResidualFlags), openapi_extra=READINGS_BODY)
def compute_residual_flags(asking: Asking, body: File, timezone: Zone | None = None) -> Response:
    """Flags for the posted readings. Nothing is stored; stored readings supply the past."""
    return asking.about_posted(body, timezone, with_flags=True)
