from fastapi import APIRouter, Request

from app.access.guards import Reader
from app.bridges.service import get_bridge
from app.core.http import Db, PathName
from app.core.memory import allowance_of
from app.core.times import Range
from app.profiles.schemas import BridgeProfile
from app.profiles.service import describe
from app.profiles.survey import survey_record

router = APIRouter(tags=["monitoring"])


@router.get("/bridges/{bridge}/profile")
async def get_profile(
    bridge: PathName, period: Range, db: Db, caller: Reader, request: Request
) -> BridgeProfile:
    """What each channel is likely to be, how well it works, and whether it is fit to model."""
    allowance = allowance_of(request)

    def read() -> BridgeProfile:
        with db.read() as session:
            row = get_bridge(session, bridge, caller)
            return describe(
                row, survey_record(session, bridge, *period.resolve(row.timezone), allowance.need)
            )

    return await allowance.run(read)
