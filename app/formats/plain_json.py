"""A short cut for what programs post: JSON with one `time` in UTC or with an offset, and numbers.

It declines whatever the general reader would have to decide or report, so both give the same.
"""

from functools import lru_cache
from itertools import chain
from typing import IO

import numpy as np
import orjson
import pyarrow as pa

from app.formats import dates, limits
from app.formats.cells import plain
from app.formats.errors import UnreadableFile
from app.formats.json_tables import json_columns
from app.formats.readings import unit_in_name
from app.formats.sentinels import find_sentinels, may_hold_sentinels
from app.formats.series import Series
from app.formats.table import tidy_name
from app.formats.vocabulary import RECORD_NAME, SENSOR_NAME


def read_plain_json(file: IO[bytes]) -> tuple[Series, dict[str, str | None]] | None:
    """The readings, in rising time, and each channel's unit."""
    if file.seek(0, 2) > limits.JSON_BYTES:
        return None
    file.seek(0)
    try:
        columns = json_columns(orjson.loads(file.read()))
        texts = columns.pop("time", None)
        if not texts or not columns or (units := _units(tuple(columns))) is None:
            return None
    except (orjson.JSONDecodeError, UnreadableFile):
        return None
    cells = list(chain.from_iterable(columns.values()))
    if (
        set(map(len, columns.values())) != {len(texts)}
        or set(map(type, texts)) != {str}
        or not set(map(type, cells)) <= {float, int, type(None)}
    ):
        return None
    stamps = dates.from_iso(pa.array(texts, pa.string()))
    values = np.array(cells, float).reshape(-1, len(texts))
    if (
        stamps is None
        or not (stamps.is_utc[0] and stamps.is_valid.all() and (stamps.values[1:] > stamps.values[:-1]).all())
        or np.isnan(values).all(axis=1).any()
        or (may_hold_sentinels(values) and any(find_sentinels(own) is not None for own in values))
    ):
        return None
    return Series(stamps.values, dict(zip(columns, values, strict=True))), units


@lru_cache(maxsize=256)
def _units(names: tuple[str, ...]) -> dict[str, str | None] | None:
    """None if a name may mean something other than a channel."""
    limits.enforce(len(names) + 1, limits.COLUMNS, "columns")
    if any(
        tidy_name(n) != n or RECORD_NAME.fullmatch(plain(n)) or SENSOR_NAME.fullmatch(plain(n)) for n in names
    ):
        return None
    return {name: unit_in_name(name) for name in names}
