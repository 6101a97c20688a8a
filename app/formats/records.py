"""A table of records, such as costs or inspections, under the names that the caller uses for their fields."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import chain
from typing import Literal

import numpy as np
import pyarrow as pa

from app.arrays import IntArray
from app.formats import limits
from app.formats.amounts import AmountReader
from app.formats.cells import kind_of, plain
from app.formats.errors import UnreadableFile, quoted
from app.formats.measures import Quantity, UnclearUnit, read_measure
from app.formats.numbers import is_text
from app.formats.options import FileSettings
from app.formats.table import TYPED_NUMBER, Batch, Hints, Table, as_text
from app.formats.vocabulary import MISSING, SUMMARY_LABEL
from app.formats.years import read_years

Record = dict[str, str | float]
# What a field holds. A `number` is too small for thousands. A `recent year` may have two digits in a date.
Holds = Literal["text", "number", "count", "year", "recent year"] | Quantity
_NUMERIC = ("number", "count", "area", "length", "money")
_ABSENT = MISSING - {"none", "nil", "missing"}
_BREAKS = re.compile(r"\s*(?:[\t-\r]|_x000D_)\s*")


def field_name(header: str) -> str:
    """`Deck area (m²)` is `deck_area_m2`."""
    return re.sub(r"\W+", "_", plain(header)).strip("_")


def one_line(text: str) -> str:
    """A name that was wrapped in its cell."""
    return text if text.isprintable() and "_x" not in text else _BREAKS.sub(" ", text).strip()


class RecordReader:
    """Yields each row's line and its filled cells.

    A field's numbers come as decimal text, so that money stays exact, and in metres, square metres and whole
    units of money. Further columns' numbers come as floats.
    """

    def __init__(
        self,
        table: Table,
        settings: FileSettings,
        fields: Mapping[str, Holds],
        mapping: Mapping[str, str] | None = None,
        reads_further: bool = True,
        most_held: int | None = None,
        ignored: Collection[int] = (),
    ) -> None:
        """`most_held` is for a caller that keeps every record. A longer file is refused before the first.

        The columns at the positions in `ignored` are not read.
        """
        self.table, self.settings, self._most_held = table, settings, most_held
        self.names = [field_name(name) if field_name(name) in fields else name for name in table.names]
        self.names = [f"{name} (ignored)" if i in ignored else name for i, name in enumerate(self.names)]
        for ours, theirs in (mapping or {}).items():
            ours, theirs = (theirs, ours) if ours not in fields else (ours, theirs)
            if ours not in fields:
                raise UnreadableFile(
                    f"`mapping` pairs {quoted(ours)} with {quoted(theirs)}, but neither is one of: "
                    f"{', '.join(fields)}."
                )
            self.names = [f"{name} (unmapped)" if name == ours else name for name in self.names]
            self.names[table.find(theirs.replace("\n", " "), "mapping")] = ours
        if twice := next((name for name in fields if self.names.count(name) > 1), None):
            raise UnreadableFile(f"Two columns could be {quoted(twice)}. Name the right one in `mapping`.")
        self._holds = {i: fields[name] for i, name in enumerate(self.names) if name in fields}
        table.amounts.update(i for i, holds in self._holds.items() if holds == "money")
        self._further = set(range(len(self.names))) - {*self._holds, *ignored} if reads_further else set()
        # By field: the unit that it was converted from.
        self.converted: dict[str, str] = {}
        # By line: the time (ns) of a date that stands for a recent year.
        self.times: dict[int, int] = {}
        self._factors: dict[int, Decimal] = {}
        self._odd_rows = self._read_units()

    def _read_units(self) -> Batch:
        """Returns the other rows right below the header that didn't look like data, but are records too."""
        table, read_as = self.table, self.table.read_as
        first = read_as.units_line or read_as.header_line or len(table.preamble)
        line, rows = 1, {}
        for row in table.preamble:
            if line > first:
                rows[line] = row + [""] * len(self.names)
            line += 1 + (read_as.format == "text") * "".join(row).count("\n")
        unit_lines = set()
        for index, holds in self._holds.items():
            if holds not in ("area", "length", "money"):
                continue
            heading, unit = table.names[index], table.units.get(index, "")
            try:
                for line, row in list(rows.items())[:1]:
                    below = read_measure(row[index], holds)
                    if below.words and not below.subject:
                        unit = row[index]
                        unit_lines.add(line)
                measure = read_measure(f"{heading} ({unit})" if unit else heading, holds)
            except UnclearUnit as error:
                raise UnreadableFile(
                    f"Column {quoted(heading)} can't be `{self.names[index]}`: {error}. Mend its heading, or "
                    "name another column in `mapping`.",
                    "mapping",
                ) from None
            if measure.factor != 1:
                self._factors[index] = measure.factor
                self.converted[self.names[index]] = measure.words
        lines = [line for line in rows if line not in unit_lines]
        return Batch.of_text([rows[line] for line in lines], lines, len(self.names))

    def examples(self, index: int) -> list[str]:
        """A column's first three filled cells, as they are written."""
        cells = (_text(as_text(cell)) for cell in self.table.sample.columns[index][:20].to_pylist())
        return [cell[:80] for cell in cells if cell][:3]

    def require(self, *fields: str) -> None:
        if lacking := [field for field in fields if field not in self.names]:
            raise UnreadableFile(
                f"There is no column {quoted(lacking[0])}; the columns are "
                f"{', '.join(map(quoted, self.table.names[:20]))}. "
                f'Say which it is, as in mapping={{"{lacking[0]}": "its header"}}.',
                "mapping",
            )

    def __iter__(self) -> Iterator[tuple[int, Record]]:
        table, count = self.table, 0
        numeric = {i for i, holds in self._holds.items() if holds in _NUMERIC}
        numbers = AmountReader(table, self.settings, numeric or self._further)
        numeric |= {i for i in self._further if numbers.content(table.sample.columns[i]) == "numbers"}
        wanted = sorted(self._holds.keys() | self._further)
        names = [self.names[i] for i in wanted]
        for batch in chain([self._odd_rows], self._batches()):
            count += len(batch.lines)
            limits.enforce(count, limits.RECORDS, "records")
            columns = [self._cells(numbers if i in numeric else None, i, batch) for i in wanted]
            for line, cells in zip(batch.lines.tolist(), zip(*columns, strict=True), strict=True):
                record = {name: cell for name, cell in zip(names, cells, strict=True) if cell is not None}
                if record and not self._is_summary(record):
                    yield line, record

    def _batches(self) -> Iterable[Batch]:
        batches = self.table.batches(Hints())
        if self._most_held is None:
            return batches
        held, rows, size = [], 0, 0
        for batch in batches:
            rows, size = rows + len(batch.lines), size + sum(column.nbytes for column in batch.columns)
            limits.enforce(rows, self._most_held, "records with these columns")
            limits.enforce(size, limits.TEXT_BYTES, "bytes of records")
            held.append(batch)
        return held

    def _is_summary(self, record: Record) -> bool:
        first = next(iter(record.values()))
        if not isinstance(first, str) or len(first) >= 20:
            return False
        return bool(SUMMARY_LABEL.fullmatch(first.lower().rstrip(":").removeprefix("grand ")))

    def _cells(self, numbers: AmountReader | None, index: int, batch: Batch) -> list[str | float | None]:
        """A cell that isn't what its field holds stays as it is, for the caller to refuse by its line."""
        column, holds = batch.columns[index], self._holds.get(index)
        if not is_text(column):
            column = pa.array(map(as_text, column.to_pylist()), pa.string())
        texts = _each_distinct(column, _name if holds else _text)
        if holds in ("year", "recent year"):
            return self._years(texts.tolist(), batch.lines, holds == "recent year")
        if not len(column) or numbers is None:
            return texts.tolist()
        if holds == "number":
            spelled, invalid = numbers.spell(index, column, batch.lines)
        else:
            spelled, invalid = numbers.spell_amounts(index, column, batch.lines, holds in ("money", "count"))
        factor = self._factors.get(index)
        convert: Callable[[str], object] = _text if holds else float
        values = _each_distinct(spelled, (lambda cell: _scaled(cell, factor)) if factor else convert)
        return np.where(invalid, texts, values).tolist()

    def _years(self, cells: list[str | None], lines: IntArray, is_recent: bool) -> list[str | float | None]:
        years = read_years([cell for cell in dict.fromkeys(cells) if cell], is_recent)
        times = {cell: time for cell, (_, time) in years.items() if time is not None and is_recent}
        if times:
            self.times |= {int(line): times[c] for line, c in zip(lines, cells, strict=True) if c in times}
        return [str(years[cell][0]) if cell in years else cell for cell in cells]


def _scaled(cell: str, factor: Decimal) -> str:
    # An exponent this long is past every field's range, and is refused there.
    if re.search(r"e[+-]?\d{3}", cell):
        return cell
    return f"{(Decimal(cell) * factor).normalize():f}"


def _each_distinct(column: pa.Array, convert: Callable[[str], object]) -> np.ndarray:
    """Cells repeat, so each distinct one is converted once. A null becomes None."""
    encoded = column.dictionary_encode()
    converted = np.array([*map(convert, encoded.dictionary.to_pylist()), None], object)
    return converted[encoded.indices.fill_null(-1).to_numpy()]


def _text(cell: str) -> str | None:
    cell = cell.strip()
    if cell.endswith(TYPED_NUMBER) and "." in cell and kind_of(cell) == "number":
        return cell.removesuffix(TYPED_NUMBER)
    return None if cell.lower() in _ABSENT else cell


def _name(cell: str) -> str | None:
    return _text(one_line(cell))
