"""Training requests for monitoring models: from channel patterns to a grid of readings."""

import numpy as np
import pandas as pd
from sqlalchemy.orm import Session

from app.access.service import Caller
from app.analysis.control.design import LONGEST_PAST
from app.analysis.control.networks.options import NetworkOptions
from app.analysis.core.grid import Grid
from app.analysis.training.quantities import DEFLECTION, FREQUENCY
from app.analysis.training.roles import final_periods
from app.analysis.training.train import Plan, check_plan
from app.arrays import IntArray
from app.bridges.events import concerns, events_of
from app.bridges.service import get_bridge
from app.bridges.tables import Event
from app.core.errors import Invalid
from app.core.times import LATEST, TimeRange, format_duration, parse_duration, to_iso
from app.durations import DAY, HOUR, MINUTE
from app.formats.instants import parse_instant
from app.monitors.schemas import Exclusion, MonitorRequest
from app.readings import channels
from app.readings.service import check_density, window_means
from app.readings.spans import without_strays
from app.readings.store import Stored

QUANTITIES = {"deflection": DEFLECTION, "frequency": FREQUENCY}
MOST_ROWS = 1_100_000
_MOST_CELLS = 30_000_000
OLD_BASELINE = "before its new baseline"
_INTERVALS = np.array([10, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720, 1440]) * MINUTE


def resolve(session: Session, request: MonitorRequest, caller: Caller) -> MonitorRequest:
    bridge = get_bridge(session, request.bridge, caller)
    if isinstance(request.options, NetworkOptions):
        request.options.check_batches()
    request = request.model_copy(
        update=_match_channels(request, list(channels.all_channels(session, bridge.id)))
    )
    check_plan(plan_of(request))
    start, end = TimeRange(request.start, request.end, request.timezone).resolve(bridge.timezone)
    exclusions = _exclusions(session, request, bridge.timezone)
    if start is None:
        baselines = baseline_starts(session, bridge.id, request.targets, end or LATEST)
        start = min(baselines.values()) if len(baselines) == len(request.targets) else None
        exclusions += [before_baseline(name, time) for name, time in baselines.items() if time != start]
    request = request.model_copy(update={"exclude": exclusions})
    targets, inputs = Stored.of(session, bridge.id, request.targets, start, end), request.roles.inputs
    step = (
        parse_duration(request.interval)
        if request.interval
        else _natural_interval(session, request, targets, bridge.timezone)
    )
    if step < MINUTE or step > DAY:
        raise Invalid("`interval` must be between 1min and 1d.")

    first, last = _main_span(targets, request.targets, step)
    # Inputs that were logging before the targets give the first rows their past.
    lead = int(np.clip((last - first) // 2, 10 * DAY, LONGEST_PAST)) // step * step
    earliest = Stored.of(session, bridge.id, inputs, first - lead, first).extent()[0] if inputs else first
    first = max(min(first, earliest // step * step), first - lead)
    first_whole_window = -(-targets.start // step) * step
    first = max(first, first_whole_window)
    last = min(last, targets.end // step * step)
    _check_size(session, request, first, last, step)
    bounds = {"start": to_iso(first), "end": to_iso(max(last, first + step))}
    request = request.model_copy(update=bounds | {"interval": format_duration(step)})
    final_periods(training_grid(session, request), request.roles, request.options.test_share, request.refit)
    return request


def _check_size(session: Session, request: MonitorRequest, start: int, end: int, step: int) -> None:
    names, rows = [*request.roles.inputs, *request.targets], (end - start) // step
    remedy = "Set a later `start` or a longer `interval`."
    if rows > MOST_ROWS:
        raise Invalid(f"The range holds more than {MOST_ROWS:,} rows. {remedy}")
    if rows * len(names) > _MOST_CELLS:
        raise Invalid(f"{rows:,} rows of {len(names)} channels are over {_MOST_CELLS:,} cells. {remedy}")
    check_density(Stored.of(session, request.bridge, names, start, end), rows * len(names), remedy)


def baseline_starts(
    session: Session, bridge: str, targets: list[str], before: int = LATEST
) -> dict[str, int]:
    """By target, the end of the last event that began a new baseline for it."""
    query = events_of(bridge).where(Event.new_baseline, Event.end < before).order_by(Event.end)
    return {name: event.end for event in session.scalars(query) for name in concerns(event, targets)}


def before_baseline(name: str, baseline: int) -> Exclusion:
    return Exclusion(
        start=to_iso(min(0, baseline - 1)), end=to_iso(baseline), channels=[name], reason=OLD_BASELINE
    )


def _exclusions(session: Session, request: MonitorRequest, zone: str | None) -> list[Exclusion]:
    """With times in UTC and channels by name, so that the request alone says what was left out."""
    names, resolved = [*request.targets, *request.roles.inputs], []
    for each in request.exclude:
        if each.event is None:
            start, end = TimeRange(each.start, each.end, request.timezone).resolve(zone)
            own = each.channels and channels.match(names, each.channels, "exclude")
            resolved.append(
                each.model_copy(
                    update={"start": to_iso(start or 0), "end": to_iso(end or 0), "channels": own}
                )
            )
    for event in session.scalars(events_of(request.bridge).where(Event.end > Event.start).order_by(Event.id)):
        own = concerns(event, names if event.channels else request.targets)
        if own:
            resolved.append(
                Exclusion(
                    start=to_iso(event.start),
                    end=to_iso(event.end),
                    channels=own,
                    reason=event.kind,
                    event=event.id,
                )
            )
    return resolved


def _match_channels(request: MonitorRequest, known: list[str]) -> dict[str, list[str]]:
    """A channel has one role. One that a pattern also covers goes to the role that names it exactly."""
    asked = {role: getattr(request, role) for role in vars(request.roles)}
    matched = {}
    for role, patterns in asked.items():
        elsewhere = {name for names in asked.values() for name in names} - set(patterns)
        matched[role] = [name for name in channels.match(known, patterns, role) if name not in elsewhere]
    names = [name for role in matched.values() for name in role]
    twice = next((name for name in names if names.count(name) > 1), None)
    if twice:
        roles = " and ".join(f"`{role}`" for role, members in matched.items() if twice in members)
        raise Invalid(f"The channel '{twice}' is in both {roles}. Leave it in one.")
    for role in ("targets", "temperatures"):
        if asked[role] and not matched[role]:
            raise Invalid(f"`{role}` needs a channel that no other list names.")
    return matched


def _natural_interval(session: Session, request: MonitorRequest, targets: Stored, zone: str | None) -> int:
    """The targets' own spacing. Rare readings that state their hour are set beside that hour's inputs."""
    times = _first_times(targets, request.targets)
    spacing = max((np.median(np.diff(each)) for each in times), default=0)
    clocks = pd.to_datetime(np.concatenate([*times, [0]])[:-1], utc=True)
    are_dates = any((own == own.normalize()).all() for own in (clocks, clocks.tz_convert(zone or "UTC")))
    if spacing > 1.5 * DAY and not are_dates:
        names = request.roles.inputs
        inputs = _first_times(Stored.of(session, request.bridge, names, targets.start, targets.end), names)
        spacing = max(HOUR, min((np.median(np.diff(each)) for each in inputs), default=DAY))
    return int(_INTERVALS[min(_INTERVALS.searchsorted(0.9 * spacing), len(_INTERVALS) - 1)])


def _first_times(stored: Stored, names: list[str]) -> list[IntArray]:
    """For each channel with two readings or more, the times of its first ones."""
    times = [next(stored.pieces(name)).times for name in names if stored.count(name)[0] > 1]
    return [each for each in times if len(each) > 1]


def _main_span(stored: Stored, targets: list[str], step: int) -> tuple[int, int]:
    """The windows that hold the targets, without stray rows from a logger whose clock was reset."""
    starts = np.unique(np.concatenate([stored.totals(name, step)["start"] for name in targets]))
    if not len(starts):
        raise Invalid(
            "Too little data: the targets have no readings in this range. Change `start` and `end`."
        )
    kept = without_strays(starts)
    return int(kept[0]), int(kept[-1]) + step


def plan_of(request: MonitorRequest, zone: str | None = None) -> Plan:
    """`zone` is the bridge's. Without one, its clock is taken to be the request's, or UTC."""
    quantity, clock = QUANTITIES[request.kind], zone or request.timezone or "UTC"
    return Plan(quantity, request.roles, request.method, request.options, request.seed, request.refit, clock)


def resolved_range(request: MonitorRequest) -> tuple[int, int]:
    return parse_instant(request.start or "", None, "start"), parse_instant(request.end or "", None, "end")


def training_grid(session: Session, request: MonitorRequest) -> Grid:
    names = (*request.roles.inputs, *request.targets)
    step = parse_duration(request.interval or "")
    first, last = resolved_range(request)
    means = window_means(session, request.bridge, names, first, last, step)
    grid = Grid(first, step, dict(zip(names, means, strict=True)))
    for each in request.exclude:
        start, end = (parse_instant(time, None, "exclude") for time in (each.start, each.end))
        rows = slice(max((start - first) // step, 0), max(-((first - end) // step), 0))
        for name in each.channels or request.targets:
            grid.columns[name][rows] = np.nan
    return grid
