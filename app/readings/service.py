"""The way in to a bridge's readings. Times are nanoseconds since 1970, and a range leaves out its end.

Code that streams raw values uses `store.Stored` beside it.
"""

from collections.abc import Mapping

import numpy as np
from sqlalchemy.orm import Session

from app.arrays import FloatArray
from app.bridges.service import lock_bridge, request_rescoring
from app.core.database import Database
from app.core.errors import Conflict
from app.readings import channels, datasets, merging
from app.readings.appends import append as append
from app.readings.columns import check_density as check_density
from app.readings.columns import read_table as read_table
from app.readings.schemas import ChannelPatch, Derivation
from app.readings.spans import channel_spans as channel_spans
from app.readings.spans import latest_reading as latest_reading
from app.readings.spans import latest_reading_before as latest_reading_before
from app.readings.store import Stored
from app.readings.tables import BlockRow, Channel, Dataset
from app.readings.uploads import upload as upload

_MAKERS = {"derived": "modal analysis", "formula": "derived channel"}


def delete_dataset(database: Database, bridge: str, dataset_id: int) -> None:
    """Undo an upload or a day's appends, and free their space."""
    with database.write() as session:
        if maker := _MAKERS.get(datasets.get_dataset(session, bridge, dataset_id).kind):
            raise Conflict(f"This dataset holds a {maker}'s results. Delete the {maker} instead.")
        datasets.undo(session, bridge, dataset_id)
    datasets.catch_up(database, bridge)
    datasets.purge(database, dataset_id)


def window_means(
    session: Session,
    bridge: str,
    names: tuple[str, ...],
    start: int,
    end: int,
    step: int,
    valid: Mapping[str, tuple[float, float]] | None = None,
) -> FloatArray:
    """Shape (channels, windows), for a range whose ends lie on the grid. NaN where no value is valid.

    A caller that knows the channels' `valid` ranges saves a query.
    """
    stored = Stored.of(session, bridge, names, start, end)
    valid = channels.valid_ranges(session, bridge) if valid is None else valid
    means = np.empty((len(names), (end - start) // step))
    for own, name in zip(means, names, strict=True):
        own[:] = stored.means(name, step, *valid.get(name, channels.ANY_VALUE))
    return means


def patch_channels(session: Session, bridge: str, patches: list[ChannelPatch]) -> list[Channel]:
    request_rescoring(session, bridge)
    row, before = lock_bridge(session, bridge), channels.valid_ranges(session, bridge)
    row.channels_revision += 1
    patched = channels.patch(session, bridge, patches)
    moved = (each.name for each in patched if channels.valid_range(each.valid_range) != before.get(each.name))
    datasets.record_new_ranges(session, row, frozenset(moved))
    return patched


def create_derived(session: Session, bridge: str, name: str, derivation: Derivation) -> int:
    """Make an empty dataset for computed channels, and give its id. The caller holds the bridge's lock."""
    newest = latest_reading(session, bridge, derivation.sources) or 0
    dataset = Dataset(bridge=bridge, kind="derived", identity=name, state="published")
    dataset.options, dataset.start, dataset.end = derivation.model_dump(), newest, newest + 1
    session.add(dataset)
    session.flush()
    return dataset.id


def replace_derived(
    session: Session,
    dataset_id: int,
    period: tuple[int, int],
    old_channels: list[str],
    blocks: list[BlockRow],
    units: Mapping[str, str | None],
) -> None:
    """Put `blocks` in place of what a derived dataset holds for `old_channels` in a range."""
    start, end = period
    dataset = session.get_one(Dataset, dataset_id)
    bridge = lock_bridge(session, dataset.bridge)
    dataset.start, dataset.end = min(dataset.start, start), max(dataset.end, end)
    merging.withdraw(session, dataset, start, end, old_channels)
    merging.add_blocks(session, bridge, dataset_id, blocks)
    datasets.record_write(session, bridge, units, start, end)
