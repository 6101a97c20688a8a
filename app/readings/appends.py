"""Live readings, a few rows at a time, each call in one transaction."""

from sqlalchemy.orm import Session

from app.bridges.service import lock_bridge
from app.core.database import now
from app.readings import datasets
from app.readings.outcome import count_replaced, summarise
from app.readings.posted import Posted
from app.readings.schemas import Written
from app.readings.store import Stored
from app.readings.tables import Dataset
from app.readings.writer import BlockCutter


def append(session: Session, bridge_id: str, posted: Posted) -> Written:
    cutter = BlockCutter()
    blocks = list(cutter.cut(posted.series))
    own = Stored.of_rows(session, blocks)
    written = summarise(own, posted, cutter)
    start, end = own.extent()

    bridge = lock_bridge(session, bridge_id)
    written.replaced = count_replaced(own, bridge_id)

    today = now().date().isoformat()
    dataset = session.scalar(datasets.published(bridge_id, "appends").where(Dataset.identity == today))
    if dataset is None:
        dataset = Dataset(
            bridge=bridge_id, kind="appends", identity=today, state="published", rows=0, start=start, end=end
        )
        session.add(dataset)
    dataset.start = min(dataset.start, start)
    dataset.end = max(dataset.end, end)
    dataset.rows += written.rows
    session.flush()

    datasets.add_blocks(session, bridge, dataset, blocks)
    datasets.record_write(session, bridge, written.units, start, end)
    return written
