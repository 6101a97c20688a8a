"""Readings in a request's body, whether to be stored or only judged."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import IO, Annotated, Literal, Protocol

import numpy as np
from fastapi import Query
from fastapi.concurrency import run_in_threadpool

from app.arrays import FloatArray, IntArray
from app.core.database import Database, Json
from app.core.errors import Invalid
from app.core.files import ReceivedFile
from app.formats.errors import UnreadableFile
from app.formats.options import ReadOptions, Skipped
from app.formats.readings import HOLDS_TEXT, IS_EMPTY, open_readings
from app.formats.receiver import Receiver
from app.formats.series import Series
from app.readings import channel_units, windows
from app.readings.history import History
from app.readings.schemas import Conversion
from app.readings.store import Piece, last_wins, total_within

AmbiguousTime = Annotated[
    Literal["earlier", "later"] | None,
    Query(description=ReadOptions.model_fields["ambiguous_time"].description),
]
_OTHER_SETTINGS = "|".join(ReadOptions.model_fields.keys() - {"timezone", "ambiguous_time"})
_UPLOADS_SETTING = re.compile(rf"`({_OTHER_SETTINGS})`|\b({_OTHER_SETTINGS})=")
_ONLY_FOR_UPLOADS = (
    "Of such settings, this call takes only `timezone` and `ambiguous_time`; uploads take all."
)


class PostedTo(Protocol):
    """What reading a body needs to know of its bridge."""

    @property
    def id(self) -> str: ...
    @property
    def timezone(self) -> str | None: ...
    @property
    def import_settings(self) -> Json | None: ...


@dataclass(frozen=True)
class Posted:
    series: list[Series]
    units: dict[str, str | None]
    rows: int
    skipped: list[Skipped] = field(default_factory=list)
    converted: list[Conversion] = field(default_factory=list)

    @property
    def channels(self) -> list[str]:
        """Every column that was sent, even one that is null throughout."""
        return [*self.units, *(s.name for s in self.skipped if s.name and s.reason == IS_EMPTY)]

    def bounds(self, step: int) -> tuple[int, int]:
        """The start of the first window that has a row, and the end of the last."""
        times = np.concatenate([series.times for series in self.series])
        return int(times.min()) // step * step, int(times.max()) // step * step + step

    def values(self, channel: str) -> Piece:
        parts = [Piece(each.times, each.values[channel]) for each in self.series if channel in each.values]
        times, values, _ = Piece.joined(parts)
        known = ~np.isnan(values)
        return last_wins(times[known], values[known])

    def means(self, channels: list[str], step: int, valid: FloatArray) -> tuple[IntArray, FloatArray]:
        """The starts (ns) of the windows that have rows, and the means in them, shape (channels, windows).

        `valid` has shape (channels, 2): low and high. A mean is NaN where no value lies between those.
        """
        starts = np.concatenate([series.times for series in self.series]) // step * step
        if len(self.series) == 1 and (starts[1:] > starts[:-1]).all():
            # A window's only value is its mean.
            absent = np.full(len(starts), np.nan)
            values = np.array([self.series[0].values.get(name, absent) for name in channels])
            values = values.reshape(len(channels), len(starts))
            return starts, np.where((values >= valid[:, :1]) & (values <= valid[:, 1:]), values, np.nan)
        starts = np.unique(starts)
        means = np.full((len(channels), len(starts)), np.nan)
        for own, name, (low, high) in zip(means, channels, valid, strict=True):
            totals = total_within(*self.values(name)[:2], step, low, high)
            own[starts.searchsorted(totals["start"])] = windows.statistic(totals, "mean")
        return starts, means


def is_small_json(body: ReceivedFile) -> bool:
    """Whether it is read within a few milliseconds. Other formats may unpack to any size."""
    body.content.seek(0)
    return body.size <= 2**14 and body.content.read(1) in (b"{", b"[")


async def read_posted(
    database: Database,
    bridge: PostedTo,
    body: ReceivedFile,
    timezone: str | None,
    ambiguous_time: AmbiguousTime,
) -> Posted:
    # The bridge's other import settings describe its logger's files, not what a program posts.
    stated = bridge.import_settings or {}
    options = ReadOptions(
        timezone=timezone or bridge.timezone,
        ambiguous_time=ambiguous_time or stated.get("ambiguous_time"),
        missing=stated.get("missing", []),
        keep_sentinels=stated.get("keep_sentinels", False),
    )
    if is_small_json(body):
        # On the event loop, unless the bridge's earlier readings or its units turn out to matter.
        with suppress(_NeedsHistory):
            posted = _read(body.content, options, _NoHistory(insists_on_zone=bool(timezone)))
            if not channel_units.beside_names(posted.units):
                return posted

    def read_with_history() -> Posted:
        history = History(database, bridge.id, insists_on_zone=bool(timezone), holds_all_rows=True)
        posted = _read(body.content, options, history)
        if not (units := channel_units.beside_names(posted.units)):
            return posted
        with database.read() as session:
            converter = channel_units.UnitConverter(session, bridge.id)
        series = list(converter.convert(posted.series, units))
        return replace(posted, series=series, converted=converter.conversions(units))

    return await run_in_threadpool(read_with_history)


class _NeedsHistory(Exception):
    pass


class _NoHistory(Receiver):
    holds_all_rows = True

    def __init__(self, insists_on_zone: bool) -> None:
        self.insists_on_zone = insists_on_zone

    def recent_values(self, channel: str) -> FloatArray:
        raise _NeedsHistory


def _read(body: IO[bytes], options: ReadOptions, receiver: Receiver) -> Posted:
    try:
        with open_readings(body, options, receiver) as readings:
            series = list(readings)
    except UnreadableFile as error:
        if _UPLOADS_SETTING.search(str(error)):
            raise type(error)(f"{error} {_ONLY_FOR_UPLOADS}") from None
        raise
    # A program doesn't read `skipped`, so a value that would be dropped must be an error.
    for skipped in readings.skipped:
        if skipped.reason.startswith(HOLDS_TEXT):
            raise Invalid(
                f"The column '{skipped.name}' {skipped.reason}. Readings are numbers, or null if missing."
            )
    if not series:
        raise Invalid("There are no rows with a time. Send at least one.")
    return Posted(series, readings.units, readings.rows, readings.skipped)
