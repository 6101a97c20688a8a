"""Accepting where one response now stands as its new normal, without training anything."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.service import Caller
from app.alarms import service as alarms
from app.alarms.examining import judged_end
from app.alarms.schemas import AcceptedLevel, LevelIn, Resolution
from app.alarms.tables import Alarm
from app.bridges.events import ACCEPTED
from app.bridges.service import get_bridge
from app.bridges.tables import Event
from app.core.database import Database
from app.core.errors import Conflict, Invalid
from app.models.loading import LoadedVersions
from app.models.service import get_model, get_version, version_files
from app.models.training import add_live_version
from app.monitors.schemas import Acceptance
from app.predictions.verdicts import Judge, live_judges


@dataclass(frozen=True)
class _Shifted:
    """A live version's files, with one target's baseline moved."""

    model: str
    replaces: int
    files: dict[str, bytes]
    acceptance: Acceptance
    time: int


def accept_level(
    database: Database, versions: LoadedVersions, bridge: str, body: LevelIn, caller: Caller
) -> list[AcceptedLevel]:
    """Each live model that has the channel as a target gets a new live version, which can be undone."""
    with database.read() as session:
        judges = live_judges(session, get_bridge(session, bridge, caller).id, versions)
        shifted = [
            _shift(judge, body, caller)
            for judge in judges
            if any(target.name == body.channel for target in judge.monitor.targets)
        ]
    if not shifted:
        raise Invalid(
            f"`channel`: no live model has the target '{body.channel}'. The status lists them as `watched`."
        )

    with database.write() as session:
        get_bridge(session, bridge, caller, lock=True)
        own = (Alarm.bridge == bridge, Alarm.kind == "structural", Alarm.channel == body.channel)
        ringing = select(Alarm).where(*own, Alarm.state != "cleared").order_by(Alarm.id)
        note = " ".join(filter(None, ("The new level was accepted.", body.note)))
        alarms.resolve(
            session, session.scalars(ringing.with_for_update()).all(), caller, Resolution(note=note[:10_000])
        )
        # So that a later version, which may find the same change in its training, takes it as explained.
        time = max(each.time for each in shifted)
        event = Event(
            bridge=bridge, kind=ACCEPTED, start=time, end=time, channels=[body.channel], note=body.note
        )
        event.new_baseline = False
        session.add(event)
        return [_go_live(session, each, caller) for each in shifted]


def _shift(judge: Judge, body: LevelIn, caller: Caller) -> _Shifted:
    monitor, name = judge.monitor, body.channel
    end = max(judged_end(judge)[0], monitor.trained_until)
    verdict = judge.verdict(end)
    trend = verdict.trend(name)
    if trend is None:
        raise Conflict(f"'{name}' has no recent readings that can be judged, so it has no level to accept.")
    targets = [
        each.model_copy(update={"baseline": each.baseline.accepting(end, trend.offset)})
        if each.name == name
        else each
        for each in monitor.targets
    ]
    files = monitor.model_copy(update={"targets": targets}).to_files()
    acceptance = Acceptance(channel=name, start=end, offset=trend.offset, by=caller.name, note=body.note)
    return _Shifted(judge.model, judge.number, files, acceptance, end)


def _go_live(session: Session, shifted: _Shifted, caller: Caller) -> AcceptedLevel:
    model = get_model(session, shifted.model, caller, lock=True)
    if model.live_version != shifted.replaces:
        raise Conflict(f"Another version of '{model.name}' has just gone live. Try again.")
    old = get_version(session, model, None)
    accepted = [*old.results.get("accepted", []), shifted.acceptance.model_dump(mode="json")]
    files = shifted.files | version_files(session, old.id, "held_out")
    results = old.results | {"accepted": accepted}
    number = add_live_version(session, model, "accept_level", old.request, files, results, old.data_hash)
    return AcceptedLevel(model=model.name, version=number, **dict(shifted.acceptance))
