from typing import Annotated

import pyarrow as pa
from fastapi import APIRouter, Query, Response
from sqlalchemy import func, select

from app.access.guards import Engineer, Reader
from app.analysis.modal.picking import Verdict
from app.bridges.service import get_bridge, lock_bridge
from app.core.answers import TableAnswer, table_responses
from app.core.errors import NotFound
from app.core.http import Db, PathName
from app.core.paging import Page, Paging
from app.core.times import EARLIEST, LATEST, Range
from app.formats.instants import parse_instant
from app.jobs.routes import ROOM_FOR_A_JOB
from app.jobs.schemas import JobOut
from app.readings.service import latest_reading
from app.vibration import service as analyses
from app.vibration.results import Analyser, describe_window
from app.vibration.schemas import AnalysisIn, AnalysisOut, Stabilisation, WindowOut
from app.vibration.tables import ModalAnalysis, ModalWindow

router = APIRouter(prefix="/bridges/{bridge}/modal-analyses", tags=["vibration"])


@router.get("")
def list_modal_analyses(bridge: PathName, db: Db, caller: Reader, paging: Paging) -> Page[AnalysisOut]:
    """A bridge's modal analyses."""
    with db.read() as session:
        own = select(ModalAnalysis).where(ModalAnalysis.bridge == get_bridge(session, bridge, caller).id)
        rows, cursor = paging.rows(session, own, ModalAnalysis.name)
        return Page(items=[analyses.describe(session, row) for row in rows], next=cursor)


@router.put("/{name}", status_code=202, dependencies=ROOM_FOR_A_JOB)
def put_modal_analysis(
    bridge: PathName, name: PathName, body: AnalysisIn, db: Db, caller: Engineer
) -> JobOut:
    """Track the modes of these accelerometers, in what is stored and in all that arrives.

    With other settings, the modes keep their numbers. A change that would take a channel from a live model
    is refused.
    """
    with db.write() as session:
        job = analyses.define(session, get_bridge(session, bridge, caller).id, name, body)
        job.requester = caller.identity
        return JobOut.model_validate(job)


@router.get("/{name}")
def get_modal_analysis(bridge: PathName, name: PathName, db: Db, caller: Reader) -> AnalysisOut:
    """The tracked modes, and the channels that hold them."""
    with db.read() as session:
        return analyses.describe(
            session, analyses.get_analysis(session, get_bridge(session, bridge, caller).id, name)
        )


@router.delete("/{name}", status_code=204)
def delete_modal_analysis(bridge: PathName, name: PathName, db: Db, caller: Engineer) -> None:
    """Remove an analysis and its channels. The acceleration stays."""
    with db.write() as session:
        lock_bridge(session, get_bridge(session, bridge, caller).id)
        analyses.remove(session, analyses.get_analysis(session, bridge, name))


@router.get("/{name}/windows")
def list_modal_windows(
    bridge: PathName, name: PathName, db: Db, caller: Reader, period: Range, paging: Paging
) -> Page[WindowOut]:
    """What each window gave, or why it gave nothing."""
    with db.read() as session:
        start, end = period.resolve(get_bridge(session, bridge, caller).timezone)
        query = select(ModalWindow).where(
            ModalWindow.analysis_id == analyses.get_analysis(session, bridge, name).id,
            ModalWindow.start >= (EARLIEST if start is None else start),
            ModalWindow.start < (LATEST if end is None else end),
        )
        rows, cursor = paging.rows(session, query, ModalWindow.start)
        return Page(items=[describe_window(row) for row in rows], next=cursor)


@router.get("/{name}/stabilisation", responses=table_responses(Stabilisation))
def get_stabilisation_diagram(
    bridge: PathName,
    name: PathName,
    db: Db,
    caller: Reader,
    answer: TableAnswer,
    time: Annotated[
        str | None, Query(description="Any time in the window; default the latest whole one")
    ] = None,
) -> Response:
    """Every pole of one window, with its verdict, worked out again from the stored acceleration."""
    with db.read() as session:
        zone = get_bridge(session, bridge, caller).timezone
        analysis = analyses.get_analysis(session, bridge, name)
        analyser = Analyser.of(analysis)
        if time:
            at = parse_instant(time, zone, "time")
        else:
            # The window that is still being recorded has no poles yet.
            whole = select(func.max(ModalWindow.start)).where(
                ModalWindow.analysis_id == analysis.id, ModalWindow.reason.is_distinct_from("gaps")
            )
            at = session.scalar(whole) or latest_reading(session, bridge, analyser.settings.channels) or 0
        start = at // analyser.settings.length * analyser.settings.length
        length = analyser.settings.length
        if start in analyser.stored(session, start, start + length).summarised_windows(length):
            raise NotFound(
                "This window's acceleration has been dropped. The analysis's /windows has its modes."
            )
        found = analyser.identify(analyser.samples(session, start))
    poles = found.poles
    verdicts = [Verdict(verdict).name.lower() for verdict in found.verdicts.tolist()]
    columns = {
        "order": pa.array(poles.orders if poles else [], pa.int64()),
        "frequency_hz": pa.array(poles.frequencies_hz if poles else [], pa.float64()),
        "damping_ratio": pa.array(poles.damping_ratios if poles else [], pa.float64()),
        "verdict": pa.array(verdicts, pa.string()),
    }
    return answer.respond(columns, **analyser.describe(start, found).model_dump(mode="json"))
