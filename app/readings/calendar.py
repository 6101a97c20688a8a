"""What `every` may be: a fixed length, or days, weeks, months or years on a local clock."""

import re
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import AfterValidator

from app.arrays import IntArray
from app.core.times import parse_duration
from app.durations import DAY
from app.formats.instants import parse_zone
from app.readings.windows import Step

_CALENDAR = re.compile(r"(\d{1,6})?\s*(d|days?|w|weeks?|mo|months?|y|years?)")
# By first letter: NumPy's unit, how many of those make one, and where one of them begins.
_UNITS = {"d": ("D", 1, 0), "w": ("D", 7, np.datetime64("1970-01-05").astype(int))}
_UNITS |= {"m": ("M", 1, 0), "y": ("M", 12, 0)}
_A_YEAR = {"D": 366, "M": 12}


@dataclass(frozen=True)
class _Period:
    unit: str
    length: int
    origin: int

    def edges(self, start: int, end: int, zone: str) -> IntArray:
        """The local midnights (ns) at which periods begin, from before `start` to after `end`."""
        around = np.array([start - 2 * DAY, end + 2 * DAY], "datetime64[ns]")
        first, last = (around.astype(f"datetime64[{self.unit}]").astype(int) - self.origin) // self.length
        dates = (np.arange(first, last + 2) * self.length + self.origin).astype(f"datetime64[{self.unit}]")
        # Where clocks change at midnight, a day begins at the first instant that bears its date.
        local = pd.DatetimeIndex(dates.astype("datetime64[ns]")).tz_localize(
            parse_zone(zone), ambiguous=np.ones(len(dates), bool), nonexistent="shift_forward"
        )
        return np.unique(local.tz_convert(None).to_numpy().view(np.int64))


def _parse(text: str) -> int | _Period:
    if match := _CALENDAR.fullmatch(text.strip().lower()):
        unit, size, origin = _UNITS[match[2][0]]
        length = int(match[1] or 1) * size
        if 0 < length <= _A_YEAR[unit]:
            return _Period(unit, length, origin)
    try:
        return parse_duration(text)
    except ValueError:
        raise ValueError(
            f"'{text}' is not a window of up to a year. Write it like 30s, 10min, 1h, 1d, 1w, 1mo or 1y"
        ) from None


def _checked(text: str) -> str:
    _parse(text)
    return text


Every = Annotated[str, AfterValidator(_checked)]


@dataclass(frozen=True)
class Windows:
    """`count` consecutive windows. `first` is the first one's number since 1970, or among the edges."""

    step: Step
    first: int
    count: int

    @classmethod
    def covering(cls, start: int, end: int, every: str, zone: str | None) -> "Windows":
        """Those that a range (ns) reaches. Without a zone, days are UTC's."""
        length = _parse(every)
        if start >= end:
            return cls(length if isinstance(length, int) else DAY, 0, 0)
        step = length if isinstance(length, int) else length.edges(start, end, zone or "UTC")
        first, last = cls(step, 0, 0).rows(np.array([start, end - 1])).tolist()
        return cls(step, first, last - first + 1)

    def rows(self, times: IntArray) -> IntArray:
        """The position of each time's window."""
        if isinstance(self.step, int):
            return times // self.step - self.first
        return self.step.searchsorted(times, "right") - 1 - self.first

    def starts(self, rows: IntArray) -> IntArray:
        numbers = rows + self.first
        return numbers * self.step if isinstance(self.step, int) else self.step[numbers]

    def among(self, starts: IntArray, others: IntArray) -> np.ndarray:
        """Which of some windows' starts are also in `others`, which begin windows of this span."""
        if isinstance(self.step, int):
            return np.isin(starts // self.step, others // self.step, kind="table")
        return np.isin(starts, others)

    @property
    def mean_length(self) -> float:
        start, end = self.starts(np.array([0, self.count])).tolist()
        return (end - start) / self.count
