"""Columns of dates and numbers to instants, as they read on a wall clock."""

import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from app.arrays import BoolArray, FloatArray, IntArray
from app.durations import DAY, SECOND
from app.formats.cells import DATE, month_number
from app.formats.instants import FIRST_INSTANT, LAST_INSTANT
from app.formats.numbers import plain_column
from app.formats.shapes import Groups, ShapedColumn
from app.formats.vocabulary import HALVES_OF_DAY, ZONE_ABBREVIATIONS

EPOCH_UNITS = {"epoch_s": SECOND, "epoch_ms": 10**6, "epoch_us": 10**3, "epoch_ns": 1}
SERIAL_ORIGINS = {"excel": 25_569, "excel1904": 24_107}
ORDER_FORMATS = {"ymd": "%Y-%m-%d", "dmy": "%d/%m/%Y", "mdy": "%m/%d/%Y", "ydm": "%Y-%d-%m"}
_NO_ZONE = 10**6
# Of each month from 1900 on, in days since 1970.
_FIRST_DAYS = np.arange("1900-01", "2150-02", dtype="datetime64[M]").astype("datetime64[D]").astype(np.int64)
# In minutes: the only zones that are not a whole number of hours from UTC.
_ODD_OFFSETS = (-570, -270, -210, -150, 210, 270, 330, 345, 390, 510, 525, 570, 630, 690, 765, 825)
# Rarer spellings, and the usual ones that they stand for.
_RESPELLINGS = (
    (r"^(\d{4})(\d\d)(\d\d):(\d\d)(\d\d)$", r"\1-\2-\3 \4:\5"),
    (r"^(\d{4})(\d\d)(\d\d)[t _-]?(\d\d?:\d\d)", r"\1-\2-\3 \4"),
    (r"^(\d\d?)([a-z]{3})(\d\d|\d{4})\b", r"\1-\2-\3"),
    (r"^(?:[a-z]{3} )?([a-z]{3} +\d\d?) (\d\d:\S+(?: [a-z]{3,4})?) (\d{4})$", r"\1 \3 \2"),
    (r"( \d\d?) ?([ap]\.? ?m\.?|h|uhr)$", r"\1:00 \2"),
    (r"(\d) ?[时時点點시]$", r"\1:00"),
    (r"(\d)(?: h |[点點])(\d)", r"\1:\2"),
    (r" de ", " "),
)


@dataclass(frozen=True)
class Stamps:
    """Nanoseconds since 1970: in UTC where `is_utc`, else as the wall clock showed them."""

    values: IntArray
    is_valid: BoolArray
    is_utc: BoolArray

    @classmethod
    def checked(cls, values: IntArray, is_valid: BoolArray, is_utc: BoolArray | bool) -> Self:
        in_range = (values >= FIRST_INSTANT) & (values < LAST_INSTANT)
        return cls(values, is_valid & in_range, np.full(values.shape, is_utc))


def from_timestamps(column: pa.Array) -> Stamps:
    """From Arrow timestamps of any unit. Those with a zone are in UTC."""
    scale = EPOCH_UNITS[f"epoch_{column.type.unit}"]
    counts = column.to_numpy(zero_copy_only=False).view(np.int64)  # A null becomes the lowest of all.
    is_valid = (counts >= FIRST_INSTANT // scale) & (counts <= LAST_INSTANT // scale)
    return Stamps.checked(np.where(is_valid, counts, 0) * scale, is_valid, column.type.tz is not None)


def from_iso(column: pa.Array) -> Stamps | None:
    """The quick way, for a column that is ISO 8601 throughout."""
    has_offset = len(column) > 0 and re.search(r":\d\d.*(Z|[+-]\d\d(:?\d\d)?)$", column[0].as_py())
    if has_offset and has_offset[1] != "Z" and not _has_real_offsets(column):
        return None
    kind = pa.timestamp("ns", "UTC" if has_offset else None)
    try:
        if len(column) > 100:
            # Arrow words an error for every cell that doesn't fit, which takes longer than reading it.
            column[:1].cast(kind)
        return from_timestamps(column.cast(kind))
    except pa.ArrowInvalid:
        return None


def _has_real_offsets(column: pa.Array) -> bool:
    """Arrow would take the end of `10:00-10:10` for an offset. A few rows show that."""
    rows = {0, len(column) // 3, len(column) // 2, len(column) - 1}
    endings = (re.search(r"[+-]\d\d(:?\d\d)?$", column[row].as_py()) for row in rows)
    offsets = [_offset_minutes(ending[0]) for ending in endings if ending]
    return all(_is_real(offset) and abs(offset - offsets[0]) <= 60 for offset in set(offsets))


def _is_real(offset: Any) -> Any:
    """For minutes, as a number or an array."""
    is_odd = offset in _ODD_OFFSETS if np.isscalar(offset) else np.isin(offset, _ODD_OFFSETS)
    return ((offset >= -12 * 60) & (offset <= 14 * 60) & (offset % 60 == 0)) | is_odd


def from_format(column: pa.Array, time_format: str) -> Stamps:
    """From text in a strptime format. What doesn't fit it is not valid."""
    has_offset = "%z" in time_format.lower()
    texts = pc.utf8_trim_whitespace(column).to_pandas()
    return from_timestamps(
        pa.array(pd.to_datetime(texts, format=time_format, errors="coerce", utc=has_offset))
    )


def from_counts(counts: FloatArray, unit: int, origin: int, is_utc: bool, precision: int = 1) -> Stamps:
    """`counts` units after `origin`, rounded to `precision` nanoseconds."""
    is_valid = np.abs(counts) < 2**62 / unit
    whole, part = np.divmod(np.where(is_valid, counts, 0), 1)
    rounded = np.rint(part * (unit / precision)).astype(np.int64) * precision
    return Stamps.checked(origin + whole.astype(np.int64) * unit + rounded, is_valid, is_utc)


def from_calendar(
    year: IntArray, month: IntArray, day: IntArray, clock: IntArray
) -> tuple[IntArray, BoolArray]:
    """Instants from dates and nanoseconds since midnight, and which of the dates exist."""
    exists = (year >= 1900) & (year < 2150) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(exists, (year - 1900) * 12 + month - 1, 0)
    first, following = _FIRST_DAYS[months], _FIRST_DAYS[months + 1]
    exists &= (day <= following - first) & (clock >= 0) & (clock <= DAY)
    return (first + np.where(exists, day - 1, 0)) * DAY + clock, exists


class SpelledDates:
    """A column of dates cut into parts, ready to be read in any order of day, month and year."""

    def __init__(self, column: pa.Array) -> None:
        cells = ShapedColumn(pc.ascii_lower(column)).changed(plain_column)
        cells = cells.replaced(r"^(\d{4})(\d\d)(\d\d)[t _-]?(\d\d)(\d\d)(\d\d)?", r"\1-\2-\3 \4:\5:\6")
        cells = cells.replaced(r":(z?)$", r"\1")
        parts = Groups(cells, DATE)
        # A few that can't be read are notes or slips.
        if parts.is_match.sum() * 2 < len(column):
            for rare, usual in _RESPELLINGS:
                cells = cells.replaced(rare, usual)
            parts = Groups(cells, DATE)
        self._parts, self.is_date = parts, parts.is_match
        # A month's name stands as the negative of its number.
        self.a, self.b = (parts.number(name) - parts.by_shape(name, month_number) for name in "ab")
        self.c = parts.number("c")
        self.year_first = parts.matches("a", r"^\d{4}$")
        self.month_first = self.a < 0
        self.month_second = self.b < 0
        # Those who write the day first, with dots, have a 24-hour clock.
        self.is_dotted = parts.matches("mark", r"^\.") & ~parts.matches("half", r"^[ap]\W*m")
        self.year_last = self.c > 99

    @property
    def needs_order(self) -> BoolArray:
        return self.is_date & ~self.year_first & ~self.month_first & ~self.month_second

    def read(self, order: str) -> Stamps:
        """`order` applies to the dates that don't show their own."""
        a, b, c = np.abs(self.a), np.abs(self.b), self.c
        shown = [self.year_first & (order != "ydm"), self.month_first, self.month_second & (order != "ymd")]
        orders = np.select(shown, [0, 2, 1], list(ORDER_FORMATS).index(order))
        year, month, day = (np.choose(orders, by) for by in ((a, c, c, a), (b, b, a, c), (c, a, b, b)))
        year = np.where(year < 100, year + np.where(year < 70, 2000, 1900), year)
        values, exists = from_calendar(year, month, day, self._clock)
        zone = self._parts.by_shape("zone", _zone_minutes)
        has_offset = self._parts.matches("offset", ".")
        # An abbreviation that names several zones leaves the time to `timezone`.
        is_utc = has_offset | (zone != _NO_ZONE)
        minutes = np.where(is_utc, zone, 0)
        if has_offset.any():
            offset = self._parts.by_text("offset", _offset_minutes)
            minutes = np.where(has_offset, offset, minutes)
            exists &= _is_real(offset)
        return Stamps.checked(values - minutes * 60 * SECOND, self.is_date & exists, is_utc)

    @cached_property
    def _clock(self) -> IntArray:
        parts = self._parts
        hour, minute, second = map(parts.number, ("hour", "minute", "second"))
        half = parts.by_shape("half", _half_of_day) + parts.by_shape("lead", _half_of_day)
        is_clock = (minute < 60) & (second <= 60) & ((half == 0) | (hour <= 12))
        # `10:00-10:10` is an interval.
        is_clock &= ~(parts.matches("colon", ".") & parts.matches("dash", "."))
        if half.any():
            hour = np.where(half > 0, hour % 12 + 12 * (half - 1), hour)
        fraction = parts.number("fraction") * parts.by_shape("fraction", lambda text: 10 ** (9 - len(text)))
        return np.where(is_clock, ((hour * 60 + minute) * 60 + second) * SECOND + fraction, -1)


def _half_of_day(text: str) -> int:
    """0 for a 24-hour clock, 1 before noon and 2 after."""
    return HALVES_OF_DAY[re.sub(r"[.\s]", "", text)] if text else 0


def _zone_minutes(name: str) -> int:
    return round(ZONE_ABBREVIATIONS[name] * 60) if name in ZONE_ABBREVIATIONS else _NO_ZONE


def _offset_minutes(text: str) -> int:
    digits = text[1:].replace(":", "")
    hours, minutes = (digits, "0") if len(digits) <= 2 else (digits[:-2], digits[-2:])
    return (int(hours or 0) * 60 + int(minutes)) * (-1 if text.startswith("-") else 1)


def order_of(time_format: str) -> str | None:
    """The order of day, month and year in a strptime format, such as 'dmy'."""
    letters = "".join(re.findall(r"%-?([YydmbB])", time_format)).lower().replace("b", "m")
    return letters if letters in ORDER_FORMATS else None


def possible_orders(columns: Iterable[SpelledDates]) -> list[str]:
    """The orders that the dates leave open. Reads on only until one is left."""
    misfits = dict.fromkeys(("dmy", "mdy", "ymd"), 0)
    days: dict[str, set[int]] = {order: set() for order in misfits}
    is_dotted = has_long_year = is_within_days = False
    for dates in columns:
        unclear = dates.needs_order
        is_dotted |= bool(dates.is_dotted[unclear].any())
        has_long_year |= bool(dates.year_last[unclear].any())
        for order in misfits:
            stamps = dates.read(order)
            misfits[order] += int((unclear & ~stamps.is_valid).sum())
            instants = stamps.values[unclear & stamps.is_valid]
            days[order].update(np.unique(instants // DAY).tolist())
            is_within_days |= len(np.unique(instants)) > len(days[order])
        if sorted(misfits.values())[1] > min(misfits.values()) + 10:
            break
    orders = [order for order, count in misfits.items() if count == min(misfits.values())]
    if not any(days.values()):
        return ["dmy"]
    spans = {order: max(days[order], default=0) - min(days[order], default=0) for order in orders}
    # 04.08.2021 is day first by custom, unless that tears a logger's days a month apart. For 04.08.21 there
    # is no custom: loggers write it in every order.
    is_customary = is_dotted and has_long_year and {"dmy", "mdy"} <= set(orders)
    if is_customary and not (is_within_days and spans["mdy"] < spans["dmy"]):
        orders.remove("mdy")
    if "ymd" in orders and len(orders) > 1:
        # Read the wrong way round, a record's days turn into years.
        others = [order for order in orders if order != "ymd"]
        shortest = min(spans[order] for order in others)
        is_latest = max(max(days[order], default=0) for order in others) < max(days["ymd"], default=0)
        is_likely = is_latest and max(days["ymd"]) <= time.time_ns() // DAY + 1
        if spans["ymd"] > shortest or (spans["ymd"] == shortest and is_dotted and not is_likely):
            orders.remove("ymd")
    return orders
