"""What the limits that an engineer has stated make of a channel's raw readings."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from app.alarms.observations import Observation, amount, sensor_subject
from app.alarms.schemas import AlarmKind, Why
from app.alarms.tables import Alarm
from app.core.times import EARLIEST
from app.readings.channels import ANY_VALUE, Limited, valid_range
from app.readings.store import Stored
from app.readings.windows import SUMMARY_STEP, Totals

# An episode ends after this many windows whose readings are all inside.
_QUIET_WINDOWS = 6
Bounds = tuple[float, float]


@dataclass(frozen=True)
class LimitCheck:
    """One channel against its `warning` and `alarm` limits, or against its valid range."""

    channel: Limited
    kind: AlarmKind
    subject: str
    # By name, the most serious first.
    levels: dict[str, Bounds]
    # Readings outside this are the sensor's fault, and cross no other limit.
    valid: Bounds = ANY_VALUE

    def restart(self, session: Session, changed: int) -> int:
        """From where to look again after a change: the start of the episode that it falls in, if any."""
        alive = or_(Alarm.ended_at.is_(None), Alarm.ended_at >= changed)
        own = (Alarm.bridge == self.channel.bridge, Alarm.subject == self.subject, ~Alarm.is_withdrawn)
        started = session.scalar(select(func.min(Alarm.started_at)).where(*own, alive))
        return (
            max(min(changed, changed if started is None else started), EARLIEST)
            // SUMMARY_STEP
            * SUMMARY_STEP
        )

    def observe(self, session: Session, start: int, end: int, clock: int) -> Iterator[Observation]:
        """A window that has not ended by `clock` can begin an episode, but not help to end one."""
        name = self.channel.name
        stored = Stored.of(session, self.channel.bridge, [name], start, end)
        totals = stored.totals(name, SUMMARY_STEP, *self.valid)
        beyond = {level: _beyond(totals, bounds) for level, bounds in self.levels.items()}
        crossed = np.flatnonzero(np.any([each != 0 for each in beyond.values()], axis=0))
        finished = int(totals["start"].searchsorted(clock - SUMMARY_STEP, "right"))
        is_over = (np.diff(crossed) > _QUIET_WINDOWS) & (crossed[:-1] + _QUIET_WINDOWS < finished)
        for run in np.split(crossed, np.flatnonzero(is_over) + 1) if len(crossed) else ():
            quiet = run[-1] + _QUIET_WINDOWS
            ended_at = int(totals["start"][quiet]) if quiet < finished else None
            last = min(quiet, len(totals) - 1)
            rows = slice(run[0], last + 1)
            own = {level: each[rows] for level, each in beyond.items()}
            yield self._observation(totals[rows], own, int(totals["start"][run[-1]]), ended_at)

    def _observation(
        self, totals: Totals, beyond: dict[str, np.ndarray], last_seen_at: int, ended_at: int | None
    ) -> Observation:
        name, unit = self.channel.name, self.channel.unit

        def crossing(level: str, row: int) -> tuple[float, float, str]:
            is_low = beyond[level][row] < 0
            measured, limit = float(totals["min" if is_low else "max"][row]), self.levels[level][not is_low]
            side, words = "below" if is_low else "above", level.replace("_", " ")
            reading = f"{measured:.6g} {unit or ''}".strip()
            return measured, limit, f"{name} read {reading}, {side} its {words} limit of {limit:.6g}."

        first, worst = (
            next(level for level, each in beyond.items() if each[rows].any())
            for rows in (slice(1), slice(None))
        )
        sizes, peak = beyond[worst], int(np.abs(beyond[worst]).argmax())
        size, peak_size = float(sizes[-1]), float(sizes[peak])
        summary = f"{crossing(worst, peak)[2]} That is its peak, {amount(peak_size, unit)} beyond; "
        summary += f"it is now {amount(size, unit)} beyond." if size else "it is now back inside."
        measured, limit, _ = crossing(first, 0)
        return Observation(
            subject=self.subject,
            kind=self.kind,
            channel=name,
            summary=summary,
            started_at=int(totals["start"][0]),
            confirmed_at=int(totals["start"][0]),
            last_seen_at=last_seen_at,
            ended_at=ended_at,
            explain=lambda: Why(summary=summary, rule=first, measured=measured, limit=limit),
            severity="critical" if worst == "alarm" else "warning",
            pattern="excursion",
            size=size,
            peak_size=peak_size,
            unit=unit,
        )


def _beyond(totals: Totals, bounds: Bounds) -> np.ndarray:
    """How far each window's readings go past the bounds: negative below, positive above, else zero."""
    below, above = np.minimum(totals["min"] - bounds[0], 0), np.maximum(totals["max"] - bounds[1], 0)
    return np.where(above >= -below, above, below)


def limit_checks(channel: Limited) -> Iterator[LimitCheck]:
    valid = valid_range(channel.valid_range)
    if channel.warning or channel.alarm:
        levels = {"alarm": valid_range(channel.alarm), "warning": valid_range(channel.warning)}
        yield LimitCheck(channel, "threshold", f"threshold {channel.name}", levels, valid)
    if channel.valid_range:
        yield LimitCheck(channel, "sensor", sensor_subject("invalid", channel.name), {"valid_range": valid})
