"""Turning new, changed and deleted acceleration into stretches of work, and a job to do them."""

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from app.bridges.service import ANYTHING, lock_bridge, touched_since
from app.bridges.tables import Bridge
from app.core.database import Database
from app.core.times import EARLIEST, LATEST
from app.jobs import service as jobs
from app.jobs.tables import Job
from app.readings.channels import all_channels
from app.readings.service import latest_reading
from app.readings.store import Stored
from app.vibration.results import Analyser
from app.vibration.tables import ModalAnalysis, ModalWindow, Stretch
from app.vibration.windows import stretches

_IS_BUSY = select(Job.id).where(Job.id == ModalAnalysis.job_id, Job.status.in_(jobs.UNFINISHED)).exists()
_BEHIND = select(ModalAnalysis).join(Bridge).where(Bridge.revision > ModalAnalysis.seen_revision, ~_IS_BUSY)
_BRIDGES_BEHIND = _BEHIND.with_only_columns(ModalAnalysis.bridge).distinct()


def add_stretches(session: Session, analyser: Analyser, start: int, end: int) -> int:
    """For the windows in a range that have data or results. Returns how many stretches that makes."""
    analysed = select(ModalWindow.start).where(
        ModalWindow.analysis_id == analyser.id, ModalWindow.start >= start, ModalWindow.start < end
    )
    stored = analyser.stored(session, start, end)
    return _add(session, analyser, stretches(stored, analyser.settings.length, session.scalars(analysed)))


def analyse_all_again(session: Session, analyser: Analyser) -> None:
    """Work in hand is dropped with its stretches. Old values stay until new ones replace them."""
    session.execute(delete(Stretch).where(Stretch.analysis_id == analyser.id))
    analysed = session.scalars(select(ModalWindow.start).where(ModalWindow.analysis_id == analyser.id))
    results = [name for name in all_channels(session, analyser.bridge) if analyser.owns(name)]
    stored = Stored.of(session, analyser.bridge, [*analyser.settings.channels, *results], None, None)
    _add(session, analyser, stretches(stored, analyser.settings.length, analysed))


def _add(session: Session, analyser: Analyser, ranges: list[tuple[int, int]]) -> int:
    session.add_all(Stretch(analysis_id=analyser.id, start=start, end=end) for start, end in ranges)
    return len(ranges)


def start_job(session: Session, analysis: ModalAnalysis, searches_history: bool = False) -> Job:
    payload = {"analysis": analysis.id, "searches_history": searches_history}
    job = jobs.enqueue(session, "modal_analysis", analysis.bridge, payload)
    analysis.job_id = job.id
    return job


def schedule_analyses(database: Database) -> None:
    """An analysis has one job at a time, so an older result can never overwrite a newer one."""
    for bridge_id in database.scalars(_BRIDGES_BEHIND):
        with database.write() as session:
            bridge = lock_bridge(session, bridge_id)
            for analysis in session.scalars(_BEHIND.where(Bridge.id == bridge_id)).all():
                analyser = Analyser.of(analysis)
                ranges = _touched_windows(session, analyser, analysis.seen_revision)
                if sum(add_stretches(session, analyser, start, end) for start, end in ranges):
                    start_job(session, analysis)
                analysis.seen_revision = bridge.revision


def unseen_from(session: Session, analysis: ModalAnalysis) -> int:
    """The start of the earliest window that is still to be analysed; `LATEST` if none is."""
    touched = _touched_windows(session, Analyser.of(analysis), analysis.seen_revision)
    waiting = session.scalar(select(func.min(Stretch.start)).where(Stretch.analysis_id == analysis.id))
    return min([LATEST if waiting is None else waiting, *(start for start, _ in touched)])


def _touched_windows(session: Session, analyser: Analyser, after: int) -> list[tuple[int, int]]:
    """Ranges that don't overlap and that lie on the windows' grid."""
    touches = touched_since(session, analyser.bridge, after)
    if ANYTHING in touches:
        return [(EARLIEST, LATEST)]  # The record of what changed has been cleared away.
    sources = set(analyser.settings.channels)
    length = analyser.settings.length
    newest = latest_reading(session, analyser.bridge, sources) or 0
    ranges: list[tuple[int, int]] = []
    for touch in sorted(touches, key=lambda touch: touch.start):
        start, end = touch.start // length * length, -(-touch.end // length) * length
        # A window that a logger is still filling waits, or each append would start a job.
        is_filling = start <= newest < start + analyser.settings.min_coverage * length * 0.999
        if touch.channels is not None and (is_filling or sources.isdisjoint(touch.channels)):
            continue
        if ranges and start <= ranges[-1][1]:
            start, end = ranges[-1][0], max(end, ranges.pop()[1])
        ranges.append((start, end))
    return ranges
