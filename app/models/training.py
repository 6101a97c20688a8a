"""Training as a job: queued by the API, done by a worker, stored with the job's end."""

from importlib.metadata import version as installed_version
from platform import python_version
from typing import Any

from pydantic import BaseModel
from sqlalchemy.orm import Session

from app.access.service import Caller
from app.analysis.core.progress import Progress
from app.bridges.service import lock_bridge
from app.core import changes
from app.core.database import Database, Json, insert, now
from app.core.errors import Conflict, TooLarge
from app.jobs import service as jobs
from app.jobs.leases import Commit
from app.jobs.tables import Job
from app.models.kind import Kind, Product
from app.models.service import lock_model, set_live, unknown_model
from app.models.tables import Model, Version, VersionFile

_MOST_BYTES = 512 * 2**20
_LIBRARIES = ("spanwatch", "numpy", "scipy", "scikit-learn", "lightgbm", "torch")


def request_training(
    database: Database,
    kind: Kind[Any],
    name: str,
    request: BaseModel,
    caller: Caller,
    of: Model | None = None,
) -> Job:
    """With `of`, only that very model is trained: not a namesake, and none is created."""
    with database.read() as session:
        resolved = kind.resolve(session, request, caller).model_dump(mode="json")
    bridge = resolved.get("bridge")
    with database.write() as session:
        if bridge:
            lock_bridge(session, bridge)
        create = insert(session, Model).values(name=name, kind=resolved["kind"], bridge=bridge)
        # An update that changes nothing locks a model that is there, so it can't be deleted meanwhile.
        create = create.on_conflict_do_update(index_elements=["name"], set_={"kind": Model.kind})
        model = session.execute(create.returning(Model.kind, Model.bridge, Model.created_at)).one()
        if of and of.created_at != model.created_at:
            raise unknown_model(name)
        if (model.kind, model.bridge) != (resolved["kind"], bridge):
            owner = f"a {model.kind} model" + (f" of bridge '{model.bridge}'" if model.bridge else "")
            raise Conflict(
                f"The name '{name}' belongs to {owner if caller.sees(model.bridge) else 'another model'}. "
                "Choose another."
            )
        return jobs.enqueue(session, "train", bridge, {"model": name, "request": resolved}, caller)


def train(database: Database, kind: Kind[Any], job: Job, progress: Progress) -> Commit:
    product = kind.train(
        database, job.payload["model"], kind.request.model_validate(job.payload["request"]), progress
    )
    if sum(map(len, product.files.values())) > _MOST_BYTES:
        raise TooLarge(
            f"The version is over the limit of {_MOST_BYTES:,} bytes. Train fewer targets at a time."
        )
    return lambda session: _store(session, job, product)


def _store(session: Session, job: Job, product: Product) -> Json:
    model = lock_model(session, job.payload["model"], job.bridge)
    if model is None:
        raise Conflict(f"The model '{job.payload['model']}' was deleted while it trained.")
    results = product.results.model_dump(mode="json")
    number = _add_version(session, model, job, product.files, results, product.data_hash)
    if number == 1:
        set_live(session, model, number)
    return {"model": model.name, "version": number}


def add_live_version(
    session: Session,
    model: Model,
    made_by: str,
    request: Json,
    files: dict[str, bytes],
    results: Json,
    data_hash: str,
) -> int:
    """Store what was made outside a training job as a locked model's live version, and give its number."""
    # Every version has a job. This one's work is already done.
    job = Job(kind=made_by, bridge=model.bridge, payload={"model": model.name, "request": request})
    job.status, job.stage, job.progress = "succeeded", "succeeded", 1
    job.started_at = job.finished_at = now()
    session.add(job)
    session.flush()
    number = _add_version(session, model, job, files, results, data_hash)
    job.result = {"model": model.name, "version": number}
    set_live(session, model, number)
    return number


def _add_version(
    session: Session, model: Model, job: Job, files: dict[str, bytes], results: Json, data_hash: str
) -> int:
    """Store a locked model's next version, made by the request in a job's payload, and give its number."""
    model.latest_version += 1
    version = Version(
        model=model.name,
        number=model.latest_version,
        job_id=job.id,
        data_hash=data_hash,
        libraries={"python": python_version()} | {name: installed_version(name) for name in _LIBRARIES},
        request=job.payload["request"],
        results=results,
    )
    session.add(version)
    session.flush()
    session.add_all(
        VersionFile(version_id=version.id, name=name, content=each) for name, each in files.items()
    )
    changes.record(session, "version.created", model.bridge, model=model.name, version=version.number)
    return version.number
