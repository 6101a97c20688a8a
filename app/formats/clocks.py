"""Where each row's time comes from: dates, serial or epoch numbers, elapsed seconds, or a sample rate."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from app.durations import DAY, SECOND
from app.formats import dates, digits
from app.formats.cells import kind_of, plain
from app.formats.dates import EPOCH_UNITS, ORDER_FORMATS, SERIAL_ORIGINS, SpelledDates, Stamps
from app.formats.errors import UnreadableFile, quoted
from app.formats.instants import parse_instant
from app.formats.numbers import NumberReader, as_text_column, is_text
from app.formats.options import ReadOptions
from app.formats.table import Batch, Hints, Table
from app.formats.time_columns import NO_DATE, find_time_columns, kind_of_column, subsecond_column
from app.formats.time_parts import formats_of_columns

_ELAPSED_UNITS = {"ms": 10**6, "us": 10**3, "μs": 10**3, "s": SECOND, "sec": SECOND, "min": 60 * SECOND}
_ELAPSED_UNITS |= {"h": 3600 * SECOND, "hours": 3600 * SECOND, "seconds": SECOND, "d": DAY, "days": DAY}
_NUMERIC_FORMATS = (*EPOCH_UNITS, *SERIAL_ORIGINS, "elapsed")
# Dates that are read at a time in the search for their order, which ends once that is plain.
_SEARCHED_ROWS = 2**13


@dataclass(frozen=True)
class Clock:
    columns: tuple[int, ...]
    format: str | None
    read: Callable[[Batch], Stamps]


def find_clocks(table: Table, options: ReadOptions, numbers: NumberReader) -> list[Clock]:
    """One clock, or several where each group of channels has its own time column."""
    if options.sample_rate and options.start:
        return [_counted(table, options.start, options.sample_rate, options.timezone)]
    kinds = [kind_of_column(column) for column in table.sample.columns]
    if options.time_column:
        is_one = options.time_column.strip() in table.names
        names = [options.time_column] if is_one else re.split("[,+]", options.time_column)
        stated = tuple(table.find(name, "time_column") for name in names)
        ends_in_fraction = len(stated) > 1 and subsecond_column(table, stated[:-1])
        groups = [stated[:-1] if ends_in_fraction else stated]
    else:
        groups = find_time_columns(table, kinds, options)
    clocks = (_clock(table, group, kinds, options, numbers) for group in groups)
    return [_with_subseconds(table, clock, options, numbers) for clock in clocks]


def _with_subseconds(table: Table, clock: Clock, options: ReadOptions, numbers: NumberReader) -> Clock:
    found = subsecond_column(table, clock.columns)
    if found is None or table.names[found[0]] in options.ignore:
        return clock
    column, unit = found

    def read(batch: Batch) -> Stamps:
        whole, fraction = clock.read(batch), np.nan_to_num(_values(batch, column, numbers)) * unit
        fits = (fraction >= 0) & (fraction < SECOND)
        values = whole.values + np.where(fits, fraction, 0).astype(np.int64)
        return Stamps(values, whole.is_valid & fits, whole.is_utc)

    return Clock((*clock.columns, column), clock.format, read)


def _clock(
    table: Table, columns: tuple[int, ...], kinds: list[str], options: ReadOptions, numbers: NumberReader
) -> Clock:
    first, stated = columns[0], options.time_format
    if len(columns) > 1 and (split := _split(table, columns, kinds, options, numbers)):
        return split
    if pa.types.is_timestamp(table.sample.columns[first].type) and len(columns) == 1:
        return Clock(columns, "timestamp", lambda batch: dates.from_timestamps(batch.columns[first]))
    is_numeric_format = (
        not stated or stated in _NUMERIC_FORMATS or digits.has_date(digits.fields_of(stated) or "")
    )
    if len(columns) == 1 and kinds[first] == "number" and is_numeric_format:
        return _numeric(table, first, options, numbers)
    if kinds[first] == "clock" and not stated:
        raise table.fault(
            int(table.sample.lines[0]),
            first,
            "the times have no date. Pass `start` and `sample_rate`, or name both columns in `time_column`.",
            "time_column",
        )
    return _spelled(table, columns, None if stated in _NUMERIC_FORMATS else stated)


def _counted(table: Table, start: str, sample_rate: float, zone: str | None) -> Clock:
    origin, seen = parse_instant(start, zone, "start"), 0
    table.read_as.start, table.read_as.sample_rate = start, sample_rate

    def read(batch: Batch) -> Stamps:
        nonlocal seen
        # In a single column, an empty line is a missing sample; among several, it is only an empty line.
        is_sample = ~batch.blank_rows() | (len(batch.columns) == 1 or table.read_as.format != "text")
        positions = seen + np.cumsum(is_sample) - 1
        seen += int(is_sample.sum())
        return dates.from_counts(np.where(is_sample, positions / sample_rate, np.nan), SECOND, origin, True)

    timed = [i for i, heading in enumerate(table.headings) if heading.names_times]
    for column in timed:
        table.skips.add("column", "times come from `start` and `sample_rate`", table.names[column])
    return Clock(tuple(timed), None, read)


def _values(batch: Batch, column: int, numbers: NumberReader) -> np.ndarray:
    cells = batch.columns[column]
    if is_text(cells):
        return numbers.parse(column, cells, batch.lines)[0]
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _split(
    table: Table, columns: tuple[int, ...], kinds: list[str], options: ReadOptions, numbers: NumberReader
) -> Clock | None:
    """A time in several columns, of which some are bare numbers. None where all can be read as one text."""
    is_number = [kinds[i] == "number" for i in columns]
    # After a written clock, a number is its offset.
    if not any(is_number) or (not is_number[0] and kinds[columns[1]] != "number"):
        return None
    pieces = formats_of_columns(
        table, columns, kinds, options.time_format, lambda i: _values(table.sample, i, numbers)
    )
    fields = {i: digits.fields_of(piece or "") for i, piece in zip(columns, pieces, strict=True)}
    counted = {i: each for i, each in fields.items() if each and kinds[i] == "number"}
    rest = [(i, piece) for i, piece in zip(columns, pieces, strict=True) if i not in counted]
    readers: list[Callable[[Batch], Stamps]] = []
    if not digits.has_date("".join(counted.values())):
        if columns[0] in counted:
            return None
        day, piece = rest.pop(0)
        own = _clock(
            table, (day,), kinds, options.model_copy(update={"time_format": piece, "start": None}), numbers
        )
        readers.append(own.read)
        pieces[0] = own.format

    def read_counted(batch: Batch) -> Stamps:
        parts = (digits.split(_values(batch, i, numbers), each) for i, each in counted.items())
        return digits.to_stamps({letter: part for some in parts for letter, part in some.items()})

    def read_day_fraction(batch: Batch) -> Stamps:
        return dates.from_counts(_values(batch, rest[0][0], numbers), DAY, 0, False, 10**6)

    def read_written(batch: Batch) -> Stamps:
        texts = (as_text_column(batch.columns[i]) for i, _ in rest)
        return SpelledDates(pc.binary_join_element_wise("1970-01-01", *texts, " ")).read("ymd")

    if counted:
        readers.append(read_counted)
    if rest:
        readers.append(read_day_fraction if rest[0][1] == "excel" else read_written)

    def read(batch: Batch) -> Stamps:
        parts = [each(batch) for each in readers]
        is_valid = np.all([part.is_valid for part in parts], axis=0)
        values = np.sum([np.where(is_valid, part.values, 0) for part in parts], axis=0)
        return Stamps.checked(values, is_valid, np.any([part.is_utc for part in parts], axis=0))

    return Clock(columns, " ".join(filter(None, pieces)), read)


def _numeric(table: Table, column: int, options: ReadOptions, numbers: NumberReader) -> Clock:
    sample = _values(table.sample, column, numbers)
    sample = sample[np.isfinite(sample)]
    words = re.findall(r"[^\W\d_]+", plain(f"{table.names[column]} {table.units.get(column, '')}"))
    unit = next((_ELAPSED_UNITS[word] for word in reversed(words) if word in _ELAPSED_UNITS), None)
    is_elapsed = bool(unit or options.start)
    name = options.time_format or _numeric_format(table, column, sample, is_elapsed)

    def counts(batch: Batch) -> np.ndarray:
        return _values(batch, column, numbers)

    if fields := digits.fields_of(name):
        return Clock((column,), name, lambda batch: digits.to_stamps(digits.split(counts(batch), fields)))
    if name in EPOCH_UNITS:
        # A double holds today's epoch to a quarter of a microsecond.
        precision = min(EPOCH_UNITS[name], 1000)

        def read(batch: Batch) -> Stamps:
            exact = _epoch(batch, column, name)
            return exact or dates.from_counts(counts(batch), EPOCH_UNITS[name], 0, True, precision)

        return Clock((column,), name, read)
    if name in SERIAL_ORIGINS:
        # Serials are written with few decimals, which puts them a little off the second.
        steps = np.diff(np.unique(sample))
        is_slow = len(steps) == 0 or np.median(steps) * 86_400 >= 5
        origin = -SERIAL_ORIGINS[name] * DAY
        step = SECOND if is_slow else 10**6
        return Clock((column,), name, lambda b: dates.from_counts(counts(b), DAY, origin, False, step))
    start, is_utc = _start_of_record(table, column, options)
    return Clock((column,), name, lambda b: dates.from_counts(counts(b), unit or SECOND, start, is_utc))


def _epoch(batch: Batch, column: int, name: str) -> Stamps | None:
    """Whole numbers, read without passing through a double."""
    cells = batch.columns[column]
    try:
        return dates.from_timestamps(
            cells.cast(pa.int64()).cast(pa.timestamp(name.removeprefix("epoch_"), "UTC"))
        )
    except pa.ArrowInvalid:
        return None


def _numeric_format(table: Table, column: int, sample: np.ndarray, is_elapsed: bool) -> str:
    typical = float(np.median(sample)) if len(sample) else 0
    is_epoch = bool(re.search("epoch|unix|posix", table.headings[column].plain))
    may_be_date = not is_epoch and (not is_elapsed or typical > 1e9)
    if may_be_date and (fields := digits.compact_fields(sample)):
        return digits.format_of(fields)
    for name, unit in EPOCH_UNITS.items():
        if 3e8 <= typical * unit / SECOND < 3.1e9:
            if may_be_date and (fields := digits.epoch_lookalike(sample, unit)):
                raise table.fault(
                    int(table.sample.lines[0]),
                    column,
                    f"{sample[0]:.0f} could be an epoch, or the digits of a date. Pass time_format={name}, "
                    f"or the order of the digits, such as time_format={digits.format_of(fields)}.",
                    "time_format",
                )
            return name
    return "excel" if 29_000 <= typical < 62_000 and not is_elapsed else "elapsed"


def _start_of_record(table: Table, column: int, options: ReadOptions) -> tuple[int, bool]:
    """The instant from which elapsed times count, and whether it is in UTC."""
    if options.start:
        table.read_as.start = options.start
        return parse_instant(options.start, options.timezone, "start"), True
    # LabVIEW gives the start as a line with its date and a line with its time.
    pairs = (row for row in table.preamble if len(row) > 1 and kind_of(row[1]) in ("date", "clock"))
    stated = {plain(row[0]).rstrip(":"): row[1] for row in pairs}
    for row in [*table.preamble, ["start", stated.get("date", ""), stated.get("time", "")]]:
        for text in (*row[column : column + 1], " ".join(row)):
            found = re.search(
                r"(?i)\b(?:t0|start\w*(?: time| date)?|begin\w*)\s*[=:]?\s*(\S.*\d:\d\d.*)", text
            )
            if found and kind_of(found[1]) == "date":
                spelled = SpelledDates(pa.array([found[1]]))
                orders = dates.possible_orders([spelled])
                stamp = spelled.read(orders[0]) if len(orders) == 1 else None
                if stamp and stamp.is_valid[0]:
                    table.read_as.start = found[1].strip()
                    return int(stamp.values[0]), bool(stamp.is_utc[0])
    raise table.fault(
        int(table.sample.lines[0]),
        column,
        "the times count from a start that the file doesn't give. Pass `start`, such as "
        "2024-03-01T12:00:00Z. If they are the digits of dates, pass `time_format`, such as %y%m%d%H.",
    )


def _spelled(table: Table, columns: tuple[int, ...], stated: str | None) -> Clock:
    def text(batch: Batch) -> pa.Array:
        day, *clock = (as_text_column(batch.columns[column]) for column in columns)
        if not clock:
            return day
        day = _respelled(day, (r"[ T]00:00(:00)?(\.0+)?$", ""), (r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3"))
        # The end of an interval would pass for an offset.
        clock[0] = _respelled(clock[0], (NO_DATE, ""), (r"^(\d?\d:\d\d) ?- ?(\d?\d:\d\d)$", r"\1–\2"))
        return pc.binary_join_element_wise(day, *clock, " ")

    sample_text = text(table.sample)
    iso_sample = None if stated else dates.from_iso(sample_text)
    if iso_sample:
        name, order = "ISO 8601", "dmy"
    elif stated and not _is_known_spelling(stated, sample_text):
        try:
            dates.from_format(sample_text, stated)
        except (ValueError, re.error) as error:
            raise UnreadableFile(f"`time_format` is not a strptime format like %d/%m/%Y ({error}).") from None
        return Clock(columns, stated, lambda batch: dates.from_format(text(batch), stated))
    elif stated:
        name, order = stated, dates.order_of(stated) or "dmy"
    else:
        name, order = _find_order(table, columns, text)
    is_plain_iso = name == "ISO 8601" or order != "ydm"

    def read(batch: Batch) -> Stamps:
        if iso_sample and batch is table.sample:
            return iso_sample
        cells = text(batch)
        return (is_plain_iso and dates.from_iso(cells)) or SpelledDates(cells).read(order)

    return Clock(columns, name, read)


def _respelled(column: pa.Array, *replacements: tuple[str, str]) -> pa.Array:
    """Days and times of day repeat, so the patterns run on each distinct one."""
    encoded = column.dictionary_encode()
    distinct = encoded.dictionary
    for pattern, replacement in replacements:
        distinct = pc.replace_substring_regex(distinct, pattern, replacement)
    return distinct.take(encoded.indices)


def _is_known_spelling(stated: str, sample: pa.Array) -> bool:
    """Whether a stated format only settles the order of day, month and year."""
    order = dates.order_of(stated)
    return stated == "ISO 8601" or bool(order and SpelledDates(sample).read(order).is_valid.any())


def _find_order(table: Table, columns: tuple[int, ...], text: Callable[[Batch], pa.Array]) -> tuple[str, str]:
    column, sample = columns[0], SpelledDates(text(table.sample))
    if not sample.needs_order.any():
        if sample.month_first.any():
            return "%b %d %Y", "dmy"
        return "%d %b %Y" if sample.month_second.any() else ORDER_FORMATS["ymd"], "dmy"
    header = plain(f"{table.names[column]} {table.units.get(column, '')}")
    # TT.MM.JJ, jj/mm/aaaa and the like.
    header = re.sub(r"\b(tt|jj|gg|dd)\Wmm\W(jj|aa)+\b", "dd/mm/yy", header)
    written = re.search(r"\b([dmy])\1+\W([dmy])\2+\W([dmy])\3+\b", header)
    order = "".join(written.groups()) if written else ""
    if order in ORDER_FORMATS:
        return ORDER_FORMATS[order], order
    orders = dates.possible_orders([sample])
    if len(orders) > 1:
        texts = map(text, table.batches(Hints(searched=columns)))
        parts = (
            each[at : at + _SEARCHED_ROWS] for each in texts for at in range(0, len(each), _SEARCHED_ROWS)
        )
        orders = dates.possible_orders(map(SpelledDates, parts))
    if len(orders) == 1:
        return ORDER_FORMATS[orders[0]], orders[0]
    readings = np.array([sample.read(order).values for order in orders])
    row = int((sample.needs_order & (readings != readings[0]).any(axis=0)).argmax())
    cell = text(table.sample)[row].as_py()
    meanings = [f"{day.day} {day:%B %Y}" for day in pd.to_datetime(readings[:, row])]
    choices = (
        f"time_format={_format_like(cell, o)} for {day}" for o, day in zip(orders, meanings, strict=True)
    )
    raise table.fault(
        int(table.sample.lines[row]),
        column,
        f"{quoted(cell)} could be {' or '.join(meanings)}. Pass {', or '.join(choices)}.",
        "time_format",
    )


def _format_like(date: str, order: str) -> str:
    """The strptime format of this date in that order, such as %y.%m.%d."""
    parts = re.search(r"\d+([./-]?)\D*\d+\D+(\d+)", plain(date))
    mark, has_long_year = (parts[1], len(parts[2]) == 4) if parts else ("", False)
    return (mark or "/").join(f"%{letter}" for letter in order).replace("y", "Y" if has_long_year else "y")
