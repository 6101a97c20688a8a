"""Deciding which modes an analysis tracks. Once it has settled, a mode's number is its own for good."""

from contextlib import closing
from itertools import islice

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.analysis.modal.tracking import assign, completed, find_references, further_references
from app.analysis.modal.window import Identified
from app.bridges.service import lock_bridge
from app.core.database import Database
from app.readings.lineage import Lineage
from app.vibration.readers import models_reading
from app.vibration.results import Analyser, describe_window, found_modes
from app.vibration.scheduling import add_stretches, analyse_all_again
from app.vibration.tables import ModalAnalysis, ModalWindow
from app.vibration.windows import sample_window_starts

SETTLED_WINDOWS = 24
_SAMPLED_WINDOWS = 48
# A higher share than in the first search, since this one is repeated with every new window.
_LATEST_WINDOWS, _LATEST_SHARE = 12, 2 / 3


def search_history(database: Database, analyser: Analyser, job_id: int) -> dict[int, Identified]:
    """Look for modes in a sample of all the windows. Gives what it found in each, by the window's start."""
    with database.read() as session:
        # Spread over the whole history, so that the references lie amid its seasons.
        starts = sample_window_starts(
            analyser.stored(session), analyser.settings.length, 10 * _SAMPLED_WINDOWS
        )
        candidates = ((start, analyser.samples(session, start)) for start in starts)
        with closing(analyser.identify_each(candidates, {})) as identified:
            usable = ((start, found) for (start, _), found in identified if found.poles)
            sampled = dict(islice(usable, _SAMPLED_WINDOWS))
        windows = [found.modes for found in sampled.values()]
        is_read = bool(models_reading(session, analyser.bridge, analyser.name, only_live=False))
        is_read |= bool(Lineage.of(session, analyser.bridge).formula_reading(analyser.mode_units()))
    is_settled = analyser.is_settled or is_read
    if is_settled:
        references = completed(analyser.references, windows, analyser.settings.band_hz)
        references += further_references(references, windows, analyser.settings.band_hz)
    else:
        references = find_references(windows)
    with database.write() as session:
        analysis = _still_given_to(session, analyser, job_id)
        if analysis and references:
            analysis.is_settled = is_settled or len(windows) >= SETTLED_WINDOWS
            if references != analyser.references:
                analysis.references = {"modes": [reference.model_dump() for reference in references]}
                analyse_all_again(session, analyser)
    return sampled


def take_up_new_modes(database: Database, analyser: Analyser, job_id: int) -> None:
    """Give the next numbers to untracked modes that the latest windows keep showing."""
    own = select(ModalWindow).where(ModalWindow.analysis_id == analyser.id, ModalWindow.reason.is_(None))
    band_hz = analyser.settings.band_hz
    with database.read() as session:
        latest = session.scalars(own.order_by(ModalWindow.start.desc()).limit(_LATEST_WINDOWS))
        windows = [found_modes(describe_window(row)) for row in latest]
        if len(windows) < _LATEST_WINDOWS:
            return
        new = further_references(analyser.references, windows, band_hz, _LATEST_SHARE)
        if not new:
            return
        rows = session.scalars(own.execution_options(yield_per=1_000))
        showing = [row.start for row in rows if assign(new, found_modes(describe_window(row)))]
    with database.write() as session:
        if analysis := _still_given_to(session, analyser, job_id):
            references = [*analyser.references, *new]
            analysis.references = {"modes": [reference.model_dump() for reference in references]}
            add_stretches(session, analyser, min(showing), max(showing) + analyser.settings.length)


def _still_given_to(session: Session, analyser: Analyser, job_id: int) -> ModalAnalysis | None:
    """The analysis, locked, unless it has been deleted or given other settings and another job."""
    lock_bridge(session, analyser.bridge)
    analysis = session.get(ModalAnalysis, analyser.id)
    return analysis if analysis and analysis.job_id == job_id else None
