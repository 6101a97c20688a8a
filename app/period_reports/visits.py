"""The sensors that someone should go and look at, by device."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from app.alarms.observations import failure_of
from app.alarms.tables import Alarm
from app.analysis.profiling.faults import patience
from app.period_reports.incidents import is_implausible, outlasts
from app.period_reports.schemas import Visit
from app.profiles.service import fault_in_words, likely_unit
from app.profiles.survey import Survey
from app.reports.wording import Clock, listed

_LEAST_SPIKES = 3


def needed_visits(
    survey: Survey, used: Sequence[str], alarms: Sequence[Alarm], end: int, clock: Clock
) -> list[Visit]:
    """For the channels in `used`: the faults that still stood at the period's end, or kept coming back."""
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name in used:
        device = survey.profiles[name].group or name
        reasons = list(_own_faults(survey, name, clock))
        own = [alarm for alarm in alarms if alarm.channel == name]
        if jump := next((alarm for alarm in own if is_implausible(alarm) and outlasts(alarm, end)), None):
            reasons.append(f"jumped on {clock.day(jump.started_at)} as if it was moved or rewired")
        # A model also sees what a channel's own readings don't show.
        failed = [alarm for alarm in own if alarm.kind == "sensor" and outlasts(alarm, end)]
        for alarm in [] if reasons else failed:
            if failure_of(alarm.subject) != "silent":
                words = alarm.summary.removeprefix(f"{name} ").rstrip(".")
                reasons.append(f"{words}, since {clock.day(alarm.started_at)}")
        for reason in reasons:
            found[device][reason].append(name)
    return [
        Visit(device=device, reasons=[_sentence(device, names, why) for why, names in reasons.items()])
        for device, reasons in found.items()
    ]


def _own_faults(survey: Survey, name: str, clock: Clock) -> Iterator[str]:
    profile, read = survey.profiles[name], np.flatnonzero(survey.any_read)
    if not len(read):
        return
    if not len(survey.totals[name]):
        yield "gave no valid reading in the whole period"
    lately = survey.grid.time(read[-1]) - patience(profile.known.interval)
    for fault in profile.faults:
        is_lasting = fault.kind in ("silent", "constant", "stuck", "impossible") and fault.end >= lately
        if is_lasting or (fault.kind == "spikes" and (fault.count or 0) >= _LEAST_SPIKES):
            yield fault_in_words(fault, survey.channels[name].unit or likely_unit(survey, name), clock)


def _sentence(device: str, names: list[str], reason: str) -> str:
    parts = [name.removeprefix(device).lstrip("_./: -") for name in names]
    if parts == [""]:
        return f"It {reason}."
    subject = f"Its channel {parts[0]}" if len(parts) == 1 else f"Each of its channels {listed(parts)}"
    return f"{subject} {reason}."
