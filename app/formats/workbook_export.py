"""Tables as the sheets of an Excel file."""

import io
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from app.formats import limits

_LEAST_WIDTH, _MOST_WIDTH, _LINE_HEIGHT = 19, 110, 15


def export_workbook(sheets: Mapping[str, pa.Table], formats: Mapping[str, str] | None = None) -> bytes:
    """`formats` are Excel's number formats by column name. With them, sheets are laid out to be read."""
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
            sheet.add_write_handler(str, lambda own, *cell: own.write_string(*cell))
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, table.num_columns, _LEAST_WIDTH)
            rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
            # Excel's times have no zone, so the header has to say it.
            names = [
                f"{each.name} (UTC)" if getattr(each.type, "tz", None) else each.name for each in table.schema
            ]
            sheet.write_row(0, 0, names)
            wrapped = [] if formats is None else _lay_out(workbook, sheet, table, formats)
            for number, row in enumerate(rows, start=1):
                if wrapped:
                    lines = max(len(row[column] or "") for column in wrapped) // _MOST_WIDTH + 1
                    sheet.set_row(number, lines * _LINE_HEIGHT)
                sheet.write_row(number, 0, row)
    return saved.getvalue()


def _lay_out(workbook: Any, sheet: Any, table: pa.Table, formats: Mapping[str, str]) -> list[int]:
    """Sets the headings and the columns' looks. Gives the columns whose text is wrapped."""
    wrapped = []
    for number, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
        shown = formats.get(name, "General")
        cells = column.drop_null().unique().to_pylist()
        if name in formats:
            longest = len(f"{max(cells, default=0):,.0f}{shown}") - 4
        else:
            longest = max((len(str(cell)) for cell in cells), default=0)
        is_text = any(isinstance(cell, str) for cell in cells)
        if is_text and longest > _MOST_WIDTH:
            wrapped.append(number)
        # The indent keeps a heading clear of its filter button.
        place = {"align": "left", "indent": 1} if is_text else {"align": "right", "indent": 2}
        style = place | {"num_format": shown, "text_wrap": number in wrapped}
        width = min(max(longest, len(name)), _MOST_WIDTH) + 5
        sheet.set_column(number, number, width, workbook.add_format(style))
        sheet.write_string(0, number, name, workbook.add_format(place | {"bold": True, "bottom": 1}))
    sheet.autofilter(0, 0, table.num_rows, table.num_columns - 1)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)
    return wrapped
