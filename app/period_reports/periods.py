"""The period that a report covers, on a bridge's own clock."""

import time
from dataclasses import dataclass

import pandas as pd

from app.core.errors import Invalid
from app.core.times import TimeRange
from app.durations import DAY
from app.formats.instants import parse_zone
from app.reports.wording import Clock

MOST_DAYS = 400


@dataclass(frozen=True)
class Asked:
    """A month, such as 2026-02, or a range. With neither, the last whole month."""

    month: str | None = None
    range: TimeRange = TimeRange()  # noqa: RUF009

    def resolve(self, bridge_zone: str | None) -> tuple[int, int]:
        start, end = self.range.resolve(bridge_zone or "UTC")
        zone, clock = self.range.timezone or bridge_zone or "UTC", time.time_ns()
        if self.month and (start, end) != (None, None):
            raise Invalid("Give either `month`, or `start` and `end`.")
        if start is None:
            month = pd.Period(self.month, "M") if self.month else _month_of(clock, zone) - 1
            if end is not None:
                month = _month_of(end - 1, zone)
            start, end = _start_of(month, zone), end or _start_of(month + 1, zone)
        if start >= clock:
            raise Invalid("That period has not begun. Ask for an earlier one.")
        end = end or clock
        if end - start > MOST_DAYS * DAY:
            raise Invalid(
                f"A report covers at most {MOST_DAYS} days. Set a later `start` or an earlier `end`."
            )
        return start, end


def _month_of(instant: int, zone: str) -> pd.Period:
    return pd.Period(f"{Clock(zone).local(instant):%Y-%m}", "M")


def _start_of(month: pd.Period, zone: str) -> int:
    return month.start_time.tz_localize(parse_zone(zone), ambiguous=True, nonexistent="shift_forward").value


def in_words(start: int, end: int, clock: Clock) -> str:
    month = _month_of(start, clock.zone)
    if (start, end) == (_start_of(month, clock.zone), _start_of(month + 1, clock.zone)):
        return f"{clock.local(start):%B %Y}"
    if all(f"{clock.local(each):%H%M}" == "0000" for each in (start, end)):
        return " to ".join(dict.fromkeys((clock.day(start), clock.day(end - 1_000))))
    return f"{clock.minute(start)} to {clock.minute(end)}"
