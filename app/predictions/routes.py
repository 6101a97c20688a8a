from dataclasses import dataclass
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Depends, Query, Request, Response

from app.access.guards import Reader
from app.analysis.core.grid import Grid
from app.analysis.detection.episodes import Episode
from app.analysis.detection.monitor import Monitor
from app.analysis.detection.verdict import judge
from app.analysis.sensors.guard import Inputs
from app.arrays import IntArray
from app.core.answers import Format, TableWriter, table_responses, table_writer
from app.core.bodies import receive_file
from app.core.http import Name, PathName, unaudited
from app.core.paging import Page
from app.core.threads import compute
from app.core.times import Range, TimeRange
from app.durations import DAY
from app.formats.instants import Zone
from app.models.loading import Served, find_served
from app.models.schemas import VersionNumber
from app.monitors.kind import MONITOR
from app.monitors.schemas import ControlValues, ResidualFlags
from app.predictions import columns as predictions
from app.predictions.long_ranges import LongRange, Table
from app.predictions.readings import Overlay, StoredReadings
from app.predictions.traces import ResidualTraces, residual_traces
from app.predictions.verdicts import check_range, judging_bytes, piece_rows
from app.readings.posted import AmbiguousTime, is_small_json, read_posted
from app.readings.schemas import READINGS_BODY
from app.readings.traces import Points

router = APIRouter(prefix="/models/{model}", tags=["predictions"])
# So few posted rows make no change by themselves, and take their episodes from the stored readings.
_FEW_ROWS = 3
# Up to this, rows are judged within a few milliseconds.
_BRIEF_CELLS = 100_000
Target = Annotated[Name | None, Query(description="Default: all")]


@dataclass(frozen=True)
class _Prediction:
    """The version that was asked for, and the form of its answer."""

    request: Request
    name: str
    version: Served[Monitor]
    writer: TableWriter
    target: str | None

    async def for_stored(self, period: TimeRange, with_flags: bool) -> Response:
        monitor, stored = self.version.loaded, self._stored()
        names = monitor.channels if with_flags or not monitor.inputs else monitor.inputs
        start, end = await self._bounds(stored, period, names)
        await self._make_room(start, end, (end - start) // monitor.step, with_flags)
        episodes = await stored.episodes(end) if with_flags else None
        if self._is_long(start, end):
            return await self._send(await LongRange(stored, self.target, episodes).of_stored(start, end))
        grid, inputs = await stored.with_inputs(start, end, monitor.look_back)
        rows = np.arange(monitor.look_back, len(grid))
        return await compute(lambda: self._respond(grid, rows, episodes, inputs), self._is_brief(grid))

    async def for_posted(
        self, timezone: str | None, ambiguous_time: AmbiguousTime, with_flags: bool
    ) -> Response:
        monitor, bridge, stored = self.version.loaded, self.version.bridge, self._stored()
        async with receive_file(self.request) as body:
            is_small = is_small_json(body)
            database = self.request.app.state.database
            posted = await read_posted(database, bridge, body, timezone, ambiguous_time)
            if bridge.has_derived_channels:
                posted = await stored.with_derived(posted)
            start, end = posted.bounds(monitor.step)
            valid = await stored.valid_ranges()
            overlay = await compute(lambda: Overlay.of(posted, monitor, valid), is_small)
            await self._make_room(start, end, len(overlay.starts), with_flags)
            if self._is_long(start, end):
                episodes = await stored.episodes(start) if with_flags else None
                long_range = LongRange(stored, self.target, episodes)
                return await self._send(await long_range.of_posted(overlay, start, end))
            if not with_flags or end - start <= _FEW_ROWS * monitor.step:
                grid, inputs = await stored.with_inputs(start, end, monitor.look_back)
                known = inputs[: monitor.look_back] if inputs else None
                episodes = await stored.episodes(end) if with_flags else None
                is_brief = is_small and self._is_brief(grid)
                return await compute(lambda: self._respond(*overlay.over(grid), episodes, known), is_brief)

            grid = await stored.grid(start, end, monitor.reach)
            earlier, tolerances = await stored.episodes(start), await stored.tolerances()

            def respond() -> Response:
                laid_over, rows = overlay.over(grid)
                verdict = judge(monitor, laid_over, start, earlier, tolerances)
                return self._respond(laid_over, rows, verdict.episodes)

            return await compute(respond, False)

    async def _bounds(self, stored: StoredReadings, period: TimeRange, names: list[str]) -> tuple[int, int]:
        return await stored.bounds(*period.resolve(self.version.bridge.timezone), names)

    def _stored(self) -> StoredReadings:
        state = self.request.app.state
        return StoredReadings(state.database, state.readings, self.name, self.version, self.writer.allowance)

    async def _make_room(self, start: int, end: int, windows: int, with_flags: bool) -> None:
        """For a range, of whose windows so many are in the answer."""
        monitor = self.version.loaded
        check_range(monitor, start, end)
        rows = windows * (1 if self.target else len(monitor.targets))
        answer_bytes = self.writer.size_of(rows, 12 if with_flags else 7)
        await self.writer.allowance.take(answer_bytes + judging_bytes(monitor, start, end))

    def _is_long(self, start: int, end: int) -> bool:
        return end - start > piece_rows(self.version.loaded) * self.version.loaded.step

    def _is_brief(self, grid: Grid) -> bool:
        monitor = self.version.loaded
        cells = len(grid) * len(monitor.channels) * len(monitor.targets)
        return cells <= _BRIEF_CELLS and not monitor.has_networks and self.writer.format != "xlsx"

    def _respond(
        self, grid: Grid, rows: IntArray, episodes: list[Episode] | None, known: Inputs | None = None
    ) -> Response:
        return self._write(
            predictions.answer(self.version.loaded, grid, rows, episodes, self.target, known=known)
        )

    async def _send(self, table: Table) -> Response:
        return await compute(lambda: self._write(table), is_brief=False)

    def _write(self, table: Table) -> Response:
        return self.writer.respond(table, model=self.name, version=self.version.number)


@dataclass(frozen=True)
class _Drawn(_Prediction):
    points: int

    async def _bounds(self, stored: StoredReadings, period: TimeRange, names: list[str]) -> tuple[int, int]:
        """A plot of everything begins with the record, and not decades before with a wrong clock's row."""
        start, end = await super()._bounds(stored, period, names)
        if end - start > 366 * DAY:
            start = await stored.start_without_strays(start, end)
        return start, end

    def _write(self, table: Table) -> Response:
        page = Page[ResidualTraces](items=residual_traces(table, self.points), next=None)
        return Response(page.model_dump_json(), media_type="application/json")


async def _prediction(
    request: Request,
    model: PathName,
    caller: Reader,
    format: Format = None,
    version: VersionNumber = None,
    target: Target = None,
) -> _Prediction:
    served = await find_served(request, MONITOR, model, version, caller)
    # Called, not depended on: each dependency costs a small prediction 3% of its time.
    return _Prediction(request, model, served, await table_writer(request, format), target)


Prediction = Annotated[_Prediction, Depends(_prediction)]


@router.get("/control-values", responses=table_responses(ControlValues))
async def get_control_values(prediction: Prediction, period: Range) -> Response:
    """What each target should read, with its limits. The default range is the last day that has data."""
    return await prediction.for_stored(period, with_flags=False)


@router.post("/control-values", responses=table_responses(ControlValues), openapi_extra=READINGS_BODY)
@unaudited
async def compute_control_values(
    prediction: Prediction, timezone: Zone | None = None, ambiguous_time: AmbiguousTime = None
) -> Response:
    """Control values for the posted readings. Nothing is stored; stored readings supply the past."""
    return await prediction.for_posted(timezone, ambiguous_time, with_flags=False)


@router.get("/residual-flags", responses=table_responses(ResidualFlags))
async def get_residual_flags(prediction: Prediction, period: Range) -> Response:
    """Measurements against control values. The default range is the last day that has data."""
    return await prediction.for_stored(period, with_flags=True)


@router.get("/residual-traces", response_model=Page[ResidualTraces])
async def get_residual_traces(
    request: Request,
    model: PathName,
    caller: Reader,
    period: Range,
    version: VersionNumber = None,
    target: Target = None,
    points: Points = 1_000,
) -> Response:
    """Residual flags at a size that can be drawn. The default range is the last day that has data."""
    prediction = await _prediction(request, model, caller, "json", version, target)
    drawn = _Drawn(**vars(prediction), points=points)
    return await drawn.for_stored(period, with_flags=True)


@router.post("/residual-flags", responses=table_responses(ResidualFlags), openapi_extra=READINGS_BODY)
@unaudited
async def compute_residual_flags(
    prediction: Prediction, timezone: Zone | None = None, ambiguous_time: AmbiguousTime = None
) -> Response:
    """Flags for the posted readings. Nothing is stored; stored readings supply the past."""
    return await prediction.for_posted(timezone, ambiguous_time, with_flags=True)
