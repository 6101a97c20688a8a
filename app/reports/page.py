"""The parts that a report is made of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NotRequired, TypedDict, Unpack

import numpy as np

from app.arrays import FloatArray

LineKind = Literal["line", "points", "upper", "lower", "limit"]


class Series(TypedDict):
    label: str
    values: np.ndarray
    kind: LineKind


class Mark(TypedDict):
    start: float
    label: str
    end: NotRequired[float]
    is_alarm: NotRequired[bool]


class ChartStyle(TypedDict, total=False):
    # Makes x a time in seconds.
    zone: str
    logX: bool
    logY: bool
    marks: list[Mark]
    height: int
    # The ends of the x axis, if not the data's.
    span: tuple[float, float]


class Chart(ChartStyle):
    """`x` and `y` label the axes. A series of the kind `upper` is followed by its `lower`."""

    title: str
    x: str
    y: str
    xs: FloatArray
    series: Sequence[Series]


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    # The column to draw as bars.
    bars: int | None = None


@dataclass
class Section:
    title: str
    sentences: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)


def series(label: str, values: Iterable[float], kind: LineKind = "line") -> Series:
    return {"label": label, "values": np.array(values, np.float64), "kind": kind}


def chart(
    title: str, x: str, y: str, xs: Iterable[float], *lines: Series, **more: Unpack[ChartStyle]
) -> Chart:
    return {"title": title, "x": x, "y": y, "xs": np.array(xs, np.float64), "series": lines, **more}


def scatter(
    title: str,
    x: str,
    y: str,
    xs: Iterable[float],
    ys: Iterable[float],
    is_comparison: bool = False,
    **more: Unpack[ChartStyle],
) -> Chart:
    """With `is_comparison`, also the line on which the two are equal."""
    points = np.array([xs, ys], np.float64).T
    points = points[np.isfinite(points).all(axis=1)]
    points = points[:: len(points) // 3_000 + 1]
    across, up = points[points[:, 0].argsort()].T
    equal = [series("Equal", across, "limit")] if is_comparison else []
    return chart(title, x, y, across, series(y, up, "points"), *equal, **more)


def shown(value: object, digits: int = 3) -> str:
    """A number to some digits, without an exponent where a reader wouldn't write one."""
    if not isinstance(value, float):
        return "–" if value is None else str(value)
    if abs(value) >= 1_000:
        return f"{value:,.0f}"
    if 0 < abs(value) < 1e-7:
        return f"{value:.2e}"
    return np.format_float_positional(value, digits, fractional=False, trim="-")
