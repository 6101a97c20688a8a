"""Parquet files, streamed in batches."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as parquet

from app.formats import limits
from app.formats.errors import UnreadableFile
from app.formats.layout import NO_ROWS
from app.formats.options import ReadAs
from app.formats.table import SAMPLE_ROWS, Batch, Table, as_text


def read_parquet(file: IO[bytes]) -> Table:
    def read(rows: int) -> Iterator[Batch]:
        line = 1
        try:
            source = parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
            limits.enforce(source.metadata.num_rows, limits.ROWS, "rows")
            names[:] = source.schema_arrow.names
            for batch in source.iter_batches(max(rows // max(len(names), 1), SAMPLE_ROWS), use_threads=False):
                columns = [_simple(column) for column in batch.columns]
                yield Batch(columns, np.arange(line, line + batch.num_rows))
                line += batch.num_rows
        except (pa.ArrowException, OSError) as error:
            raise UnreadableFile(
                f"The Parquet file is damaged or cut off ({error}). Export it again."
            ) from None

    names: list[str] = []
    sample = next(read(0), None)
    if sample is None:
        raise UnreadableFile(NO_ROWS)
    return Table(list(names), sample, lambda _hints: read(2**20), ReadAs(format="parquet"), row_word="Row")


def _simple(column: pa.Array) -> pa.Array:
    """A column of numbers, timestamps or text."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_timestamp(kind):
        return column
    if pa.types.is_decimal(kind):
        return column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return column.cast(pa.string()).fill_null("")
    return pa.array([as_text(cell) for cell in column.to_pylist()], pa.string())
