"""A version's verdict on stored readings. Flags and alarms both take it from here."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.analysis.core.grid import Grid
from app.analysis.detection.episodes import Episode, as_of
from app.analysis.detection.monitor import Monitor
from app.analysis.detection.verdict import Verdict, judge
from app.bridges.service import first_change
from app.bridges.tables import Bridge
from app.core.bulk import Among
from app.core.database import Json
from app.core.errors import Invalid
from app.durations import DAY
from app.models.loading import LoadedVersions
from app.models.service import unknown_model
from app.models.tables import Model, Version
from app.monitors.kind import MONITOR
from app.monitors.requests import MOST_ROWS, QUANTITIES
from app.predictions.tables import StoredVerdict
from app.readings import channels
from app.readings.channels import Descriptions
from app.readings.service import latest_reading_before, window_means

# A logger in the wrong zone is at most this far ahead. Later rows wait until the clock is near them.
CLOCK_ERROR = DAY
# Judging takes about this much for each cell of a grid, so a grid has only so many.
_CELL_BYTES = 90
_PIECE_CELLS = 3_000_000


def check_range(monitor: Monitor, start: int, end: int) -> None:
    if (end - start) // monitor.step > MOST_ROWS:
        raise Invalid(
            f"The range spans more than {MOST_ROWS:,} of the model's intervals. Ask for a shorter one."
        )


def piece_rows(monitor: Monitor) -> int:
    return max(_PIECE_CELLS // len(monitor.channels), monitor.reach)


def judging_bytes(monitor: Monitor, start: int, end: int) -> int:
    return min((end - start) // monitor.step, piece_rows(monitor)) * len(monitor.channels) * _CELL_BYTES


def pieces(monitor: Monitor, start: int, end: int) -> Iterator[tuple[int, int]]:
    """A range in parts that can each be judged at once. Only the first may be short."""
    length = piece_rows(monitor) * monitor.step
    for last in reversed(range(end, start, -length) or [end]):
        yield max(last - length, start), last


def is_blank(grid: Grid) -> bool:
    return all(np.isnan(column).all() for column in grid.columns.values())


def read_grid(
    session: Session,
    bridge: str,
    monitor: Monitor,
    start: int,
    end: int,
    look_back: int,
    valid: Mapping[str, tuple[float, float]] | None = None,
) -> Grid:
    """The window means of the model's channels, for a range whose ends lie on its grid."""
    step, names = monitor.step, tuple(monitor.channels)
    first = start - look_back * step
    means = window_means(session, bridge, names, first, end, step, valid)
    return Grid(first, step, dict(zip(names, means, strict=True)))


class _Progress(NamedTuple):
    """A model with its bridge's revisions, and its stored verdict if it has one."""

    bridge: str
    model: str
    kind: str
    live_version: int
    live_id: int
    revision: int
    channels_revision: int
    judged_version: int | None
    judged_channels_revision: int
    judged_until: int
    episodes: list[Json]
    # The earliest instant that was written since.
    changed: int


_PROGRESS = (
    select(Model.bridge, Model.name, Model.kind, Model.live_version, Version.id)
    .add_columns(
        Bridge.revision, Bridge.channels_revision, StoredVerdict.version, StoredVerdict.channels_revision
    )
    .add_columns(StoredVerdict.until, StoredVerdict.episodes, first_change(StoredVerdict.revision))
    .select_from(Model)
    .join(Bridge)
    .outerjoin(Version, (Version.model == Model.name) & (Version.number == Model.live_version))
    .outerjoin(StoredVerdict)
    .order_by(Model.name)
)
_OF_MODELS = Among(_PROGRESS, Model.name)
_OF_BRIDGES = Among(_PROGRESS.where(Model.live_version.is_not(None)), Model.bridge)


@dataclass(frozen=True)
class Judge:
    """One version of a model, on one snapshot of its bridge."""

    session: Session
    progress: _Progress
    described: Descriptions
    number: int
    monitor: Monitor
    # Told how many bytes judging is about to take.
    need_memory: Callable[[int], None] = lambda _size: None

    @classmethod
    def of(
        cls, session: Session, model: str, number: int, monitor: Monitor, need_memory: Callable[[int], None]
    ) -> Self:
        for row in _OF_MODELS.execute(session, [model]):
            progress = _Progress(*row)
            described = channels.descriptions(session, [progress.bridge])[progress.bridge]
            return cls(session, progress, described, number, monitor, need_memory)
        raise unknown_model(model)

    @property
    def bridge(self) -> str:
        return self.progress.bridge

    @property
    def model(self) -> str:
        return self.progress.model

    def known(self) -> tuple[list[Episode], int]:
        """The stored episodes that no later write has outdated, and the time up to which they hold."""
        stored, monitor = self.progress, self.monitor
        if (stored.judged_version, stored.judged_channels_revision) != (
            self.number,
            stored.channels_revision,
        ):
            return [], monitor.trained_until
        changed = stored.changed // monitor.step * monitor.step
        until = max(min(stored.judged_until, changed), monitor.trained_until)
        return as_of(map(Episode.model_validate, stored.episodes), until), until

    def units(self) -> dict[str, str | None]:
        """By channel. A target that states none has its kind's."""
        stated, default = self.described.units, QUANTITIES[self.progress.kind].unit
        of_inputs = {name: stated.get(name) for name in self.monitor.inputs}
        return of_inputs | {target.name: stated.get(target.name, default) for target in self.monitor.targets}

    def grid(self, start: int, end: int) -> Grid:
        """With all that judging a range needs before it."""
        monitor = self.monitor
        return read_grid(
            self.session, self.bridge, monitor, start, end, monitor.reach, self.described.valid_ranges
        )

    def verdict(self, end: int) -> Verdict:
        """Goes on from what is known, up to the window that ends at `end`. Its rows are the last piece's."""
        monitor = self.monitor
        episodes, start = self.known()
        end = max(end, monitor.trained_until)
        start = max(min(start, end), end - MOST_ROWS * monitor.step)
        self.need_memory(judging_bytes(monitor, start, end))
        tolerances = self.described.tolerances
        for first, last in pieces(monitor, start, end):
            grid = self.grid(first, last)
            if last < end and not is_blank(grid):
                episodes = judge(monitor, grid, first, episodes, tolerances).episodes
        return replace(judge(monitor, grid, first, episodes, tolerances), start=start)

    def episodes(self, end: int) -> list[Episode]:
        """All that were confirmed before `end`, and perhaps later ones."""
        episodes, until = self.known()
        if end > until:
            # Windows after the last reading change nothing.
            step, limit = self.monitor.step, min(end, time.time_ns() + CLOCK_ERROR)
            latest = latest_reading_before(self.session, self.bridge, self.monitor.channels, limit)
            end = min(end, max((latest or 0) // step * step + step, until))
        return episodes if end <= until else self.verdict(end).episodes


class LiveJudges:
    """Those of some bridges' live versions, from two queries. Each version is loaded once it is asked for."""

    def __init__(self, session: Session, bridges: Sequence[str], versions: LoadedVersions) -> None:
        self.session, self.versions = session, versions
        self.described = channels.descriptions(session, bridges)
        self._progress = defaultdict[str, list[_Progress]](list)
        for row in _OF_BRIDGES.execute(session, bridges):
            self._progress[row[0]].append(_Progress(*row))

    def of(self, bridge: str) -> list[Judge]:
        judges = []
        for each in self._progress[bridge]:
            monitor = self.versions.with_id(self.session, MONITOR, each.live_id)
            judges.append(Judge(self.session, each, self.described[bridge], each.live_version, monitor))
        return judges


def live_judges(session: Session, bridge: str, versions: LoadedVersions) -> list[Judge]:
    return LiveJudges(session, [bridge], versions).of(bridge)
