"""What is known about a bridge's channels, beside their values."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np
from sqlalchemy import Select, bindparam, delete, func, select, update
from sqlalchemy.orm import Session

from app.core.bulk import Among
from app.core.errors import Invalid, TooLarge
from app.core.times import to_datetime
from app.durations import DAY
from app.formats import limits
from app.formats.errors import quoted
from app.readings.lineage import Lineage
from app.readings.schemas import ChannelOut, ChannelPatch
from app.readings.spans import channel_spans
from app.readings.store import Stored
from app.readings.tables import Bounds, Channel

ANY_VALUE = (-np.inf, np.inf)
_UNITS = select(Channel.name, Channel.sent_unit).where(Channel.bridge == bindparam("bridge"))
_FORGET = Among(delete(Channel), Channel.id)
_RANGES = (
    select(Channel.name, Channel.valid_range)
    .where(Channel.bridge == bindparam("bridge"))
    .order_by(Channel.id)
)
_DESCRIBED = Among(
    select(Channel.bridge, Channel.name, Channel.unit, Channel.tolerance)
    .add_columns(Channel.valid_range, Channel.warning, Channel.alarm)
    .where(Channel.is_described | Channel.unit.is_not(None))
    .order_by(Channel.id),
    Channel.bridge,
)


class Limited(NamedTuple):
    bridge: str
    name: str
    unit: str | None
    valid_range: Bounds | None
    warning: Bounds | None
    alarm: Bounds | None


def of_bridge(bridge: str) -> Select[Channel]:
    return select(Channel).where(Channel.bridge == bridge)


def all_channels(session: Session, bridge: str) -> dict[str, Channel]:
    rows = session.scalars(of_bridge(bridge).order_by(Channel.id))
    return {channel.name: channel for channel in rows}


def match(known: Iterable[str], wanted: Iterable[str], field: str) -> list[str]:
    """The channels that names or patterns such as T* stand for. An exact name wins over a pattern."""
    names, found = list(known), []
    for pattern in wanted:
        matching = [pattern] if pattern in names else [name for name in names if fnmatchcase(name, pattern)]
        if not matching:
            raise unknown_channel(pattern, names, field)
        found += matching
    return list(dict.fromkeys(found))


def unknown_channel(name: str, known: list[str], field: str) -> Invalid:
    if not known:
        return Invalid(
            f"`{field}`: there is no channel '{name}'. This bridge has no readings; upload some first."
        )
    alike = get_close_matches(name, known, n=5) or known[:20]
    listed = ", ".join(f"'{other}'" for other in alike)
    return Invalid(
        f"`{field}`: there is no channel '{name}'. Use one that this bridge has, such as {listed}."
    )


def valid_ranges(session: Session, bridge: str) -> dict[str, tuple[float, float]]:
    """The lowest and the highest valid value of each of the bridge's channels."""
    rows = session.connection().execute(_RANGES, {"bridge": bridge})
    return {name: valid_range(bounds) for name, bounds in rows}


def valid_range(bounds: Bounds | None) -> tuple[float, float]:
    """The low and the high limit, infinite where none is stated."""
    bounds = bounds or {}
    low, high = bounds.get("low"), bounds.get("high")
    return -np.inf if low is None else low, np.inf if high is None else high


@dataclass
class Descriptions:
    """What is stated of a bridge's channels. Each mapping holds only those that have such a thing."""

    units: dict[str, str] = field(default_factory=dict)
    tolerances: dict[str, float] = field(default_factory=dict)
    valid_ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    limited: list[Limited] = field(default_factory=list)


def descriptions(session: Session, bridges: Iterable[str]) -> defaultdict[str, Descriptions]:
    found = defaultdict[str, Descriptions](Descriptions)
    for bridge, name, unit, tolerance, valid, warning, alarm in _DESCRIBED.execute(session, bridges):
        own = found[bridge]
        if unit:
            own.units[name] = unit
        if tolerance:
            own.tolerances[name] = tolerance
        if valid:
            own.valid_ranges[name] = valid_range(valid)
        if valid or warning or alarm:
            own.limited.append(Limited(bridge, name, unit, valid, warning, alarm))
    return found


def tolerances(session: Session, bridge: str) -> dict[str, float]:
    """Those that an engineer has stated, by channel."""
    return descriptions(session, [bridge])[bridge].tolerances


def register(session: Session, bridge: str, units: Mapping[str, str | None]) -> None:
    """Add the channels that are new. The caller holds the bridge's lock."""
    known = check_room(session, bridge, units)
    for name, unit in units.items():
        if name not in known:
            session.add(Channel(bridge=bridge, name=name, unit=unit, sent_unit=unit))
        elif known[name] is None and unit:
            channel = update(Channel).filter_by(bridge=bridge, name=name)
            session.execute(channel.values(unit=func.coalesce(Channel.unit, unit), sent_unit=unit))


def check_room(session: Session, bridge: str, names: Iterable[str]) -> dict[str, str | None]:
    """Refuse new channels past the limit. Gives those that exist, with the units that their files gave."""
    known = dict(session.connection().execute(_UNITS, {"bridge": bridge}).all())
    new = [name for name in names if name not in known]
    if new and len(known) + len(new) > limits.BRIDGE_CHANNELS:
        raise TooLarge(
            f"A bridge can have {limits.BRIDGE_CHANNELS:,} channels. This one has {len(known):,}, and "
            f"{len(new):,} would be new, such as {quoted(new[0])}. Check that the names don't change from "
            "file to file, delete the datasets of unwanted channels, or use another bridge."
        )
    return known


def forget_empty(session: Session, bridge: str) -> None:
    # A formula keeps its channel and its sources, whose readings may come again.
    formulas = Lineage.of(session, bridge).formulas
    kept = set(channel_spans(session, bridge)).union(formulas, *formulas.values())
    plain = select(Channel.id, Channel.name).where(Channel.bridge == bridge, ~Channel.is_described)
    _FORGET.execute(session, [number for number, name in session.execute(plain) if name not in kept])


def patch(session: Session, bridge: str, patches: list[ChannelPatch]) -> list[Channel]:
    """In their order, so that a name can make an exception to a pattern before it."""
    known, changed = all_channels(session, bridge), {}
    for change in patches:
        fields = change.model_dump(exclude_unset=True, exclude={"name"})
        for name in [change.name] if change.name in known else match(known, [change.name], "name"):
            channel = changed[name] = known[name]
            for column, value in fields.items():
                setattr(channel, column, value)
            channel.is_described = True
            if "unit" in fields:
                channel.is_unit_stated = change.unit is not None
    return list(changed.values())


def describe(session: Session, bridge: str, channels: list[Channel]) -> list[ChannelOut]:
    names = [channel.name for channel in channels]
    spans = channel_spans(session, bridge)
    newest = max((end for _, end in spans.values()), default=0)
    everything = Stored.of(session, bridge, names, None, None)
    last_day = Stored.of(session, bridge, names, newest - DAY, None)
    described = []
    for channel in channels:
        out = ChannelOut.model_validate(channel)
        if channel.name in spans:
            start, end = spans[channel.name]
            out.count = everything.count(channel.name)[0]
            out.start = to_datetime(start)
            out.end = to_datetime(end - 1)
            totals = last_day.totals(channel.name, DAY)
            low, high = valid_range(channel.valid_range)
            if not len(totals):
                out.health = "silent"
            elif totals["min"].min() < low or totals["max"].max() > high:
                out.health = "out_of_range"
            elif totals["min"].min() == totals["max"].max() and totals["count"].sum() >= 12:
                out.health = "stuck"
            else:
                out.health = "ok"
        described.append(out)
    return described
