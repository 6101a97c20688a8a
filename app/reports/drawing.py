"""From a chart's description to the shapes of its SVG. Reports run no script, so they print and mail well."""

from dataclasses import dataclass
from itertools import cycle, pairwise

import numpy as np

from app.arrays import FloatArray
from app.reports.axes import Axis, Ticks, limits, number_ticks, time_ticks
from app.reports.page import Chart, Mark, Series, shown

# Okabe and Ito's colours, which stay apart under colour blindness.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#444444")
WIDE, _NARROW = 720, 350
LEFT, RIGHT, _TOP = 62, 14, 8
# A few readings that reach this many times as far as all the rest would flatten the plot.
_WILD, _WILD_SHARE = 3, 0.01


@dataclass(frozen=True)
class Shape:
    kind: str
    label: str
    colour: str
    path: str


@dataclass(frozen=True)
class Span:
    left: float
    width: float
    label: str
    is_alarm: bool


@dataclass(frozen=True)
class Drawing:
    """Positions are in the SVG's units."""

    chart: Chart
    width: int
    height: int
    across: Axis
    up: Axis
    x_ticks: Ticks
    y_ticks: Ticks
    spans: list[Span]
    shapes: list[Shape]
    note: str


def draw(chart: Chart) -> Drawing:
    zone, xs, lines = chart.get("zone"), chart["xs"], chart["series"]
    width, height = WIDE if zone else _NARROW, chart.get("height", 220)
    is_log_x, is_log_y = chart.get("logX", False), chart.get("logY", False)
    span = chart.get("span") or limits(xs, is_log_x, 0 if zone else 0.03)
    across = Axis(*span, LEFT, width - RIGHT, is_log_x)
    values, note = np.concatenate([line["values"] for line in lines]), ""
    if zone:
        values, note = _without_wild(values)
    up = Axis(*limits(values, is_log_y, 0.06), height - (36 if chart["x"] else 20), _TOP, is_log_y)
    x_ticks = time_ticks(*span, zone, 10) if zone else number_ticks(across, 6)
    spans = [_span(mark, across) for mark in chart.get("marks", [])]
    return Drawing(
        chart,
        width,
        height,
        across,
        up,
        placed(x_ticks, across),
        placed(number_ticks(up, 6), up),
        [each for each in spans if each],
        _shapes(across.place(xs), list(lines), up),
        note,
    )


def placed(ticks: Ticks, axis: Axis) -> Ticks:
    return [(round(float(axis.place(value)[0]), 1), label) for value, label in ticks]


def _without_wild(values: FloatArray) -> tuple[FloatArray, str]:
    """The values that set the scale, and a note on the others."""
    values = values[np.isfinite(values)]
    if len(values) < 1 / _WILD_SHARE:
        return values, ""
    low, high = np.quantile(values, [_WILD_SHARE, 1 - _WILD_SHARE])
    is_wild = (values < low - _WILD * (high - low)) | (values > high + _WILD * (high - low))
    if high == low or not is_wild.any():
        return values, ""
    ends = [shown(float(end)) for end in (values.min(), values.max()) if end in values[is_wild]]
    return values[~is_wild], f"Off the scale: {' and '.join(ends)}"


def _span(mark: Mark, across: Axis) -> Span | None:
    left, right = across.place(np.array([mark["start"], mark.get("end", mark["start"])]))
    if not (right >= across.start and left <= across.end):
        return None
    left, right = max(left, across.start), min(right, across.end)
    return Span(round(left, 1), round(max(right - left, 1.5), 1), mark["label"], mark.get("is_alarm", False))


def _shapes(xs: FloatArray, lines: list[Series], up: Axis) -> list[Shape]:
    """In the order of drawing, so that the first series lies on top."""
    shapes, colours = [], cycle(_COLOURS)
    # Far enough out for a line to leave the frame steeply, and near enough for any printer.
    heights = [np.clip(up.place(line["values"]), -2_000, 2_000) for line in lines]
    for number, (line, ys) in enumerate(zip(lines, heights, strict=True)):
        kind = line["kind"]
        if kind == "upper":
            shapes.append(Shape("band", line["label"], _COLOURS[1], _band(xs, ys, heights[number + 1])))
        elif kind == "limit":
            shapes.append(Shape(kind, line["label"], "#566473", _line(xs, ys)))
        elif kind == "points":
            is_known = np.isfinite(xs + ys)
            dots = "".join(f"M{point}h0" for point in _points(xs[is_known], ys[is_known]))
            shapes.append(Shape(kind, line["label"], next(colours), dots))
        elif kind == "line":
            shapes.append(Shape(kind, line["label"], next(colours), _line(xs, ys)))
    return shapes[::-1]


def _columns(xs: FloatArray, ys: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray, list[slice]]:
    """The least and the greatest y at each unit of width, and the stretches between gaps."""
    is_known = np.isfinite(xs + ys)
    known, ys = xs[is_known], ys[is_known]
    if not len(known):
        return known, ys, ys, []
    firsts = np.flatnonzero(np.diff(np.round(known), prepend=np.nan) != 0)
    columns, steps = known[firsts], np.diff(known)
    # Rows without a value make a gap only if it shows, and is long for this series.
    has_skipped = np.diff(np.flatnonzero(is_known)) > 1
    is_gap = has_skipped & (steps > max(2, 3 * np.median(steps) if len(steps) else 0))
    cuts = [0, *(np.flatnonzero(is_gap[firsts[1:] - 1]) + 1), len(columns)]
    stretches = [slice(start, end) for start, end in pairwise(cuts)]
    return columns, np.minimum.reduceat(ys, firsts), np.maximum.reduceat(ys, firsts), stretches


def _line(xs: FloatArray, ys: FloatArray) -> str:
    columns, least, greatest, stretches = _columns(xs, ys)
    # Each column is entered at the end that is nearer to the last one.
    is_rising = np.diff(least + greatest, prepend=0) > 0
    pairs = np.where(is_rising, [least, greatest], [greatest, least]).T
    runs = (_points(columns[some].repeat(2), pairs[some].ravel()) for some in stretches)
    return "".join(f"M{' '.join(dict.fromkeys(points))}h0" for points in runs)


def _band(xs: FloatArray, upper: FloatArray, lower: FloatArray) -> str:
    columns, top, _, stretches = _columns(xs, upper + 0 * lower)
    bottom = _columns(xs, lower + 0 * upper)[2]
    outlines = (
        _points(columns[some], top[some]) + _points(columns[some], bottom[some])[::-1] for some in stretches
    )
    return "".join(f"M{' '.join(outline)}z" for outline in outlines)


def _points(xs: FloatArray, ys: FloatArray) -> list[str]:
    return [f"{x:.1f},{y:.1f}" for x, y in zip(xs.tolist(), ys.tolist(), strict=True)]
