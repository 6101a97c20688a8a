"""A table as the bytes of a JSON, CSV or Parquet file."""

import csv
import io
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
import pyarrow.parquet as parquet

from app.arrays import FloatArray, IntArray
from app.formats import limits

TableFormat = Literal["json", "csv", "parquet", "xlsx"]
_FORMULA = r"^([=+\-@\t\r])"


def time_column(nanoseconds: IntArray) -> pa.Array:
    return pa.array(nanoseconds, pa.timestamp("ns", "UTC"))


def number_column(values: FloatArray) -> pa.Array:
    missing = np.isnan(values)
    return pa.array(values, mask=missing if missing.any() else None)


def export_table(table: pa.Table, format: TableFormat, about: dict[str, Any]) -> bytes | memoryview:
    """`about` goes beside the columns in JSON, and into a Parquet file's metadata."""
    if format == "json":
        columns = {
            name: _json_cells(column) for name, column in zip(table.column_names, table.columns, strict=True)
        }
        return orjson.dumps(
            {"columns": columns} | about, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z
        )
    if format == "xlsx":
        return export_workbook({"table": table})
    sink = pa.BufferOutputStream()
    if format == "parquet":
        described = table.replace_schema_metadata({"spanwatch": orjson.dumps(about, option=orjson.OPT_UTC_Z)})
        texts = [field.name for field in table.schema if not pa.types.is_primitive(field.type)]
        # Compressing doubles costs more time than it saves on a local network.
        parquet.write_table(described, sink, compression="none", use_dictionary=texts, write_statistics=False)
    else:
        header = io.StringIO()
        csv.writer(header, lineterminator="\n").writerow(
            as_plain_text(pa.array(table.column_names)).to_pylist()
        )
        sink.write(header.getvalue().encode())
        cells = pa.table([_csv_cells(column) for column in table.columns], table.column_names)
        arrow_csv.write_csv(cells, sink, arrow_csv.WriteOptions(include_header=False, batch_size=16_384))
    return memoryview(sink.getvalue()).cast("B")


def export_workbook(sheets: Mapping[str, pa.Table]) -> bytes:
    import xlsxwriter

    saved = io.BytesIO()
    # Text stays text: nothing becomes a formula or a link.
    options = {
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "constant_memory": True,
        "remove_timezone": True,
    }
    with xlsxwriter.Workbook(saved, options | {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as workbook:
        for name, table in sheets.items():
            limits.enforce(table.num_rows, limits.SHEET_ROWS, "rows in a sheet", "Ask for CSV.")
            limits.enforce(
                table.num_rows * table.num_columns, limits.WORKBOOK_CELLS, "cells in a sheet", "Ask for CSV."
            )
            sheet = workbook.add_worksheet(name)
            # Even with those options, the general writer takes {=…} for a formula.
            sheet.add_write_handler(
                str, lambda own, row, column, text, *_: own.write_string(row, column, text)
            )
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, table.num_columns, 19)
            for number, row in enumerate(
                [table.column_names, *zip(*(column.to_pylist() for column in table.columns), strict=True)]
            ):
                sheet.write_row(number, 0, row)
    return saved.getvalue()


def as_plain_text(column: pa.Array) -> pa.Array:
    """Text that a spreadsheet won't run as a formula."""
    return pc.replace_substring_regex(column, _FORMULA, r"'\1")


def _iso_times(column: pa.ChunkedArray) -> pa.ChunkedArray:
    counts = column.cast(pa.int64()).drop_null().to_numpy()
    unit = next(
        unit
        for unit, size in (("s", 10**9), ("ms", 10**6), ("us", 10**3), ("ns", 1))
        if not (counts % size).any()
    )
    spaced = column.cast(pa.timestamp(unit)).cast(pa.string())
    return pc.binary_join_element_wise(pc.binary_replace_slice(spaced, 10, 11, "T"), "Z", "")


def _json_cells(column: pa.ChunkedArray) -> Any:
    if pa.types.is_floating(column.type):
        return column.to_numpy()  # orjson writes NaN as null.
    if pa.types.is_timestamp(column.type):
        column = _iso_times(column)
    if pa.types.is_dictionary(column.type):
        column = column.cast(pa.string())
    return column.to_pylist() if column.null_count else column.to_numpy().tolist()


def _csv_cells(column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if pa.types.is_timestamp(column.type):
        return _iso_times(column)
    if pa.types.is_dictionary(column.type):
        coded = column.combine_chunks()
        return as_plain_text(coded.dictionary).take(coded.indices)
    return as_plain_text(column) if pa.types.is_string(column.type) else column
