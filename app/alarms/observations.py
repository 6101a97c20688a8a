"""What a look at the readings found, in the form that alarms are kept in step with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from app.alarms.schemas import AlarmKind, Severity, Why
from app.analysis.detection.episodes import Pattern
from app.reports.wording import with_unit

# A sensor has one alarm at a time for each. While it is `erratic`, its readings can still be judged.
Failure = Literal["silent", "faulty", "flipping", "erratic", "invalid"]


def sensor_subject(failure: Failure, channel: str) -> str:
    return f"sensor {failure} {channel}"


def failure_of(subject: str) -> str:
    """The `Failure` in a sensor alarm's subject."""
    return subject.split()[1]


@dataclass
class Observation:
    """One episode as it stands now. Times are in nanoseconds, and sizes in `unit`."""

    subject: str
    kind: AlarmKind
    channel: str | None
    summary: str
    started_at: int
    confirmed_at: int
    last_seen_at: int
    ended_at: int | None
    # The details of the window `confirmed_at`, which only a new alarm needs.
    explain: Callable[[], Why]
    severity: Severity = "warning"
    model: str | None = None
    version: int | None = None
    pattern: Pattern | None = None
    size: float | None = None
    peak_size: float | None = None
    tolerance: float | None = None
    unit: str | None = None


def amount(value: float, unit: str | None, form: str = "+") -> str:
    """To three digits, without an exponent, and with its unit."""
    digits = f"{float(f'{value:.3g}'):{form}.10f}".rstrip("0").rstrip(".")
    return with_unit(digits, unit)
