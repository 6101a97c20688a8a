from fastapi import APIRouter, Response

from app.access.guards import Engineer, Reader
from app.bridges.service import get_bridge
from app.core.http import Db, PathName, unaudited
from app.core.memory import ROOM_IN_MEMORY
from app.core.paging import Page, Paging
from app.core.times import Range
from app.derived import service as formulas
from app.derived.preview import preview
from app.derived.schemas import DerivedChannelIn, DerivedChannelOut, Preview
from app.readings import datasets, derived
from app.readings.tables import DerivedChannel

router = APIRouter(prefix="/bridges/{bridge}/derived-channels", tags=["readings"])


@router.get("")
def list_derived_channels(
    bridge: PathName, db: Db, caller: Reader, paging: Paging
) -> Page[DerivedChannelOut]:
    """A bridge's formulas. Their values are among its `/readings`."""
    with db.read() as session:
        own = derived.of_bridge(get_bridge(session, bridge, caller).id)
        rows, cursor = paging.rows(session, own, DerivedChannel.name)
        return Page(items=formulas.describe(session, bridge, rows), next=cursor)


@router.post("/preview", dependencies=ROOM_IN_MEMORY)
@unaudited
def preview_formula(
    bridge: PathName, body: DerivedChannelIn, db: Db, caller: Engineer, period: Range
) -> Preview:
    """What a formula would give. Nothing is stored."""
    with db.read() as session:
        return preview(session, get_bridge(session, bridge, caller), body, period)


@router.put("/{name}", responses={201: {"model": DerivedChannelOut, "description": "Created"}})
def put_derived_channel(
    bridge: PathName, name: PathName, body: DerivedChannelIn, db: Db, caller: Engineer, response: Response
) -> DerivedChannelOut:
    """Compute a channel from others, in what is stored and in all that arrives, or change its formula."""
    with db.write() as session:
        is_new = formulas.define(session, get_bridge(session, bridge, caller, lock=True), name, body)
    datasets.catch_up(db, bridge)
    response.status_code = 201 if is_new else 200
    return get_derived_channel(bridge, name, db, caller)


@router.get("/{name}")
def get_derived_channel(bridge: PathName, name: PathName, db: Db, caller: Reader) -> DerivedChannelOut:
    """A formula, what it reads, and what reads it."""
    with db.read() as session:
        row = formulas.get_derived(session, get_bridge(session, bridge, caller).id, name)
        return formulas.describe(session, bridge, [row])[0]


@router.delete("/{name}", status_code=204)
def delete_derived_channel(bridge: PathName, name: PathName, db: Db, caller: Engineer) -> None:
    """Remove a derived channel that nothing reads. Its sources stay."""
    with db.write() as session:
        dataset_id = formulas.remove(session, get_bridge(session, bridge, caller, lock=True), name)
    datasets.purge(db, dataset_id)
