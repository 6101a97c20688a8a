from fastapi import APIRouter
from sqlalchemy import select

from app.access import service as keys
from app.access.guards import Admin, Anyone
from app.access.schemas import CallerOut, KeyIn, KeyOut, NewKey
from app.access.tables import ApiKey
from app.core.http import Db, PathNumber
from app.core.paging import Page, Paging

router = APIRouter(tags=["keys"])


@router.get("/me")
async def get_caller(caller: Anyone) -> CallerOut:
    """The calling key's name, role and bridges."""
    return CallerOut.model_validate(caller)


@router.post("/keys", status_code=201)
def create_key(body: KeyIn, db: Db, _: Admin) -> NewKey:
    """Make a key. Its text is in this answer only."""
    with db.write() as session:
        return keys.create_key(session, body)


@router.get("/keys")
def list_keys(db: Db, _: Admin, paging: Paging) -> Page[KeyOut]:
    """Every key, revoked ones included."""
    with db.read() as session:
        return paging.page(session, select(ApiKey), ApiKey.id, KeyOut)


@router.delete("/keys/{key_id}", status_code=204)
def revoke_key(key_id: PathNumber, db: Db, _: Admin) -> None:
    """Stop a key from working, at once."""
    with db.write() as session:
        keys.revoke_key(session, key_id)
