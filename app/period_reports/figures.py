"""The plots of a period's report."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from app.analysis.profiling.faults import silences
from app.bridges.events import concerns
from app.core.times import LATEST
from app.durations import SECOND
from app.period_reports.incidents import is_movement
from app.period_reports.responses import Course
from app.period_reports.review import Review
from app.period_reports.schemas import ReportedChannel, Standing
from app.reports.axes import Axis, Ticks, time_ticks
from app.reports.drawing import RIGHT, WIDE, placed
from app.reports.page import Chart, ChartStyle, Mark, Series, chart, series
from app.reports.wording import Clock, to_a_share_of, with_unit

_PLOT_HEIGHT, _RESIDUAL_HEIGHT = 128, 96
_LETTER_WIDTH, _LABEL_WIDTH, _SHARE_WIDTH = 7, 250, 30
_MOST_PLOTS = 200
_EVENTS = {
    "works": "Works",
    "closure": "Closure",
    "sensor_swap": "Sensor swap",
    "accepted_level": "Level accepted",
}


@dataclass(frozen=True)
class Plotted:
    channel: ReportedChannel
    standing: Standing | None
    has_changed: bool
    charts: list[Chart]


@dataclass(frozen=True)
class Strip:
    label: str
    availability: float
    # The left end and the width of each stretch with readings.
    stretches: list[tuple[float, float]]


@dataclass(frozen=True)
class Strips:
    across: Axis
    ticks: Ticks
    rows: list[Strip]


def plot_responses(
    review: Review, courses: Mapping[str, Course], only_changed: bool = False
) -> list[Plotted]:
    """Those that changed come first. A bridge that nothing watches shows its likely responses."""
    survey, report = review.survey, review.report
    if survey is None:
        return []
    changed = {alarm.channel for alarm in review.alarms if is_movement(alarm)}
    shown = [each for each in report.channels if each.is_watched]
    shown = shown or [each for each in report.channels if survey.profiles[each.name].role == "response"]
    shown = [each for each in shown if each.lowest and (each.name in changed or not only_changed)]
    plotted = []
    for channel in sorted(shown, key=lambda each: each.name not in changed)[:_MOST_PLOTS]:
        name, unit = channel.name, _axis_label(channel)
        course = courses.get(name)
        style = ChartStyle(zone=report.timezone, span=(review.start / SECOND, review.end / SECOND))
        seconds = course.seconds if course else survey.grid.times / SECOND
        lines = [series("Measured", course.measured if course else survey.grid.columns[name])]
        if course:
            lines.append(series("Expected", course.control))
            lines.append(series("Usual range", course.control + course.half_width, "upper"))
            lines.append(series("", course.control - course.half_width, "lower"))
        lines += _limits(review, channel, len(seconds))
        style["height"], style["marks"] = _PLOT_HEIGHT, _marks(review, name)
        charts = [chart(_extremes(channel, Clock(report.timezone)), "", unit, seconds, *lines, **style)]
        if course and name in changed:
            style["height"], style["marks"] = (
                _RESIDUAL_HEIGHT,
                [each | {"label": ""} for each in style["marks"]],
            )
            left = series("", course.measured - course.control)
            zero = series("", np.zeros(len(seconds)), "limit")
            charts.append(
                chart("Measured less expected", "", channel.unit or "", seconds, left, zero, **style)
            )
        plotted.append(Plotted(channel, course.standing if course else None, name in changed, charts))
    return plotted


def _axis_label(channel: ReportedChannel) -> str:
    quantity = (channel.quantity or "").capitalize()
    return f"{quantity} ({channel.unit})" if quantity and channel.unit else quantity or channel.unit or ""


def _extremes(channel: ReportedChannel, clock: Clock) -> str:
    assert channel.lowest
    assert channel.highest
    swing = channel.highest.value - channel.lowest.value
    lowest, highest = (
        f"{with_unit(to_a_share_of(each.value, swing), channel.unit)} ({clock.brief(each.at)})"
        for each in (channel.lowest, channel.highest)
    )
    return f"From {lowest} to {highest}"


def _limits(review: Review, channel: ReportedChannel, length: int) -> list[Series]:
    """Those near enough to leave the readings room."""
    if not (review.survey and channel.lowest and channel.highest):
        return []
    stored, low, high = review.survey.channels[channel.name], channel.lowest.value, channel.highest.value
    lines = []
    for label, bounds in (("Warning limit", stored.warning), ("Alarm limit", stored.alarm)):
        for limit in (bounds.get("low"), bounds.get("high")) if bounds else ():
            if limit is not None and 2 * low - high <= limit <= 2 * high - low:
                lines.append(series(f"{label} {limit:g}", np.full(length, limit), "limit"))
    return lines


def _marks(review: Review, name: str) -> list[Mark]:
    marks: list[Mark] = []
    for alarm in review.alarms:
        if alarm.channel == name and is_movement(alarm):
            start, end = alarm.started_at / SECOND, (alarm.ended_at or LATEST) / SECOND
            marks.append(
                {"start": start, "end": end, "label": f"Incident {alarm.incident}", "is_alarm": True}
            )
    for event in review.report.events:
        if concerns(event, [name]):
            label = _EVENTS.get(event.kind, "Event")
            marks.append({"start": event.start.timestamp(), "end": event.end.timestamp(), "label": label})
    return marks


def availability_strips(review: Review) -> Strips:
    """A device whose channels came in alike takes one row."""
    survey, span = review.survey, (review.start / SECOND, review.end / SECOND)
    used = [each for each in review.report.channels if each.is_watched or each.is_input]
    channels = used or review.report.channels
    longest = max((len(each.name) for each in channels), default=0)
    across = Axis(*span, min(_LETTER_WIDTH * longest + 10, _LABEL_WIDTH), WIDE - RIGHT - _SHARE_WIDTH)
    members: dict[str, list[ReportedChannel]] = {}
    for channel in channels:
        members.setdefault(channel.group or channel.name, []).append(channel)
    rows = []
    for device, own in members.items() if survey else ():
        shares = [each.availability for each in own]
        is_alike = max(shares) - min(shares) < 0.05
        for channel in [min(own, key=lambda each: each.availability)] if is_alike else own:
            label = device if is_alike else channel.name
            rows.append(Strip(label, channel.availability, _stretches(review, channel.name, across)))
    return Strips(across, placed(time_ticks(*span, review.report.timezone, 8), across), rows[:_MOST_PLOTS])


def _stretches(review: Review, name: str, across: Axis) -> list[tuple[float, float]]:
    assert review.survey
    grid, interval = review.survey.grid, review.survey.profiles[name].known.interval
    # Shorter gaps are too narrow to see.
    least = max(2 * interval, (review.end - review.start) // 400)
    gaps = silences(~np.isnan(grid.columns[name]), grid, least)
    edges = np.clip(
        [review.start, *(time for gap in gaps for time in gap), review.end], review.start, review.end
    )
    places = across.place(edges / SECOND).reshape(-1, 2)
    return [(round(left, 1), round(right - left, 1)) for left, right in places.tolist() if right > left]
