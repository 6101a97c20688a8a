"""Parquet files, streamed in batches."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as parquet

from app.formats import limits
from app.formats.errors import UnreadableFile
from app.formats.layout import NO_ROWS
from app.formats.options import ReadAs
from app.formats.receiver import Receiver
from app.formats.table import SAMPLE_ROWS, Batch, Table, as_text

_BATCH_CELLS = 2**20
_BATCH_BYTES = 2**25


def read_parquet(file: IO[bytes], receiver: Receiver) -> Table:
    with _refusing_damage():
        described = parquet.ParquetFile(file)
        metadata, schema = described.metadata, described.schema_arrow
        limits.enforce(metadata.num_rows, limits.ROWS, "rows")
        limits.enforce(metadata.num_columns, limits.COLUMNS, "columns")
        receiver.check_cells(metadata.num_rows * metadata.num_columns)
        rows = _rows_in_a_batch(metadata, receiver)
        # Spark and Impala write instants in this old type, which has no way to say that it is UTC.
        in_utc = {column.path for column in described.schema if column.physical_type == "INT96"}
    # Lists and maps hold no readings, and may be of any size.
    flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
    texts = [name for name in flat if not pa.types.is_primitive(schema.types[schema.names.index(name)])]

    def read(size: int) -> Iterator[Batch]:
        line = 1
        with _refusing_damage():
            source = parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False, read_dictionary=texts)
            some = None if len(flat) == len(schema) else flat
            is_large = min(size, metadata.num_rows) * len(flat) > _BATCH_CELLS // 2
            for batch in source.iter_batches(size, columns=some, use_threads=is_large):
                limits.enforce(
                    sum(map(_text_bytes, batch.columns)), limits.TEXT_BYTES, "bytes of text at once"
                )
                named = zip(batch.schema.names, batch.columns, strict=True)
                columns = [_simple(column, name in in_utc) for name, column in named]
                yield Batch(columns, np.arange(line, line + batch.num_rows))
                line += batch.num_rows

    sample = next(read(min(rows, SAMPLE_ROWS)), None)
    if sample is None or not flat:
        raise UnreadableFile(NO_ROWS)
    table = Table(flat, sample, lambda _hints: read(rows), ReadAs(format="parquet"), row_word="Row")
    kinds = [field.type for field in schema if field.name in flat]
    table.durations = frozenset(i for i, kind in enumerate(kinds) if pa.types.is_duration(kind))
    for name in schema.names:
        if name not in flat:
            table.skips.add("column", "holds lists or objects", name)
    return table


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise UnreadableFile(f"The Parquet file is damaged or cut off ({error}). Export it again.") from None


def _rows_in_a_batch(metadata: parquet.FileMetaData, receiver: Receiver) -> int:
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    limits.enforce(sum(group.total_byte_size for group in groups), receiver.unpacked_bytes, "unpacked bytes")
    widest = max((group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0)
    limits.enforce(widest, limits.LINE_BYTES, "bytes in one row", "Leave out the columns of long text.")
    return min(_BATCH_CELLS // max(metadata.num_columns, 1), _BATCH_BYTES // max(widest, 1))


def _text_bytes(column: pa.Array) -> int:
    """What a column would take once its dictionary is spelled out."""
    if not pa.types.is_dictionary(column.type) or pa.types.is_primitive(column.type.value_type):
        return 0
    return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0


def _simple(column: pa.Array, is_utc: bool) -> pa.Array:
    """A column of numbers, timestamps or text."""
    if is_utc:
        return column.cast(pa.timestamp(column.type.unit, "UTC"))
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_timestamp(kind):
        return column
    if pa.types.is_decimal(kind):
        return column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return column.cast(pa.string()).fill_null("")
    if pa.types.is_null(kind):
        return column.cast(pa.float64())
    return pa.array([as_text(cell) for cell in column.to_pylist()], pa.string())
