"""A channel's cycles, and how one channel follows another."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field, FiniteFloat
from sqlalchemy.orm import Session

from app.access.guards import Reader
from app.analysis.core.cycles import power_by_period, strongest_cycles, thinned
from app.arrays import FloatArray, IntArray
from app.bridges.service import get_bridge
from app.bridges.tables import Bridge
from app.core.answers import TableAnswer, table_responses
from app.core.errors import Invalid
from app.core.http import Db, Name, PathName
from app.core.times import Range, TimeRange
from app.durations import HOUR
from app.formats.export import time_column
from app.readings import channels, windows
from app.readings.calendar import Every, Windows
from app.readings.columns import check_density
from app.readings.store import Stored
from app.readings.windows import Stat, Totals

router = APIRouter(prefix="/bridges/{bridge}", tags=["vibration"])
_MOST_WINDOWS = 5_000_000
_ANY_DENSITY_WINDOWS = 1_000_000
_FEWER = "Ask for a shorter range or a longer `every`."
_WINDOW_BYTES = 200
_SCATTER_POINTS = 5_000


class Cycle(BaseModel):
    period_hours: float
    amplitude: float


class SpectrumColumns(BaseModel):
    period_hours: list[float]
    power: list[float] = Field(description="The mean square of a cycle with this period")


class Spectrum(BaseModel):
    columns: SpectrumColumns
    peaks: list[Cycle] = Field(description="Strongest first")


class ScatterColumns(BaseModel):
    time: list[str]
    x: list[float]
    y: list[float]


class Relation(BaseModel):
    columns: ScatterColumns = Field(description="At most 5,000 of the windows, evenly spread")
    windows: int
    slope: float
    intercept: float
    correlation: float
    residual_sigma: float


@dataclass(frozen=True)
class _Channel:
    """Its valid readings in a range, and the windows that they span."""

    stored: Stored
    name: str
    span: Windows
    low: float
    high: float

    @property
    def most_totals(self) -> int:
        return min(self.span.count, self.stored.most_totals(self.name))

    def totals(self, least: float = -np.inf) -> Totals:
        return self.stored.totals(self.name, self.span.step, max(self.low, least), self.high)


def _stored(session: Session, bridge: Bridge, name: str, period: TimeRange, every: str) -> _Channel:
    known = channels.all_channels(session, bridge.id)
    if name not in known:
        raise channels.unknown_channel(name, list(known), "channel")
    stored = Stored.of(session, bridge.id, [name], *period.resolve(bridge.timezone))
    span = stored.window_span(every, period.timezone or bridge.timezone)
    if span.count > _MOST_WINDOWS:
        raise Invalid(f"That makes over {_MOST_WINDOWS:,} windows. {_FEWER}")
    return _Channel(stored, name, span, *channels.valid_range(known[name].valid_range))


@router.get("/spectrum", responses=table_responses(Spectrum))
async def get_spectrum(
    bridge: PathName,
    channel: Name,
    db: Db,
    caller: Reader,
    period: Range,
    answer: TableAnswer,
    every: Every = "1h",
    stat: Stat = "mean",
) -> Response:
    """A channel's power against period, from the length of its record down to two windows."""

    def read() -> Response:
        with db.read() as session:
            own = _stored(session, get_bridge(session, bridge, caller), channel, period, every)
            check_density(own.stored, own.span.count, _FEWER, _ANY_DENSITY_WINDOWS)
            answer.allowance.need(own.span.count * _WINDOW_BYTES)
            series = _evenly_spaced(own, stat, every)
        periods, power = power_by_period(series, own.span.mean_length / HOUR)
        peaks = [
            {"period_hours": periods[i], "amplitude": np.sqrt(2 * power[i])}
            for i in strongest_cycles(periods, power)
        ]
        shown = thinned(periods, power)
        return answer.respond({"period_hours": periods[shown], "power": power[shown]}, peaks=peaks)

    return await answer.allowance.run(read)


def _evenly_spaced(channel: _Channel, stat: Stat, every: str) -> FloatArray:
    totals = channel.totals()
    if len(totals) < 16:
        raise Invalid(
            f"'{channel.name}' has {len(totals)} windows of {every} here; a spectrum needs 16. "
            "Shorten `every`."
        )
    rows = channel.span.rows(totals["start"])
    return windows.on_grid(totals, stat, rows - rows[0], rows[-1] - rows[0] + 1)


@router.get("/relation", responses=table_responses(Relation))
async def get_relation(
    bridge: PathName,
    x: Name,
    y: Name,
    db: Db,
    caller: Reader,
    period: Range,
    answer: TableAnswer,
    every: Every = "10min",
    x_stat: Stat = "mean",
    y_stat: Stat = "mean",
    x_min: Annotated[
        FiniteFloat | None, Query(description="Leave out lower values, such as light vehicles")
    ] = None,
) -> Response:
    """The straight line that fits `y` to `x`, window by window.

    For acceleration against weigh-in-motion: `x_stat=sum&x_min=5&y_stat=std`.
    """

    def read() -> Response:
        with db.read() as session:
            row = get_bridge(session, bridge, caller)
            of_x, of_y = (_stored(session, row, name, period, every) for name in (x, y))
            answer.allowance.need(max(of_x.most_totals, of_y.most_totals) * _WINDOW_BYTES)
            times, xs, ys = _paired(of_x, of_y, x_stat, y_stat, x_min)
        if len(times) < 3 or not np.ptp(xs) or not np.ptp(ys):
            raise Invalid(
                f"'{x}' and '{y}' share {len(times)} windows of {every}; a line needs three that differ. "
                "Try a longer `every`."
            )
        slope, intercept = np.polyfit(xs, ys, 1)
        some = np.s_[:: -(-len(times) // _SCATTER_POINTS)]
        return answer.respond(
            {"time": time_column(times[some]), "x": xs[some], "y": ys[some]},
            windows=len(times),
            slope=slope,
            intercept=intercept,
            correlation=np.corrcoef(xs, ys)[0, 1],
            residual_sigma=np.std(ys - slope * xs - intercept),
        )

    return await answer.allowance.run(read)


def _paired(
    x: _Channel, y: _Channel, x_stat: Stat, y_stat: Stat, x_min: float | None
) -> tuple[IntArray, FloatArray, FloatArray]:
    """The starts of the windows that both have, and each one's statistic in them."""
    all_x, y_totals = x.totals(), y.totals()
    x_totals = all_x if x_min is None else x.totals(x_min)
    # A window in which only light vehicles passed has a load of zero, not a missing one.
    counted = (all_x if x_stat in ("sum", "count") else x_totals)["start"]
    has_x = x.span.among(y_totals["start"], counted)
    times = y_totals["start"][has_x]
    ys = windows.statistic(y_totals, y_stat)[has_x]
    is_shared = x.span.among(x_totals["start"], times)
    xs = np.zeros(len(times))
    xs[times.searchsorted(x_totals["start"][is_shared])] = windows.statistic(x_totals, x_stat)[is_shared]
    return times, xs, ys
