"""Control values and residual flags as tables, a row per window and target."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from app.analysis.core.grid import Grid
from app.analysis.detection.episodes import Episode
from app.analysis.detection.monitor import Expectation, Monitor, Status
from app.analysis.detection.verdict import flag_rows
from app.analysis.sensors.guard import Inputs
from app.analysis.training.train import HeldOut
from app.arrays import IntArray
from app.core.errors import Invalid
from app.formats.export import Column, Labels, time_column

_STATUSES = [status.name.lower() for status in Status]


def answer(
    monitor: Monitor,
    grid: Grid,
    wanted: IntArray,
    episodes: list[Episode] | None,
    target: str | None,
    labels: IntArray | None = None,
    known: Inputs | None = None,
) -> dict[str, Column]:
    """`wanted` are rising rows of the grid, with the model's look-back before them.

    With the `episodes` of a verdict that reaches the last of them, the table has measurements and flags too.
    `labels` are times to show instead of the rows' own. `known` are the clean inputs of the first rows.
    """
    targets = [each for each in monitor.targets if target in (None, each.name)]
    if not targets:
        names = ", ".join(each.name for each in monitor.targets)
        raise Invalid(f"`target`: this version has no target '{target}'. It has: {names}.")
    look_back = int(wanted[0]) if len(wanted) else len(grid)
    grid, inputs, first = monitor.trim(grid, look_back, episodes is not None, known)
    rows, times = wanted - look_back + first, grid.times

    def cells(by_target: Iterable[np.ndarray]) -> np.ndarray:
        return _interleaved(each[rows] for each in by_target)

    def controls(expected: Sequence[Expectation]) -> dict[str, Column]:
        shown = times[rows] if labels is None else labels
        in_sample = (shown >= monitor.trained_from) & (shown < monitor.trained_until)
        return _row_labels(shown, [each.name for each in targets]) | {
            "control": cells(each.control for each in expected),
            "lower": cells((each.control - each.half_width).round(each.decimals) for each in expected),
            "upper": cells((each.control + each.half_width).round(each.decimals) for each in expected),
            "status": Labels(cells(each.status for each in expected), _STATUSES),
            "in_sample": in_sample.repeat(len(targets)),
        }

    if episodes is None:
        return controls([each.expect(grid, inputs, first) for each in targets])
    assessed = [each.assess(grid, inputs, first) for each in targets]
    flags = [flag_rows(each, times, own, episodes) for each, own in zip(targets, assessed, strict=True)]
    flagged = cells(each.either for each in flags)
    residual = cells(each.residual.round(each.decimals + 9) for each in assessed)
    reasons = np.where(cells(each.outside for each in flags), 0, np.where(flagged, 1, -1))
    columns = controls(assessed) | {
        "measured": cells(each.measured for each in assessed),
        "residual": residual,
        "score": cells(each.score.round(9) for each in assessed),
        "flagged": pa.array(flagged, mask=np.isnan(residual)),
        "reason": Labels(reasons.astype(np.int8), ["limit", "shift"]),
    }
    if targets[0].has_two_scales:
        annual = cells(each.annual.round(each.decimals) for each in assessed if each.annual is not None)
        columns |= {"residual_daily": residual - annual, "residual_annual": annual}
    return columns


def joined(tables: list[dict[str, Column]]) -> dict[str, Column]:
    """One after another. The parts are emptied on the way, so that no more than a column is held twice."""
    return {name: _joined([table.pop(name) for table in tables]) for name in list(tables[0])}


def _joined(parts: list[Any]) -> Column:
    if isinstance(parts[0], Labels):
        return Labels(np.concatenate([part.codes for part in parts]), parts[0].names)
    return np.concatenate(parts) if isinstance(parts[0], np.ndarray) else pa.concat_arrays(parts)


def held_out_table(held_out: HeldOut) -> dict[str, Column]:
    measured, control, width = (
        _interleaved(part.values()) for part in (held_out.measured, held_out.control, held_out.half_width)
    )
    numbers = {"measured": measured, "control": control, "lower": control - width, "upper": control + width}
    return _row_labels(held_out.times, list(held_out.measured)) | numbers


def _interleaved(by_target: Iterable[np.ndarray]) -> np.ndarray:
    return np.array(list(by_target)).ravel("F")


def _row_labels(times: IntArray, targets: Sequence[str]) -> dict[str, Column]:
    codes = np.arange(len(times) * len(targets), dtype=np.int32) % len(targets)
    return {"time": time_column(times.repeat(len(targets))), "target": Labels(codes, targets)}
