"""What a scheduled round learns from. Each target has its own alarms and its own baseline."""

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.alarms.tables import Alarm, Watch
from app.analysis.training.roles import is_enough
from app.core.errors import Conflict
from app.core.times import EARLIEST, parse_duration, to_iso
from app.durations import DAY
from app.models.service import get_version
from app.models.tables import Model
from app.monitors.requests import OLD_BASELINE, QUANTITIES, baseline_starts, before_baseline, resolved_range
from app.monitors.schemas import Exclusion, MonitorRequest
from app.readings.store import Stored

# A change is under way before it is flagged.
LEAD = 2 * DAY
_WAITING = "too few readings outside alarms since its new baseline"


def next_request(session: Session, model: Model) -> MonitorRequest:
    """The live version's request, up to the last days, without what happened to each target."""
    live = get_version(session, model, None)
    request = MonitorRequest.model_validate(live.request)
    start, learned_until = resolved_range(request)
    # The last days are left out too, as a change in them may not have rung yet.
    end = (session.get_one(Watch, model.bridge).latest_reading or 0) - LEAD
    baselines = baseline_starts(session, request.bridge, request.targets)
    is_structural = (Alarm.bridge == model.bridge, Alarm.kind == "structural", ~Alarm.is_withdrawn)
    alarms = session.scalars(select(Alarm).where(*is_structural).order_by(Alarm.id)).all()

    excluded, starts, ends, has_news = [], [], [], False
    for name in request.targets:
        own = [alarm for alarm in alarms if alarm.channel in _bearing_on(request, name)]
        since, until = max(start, baselines.get(name, EARLIEST)), end
        later = [alarm for alarm in own if alarm.started_at >= baselines.get(name, EARLIEST)]
        if since > start and not _has_enough(session, request, name, since, _calm_until(later, end)):
            # It stays as it was until there is enough to learn its new state from.
            since, until = start, min(since - LEAD, learned_until)
            excluded.append(_leave_out(name, until, max(end, until + 1), _WAITING))
        else:
            own = later
        if since > start:
            excluded.append(before_baseline(name, since))
            has_news |= excluded[-1] not in request.exclude
        for alarm in own:
            first = alarm.started_at - LEAD
            excluded.append(
                _leave_out(name, first, alarm.ended_at or max(end, first + 1), f"alarm {alarm.id}")
            )
        starts.append(since)
        ends.append(_calm_until(own, until))
    if not has_news and max(ends) <= learned_until:
        raise Conflict(
            "There are no new readings outside structural alarms. Record a new baseline if the change is "
            "accepted."
        )
    stated = [each for each in request.exclude if not _is_automatic(each)]
    bounds = {"start": to_iso(min(starts)), "end": to_iso(max(ends))}
    return request.model_copy(update=bounds | {"exclude": stated + excluded, "against_version": live.number})


def _bearing_on(request: MonitorRequest, name: str) -> list[str]:
    """The channels whose changes are changes of this target."""
    own = request.targets if QUANTITIES[request.kind].is_judged_as_group else [name]
    return [*own, *request.neighbours]


def _calm_until(alarms: list[Alarm], end: int) -> int:
    return min([end, *(alarm.started_at - LEAD for alarm in alarms if alarm.ended_at is None)])


def _has_enough(session: Session, request: MonitorRequest, name: str, start: int, end: int) -> bool:
    if end <= start:
        return False
    step = parse_duration(request.interval or "")
    windows = Stored.of(session, request.bridge, [name], start, end).totals(name, step)["start"]
    return is_enough(np.unique(windows) // step, step)


def _leave_out(name: str, start: int, end: int, reason: str) -> Exclusion:
    return Exclusion(start=to_iso(start), end=to_iso(end), channels=[name], reason=reason)


def _is_automatic(exclusion: Exclusion) -> bool:
    """Those are worked out anew in each round."""
    reason = exclusion.reason or ""
    is_alarm = reason.startswith("alarm ") and reason.removeprefix("alarm ").isdigit()
    return exclusion.event is not None or is_alarm or reason in (OLD_BASELINE, _WAITING)
