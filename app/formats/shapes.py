"""Patterns over long columns whose cells differ in little but their digits, as dates do.

A cell's shape is its text with every digit made a 1. A column has few shapes, so a pattern that treats all
digits alike runs only on those, and the digits are then read from where it found them.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.arrays import BoolArray, IntArray
from app.formats.numbers import matches


class ShapedColumn:
    """For a column of text without nulls."""

    def __init__(self, column: pa.StringArray) -> None:
        self.column = column
        _, offsets, data = column.buffers()
        bounds = np.frombuffer(offsets, np.int32)[column.offset : column.offset + len(column) + 1]
        codes = np.frombuffer(data, np.uint8)[: bounds[-1]]
        digits = codes - np.uint8(ord("0"))
        is_digit = digits < 10
        # Each byte's value as a digit, or 0; and where each cell's bytes begin.
        self.digits, self.starts = digits * is_digit, bounds[:-1].astype(np.int64)
        ones = pa.py_buffer(codes - self.digits + is_digit)
        masked = pa.StringArray.from_buffers(len(column), offsets, ones, offset=column.offset)
        encoded = masked.dictionary_encode()
        self.shapes, self.shape_of_row = encoded.dictionary, encoded.indices.to_numpy().astype(np.intp)

    def changed(self, change: Callable[[pa.Array], pa.Array]) -> "ShapedColumn":
        """`change` must not reorder a cell's digits without altering its shape."""
        return self if change(self.shapes).equals(self.shapes) else ShapedColumn(change(self.column))

    def replaced(self, pattern: str, replacement: str) -> "ShapedColumn":
        return self.changed(partial(pc.replace_substring_regex, pattern=pattern, replacement=replacement))


class Groups:
    """A pattern's named groups in every row. A group that took no part is empty text."""

    def __init__(self, cells: ShapedColumn, pattern: str) -> None:
        self._cells, self._pattern, self._rows = cells, pattern, cells.shape_of_row
        self._spans = pc.extract_regex_span(cells.shapes, pattern)
        self._texts = pc.extract_regex(cells.shapes, pattern)
        self.is_match: BoolArray = self._texts.is_valid().to_numpy(zero_copy_only=False)[self._rows]

    def matches(self, name: str, pattern: str) -> BoolArray:
        return matches(self._text(name), pattern)[self._rows]

    def by_shape(self, name: str, convert: Callable[[str], int]) -> IntArray:
        """`convert` of the group's shape, in each row."""
        return _converted(self._text(name), convert)[self._rows]

    def by_text(self, name: str, convert: Callable[[str], int]) -> IntArray:
        """`convert` of the group's text, in each row. For a short group with few distinct texts."""
        keys = self.number(name) * len(self._texts) + self._rows
        _, examples, example_of_row = np.unique(keys, return_index=True, return_inverse=True)
        texts = pc.struct_field(pc.extract_regex(self._cells.column.take(examples), self._pattern), name)
        return _converted(texts.fill_null(""), convert)[example_of_row]

    def number(self, name: str) -> IntArray:
        """The group's bytes as a decimal number, in which any but a digit counts as 0."""
        numbers = np.zeros(len(self._rows), np.int64)
        starts, widths = self._span(name)
        if widths.any():
            last = self._cells.starts + (starts + widths - 1)[self._rows]
            for place in range(widths.max()):
                worth = np.where(place < widths, 10**place, 0)
                numbers += self._cells.digits.take(last - place, mode="clip") * worth[self._rows]
        return numbers

    def _text(self, name: str) -> pa.Array:
        return pc.struct_field(self._texts, name).fill_null("")

    def _span(self, name: str) -> IntArray:
        """Each shape's start and width in bytes, shape (2, shapes)."""
        spans = pc.struct_field(self._spans, name).fill_null([0, 0])
        return spans.flatten().to_numpy().reshape(-1, 2).T


def _converted(texts: pa.Array, convert: Callable[[str], int]) -> IntArray:
    encoded = texts.dictionary_encode()
    return np.array([convert(text) for text in encoded.dictionary.to_pylist()], np.int64)[encoded.indices]
