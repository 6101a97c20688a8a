"""Recognising an NBI file, and streaming its rows."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

import ijson

from app.costs.imports import Import
from app.costs.nbi import coding_guide, snbi
from app.costs.nbi.structure import Structure
from app.costs.schemas import ImportOptions
from app.formats import limits
from app.formats.containers import Content
from app.formats.delimited import decode
from app.formats.errors import UnreadableFile
from app.formats.options import ReadAs
from app.formats.record_headers import find_header
from app.formats.records import Holds, RecordReader, field_name

Rows = Iterator[tuple[int, Structure | None]]

# The FHWA puts text between apostrophes, and doesn't escape those inside it. A spreadsheet adds quotes.
_CELL = r"""(?:^|,)(\s*'.*?'\s*(?={})|"(?:[^"]|"")*"(?=,|$)|[^,]*)"""
_CELLS = (
    re.compile(_CELL.format(",|$")),
    # For 'RAMP 'A', NORTH': text goes on until the next apostrophe is one that begins a cell.
    re.compile(_CELL.format("$|,(?:[^']*$|(?:[^']*,)?')")),
)
# Ten times the longest real row. The patterns above are slow on far longer ones.
_LINE_LENGTH = 8_000


@dataclass(frozen=True)
class NbiFile:
    job: Import
    rows: Rows


def open_nbi(content: Content, options: ImportOptions) -> NbiFile | None:
    """None if it is another kind of inventory."""
    if content.kind == "text":
        pieces, encoding = decode(content.file, options.encoding)
        start = next(pieces, "")
        text = chain([start], pieces)
        read_as = ReadAs(format="text", encoding=encoding, packed_in=content.packed_in)
        if re.match(r"\s*\[\s*\{", start) and f'"{snbi.KEY}"' in start:
            job = Import(options, read_as.model_copy(update={"format": "json"}), "Record")
            return NbiFile(job, _submittal(text, job))
        headers = re.split(r"[\r\n]", start[: 2**16])[0].split(",")
        headings = [field_name(header) for header in headers]
        if coding_guide.KEY in headings and options.header_line in (None, 1):
            job = Import(options, read_as.model_copy(update={"delimiter": ",", "header_line": 1}))
            pairs = zip(headings, headers, strict=True)
            job.note_items(headers, {item: header for item, header in pairs if item in coding_guide.ITEMS})
            return NbiFile(job, _delimited(text, headings, job))
        if not re.search(r"(?i)structure.number.008|b\W?id\W?01", start[: 2**16]):
            return None
    return _open_table(content, options)


def _open_table(content: Content, options: ImportOptions) -> NbiFile | None:
    """Either format, as a spreadsheet or a database has saved it."""

    def is_key(heading: str) -> bool:
        return field_name(heading) == coding_guide.KEY or snbi.tag_of(heading) == snbi.KEY

    settings = find_header(content, options, is_key)
    if content.kind == "workbook" and settings.header_line is None:
        return None
    table = content.table(settings)
    key = next(filter(is_key, table.names), None)
    if key is None:
        return None
    is_snbi = snbi.tag_of(key) == snbi.KEY
    items, sizes = (snbi.ITEMS, snbi.SIZES) if is_snbi else (coding_guide.ITEMS, coding_guide.SIZES)
    item_of: Callable[[str], str] = snbi.tag_of if is_snbi else field_name
    translate = snbi.translate if is_snbi else coding_guide.translate
    fields: dict[str, Holds] = {item: "number" if item in sizes else "text" for item in items}
    mapping = {item_of(heading): heading for heading in reversed(table.names) if item_of(heading) in fields}
    rows = (
        (line, translate({item: _unquoted(str(cell)) for item, cell in record.items()}))
        for line, record in RecordReader(table, settings, fields, mapping, reads_further=False)
    )
    job = Import(options, table.read_as, table.row_word, table.skips)
    job.note_items(table.names, mapping)
    return NbiFile(job, rows)


def _submittal(text: Iterator[str], job: Import) -> Rows:
    held = 0

    def pieces() -> Iterator[bytes]:
        nonlocal held
        for piece in text:
            for start in range(0, len(piece), 2**16):
                held += 2**16
                limits.enforce(held, 4 * limits.LINE_BYTES, "bytes for one bridge", "Check that it is SNBI.")
                yield piece[start : start + 2**16].encode()

    position = 0
    try:
        for position, document in enumerate(
            ijson.items(ijson.from_iter(pieces()), "item", use_float=True), 1
        ):
            held = 0
            if isinstance(document, dict):
                yield position, snbi.translate(document)
            else:
                job.refuse(position, "a bridge must be a JSON object.")
    except ijson.JSONError as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise UnreadableFile(
            f"The JSON is cut off or not valid after record {position} ({cause}). Export it again."
        ) from None


def _delimited(text: Iterator[str], headings: list[str], job: Import) -> Rows:
    columns = {item: headings.index(item) for item in coding_guide.ITEMS if item in headings}
    width = len(headings)
    for line, row in enumerate(_lines(text), start=1):
        cells = _split(row, width)
        if len(cells) != width:
            if row.strip(" ,\0\x1a"):
                job.refuse(line, f"it has {len(cells)} cells, but the header names {width}.")
            continue
        items = {item: _unquoted(cells[column]) for item, column in columns.items()}
        # The header comes again where several states' files were joined.
        if line > 1 and any(items.values()) and items[coding_guide.KEY].lower() != coding_guide.KEY:
            yield line, coding_guide.translate(items)


def _lines(text: Iterator[str]) -> Iterator[str]:
    newlines, rest = io.IncrementalNewlineDecoder(None, translate=True), ""
    for piece in text:
        *lines, rest = (rest + newlines.decode(piece)).split("\n")
        limits.enforce(len(rest), limits.LINE_BYTES, "bytes in one line", "Check that it is a text table.")
        yield from lines
    yield rest


def _split(row: str, width: int) -> list[str]:
    """The reading of a row that has as many cells as the header, if there is one."""
    cells = row.split(",")
    for pattern in _CELLS:
        if len(cells) > width and len(row) < _LINE_LENGTH:
            cells = pattern.findall(row)
    return cells


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if cell.endswith(("'", '"')):
        for quote in "\"'":
            if len(cell) > 1 and cell[0] == quote == cell[-1]:
                cell = cell[1:-1].replace(quote * 2, quote).strip()
    return cell
