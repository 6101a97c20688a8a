from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel

from app.access.guards import Reader
from app.bridges.service import get_bridge
from app.core.answers import table_writer
from app.core.http import Db, PathName
from app.core.paging import Page
from app.core.times import Range
from app.readings import channels, traces
from app.readings.store import Stored
from app.readings.traces import Points, Trace

router = APIRouter(prefix="/bridges/{bridge}", tags=["readings"])
# A point has four numbers, which Python holds at several times a table's size for each.
_CELLS_PER_POINT = 16


class ChannelTrace(BaseModel):
    channel: str
    trace: Trace


@router.get("/traces")
async def list_traces(
    request: Request,
    bridge: PathName,
    db: Db,
    caller: Reader,
    period: Range,
    channel: Annotated[list[str] | None, Query(description="Names or patterns; default all")] = None,
    points: Points = 1_000,
) -> Page[ChannelTrace]:
    """Readings to draw: each one if they fit, and otherwise each window's mean, lowest and highest."""
    answer = await table_writer(request, "json")

    def read() -> Page[ChannelTrace]:
        with db.read() as session:
            start, end = period.resolve(get_bridge(session, bridge, caller).timezone)
            known = channels.all_channels(session, bridge)
            names = channels.match(known, channel, "channel") if channel else list(known)
            answer.make_room(points * len(names), _CELLS_PER_POINT)
            stored = Stored.of(session, bridge, names, start, end)
            first, last = stored.extent()
            span = (last if end is None else end) - (first if start is None else start)
            step = traces.step_for(span, points)
            drawn = [
                ChannelTrace(channel=name, trace=traces.of_channel(stored, name, step, points))
                for name in names
            ]
        return Page(items=drawn, next=None)

    return await answer.allowance.run(read)
