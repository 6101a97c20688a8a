from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from sqlalchemy import select

from app.access.guards import Engineer, Reader
from app.analysis.training.train import HeldOut
from app.bridges.tables import Bridge
from app.core.answers import TableAnswer, table_responses
from app.core.errors import Invalid
from app.core.http import Db, PathName, PathNumber
from app.core.memory import ROOM_IN_MEMORY
from app.core.paging import Page, Paging
from app.jobs.routes import ROOM_FOR_A_JOB
from app.jobs.schemas import JobOut
from app.kinds.registry import KINDS, TrainingRequest, VersionOut
from app.kinds.schemas import KindOut, MethodOut, Methods
from app.models import service as models
from app.models import training
from app.models.tables import Version
from app.monitors.schemas import HeldOutRows
from app.predictions import columns as predictions
from app.reports.rendering import render
from app.reports.wording import Clock

router = APIRouter(tags=["models"])


@router.get("/methods")
def list_methods(_: Reader) -> Methods:
    """Each kind's training methods. A request's `options` may hold those of any method of its kind."""
    kinds = []
    for name, kind in KINDS.items():
        methods = [
            MethodOut(name=called, summary=method.summary, options=method.options.model_json_schema())
            for called, method in kind.methods[name].items()
        ]
        kinds.append(KindOut(kind=name, options=kind.common_options.model_json_schema(), methods=methods))
    return Methods(items=kinds)


@router.post("/models/{model}/versions", status_code=202, dependencies=ROOM_FOR_A_JOB + ROOM_IN_MEMORY)
def train_version(
    model: PathName, body: TrainingRequest, db: Db, caller: Engineer, response: Response
) -> JobOut:
    """Train a new version. The first call creates the model, and its first version goes live."""
    job = training.request_training(db, KINDS[body.kind], model, body, caller)
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return JobOut.model_validate(job)


@router.get("/models/{model}/versions")
def list_versions(model: PathName, db: Db, caller: Reader, paging: Paging) -> Page[VersionOut]:
    """A model's versions, oldest first."""
    with db.read() as session:
        row = models.get_model(session, model, caller)
        versions, cursor = paging.rows(session, select(Version).where(Version.model == model), Version.number)
        return Page(items=[KINDS[row.kind].describe(row, version) for version in versions], next=cursor)


@router.get("/models/{model}/versions/{version}")
def get_version(model: PathName, version: PathNumber, db: Db, caller: Reader) -> VersionOut:
    """How a version was made, how good it is, and what it can detect."""
    with db.read() as session:
        row = models.get_model(session, model, caller)
        return KINDS[row.kind].describe(row, models.get_version(session, row, version))


@router.get(
    "/models/{model}/versions/{version}/held-out",
    responses=table_responses(HeldOutRows),
    dependencies=ROOM_IN_MEMORY,
)
def get_held_out(
    model: PathName, version: PathNumber, db: Db, caller: Reader, answer: TableAnswer
) -> Response:
    """The predictions behind a version's metrics: the final period, by a fit that hadn't seen it."""
    with db.read() as session:
        row = models.get_model(session, model, caller)
        files = models.version_files(session, models.get_version(session, row, version).id, "held_out")
    if not files:
        raise Invalid(f"A {row.kind} version lists its held-out records itself, under `tested`.")
    held_out = HeldOut.from_files(files, "held_out")
    return answer.respond(predictions.held_out_table(held_out), model=model, version=version)


@router.get("/models/{model}/versions/{version}/report", response_class=HTMLResponse)
def get_report(model: PathName, version: PathNumber, db: Db, caller: Reader) -> str:
    """One printable page that needs no other file."""
    with db.read() as session:
        row = models.get_model(session, model, caller)
        stored = models.get_version(session, row, version)
        kind = KINDS[row.kind]
        described = kind.describe(row, stored)
        sections = kind.report(session, stored.id, described)
        bridge = session.get(Bridge, row.bridge) if row.bridge else None
        clock = Clock.of(bridge)
        return render("version.html", version=described, sections=sections, bridge=bridge, clock=clock)
