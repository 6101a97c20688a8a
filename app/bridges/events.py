"""What people did to a bridge: works, closures and sensor swaps."""

from datetime import datetime
from fnmatch import fnmatchcase
from typing import Literal

from fastapi import APIRouter
from pydantic import ConfigDict, Field
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.access.guards import Engineer, Reader
from app.bridges.service import get_bridge, request_rescoring
from app.bridges.tables import Event
from app.core import changes
from app.core.errors import Conflict, NotFound
from app.core.http import Db, Input, Name, Note, Output, PathName, PathNumber
from app.core.paging import Page, Paging
from app.core.times import LATEST, Instant, TimeRange
from app.formats.instants import Zone

router = APIRouter(prefix="/bridges/{bridge}/events", tags=["monitoring"])
EventKind = Literal["works", "closure", "sensor_swap", "other"]
# Recorded by the service itself.
ACCEPTED = "accepted_level"


class EventIn(Input):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"kind": "works", "start": "2024-03-04T06:00Z", "end": "2024-03-08T18:00Z"}]
        }
    )

    kind: EventKind
    start: str
    end: str | None = Field(None, description="Leave out for something that took no time")
    timezone: Zone | None = None
    channels: list[Name] | None = Field(
        None, min_length=1, max_length=2_000, description="Names or patterns; default all"
    )
    note: Note | None = None
    new_baseline: bool = Field(False, description="Later training starts after it, unless told a `start`")


class EventOut(Output):
    id: int
    kind: EventKind | Literal["accepted_level"]
    start: Instant
    end: Instant
    channels: list[str] | None
    note: str | None
    new_baseline: bool
    created_at: datetime


def events_of(bridge: str, start: int | None = None, end: int | None = None) -> Select[Event]:
    query = select(Event).where(Event.bridge == bridge)
    return query if start is None or end is None else query.where(Event.end >= start, Event.start <= end)


def concerns(event: Event | EventOut, names: list[str]) -> list[str]:
    """Those of the channels that the event is about."""
    wanted = event.channels or ["*"]
    return [name for name in names if any(name == each or fnmatchcase(name, each) for each in wanted)]


def _get_event(session: Session, bridge: str, event_id: int) -> Event:
    event = session.scalar(events_of(bridge).where(Event.id == event_id))
    if event is None:
        raise NotFound(f"Bridge '{bridge}' has no event {event_id}.")
    return event


def _store(session: Session, event: Event, body: EventIn, zone: str | None, change: str) -> EventOut:
    start, end = TimeRange(body.start, body.end, body.timezone).resolve(zone)
    for name, value in (
        body.model_dump(exclude={"timezone"}) | {"start": start, "end": end or start}
    ).items():
        setattr(event, name, value)
    session.add(event)
    session.flush()
    request_rescoring(session, event.bridge, LATEST)
    changes.record(session, change, event.bridge, event=event.id, kind=event.kind)
    return EventOut.model_validate(event)


@router.post("", status_code=201)
def record_event(bridge: PathName, body: EventIn, db: Db, caller: Engineer) -> EventOut:
    """Its period is left out of later training, and it is shown beside alarms."""
    with db.write() as session:
        zone = get_bridge(session, bridge, caller, lock=True).timezone
        return _store(session, Event(bridge=bridge), body, zone, "event.recorded")


@router.put("/{event_id}")
def correct_event(
    bridge: PathName, event_id: PathNumber, body: EventIn, db: Db, caller: Engineer
) -> EventOut:
    """Replace what was recorded. Versions that were trained around it stay as they are."""
    with db.write() as session:
        zone = get_bridge(session, bridge, caller, lock=True).timezone
        event = _get_event(session, bridge, event_id)
        if event.kind == ACCEPTED:
            raise Conflict("This event records that a level was accepted, and can't be changed.")
        return _store(session, event, body, zone, "event.corrected")


@router.get("")
def list_events(bridge: PathName, db: Db, caller: Reader, paging: Paging) -> Page[EventOut]:
    """In the order in which they were recorded."""
    with db.read() as session:
        return paging.page(session, events_of(get_bridge(session, bridge, caller).id), Event.id, EventOut)


@router.delete("/{event_id}", status_code=204)
def delete_event(bridge: PathName, event_id: PathNumber, db: Db, caller: Engineer) -> None:
    """Versions that were trained around it stay as they are."""
    with db.write() as session:
        get_bridge(session, bridge, caller, lock=True)
        session.delete(_get_event(session, bridge, event_id))
        request_rescoring(session, bridge, LATEST)
