"""A table of any format, before its columns have a meaning."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.arrays import BoolArray, IntArray
from app.formats import limits
from app.formats.errors import UnreadableFile, quoted
from app.formats.headings import Heading, read_heading
from app.formats.options import ReadAs
from app.formats.skips import Skips

SAMPLE_ROWS = 500
_CONTROLS_TO_SPACES = dict.fromkeys(range(32), " ")


@dataclass(frozen=True)
class Batch:
    """Some rows. A column is text unless the format, or a hint, gives it a type."""

    columns: list[pa.Array]
    lines: IntArray
    # By column, where units were taken out of the cells.
    cell_units: Mapping[int, pa.Array] = field(default_factory=dict)

    @classmethod
    def of_text(cls, rows: Sequence[Sequence[str]], lines: Sequence[int], width: int) -> Self:
        cells = ([row[i] if i < len(row) else "" for row in rows] for i in range(width))
        return cls([pa.array(column, pa.string()) for column in cells], np.array(lines, np.int64))

    def where(self, keep: BoolArray) -> "Batch":
        mask = pa.array(keep)
        units = {index: each.filter(mask) for index, each in self.cell_units.items()}
        return Batch([column.filter(mask) for column in self.columns], self.lines[keep], units)

    def blank_rows(self) -> BoolArray:
        is_blank = np.ones(len(self.lines), np.bool_)
        for column in self.columns:
            is_text = isinstance(column, pa.StringArray)
            empty = pc.equal(pc.utf8_trim_whitespace(column), "") if is_text else column.is_null()
            is_blank &= empty.to_numpy(zero_copy_only=False)
        return is_blank


@dataclass(frozen=True)
class Hints:
    """Columns that probably hold plain numbers, which a text format can then parse much faster."""

    numeric: frozenset[int] = frozenset()
    decimal: str = "."
    # Set for a search that reads only these columns, and may end early. The others may then be empty.
    searched: tuple[int, ...] = ()


@dataclass
class Table:
    names: list[str]
    sample: Batch
    batches: Callable[[Hints], Iterator[Batch]]
    read_as: ReadAs
    units: Mapping[int, str] = field(default_factory=dict)
    preamble: list[list[str]] = field(default_factory=list)
    # The first lines of text among or below the rows, as they are read.
    notes: list[list[str]] = field(default_factory=list)
    row_word: str = "Line"
    # What the format itself says: the decimal mark, the columns of times, and those of durations in seconds.
    decimal: str | None = None
    time_columns: tuple[int, ...] = ()
    durations: frozenset[int] = frozenset()
    # Amounts, which count once where their cell is merged over several rows. The table's reader names them.
    amounts: set[int] = field(default_factory=set)
    skips: Skips = field(default_factory=Skips)

    def __post_init__(self) -> None:
        limits.enforce(len(self.names), limits.COLUMNS, "columns")
        self.names = _distinct([tidy_name(name) or f"column {i + 1}" for i, name in enumerate(self.names)])

    def find(self, name: str, parameter: str) -> int:
        for spelled in (self.names, [known.casefold() for known in self.names]):
            for wanted in (name.strip(), name.strip().casefold()):
                if wanted in spelled:
                    return spelled.index(wanted)
        columns = ", ".join(map(quoted, self.names[:20]))
        raise UnreadableFile(f"`{parameter}` names {quoted(name)}, but the columns are {columns}.")

    def fault(self, line: int, column: int, cause: str, parameter: str | None = None) -> UnreadableFile:
        return UnreadableFile(
            f"{self.row_word} {line}, column {quoted(self.names[column])}: {cause}", parameter
        )

    @cached_property
    def headings(self) -> list[Heading]:
        return [read_heading(name) for name in self.names]


def tidy_name(name: str) -> str:
    name = name.translate(_CONTROLS_TO_SPACES).strip()
    if len(name) > limits.NAME_LENGTH:
        limits.enforce(len(name), limits.NAME_LENGTH, "characters in a name", f"Shorten {quoted(name)}.")
    return name


def _distinct(names: list[str]) -> list[str]:
    taken, seen, result = set(names), Counter[str](), []
    if len(taken) == len(names):
        return names
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return result


# Put after a cell that the format itself typed as a number, so that 1.234 can't be taken for 1234.
TYPED_NUMBER = "e0"


def as_text(cell: Any) -> str:
    match cell:
        case None:
            return ""
        case float() if cell.is_integer() and abs(cell) < 1e18:
            return str(int(cell))
        case float():
            text = repr(cell)
            return text + TYPED_NUMBER if "." in text and "e" not in text else text
        case datetime() | date() | time():
            return cell.isoformat()
        case timedelta():
            return f"{cell.total_seconds()!r}{TYPED_NUMBER}"
    return str(cell)
