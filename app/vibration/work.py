"""The job that brings an analysis up to date. On a long history it calls other workers to help."""

import time
from collections import defaultdict

import numpy as np
from sqlalchemy import delete, func, or_, select
from sqlalchemy.orm import Session

from app.analysis.core.progress import Progress
from app.analysis.modal.window import Identified
from app.bridges.service import lock_bridge
from app.core.bulk import Among
from app.core.database import Database, Json
from app.core.errors import Conflict
from app.formats.series import Series
from app.jobs import service as jobs
from app.jobs.leases import Commit
from app.jobs.tables import Job
from app.readings import channels
from app.readings.service import replace_derived
from app.readings.store import Stored
from app.readings.writer import BlockCutter
from app.vibration.references import search_history, take_up_new_modes
from app.vibration.results import Analyser
from app.vibration.schemas import WindowOut
from app.vibration.tables import ModalAnalysis, ModalWindow, Stretch
from app.vibration.windows import each_window

_STRETCHES_PER_HELPER = 4
_MOST_HELPERS = 15


def analyse(database: Database, job: Job, progress: Progress) -> Commit:
    analysis_id = job.payload["analysis"]
    leader = job.payload.get("helps", job.id)
    is_leader = leader == job.id
    # If their readings change meanwhile, the next job analyses those windows again.
    sampled: dict[int, Identified] = {}
    if is_leader:
        progress(0, "finding the modes to track")
        with database.read() as session:
            analyser = Analyser.of(_get(session, analysis_id))
        if not analyser.is_settled or job.payload.get("searches_history"):
            sampled = search_history(database, analyser, job.id)
        _call_helpers(database, job)
    analyser = _do_stretches(database, job, leader, sampled, progress)
    if is_leader and analyser.is_settled:
        take_up_new_modes(database, analyser, job.id)
        _do_stretches(database, job, leader, sampled, progress)

    def commit(session: Session) -> Json:
        if is_leader and job.payload.get("searches_history"):
            # Other settings may have left a mode or a sensor without values.
            lock_bridge(session, analyser.bridge)
            channels.forget_empty(session, analyser.bridge)
        return {"bridge": analyser.bridge, "analysis": analyser.name}

    return commit


def _do_stretches(
    database: Database, job: Job, leader: int, sampled: dict[int, Identified], progress: Progress
) -> Analyser:
    """Until none is left for this job. Gives the analysis as it is then."""
    analysis_id, most = job.payload["analysis"], 1
    while True:
        with database.write() as session:
            analysis = _get(session, analysis_id)
            # A helper stops with its leader, and a leader when the analysis is given to another job.
            status = session.scalar(select(Job.status).where(Job.id == leader))
            is_wanted = analysis.job_id == leader and status in jobs.UNFINISHED
            stretch = _take_stretch(session, analysis_id, job.id) if is_wanted else None
            left = _count_stretches(session, analysis_id)
        if not is_wanted or not left or not (stretch or leader == job.id):
            return Analyser.of(analysis)
        most = max(most, left)
        progress(1 - left / most, "identifying modes")
        if stretch:
            _do_stretch(database, Analyser.of(analysis), stretch, sampled)
        else:
            time.sleep(0.2)


def _get(session: Session, analysis_id: int) -> ModalAnalysis:
    if analysis := session.get(ModalAnalysis, analysis_id):
        return analysis
    raise Conflict("The analysis was deleted or replaced while it ran.")


def _count_stretches(session: Session, analysis_id: int) -> int:
    return session.scalars(select(func.count()).where(Stretch.analysis_id == analysis_id)).one()


def _call_helpers(database: Database, job: Job) -> None:
    with database.write() as session:
        wanted = (_count_stretches(session, job.payload["analysis"]) - 1) // _STRETCHES_PER_HELPER
        for _ in range(min(wanted, _MOST_HELPERS)):
            jobs.enqueue(session, job.kind, job.bridge, job.payload | {"helps": job.id})


def _take_stretch(session: Session, analysis_id: int, job_id: int) -> Stretch | None:
    is_in_hand = select(Job.id).where(Job.id == Stretch.taken_by_job, Job.status == "running").exists()
    free = select(Stretch).where(
        Stretch.analysis_id == analysis_id, or_(Stretch.taken_by_job == job_id, ~is_in_hand)
    )
    stretch = session.scalar(free.order_by(Stretch.id).limit(1).with_for_update(skip_locked=True))
    if stretch:
        stretch.taken_by_job = job_id
    return stretch


def _results_in(session: Session, analyser: Analyser, starts: set[int]) -> dict[str, dict[int, float]]:
    """By channel, what is stored for these windows."""
    names = filter(analyser.owns, channels.all_channels(session, analyser.bridge))
    stored = Stored.of(session, analyser.bridge, names, min(starts), max(starts) + 1)
    results: dict[str, dict[int, float]] = defaultdict(dict)
    for name in stored.blocks:
        times, values, _ = stored.values(name)
        for start, value in zip(times.tolist(), values.tolist(), strict=True):
            if start in starts:
                results[name][start] = value
    return results


def _do_stretch(
    database: Database, analyser: Analyser, stretch: Stretch, sampled: dict[int, Identified]
) -> None:
    windows: dict[int, WindowOut] = {}
    readings: dict[str, dict[int, float]] = defaultdict(dict)
    with database.read() as session:
        stored = analyser.stored(session, stretch.start, stretch.end)
        # Where the acceleration was dropped, what was found in it stands.
        kept = stored.summarised_windows(analyser.settings.length)
        if kept:
            readings.update(_results_in(session, analyser, kept))
        every = each_window(stored, analyser.settings.channels, analyser.settings.length)
        whole = (window for window in every if window[0] not in kept)
        for (start, samples), identified in analyser.identify_each(whole, sampled):
            windows[start] = analyser.describe(start, identified)
            for channel, value in analyser.readings(windows[start], samples):
                readings[channel][start] = value
    series = (
        Series(np.array(list(own)), {name: np.array(list(own.values()))}) for name, own in readings.items()
    )
    blocks = list(BlockCutter().cut(series))

    with database.write() as session:
        bridge = lock_bridge(session, analyser.bridge)
        if not session.connection().execute(delete(Stretch).where(Stretch.id == stretch.id)).rowcount:
            return
        in_stretch = (ModalWindow.start >= stretch.start) & (ModalWindow.start < stretch.end)
        before = select(ModalWindow.start).where(ModalWindow.analysis_id == analyser.id, in_stretch)
        outdated = Among(delete(ModalWindow).where(ModalWindow.analysis_id == analyser.id), ModalWindow.start)
        outdated.execute(session, set(session.scalars(before)) - kept)
        for start, window in windows.items():
            found = window.model_dump(include={"modes", "tones_hz", "rejected_poles"})
            session.add(ModalWindow(analysis_id=analyser.id, start=start, reason=window.reason, found=found))

        known = channels.all_channels(session, bridge.id)
        own = list(filter(analyser.owns, known))
        units = analyser.mode_units() | {
            analyser.rms_channel(name): known[name].unit
            for name in analyser.settings.channels
            if name in known
        }
        dataset_id = _get(session, analyser.id).dataset_id
        replace_derived(session, dataset_id, (stretch.start, stretch.end), own, blocks, units)
