"""Which of a table's columns hold its times."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa

from app.formats.cells import kind_of, plain
from app.formats.errors import UnreadableFile, quoted
from app.formats.numbers import is_text
from app.formats.options import ReadOptions
from app.formats.table import Table
from app.formats.vocabulary import CALENDAR_PARTS, MAIN_TIME_NAMES, TIME_NAME


def kind_of_column(column: pa.Array) -> str:
    if not is_text(column):
        return "date" if pa.types.is_timestamp(column.type) else "number"
    seen = Counter(kind for cell in column[:60].to_pylist() if (kind := kind_of(cell)) != "empty")
    dated = [kind for kind in ("date", "clock") if seen[kind] and seen[kind] * 3 >= seen.total()]
    return dated[0] if dated else seen.most_common(1)[0][0] if seen else "empty"


def find_time_columns(table: Table, kinds: list[str], options: ReadOptions) -> list[tuple[int, ...]]:
    names = [plain(name) for name in table.names]
    usable = [i for i, name in enumerate(table.names) if name not in options.ignore]
    dated = [i for i in usable if kinds[i] == "date"]
    named = [i for i in usable if TIME_NAME.search(names[i]) and kinds[i] != "empty"]
    clocks = [i for i in usable if kinds[i] == "clock"]
    parts = [next((i for i in usable if names[i] in words), None) for words in CALENDAR_PARTS]
    days_only = [i for i in dated if _is_days(table.sample.columns[i])]
    if clocks and (days_only or (not dated and set(named) - set(clocks))):
        day = (days_only or [i for i in named if i not in clocks])[0]
        return [(day, min(clocks, key=lambda i: abs(i - day)))]
    if not dated and None not in parts[:3]:
        return [tuple(i for i in (*parts, None)[: (*parts, None).index(None)] if i is not None)]
    candidates = [i for i in dated if i not in days_only] or dated or named or clocks
    if not candidates and (options.start or options.time_format) and names[0] == "t":
        candidates = [0]
    if not candidates:
        raise UnreadableFile(
            f"No column holds times; the columns are {', '.join(map(quoted, table.names[:10]))}. Name one "
            "with `time_column`, or pass `start` and `sample_rate` for a file without times.",
            "time_column",
        )
    stems = {re.sub(r"[\W\d_]", "", names[i]) for i in candidates}
    if len(stems) == 1 and all(np.diff([*candidates, len(names)]) > 1):
        return [(i,) for i in candidates]
    main = [i for i in candidates if names[i] in MAIN_TIME_NAMES] or [
        i for i in candidates if "utc" in names[i]
    ]
    if len(main) == 1 or len(candidates) == 1:
        return [((main or candidates)[0],)]
    if all(table.sample.columns[i].equals(table.sample.columns[candidates[0]]) for i in candidates):
        return [(candidates[0],)]
    raise UnreadableFile(
        f"Several columns hold times: {', '.join(quoted(table.names[i]) for i in candidates)}. "
        "Name the one to use with `time_column`.",
        "time_column",
    )


def _is_days(column: pa.Array) -> bool:
    cells = column.cast(pa.string()).drop_null()[:60].to_pylist()
    return not any(
        re.search(r"[1-9]", cell[found.start() :]) for cell in cells if (found := re.search(r"\d?\d:", cell))
    )
