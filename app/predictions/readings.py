"""The readings that a prediction starts from: stored ones, and posted ones laid over them.

Times are nanoseconds since 1970, and `look_back` counts the model's intervals before `start`.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
from fastapi.concurrency import run_in_threadpool
from sqlalchemy.orm import Session

from app.analysis.core.grid import Grid
from app.analysis.detection.episodes import Episode
from app.analysis.detection.monitor import Monitor
from app.analysis.sensors.guard import Inputs
from app.arrays import FloatArray, IntArray
from app.core.caches import Cache
from app.core.database import Database
from app.core.memory import Allowance
from app.durations import DAY
from app.models.loading import Served
from app.predictions.verdicts import Judge, read_grid
from app.readings import channels
from app.readings.posted import Posted
from app.readings.posted_formulas import with_derived
from app.readings.service import latest_reading
from app.readings.spans import without_strays
from app.readings.store import Stored

Value = TypeVar("Value")
CACHED_BYTES = 64 * 2**20
# Short ranges are widened to multiples of this many rows, so that nearby requests share one read.
_PAGE_ROWS = 256
_SHORT_ROWS = 4_096
_ENTRY_BYTES = 2**12
# A mean, and a clean value with its fault and its uncertainty.
_CELL_BYTES = 25


@dataclass(frozen=True)
class StoredReadings:
    """A version's readings. What was read is kept under the bridge's revisions, which any change raises."""

    database: Database
    cache: Cache
    model: str
    version: Served[Monitor]
    allowance: Allowance

    async def bounds(self, start: int | None, end: int | None, names: list[str]) -> tuple[int, int]:
        """The windows whose start lies in a range; by default, the last day on which `names` have data."""
        step = self.version.loaded.step
        if end is None:
            latest = await self._cached(latest_reading, tuple(names))
            if latest is None:
                start = end = start or 0
            else:
                end = latest // step * step + step
        if start is None:
            start = end - DAY
        return _round_up(start, step), _round_up(max(start, end), step)

    async def start_without_strays(self, start: int, end: int) -> int:
        monitor = self.version.loaded

        def read_start(session: Session, bridge: str, start: int, end: int) -> int:
            name = monitor.targets[0].name
            days = Stored.of(session, bridge, [name], start, end).totals(name, DAY)
            kept = without_strays(days["start"], days["count"])
            has_strays = len(kept) and kept[0] > days["start"][0]
            return int(kept[0]) // monitor.step * monitor.step if has_strays else start

        return await self._cached(read_start, start, end)

    async def valid_ranges(self) -> dict[str, tuple[float, float]]:
        return await self._cached(channels.valid_ranges)

    async def with_derived(self, posted: Posted) -> Posted:
        return await run_in_threadpool(self._read, with_derived, posted, self.version.loaded.channels)

    async def tolerances(self) -> dict[str, float]:
        return await self._cached(channels.tolerances)

    async def episodes(self, end: int) -> list[Episode]:
        """Of the verdict on the stored readings up to `end`. They may be shared, and must not be changed."""
        number, monitor = self.version.number, self.version.loaded

        def read_episodes(session: Session, _bridge: str, end: int) -> list[Episode]:
            return Judge.of(session, self.model, number, monitor, self.allowance.need).episodes(end)

        return await self.allowance.attempt(lambda: self._cached(read_episodes, end))

    async def grid(self, start: int, end: int, look_back: int) -> Grid:
        """As `read_grid`. Its columns may be shared, and must not be changed."""
        return (await self.with_inputs(start, end, look_back))[0]

    async def with_inputs(self, start: int, end: int, look_back: int) -> tuple[Grid, Inputs | None]:
        """The grid, and for a short range its clean inputs."""
        monitor, step = self.version.loaded, self.version.loaded.step
        if (end - start) // step > _SHORT_ROWS:
            return await run_in_threadpool(self._read, read_grid, monitor, start, end, look_back), None

        def read_pages(session: Session, bridge: str, start: int, end: int) -> tuple[Grid, Inputs]:
            grid = read_grid(session, bridge, monitor, start, end, 0)
            return grid, monitor.guard.clean(grid.matrix(monitor.inputs))

        first, page = start - look_back * step, _PAGE_ROWS * step
        below, above = first // page * page, _round_up(end, page)
        size = _CELL_BYTES * len(monitor.channels) * (above - below) // step
        grid, inputs = await self._cached(read_pages, below, above, size=size)
        rows = slice((first - below) // step, (end - below) // step)
        return grid[rows], inputs[rows]

    async def _cached(self, read: Callable[..., Value], *arguments: Hashable, size: int = 0) -> Value:
        # The version's id tells apart two bridges that had the same name.
        bridge = self.version.bridge
        key = (self.version.id, bridge.revision, bridge.channels_revision, read.__name__, *arguments)
        return await self.cache.get_async(key, lambda: (self._read(read, *arguments), _ENTRY_BYTES + size))

    def _read(self, read: Callable[..., Value], *arguments: object) -> Value:
        with self.database.read() as session:
            return read(session, self.version.bridge.id, *arguments)


@dataclass(frozen=True)
class Overlay:
    """Posted window means, shape (channels, windows), of the channels that a model uses."""

    channels: list[str]
    starts: IntArray
    means: FloatArray

    @classmethod
    def of(cls, posted: Posted, monitor: Monitor, valid: dict[str, tuple[float, float]]) -> Self:
        own = dict.fromkeys(monitor.channels)
        for name in posted.channels:
            if name not in own and name not in valid:
                raise channels.unknown_channel(name, list({**own, **valid}), "columns")
        used = [name for name in posted.channels if name in own]
        limits = np.array([valid.get(name, channels.ANY_VALUE) for name in used]).reshape(-1, 2)
        return cls(used, *posted.means(used, monitor.step, limits))

    def reaches(self, start: int, end: int) -> bool:
        return bool(self.starts.searchsorted(start) < self.starts.searchsorted(end))

    def over(self, grid: Grid) -> tuple[Grid, IntArray]:
        """A copy of the grid with the means that fall in it, and their rows."""
        inside = slice(*self.starts.searchsorted((grid.start, grid.time(len(grid)))))
        rows = (self.starts[inside] - grid.start) // grid.step
        positions = {name: position for position, name in enumerate(grid.columns)}
        values = np.array(list(grid.columns.values()))
        values[np.array([positions[name] for name in self.channels], int)[:, None], rows] = self.means[
            :, inside
        ]
        return Grid(grid.start, grid.step, dict(zip(grid.columns, values, strict=True))), rows


def _round_up(time: int, step: int) -> int:
    return -(-time // step) * step
