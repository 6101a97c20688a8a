"""A profile of each channel, from what is stated of it, its name, its unit and its readings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from app.analysis.core.grid import Grid
from app.analysis.profiling import behaviour, faults, vocabulary
from app.analysis.profiling.faults import Fault, FaultKind
from app.analysis.profiling.vocabulary import MEANINGS, Role
from app.analysis.sensors.guard import physical
from app.arrays import FloatArray

Basis = Literal["stated", "name", "unit", "behaviour", "unknown"]

_FROM_A_FREQUENCY = ("strain", "stress", "force", "pressure", "displacement", "crack width")


@dataclass(frozen=True)
class Known:
    """What is known of a channel before its readings are looked at."""

    name: str
    # The usual time between its readings, in nanoseconds; 0 with fewer than two.
    interval: int
    # What its unit measures, such as `length`.
    measures: str | None = None
    # As an engineer has stated them.
    quantity: str | None = None
    role: Role | None = None
    group: str | None = None
    # Of its formula, if it is derived.
    sources: Sequence[str] = ()


@dataclass
class Profile:
    known: Known
    quantity: str | None
    basis: Basis
    role: Role = "unused"
    # Why it has that role, as the end of a sentence that begins with its name.
    reason: str = ""
    group: str | None = None
    faults: list[Fault] = field(default_factory=list)
    is_natural_frequency: bool = False

    def has(self, *kinds: FaultKind) -> bool:
        return any(fault.kind in kinds for fault in self.faults)

    def leave_out(self, reason: str) -> None:
        if self.known.role is None:
            self.role, self.reason = "unused", reason


def profile_channels(grid: Grid, channels: list[Known]) -> dict[str, Profile]:
    """`grid` has a column for each channel."""
    profiles = {each.name: _identify(each, grid) for each in channels}
    unnamed = [name for name, each in profiles.items() if not each.quantity and not each.known.role]
    named = [name for name, each in profiles.items() if each.quantity == "temperature"]
    for name in behaviour.unnamed_thermometers(grid, unnamed, named):
        profiles[name].quantity, profiles[name].basis = "temperature", "behaviour"
    devices = Counter(map(vocabulary.device_of, profiles))
    for name, profile in profiles.items():
        _give_role(profile, grid.columns[name])
        device = vocabulary.device_of(name)
        profile.group = profile.known.group or (device if devices[device] > 1 else None)
    _find_faults(profiles, grid)
    _leave_out_repeats(profiles, grid)
    return profiles


def _identify(known: Known, grid: Grid) -> Profile:
    values = grid.columns[known.name]
    if known.quantity:
        meant = known.quantity.lower()
        return Profile(known, (meant in MEANINGS and meant) or _likeliest(meant) or meant, "stated")
    by_unit = vocabulary.quantity_of_unit(known.measures)
    named = vocabulary.quantities_named(known.name)
    if by_unit == "temperature" and "battery" not in named[:1]:
        return Profile(known, by_unit, "unit")
    for quantity in named:
        # `Temp_StrainGauge` may be either.
        is_doubtful = quantity == "temperature" and len(named) > 1
        if not is_doubtful or (not by_unit and behaviour.could_be_temperature(values)):
            return Profile(known, quantity, "name")
    if by_unit:
        return Profile(known, by_unit, "unit")
    symbol = vocabulary.quantity_of_symbol(known.name)
    checks = {
        "temperature": behaviour.could_be_temperature,
        "frequency": behaviour.could_be_natural_frequency,
    }
    if symbol and (symbol not in checks or checks[symbol](values)):
        return Profile(known, symbol, "name")
    shaped = behaviour.quantity_by_shape(values, grid.step, known.interval)
    return Profile(known, shaped, "behaviour" if shaped else "unknown")


def _likeliest(text: str) -> str | None:
    return next(iter(vocabulary.quantities_named(text)), None)


def _give_role(profile: Profile, values: FloatArray) -> None:
    known, quantity = profile.known, profile.quantity
    profile.is_natural_frequency = quantity == "frequency" and behaviour.could_be_natural_frequency(values)
    if known.role:
        profile.role, profile.reason = known.role, "has the role that was stated for it"
    elif vocabulary.is_spread(known.name) and profile.basis != "stated":
        if quantity in ("acceleration", None):
            profile.role, profile.reason = "traffic", "tells how strongly the bridge is shaken"
        else:
            profile.reason = "is the spread of other readings"
    elif quantity == "acceleration":
        profile.reason = "is an acceleration; a modal analysis turns those into frequencies to watch"
    elif quantity in MEANINGS:
        profile.role = MEANINGS[quantity].role
        verb = "behaves like" if profile.basis == "behaviour" else "is logged as"
        profile.reason = f"{verb} {MEANINGS[quantity].noun or quantity}"
        if profile.role == "unused":
            profile.reason += ", which is no response of the structure"
    elif behaviour.is_slow(values):
        profile.role, profile.reason = "response", "moves slowly, as a response of the structure does"
    else:
        profile.reason = "can't be told from noise, and its name says nothing; state its role to use it"


def _find_faults(profiles: dict[str, Profile], grid: Grid) -> None:
    any_read = np.logical_or.reduce([~np.isnan(column) for column in grid.columns.values()])
    thermometers = [name for name, each in profiles.items() if each.role == "temperature"]
    degrees = dict(zip(thermometers, physical(grid.matrix(thermometers)).T, strict=True))
    for name, profile in profiles.items():
        values = grid.columns[name]
        profile.faults += faults.absences(grid, name, profile.known.interval, any_read)
        if name in degrees:
            profile.faults += faults.impossible(grid, values, degrees[name])
        if profile.role in ("response", "temperature"):
            profile.faults += faults.misreadings(grid, degrees.get(name, values))


def _leave_out_repeats(profiles: dict[str, Profile], grid: Grid) -> None:
    """One movement should ring once, however many channels a logger makes of it."""

    def responses() -> dict[str, Profile]:
        return {name: each for name, each in profiles.items() if each.role == "response"}

    means = {vocabulary.without_statistic(name): name for name in profiles if not vocabulary.is_extreme(name)}
    worked_out = {
        vocabulary.device_of(name): name
        for name, each in responses().items()
        if each.quantity in _FROM_A_FREQUENCY
    }
    for name, profile in profiles.items():
        mean, device = means.get(vocabulary.without_statistic(name)), vocabulary.device_of(name)
        if vocabulary.is_extreme(name) and mean:
            profile.leave_out(f"holds the extremes of {mean}")
        elif profile.quantity == "frequency" and device and device in worked_out:
            profile.leave_out(f"is the raw signal from which {worked_out[device]} is worked out")

    for name, profile in profiles.items():
        if len(profile.known.sources) == 1 and profile.role != "unused":
            profiles[profile.known.sources[0]].leave_out(f"is the raw signal from which {name} is derived")

    def merit(name: str) -> tuple[bool, bool, int, int, int]:
        profile = profiles[name]
        jumps = sum(fault.kind == "jump" for fault in profile.faults)
        read = len(behaviour.known(grid.columns[name]))
        spread = round(np.log2(behaviour.spread_in_moves(grid.columns[name])))
        return profile.known.role is not None, bool(profile.known.sources), -jumps, -spread, read

    for pair in behaviour.copies({name: grid.columns[name] for name in responses()}):
        better, worse = sorted(pair, key=merit, reverse=True)
        if profiles[better].role == profiles[worse].role == "response":
            profiles[worse].leave_out(f"is a copy of {better}, but for its zero or its scale")
