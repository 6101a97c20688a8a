"""Control values and residual flags as tables, a row per window and target."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from sqlalchemy.orm import Session

from app.analysis.grid import Grid
from app.analysis.monitor.model import Assessment, Monitor, Status
from app.analysis.monitor.training import HeldOut
from app.arrays import FloatArray, IntArray
from app.core.errors import Invalid
from app.core.times import DAY
from app.formats.export import number_column, time_column
from app.readings import channels, store
from app.readings.posted import Posted
from app.readings.queries import window_means
from app.readings.store import Stored
from app.registry.monitors import MOST_ROWS, valid_ranges

_STATUSES = pa.array([status.name.lower() for status in Status])
_REASONS = pa.array(["limit", "shift"])


@dataclass(frozen=True)
class Question:
    """Readings with enough of their past, and the rows of them that were asked about."""

    grid: Grid
    rows: IntArray


def stored_question(
    session: Session, bridge: str, monitor: Monitor, start: int | None, end: int | None, names: list[str]
) -> Question:
    step = monitor.step
    if end is None:
        latest = store.latest(session, bridge, names)
        end = (start or 0) if latest is None else latest // step * step + step
        start = end if start is None and latest is None else start
    # The windows whose start lies in the range.
    first, last = (-(-time // step) * step for time in (end - DAY if start is None else start, end))
    grid = read_grid(session, bridge, monitor, first, max(first, last))
    return Question(grid, np.arange(monitor.look_back, len(grid)))


def posted_question(session: Session, bridge: str, monitor: Monitor, posted: Posted) -> Question:
    used = [name for name in posted.channels if name in monitor.channels]
    if len(used) < len(posted.channels):
        known = [*monitor.channels, *channels.all_channels(session, bridge)]
        if unknown := [name for name in posted.channels if name not in known]:
            raise channels.unknown_channel(unknown[0], list(dict.fromkeys(known)), "columns")
    starts = posted.window_starts(monitor.step)
    grid = read_grid(session, bridge, monitor, int(starts[0]), int(starts[-1]) + monitor.step)
    rows = (starts - grid.start) // grid.step
    for name, (low, high) in valid_ranges(session, bridge, used).items():
        grid.columns[name][rows] = posted.means(name, grid.step, low, high)
    return Question(grid, rows)


def read_grid(session: Session, bridge: str, monitor: Monitor, start: int, end: int) -> Grid:
    if (end - start) // monitor.step > MOST_ROWS:
        raise Invalid(
            f"The range spans more than {MOST_ROWS:,} of the model's intervals. Ask for a shorter one."
        )
    stored = Stored.of(session, bridge, monitor.channels, start - monitor.look_back * monitor.step, end)
    means = window_means(stored, valid_ranges(session, bridge, monitor.channels), monitor.step)
    return Grid(stored.start, monitor.step, means)


def answer(monitor: Monitor, question: Question, with_flags: bool, target: str | None) -> pa.Table:
    rows = question.rows
    by_target = monitor.assess(question.grid, monitor.look_back, with_flags)

    if target is not None:
        if target not in by_target:
            raise Invalid(f"`target`: this version has no target '{target}'. It has: {', '.join(by_target)}.")
        by_target = {target: by_target[target]}

    def cells(part: Callable[[Assessment], np.ndarray]) -> np.ndarray:
        return _interleaved(part(each)[rows] for each in by_target.values())

    def numbers(part: Callable[[Assessment], FloatArray]) -> pa.Array:
        return number_column(cells(lambda each: part(each).round(each.decimals)))

    times = question.grid.times[rows]
    in_sample = (times >= monitor.trained_from) & (times < monitor.trained_until)
    columns = _row_labels(times, list(by_target)) | {
        "control": numbers(lambda each: each.control),
        "lower": numbers(lambda each: each.control - each.half_width),
        "upper": numbers(lambda each: each.control + each.half_width),
        "status": pa.DictionaryArray.from_arrays(cells(lambda each: each.status), _STATUSES),
        "in_sample": pa.array(np.repeat(in_sample, len(by_target))),
    }
    if with_flags:
        flagged, outside = cells(lambda each: each.flags.either), cells(lambda each: each.flags.outside)
        columns |= {
            "measured": number_column(cells(lambda each: each.measured)),
            "residual": number_column(cells(lambda each: each.residual.round(each.decimals + 9))),
            "score": number_column(cells(lambda each: (each.residual / each.half_width).round(9))),
            "flagged": pa.array(flagged, mask=~cells(lambda each: each.is_judged)),
            "reason": pa.DictionaryArray.from_arrays((~outside).astype(np.int8), _REASONS, mask=~flagged),
        }
        if annual := [
            each.annual[rows].round(each.decimals) for each in by_target.values() if each.annual is not None
        ]:
            columns["residual_daily"] = number_column(
                columns["residual"].to_numpy(zero_copy_only=False) - _interleaved(annual)
            )
            columns["residual_annual"] = number_column(_interleaved(annual))
    return pa.table(columns)


def held_out_table(held_out: HeldOut) -> pa.Table:
    measured, control, width = (
        _interleaved(part.values()) for part in (held_out.measured, held_out.control, held_out.half_width)
    )
    numbers = {"measured": measured, "control": control, "lower": control - width, "upper": control + width}
    labels = _row_labels(held_out.times, list(held_out.measured))
    return pa.table(labels | {name: number_column(values) for name, values in numbers.items()})


def _interleaved(by_target: Iterable[np.ndarray]) -> np.ndarray:
    return np.column_stack(list(by_target)).ravel()


def _row_labels(times: IntArray, targets: Sequence[str]) -> dict[str, pa.Array]:
    codes = np.tile(np.arange(len(targets), dtype=np.int32), len(times))
    return {
        "time": time_column(np.repeat(times, len(targets))),
        "target": pa.DictionaryArray.from_arrays(codes, pa.array(targets)),
    }
