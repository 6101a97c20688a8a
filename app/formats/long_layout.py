"""Tables with a row per sensor and time, in which a column names the sensor."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.arrays import BoolArray, IntArray
from app.formats.cells import plain
from app.formats.errors import UnreadableFile, quoted
from app.formats.numbers import NumberReader
from app.formats.table import Batch, Table, tidy_name
from app.formats.vocabulary import SENSOR_NAME, UNIT_NAME, VALUE_NAME


@dataclass(frozen=True)
class LongLayout:
    table: Table
    keys: tuple[int, ...]
    unit: int | None

    @property
    def columns(self) -> set[int]:
        return {*self.keys, *([] if self.unit is None else [self.unit])}

    def sensors(self, batch: Batch, has_values: BoolArray) -> Iterator[tuple[str, str | None, IntArray]]:
        """Each sensor's name, unit and rows."""
        encoded = _joined(batch, self.keys).dictionary_encode()
        codes = encoded.indices.to_numpy()
        groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        for name, rows in zip(encoded.dictionary.to_pylist(), groups, strict=True):
            if not name and has_values[rows].any():
                line = int(batch.lines[rows[has_values[rows].argmax()]])
                raise self.table.fault(line, self.keys[0], "the row has a value but names no sensor.")
            units = (
                set()
                if self.unit is None
                else set(_joined(batch, (self.unit,)).take(rows).unique().to_pylist())
            )
            if len(units := units - {""}) > 1:
                raise UnreadableFile(
                    f"The sensor {quoted(name)} has several units: {', '.join(map(quoted, sorted(units)))}. "
                    "Convert them to one, or name the unit's column in `channel_column` too, after a comma."
                )
            yield tidy_name(name), next(iter(units), None), rows


def _joined(batch: Batch, columns: tuple[int, ...]) -> pa.Array:
    texts = [pc.utf8_trim_whitespace(batch.columns[i].cast(pa.string()).fill_null("")) for i in columns]
    return pc.utf8_trim_whitespace(pc.binary_join_element_wise(*texts, " "))


def find_long_layout(
    table: Table, others: list[int], time_columns: tuple[int, ...], stated: str | None, numbers: NumberReader
) -> LongLayout | None:
    names = {i: plain(table.names[i]) for i in others}
    if stated:
        parts = [stated] if stated in table.names else stated.split(",")
        keys = [table.find(part, "channel_column") for part in parts]
    else:
        keys = _find_keys(table, names, time_columns, numbers)
    unit = next((i for i, name in names.items() if UNIT_NAME.fullmatch(name) and i not in keys), None)
    return LongLayout(table, tuple(keys), unit) if keys else None


def _find_keys(
    table: Table, names: dict[int, str], times: tuple[int, ...], numbers: NumberReader
) -> list[int]:
    def distinct(*columns: int) -> int:
        return len(_joined(table.sample, columns).unique())

    named = [i for i, name in names.items() if SENSOR_NAME.fullmatch(name)]
    texts = [i for i in names if numbers.content(table.sample.columns[i]) == "text"]
    varying = [i for i in named if distinct(i) > 1]
    has_value_column = any(VALUE_NAME.fullmatch(name) for name in names.values())
    keys = [i for i in (varying or named) if i in texts][: None if varying else 1] or named[:1]
    if not has_value_column:
        keys = [i for i in varying if i in texts]
    if not times:
        return keys
    # Whatever its name, a column tells sensors apart if it explains why the times repeat.
    ids = [i for i, name in names.items() if i in named or name.endswith(("id", "no", "no.", "nr", "node"))]
    for candidate in dict.fromkeys([*texts, *ids]):
        is_unit = UNIT_NAME.fullmatch(names[candidate])
        known = distinct(*times, *keys)
        if not is_unit and distinct(*times, *keys, candidate) >= max(1.5 * known, known + 2):
            keys.append(candidate)
    return sorted(keys)
