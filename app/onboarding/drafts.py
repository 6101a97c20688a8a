"""The training requests that a bridge's profile calls for."""

from dataclasses import dataclass
from datetime import datetime, time

from sqlalchemy.orm import Session

from app.access.service import Caller
from app.analysis.control.calendar import Week
from app.analysis.profiling.periods import YEAR, Cohort, Record
from app.analysis.training.period import Period
from app.core.times import to_iso
from app.durations import DAY, SECOND
from app.monitors.requests import plan_of, resolve, resolved_range, training_grid
from app.monitors.schemas import MonitorRequest
from app.reports.wording import Clock

# The lists of a request, and the roles of the channels in them.
ROLES = {"targets": "response", "temperatures": "temperature", "traffic": "traffic", "extra_inputs": "input"}
SERVICE = Caller("watch", "engineer")
# A step only shows as lasting some days later, and may be under way before it shows.
_LOOK_AHEAD, _LEAD = 4 * DAY, DAY


@dataclass(frozen=True)
class Draft:
    request: MonitorRequest
    # Why it has its period.
    period: str
    # The live model whose next version this is.
    replaces: str | None = None
    # Set while the period's end may still be moved.
    cohort: Cohort | None = None


def draft_for(bridge: str, record: Record, cohort: Cohort, clock: Clock) -> Draft:
    kind = "frequency" if record.profiles[cohort.targets[0]].is_natural_frequency else "deflection"
    start, end = cohort.start, cohort.end
    if record.end is None:
        end = max(_midnight_before(end, clock), cohort.earliest_end)
    lists = {"targets": cohort.targets}
    for field in ("temperatures", "traffic", "extra_inputs"):
        lists[field] = record.inputs(ROLES[field], cohort.targets, start, end)
    if kind == "deflection":
        # How hard a bridge is shaken moves its frequencies, but hardly its mean position.
        profiles = (record.profiles[name] for name in lists["traffic"])
        lists["traffic"] = [
            each.known.name for each in profiles if each.known.role or each.quantity == "traffic"
        ]
    request = MonitorRequest.model_validate(
        {"kind": kind, "bridge": bridge, "start": to_iso(start), "end": to_iso(end)} | lists
    )
    if record.end is not None:
        return Draft(request, "It is the period that was asked for.")
    if cohort.end == cohort.earliest_end:
        share = "the shortest that is enough"
    else:
        share = "a whole year" if cohort.end - start == YEAR else "a third of the record"
    since = "when its sensors had settled" if record.start is None else "where it was asked to"
    return Draft(request, f"It starts {since}, and is {share}; what follows is judged.", cohort=cohort)


def _midnight_before(instant: int, clock: Clock) -> int:
    local = clock.local(instant)
    return int(datetime.combine(local.date(), time(), local.tzinfo).timestamp()) * SECOND


def before_steps(session: Session, draft: Draft, clock: Clock) -> Draft:
    """Ends the period before a lasting step in its second half, so that this rings and isn't learned."""
    if draft.cohort is None:
        return draft
    start, end = resolved_range(draft.request)
    further = draft.request.model_copy(update={"end": to_iso(min(end + _LOOK_AHEAD, draft.cohort.last))})
    further = resolve(session, further, SERVICE)
    grid, plan = training_grid(session, further), plan_of(further, clock.zone)
    week = Week.of(plan.zone, grid.step, grid.start, grid.time(len(grid)))
    period = Period(grid, plan.roles.usable_in(grid), plan.quantity, week)
    least = max(draft.cohort.earliest_end, (start + end) // 2)
    steps = [
        (step, target.name)
        for targets in period.targets(further.targets, further.seed)
        for target in targets
        for step in target.baseline.step_times
        if least <= step < end + _LEAD
    ]
    if not steps:
        return draft
    step, name = min(steps)
    earlier = to_iso(max(_midnight_before(step - _LEAD, clock), least))
    why = f"It ends before {name} seems to step on {clock.day(step)}, so that this is judged, not learned."
    return Draft(draft.request.model_copy(update={"end": earlier}), why)


def revised(model: str, live: MonitorRequest, record: Record) -> Draft | None:
    """A live version's request with the roles that have since been stated; None if those change nothing."""
    stated = {name: each.known.role for name, each in record.profiles.items()}
    lists = {
        field: [name for name in getattr(live, field) if stated.get(name) in (None, role)]
        for field, role in ROLES.items()
    }
    for field in ("temperatures", "traffic", "extra_inputs") if lists["targets"] else ():
        judged = [name for name in lists["targets"] if name in record.sound] or record.having("response")
        usable = record.inputs(ROLES[field], judged, *resolved_range(live)) if judged else []
        lists[field] += [name for name in usable if stated[name] and name not in lists[field]]
    if all(lists[field] == getattr(live, field) for field in ROLES):
        return None
    return Draft(with_channels(live, lists), "It is the period that it had.", replaces=model)


def with_channels(request: MonitorRequest, lists: dict[str, list[str]]) -> MonitorRequest:
    """With other channels in some of its lists, and no exclusions of those that have left."""
    request = request.model_copy(update=lists | {"against_version": None})
    names, exclude = {*request.targets, *request.roles.inputs}, []
    for each in request.exclude:
        own = each.channels and [name for name in each.channels if name in names]
        if own != []:
            exclude.append(each.model_copy(update={"channels": own}))
    return request.model_copy(update={"exclude": exclude})
