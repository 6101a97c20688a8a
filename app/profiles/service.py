"""A survey in words."""

import math

import numpy as np

from app.analysis.profiling.faults import Fault, patience
from app.analysis.profiling.periods import LEAST_DAYS, Record
from app.analysis.profiling.profile import Profile
from app.analysis.profiling.vocabulary import MEANINGS
from app.arrays import IntArray
from app.bridges.tables import Bridge
from app.core.times import EARLIEST
from app.durations import DAY, SECOND
from app.profiles.schemas import BridgeProfile, ChannelProfile, FaultOut, Period
from app.profiles.survey import Survey
from app.reports.page import shown
from app.reports.wording import Clock, counted, lasting, with_unit

_MOST_FAULTS = 20


def describe(bridge: Bridge, survey: Survey | None) -> BridgeProfile:
    if survey is None:
        return BridgeProfile(bridge=bridge.id, start=None, end=None, outages=[], channels=[])
    grid, clock = survey.grid, Clock.of(bridge)
    record, end = Record(grid, survey.profiles), grid.time(len(grid))
    unfit = unfit_channels(survey, record, clock)
    described = []
    for name, profile in survey.profiles.items():
        totals, unit = survey.totals[name], survey.channels[name].unit
        starts = totals["start"].tolist()
        reason = unfit.get(name, profile.reason)
        is_fit = profile.role != "unused" and name not in unfit
        if is_fit and (missing := record.missing(name, _learnable(record, name))):
            is_fit, reason = False, shortfall(missing)
        faults = sorted(profile.faults, key=lambda fault: fault.start)[-_MOST_FAULTS:]
        described.append(
            ChannelProfile(
                name=name,
                unit=unit,
                likely_unit=None if unit else likely_unit(survey, name),
                quantity=profile.quantity,
                basis=profile.basis,
                role=profile.role,
                is_role_stated=profile.known.role is not None,
                group=profile.group,
                interval_s=profile.known.interval / SECOND or None,
                count=totals["count"].sum(),
                start=starts[0] if starts else None,
                end=starts[-1] + grid.step if starts else None,
                availability=survey.availability(name, starts[0], end) if starts else 0,
                faults=[
                    FaultOut(
                        kind=each.kind,
                        start=each.start,
                        end=each.end,
                        summary=f"It {fault_in_words(each, unit, clock)}.",
                    )
                    for each in faults
                ],
                is_fit_to_model=is_fit,
                reason=f"It {reason}.",
            )
        )
    outages = [Period(start=first, end=last) for first, last in survey.outages()]
    return BridgeProfile(bridge=bridge.id, start=grid.start, end=end, outages=outages, channels=described)


def _learnable(record: Record, name: str) -> IntArray:
    is_response = record.profiles[name].role == "response"
    return record.usable(name, EARLIEST) if is_response else record.times[record.sound[name]]


def shortfall(missing: int) -> str:
    return f"has too few sound readings so far, and needs {counted(math.ceil(missing / DAY), 'more day')}"


def unfit_channels(survey: Survey, record: Record, clock: Clock) -> dict[str, str]:
    """Those that have a role, but that no waiting will make fit for it; each with the reason."""
    lasts = {name: int(totals["start"][-1]) for name, totals in survey.totals.items() if len(totals)}
    newest = max((lasts.get(name, EARLIEST) for name in record.having("response")), default=EARLIEST)
    unfit = {}
    for name, is_sound in record.sound.items():
        profile = survey.profiles[name]
        if name not in lasts:
            unfit[name] = "has no valid readings"
        elif not is_sound.any():
            fault = next(each for each in profile.faults if each.kind not in ("silent", "gap"))
            unfit[name] = fault_in_words(fault, survey.channels[name].unit, clock)
        elif profile.role == "response" and lasts[name] < newest - _longest_silence(profile):
            unfit[name] = f"has been silent since {clock.day(lasts[name])}"
    return unfit


def _longest_silence(profile: Profile) -> int:
    return LEAST_DAYS * patience(profile.known.interval)


def fault_in_words(fault: Fault, unit: str | None, clock: Clock) -> str:
    """The end of a sentence about its channel."""
    start, end = clock.minute(fault.start), clock.minute(fault.end)
    number = shown(fault.size)
    size = with_unit(number, unit)
    readings = counted(fault.count or 0, "reading")
    return {
        "silent": f"has been silent since {start}",
        "gap": f"was silent for {lasting(fault.end - fault.start)} from {start}, while others reported",
        "constant": f"reads {size} throughout",
        "stuck": f"was stuck at {size} from {start} to {end}",
        "impossible": f"read about {number}, which is no temperature, from {start} to {end}",
        "spikes": f"jumped by up to {size.lstrip('-')} and came back, in {readings} from {start} to {end}",
        "jump": f"jumped by {size} on {start}",
    }[fault.kind]


def likely_unit(survey: Survey, name: str) -> str | None:
    """The usual unit of the channel's quantity, if its readings are of a size that suits that."""
    meaning, totals = MEANINGS.get(survey.profiles[name].quantity or ""), survey.totals[name]
    if meaning is None or meaning.usual_unit is None or not len(totals):
        return None
    low, high = meaning.usual_sizes
    size = float(np.median(np.maximum(np.abs(totals["min"]), np.abs(totals["max"]))))
    return meaning.usual_unit if low <= size <= high else None
