"""Text tables, streamed in chunks. Arrow parses the regular chunks and Python's reader the ragged ones."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv
import webencodings

from app.formats import limits
from app.formats.cells import kind_of
from app.formats.errors import UnreadableFile, quoted
from app.formats.layout import NO_ROWS, Layout, Row, find_layout
from app.formats.options import FileSettings, ReadAs
from app.formats.table import SAMPLE_ROWS, Batch, Hints, Table
from app.pipelines import worked_ahead

CHUNK_BYTES = 2**22
_CHUNK_CELLS = 2**22
FindLayout = Callable[[Sequence[Row], Sequence[int], int | None], Layout]
_CHARACTERS = {",": ",", ";": ";", "tab": "\t", "|": "|", "space": "\t"}
_SPACES = re.compile(rb"(?<![\d]) +| +(?!\d\d?:\d\d)(?![AP]M\b)")
_parsers = ThreadPoolExecutor(thread_name_prefix="csv")


def decode(file: IO[bytes], encoding: str | None) -> tuple[Iterator[str], str]:
    """The file's text in pieces, and the encoding's name. A byte-order mark overrides the encoding."""
    file.seek(0)
    pieces = iter(lambda: file.read(CHUNK_BYTES), b"")
    text, used = webencodings.iter_decode(pieces, encoding or "utf-8", errors="strict")
    return text, used.name


def read_delimited(file: IO[bytes], settings: FileSettings, find_layout: FindLayout = find_layout) -> Table:
    first_lines = (line for chunk in _chunks(file, settings.encoding) for line in io.BytesIO(chunk))
    head = _head(first_lines)
    if b"\0" in head[:4096]:
        raise UnreadableFile(
            "The file has NUL bytes, so it is not text, or is damaged. Remove them, or export it again."
        )
    delimiter = settings.delimiter or _find_delimiter(head)
    dialect = _Dialect(delimiter, _find_quote(head.decode(), _CHARACTERS[delimiter]))
    rows, lines = dialect.rows(dialect.prepare(head))
    _refuse_open_quotes(rows, lines, dialect)
    if not rows:
        raise UnreadableFile(NO_ROWS)
    widest = max(sum(1 for cell in row if cell) for row in rows)
    limits.enforce(widest, limits.COLUMNS, "columns")
    layout = find_layout(rows, lines, settings.header_line)
    read_as = ReadAs(format="text", delimiter=delimiter, encoding=decode(file, settings.encoding)[1])
    layout.describe(read_as, lines)
    first, width = layout.first_data_row, len(layout.names)

    def batches(hints: Hints) -> Iterator[Batch]:
        line, lacking = lines[first], 0
        chunks = _bounded(_after(_chunks(file, settings.encoding), line - 1), width)
        for chunk, batch in _parse_ahead(chunks, dialect, width, hints):
            if batch is None:
                # Filling up short rows is slow, so the work must stay in proportion to the file.
                lacking += chunk.count(b"\n") * width - 50 * len(chunk)
                remedy = "Remove the empty lines."
                limits.enforce(lacking, limits.LACKING_CELLS, "cells that short rows lack", remedy)
                batch = _parse_ragged(chunk, dialect, table, line, settings.skip_invalid)
                line += chunk.count(b"\n")
            else:
                batch = Batch(batch.columns, batch.lines + line)
                line += len(batch.lines)
            yield batch

    limits.enforce(width, limits.COLUMNS, "columns")
    sample = Batch.of_text(rows[first:], lines[first:], width)
    table = Table(layout.names, sample, batches, read_as, layout.units, rows[:first])
    return table


@dataclass(frozen=True)
class _Dialect:
    name: str
    quote: str = '"'

    @property
    def character(self) -> str:
        return _CHARACTERS[self.name]

    def prepare(self, chunk: bytes) -> bytes:
        if self.name == "space":
            return _SPACES.sub(b"\t", re.sub(rb"(?m)^ +", b"", chunk))
        return chunk

    def rows(self, chunk: bytes, first_line: int = 1) -> tuple[list[list[str]], list[int]]:
        """Each row's cells, and the line on which it starts."""
        reader = csv.reader(
            io.StringIO(chunk.decode()), delimiter=self.character, quotechar=self.quote, skipinitialspace=True
        )
        rows, lines = [], [first_line]
        try:
            for row in reader:
                rows.append(row)
                lines.append(first_line + reader.line_num)
        except csv.Error as error:
            raise UnreadableFile(
                f"Line {lines[-1]}: {error}. Look for a quote that is never closed."
            ) from None
        return rows, lines[:-1]


def _chunks(file: IO[bytes], encoding: str | None) -> Iterator[bytes]:
    """UTF-8 chunks of whole rows, with every line ended by \\n."""
    rest = held_return = b""
    for text in decode(file, encoding)[0]:
        piece, held_return = held_return + text.encode(), b""
        if piece.endswith(b"\r"):
            piece, held_return = piece[:-1], b"\r"
        data = rest + (_without_returns(piece) if b"\r" in piece else piece)
        end = _end_of_rows(data)
        rest = data[end:]
        limits.enforce(len(rest), limits.LINE_BYTES, "bytes in one line", "Check that it is a text table.")
        if end:
            yield data[:end]
    # Loggers that lose power leave NULs after the last line, and DOS programs a Ctrl-Z.
    if rest := rest.rstrip(b"\0\x1a"):
        yield rest + (b"\n" if held_return else b"")


def _without_returns(piece: bytes) -> bytes:
    codes = np.frombuffer(piece, np.uint8)
    following = codes.take(np.flatnonzero(codes == ord("\r")) + 1, mode="clip")
    # A search for one byte is ten times faster than one for two.
    if (following == ord("\n")).all():
        return piece.replace(b"\r", b"")
    return piece.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _head(lines: Iterator[bytes]) -> bytes:
    """The first lines, from which the layout is worked out."""
    head = bytearray()
    for line in islice(lines, SAMPLE_ROWS):
        limits.enforce(len(line), limits.LINE_BYTES, "bytes in one line", "Check that it is a text table.")
        # Excel pads rows with empty cells, up to the width of its sheets.
        if len(line) > 2**14 and max(map(line.count, (b",", b";", b"\t", b"|"))) > 2**14:
            limits.enforce(2**14, limits.COLUMNS, "columns")
        head += line
        if len(head) > 2 * CHUNK_BYTES + 4 * limits.LINE_BYTES:
            break
    return bytes(head)


def _bounded(chunks: Iterable[bytes], width: int) -> Iterator[bytes]:
    """Halves the chunks whose lines are so short that filling them up would take much memory."""
    for chunk in chunks:
        is_small = chunk.count(b"\n") * (width + 10) <= _CHUNK_CELLS
        if is_small or not (middle := _end_of_rows(chunk[: len(chunk) // 2]) or chunk.find(b"\n") + 1):
            yield chunk
        else:
            yield from _bounded((chunk[:middle], chunk[middle:]), width)


def _end_of_rows(data: bytes) -> int:
    end = data.rfind(b"\n") + 1
    if b'"' in data and data.count(b'"', 0, end) % 2:
        # The last line break is inside a quoted cell, unless the quote is a stray one far above.
        opening = data.rfind(b'"', 0, end)
        if end - opening < 2**12:
            return data.rfind(b"\n", 0, opening) + 1
    return end


def _after(chunks: Iterator[bytes], line_count: int) -> Iterator[bytes]:
    for chunk in chunks:
        start = 0
        while line_count and (start := chunk.find(b"\n", start) + 1):
            line_count -= 1
        if not line_count and start < len(chunk):
            yield chunk[start:]


def _find_delimiter(head: bytes) -> str:
    """The delimiter that cuts the last rows into the most numbers and dates."""
    tail = b"".join([line for line in head.splitlines(keepends=True) if line.strip()][-30:])

    def merit(name: str) -> tuple[int, int]:
        dialect = _Dialect(name)
        cells = [cell for row in dialect.rows(dialect.prepare(tail))[0] if len(row) > 1 for cell in row]
        typed = sum(kind_of(cell) not in ("text", "empty") for cell in cells)
        return typed - sum(";" in cell or "\t" in cell for cell in cells), len(cells)

    merits = {name: merit(name) for name in (",", ";", "tab", "|") if _CHARACTERS[name].encode() in tail}
    best = max(merits, key=merits.__getitem__, default=",")
    if merits.get(best, (0, 0))[0] <= 0 and merit("space")[0] > len(tail.splitlines()):
        return "space"
    return best


def _find_quote(head: str, delimiter: str) -> str:
    separator = re.escape(delimiter)
    single, double = (
        len(re.findall(rf"(?m)(^|{separator}){q}[^\n]*?{q}({separator}|$)", head)) for q in "'\""
    )
    return "'" if single > double else '"'


def _parse_ahead(
    chunks: Iterator[bytes], dialect: _Dialect, width: int, hints: Hints
) -> Iterator[tuple[bytes, Batch | None]]:
    """Keeps two chunks parsing in threads while the caller works on the one before."""
    parse = partial(_parse_regular, dialect=dialect, width=width, hints=hints)
    return worked_ahead(
        _parsers, parse, map(dialect.prepare, chunks), lambda _chunk: 0 if hints.searched else 2
    )


def _parse_regular(chunk: bytes, dialect: _Dialect, width: int, hints: Hints) -> Batch | None:
    """None unless every line is one row with the same number of cells, none of them beyond the header."""
    separator, quote = dialect.character.encode(), dialect.quote.encode()
    has_quotes = quote in chunk
    if has_quotes and separator + b" " + quote in chunk:
        return None
    # Many loggers end each line with a delimiter.
    spare = chunk[: chunk.find(b"\n")].count(separator) == width and not has_quotes
    names = [str(i) for i in range(width + spare)]
    for numeric in dict.fromkeys((hints.numeric, frozenset[int]())):
        types = {name: pa.float64() if i in numeric else pa.string() for i, name in enumerate(names)}
        try:
            parsed = arrow_csv.read_csv(
                pa.BufferReader(chunk),
                arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(chunk) + 1),
                arrow_csv.ParseOptions(
                    delimiter=dialect.character, quote_char=dialect.quote, ignore_empty_lines=False
                ),
                arrow_csv.ConvertOptions(
                    column_types=types | ({names[-1]: pa.null()} if spare else {}),
                    decimal_point=hints.decimal,
                    check_utf8=False,
                    include_columns=[names[i] for i in hints.searched],
                ),
            )
        except pa.ArrowInvalid:
            continue
        if has_quotes and parsed.num_rows != chunk.count(b"\n") + (not chunk.endswith(b"\n")):
            return None
        whole = (c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in parsed.columns)
        found = dict(zip(parsed.column_names, whole, strict=True))
        columns = [found[name] if name in found else pa.nulls(parsed.num_rows) for name in names[:width]]
        return Batch(columns, np.arange(parsed.num_rows))
    return None


def _parse_ragged(
    chunk: bytes, dialect: _Dialect, table: Table, first_line: int, skip_invalid: bool
) -> Batch:
    width = len(table.names)
    rows, lines = dialect.rows(chunk, first_line)
    _refuse_open_quotes(rows, lines, dialect)
    for row, line in zip(rows, lines, strict=True):
        if len(row) > width and any(cell.strip() for cell in row[width:]) and "number" in map(kind_of, row):
            if not skip_invalid:
                raise UnreadableFile(
                    f"Line {line} has {len(row)} cells, but the header names {width}: "
                    f"{quoted(dialect.character.join(row))}. Mend the line, or pass skip_invalid=true."
                )
            table.skips.add("rows", "more cells than the header names", line=line)
            row.clear()
    if rows and not chunk.endswith(b"\n") and 1 < len(rows[-1]) < width and kind_of(rows[-1][-1]) == "number":
        # A file copied while its logger was writing can end in the middle of a number.
        table.skips.add(
            "values", "the file ends in the middle of a row", table.names[len(rows[-1]) - 1], line=lines[-1]
        )
        rows[-1].pop()
    return Batch.of_text(rows, lines, width)


def _refuse_open_quotes(rows: list[list[str]], lines: list[int], dialect: _Dialect) -> None:
    """A cell may hold line breaks, but not lines that look like rows."""
    for row, line, following in zip(rows, lines, [*lines[1:], 0], strict=False):
        if following != line + 1:
            inner = (text.split(dialect.character) for cell in row for text in cell.split("\n")[1:])
            if any(sum(kind_of(cell) in ("date", "number") for cell in cells) > 1 for cells in inner):
                raise UnreadableFile(f"Line {line}: a quote opens and swallows the rows below. Remove it.")
