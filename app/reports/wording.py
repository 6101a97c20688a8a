"""Times, lengths of time and counts as a reader says them."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from app.bridges.tables import Bridge
from app.core.times import to_datetime
from app.durations import DAY, HOUR, MINUTE, SECOND
from app.formats.instants import parse_zone


@dataclass(frozen=True)
class Clock:
    """A bridge's own. An integer is nanoseconds since 1970."""

    zone: str

    @classmethod
    def of(cls, bridge: Bridge | None) -> Self:
        return cls((bridge and bridge.timezone) or "UTC")

    def local(self, time: int | datetime) -> datetime:
        instant = time if isinstance(time, datetime) else to_datetime(time)
        return instant.astimezone(parse_zone(self.zone))

    def day(self, time: int | datetime) -> str:
        local = self.local(time)
        return f"{local.day} {local:%B %Y}"

    def minute(self, time: int | datetime) -> str:
        local = self.local(time)
        return f"{local.day} {local:%b %Y, %H:%M}"

    def brief(self, time: int | datetime) -> str:
        local = self.local(time)
        return f"{local.day} {local:%b, %H:%M}"


def counted(number: int, thing: str, plural: str = "") -> str:
    return f"{number:,} {thing if number == 1 else plural or thing + 's'}"


def lasting(nanoseconds: float) -> str:
    """In the largest unit that fits twice, or exactly once."""
    for name, length in (("day", DAY), ("hour", HOUR), ("minute", MINUTE)):
        if nanoseconds >= 2 * length or nanoseconds == length:
            return counted(round(nanoseconds / length), name)
    return f"{nanoseconds / SECOND:.3g} s"


def listed(names: list[str], most: int = 4) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def to_a_share_of(value: float, scale: float, form: str = "") -> str:
    """With as many decimals as give `scale` three digits."""
    decimals = min(max(2 - math.floor(math.log10(scale or abs(value) or 1)), 0), 12)
    return f"{value:{form}z,.{decimals}f}"


def within(value: float | None, margin: float | None) -> str:
    """To the margin's two digits."""
    if value is None or margin is None:
        return "–"
    return f"{to_a_share_of(value, 10 * margin, '+')} ± {to_a_share_of(margin, 10 * margin)}"


def with_unit(number: str, unit: str | None) -> str:
    return f"{number}{unit or ''}" if unit in (None, "", "°") else f"{number} {unit}"
