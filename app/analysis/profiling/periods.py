"""Which responses are learned together, from which inputs, and over which period."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from app.analysis.core.grid import Grid, rows_in
from app.analysis.core.trailing import hold
from app.analysis.profiling.faults import patience
from app.analysis.profiling.profile import Profile
from app.analysis.training.roles import LEAST_HOURS, LEAST_ROWS
from app.arrays import BoolArray, IntArray
from app.durations import DAY, HOUR, MINUTE

# Detection takes a response's usual wander from two weeks.
LEAST_DAYS = 14
YEAR = 365 * DAY
_READ_SHARE = 0.7
_INPUT_SHARE = 0.8
_MOST_TARGETS, _MOST_INPUTS = 100, 60


@dataclass(frozen=True)
class Cohort:
    """Responses that share a model. Times are in nanoseconds."""

    targets: list[str]
    start: int
    end: int
    # No earlier end leaves enough to learn from; and the readings go on until `last`.
    earliest_end: int
    last: int


@dataclass
class Cohorts:
    ready: list[Cohort] = field(default_factory=list)
    # By response: for how much longer it must be read, at the least.
    waiting: dict[str, int] = field(default_factory=dict)


class Record:
    """The rows that can be learned from. `start` and `end` are those of a stated period."""

    def __init__(
        self, grid: Grid, profiles: Mapping[str, Profile], start: int | None = None, end: int | None = None
    ) -> None:
        self.grid, self.profiles, self.start, self.end = grid, profiles, start, end
        self.times = grid.times
        self.sound = {name: self._sound_rows(name) for name in profiles if profiles[name].role != "unused"}
        alive = [name for name in self.having("temperature") if not self._has_given_up(name)]
        # Without a thermometer that works, responses are learned from the clock and their other inputs.
        self.has_temperature = np.full(len(grid), not alive)
        for name in alive:
            self.has_temperature |= self._held(name)

    def having(self, role: str) -> list[str]:
        return [name for name, profile in self.profiles.items() if profile.role == role]

    def _sound_rows(self, name: str) -> BoolArray:
        is_sound = ~np.isnan(self.grid.columns[name])
        for fault in self.profiles[name].faults:
            within = slice(*self.times.searchsorted((fault.start, fault.end)))
            # A few wild readings may lie months apart.
            is_throughout = 2 * (fault.count or 0) > is_sound[within].sum()
            if fault.kind in ("constant", "stuck") or (fault.kind == "impossible" and is_throughout):
                is_sound[within] = False
        return is_sound

    def _spacing(self, name: str) -> int:
        return max(self.profiles[name].known.interval, self.grid.step, 10 * MINUTE)

    def _held(self, name: str) -> BoolArray:
        rows = max(rows_in(1, self.grid.step), self._spacing(name) // self.grid.step)
        return ~np.isnan(hold(np.where(self.sound[name], 0, np.nan), rows))

    def _has_given_up(self, name: str) -> bool:
        """Whether it read too little to learn from, and reads no more."""
        times = self.times[self.sound[name]]
        has_stopped = not len(times) or self.times[-1] - times[-1] > patience(self._spacing(name))
        return has_stopped and self.missing(name, times) > 0

    def _needs(self, name: str) -> tuple[int, int]:
        """How many readings, and over how long."""
        if self.end is not None:
            return LEAST_ROWS, LEAST_HOURS * HOUR
        length = LEAST_DAYS * DAY
        return max(LEAST_ROWS, int(_READ_SHARE * length / self._spacing(name))), length

    def missing(self, name: str, times: IntArray) -> int:
        """For how much longer a channel that was read at these times must be read; 0 if that is enough."""
        (readings, length), spacing = self._needs(name), self._spacing(name)
        span = int(times[-1] - times[0]) + spacing if len(times) else 0
        return max(length - span, (readings - len(times)) * spacing, 0)

    def usable(self, name: str, since: int) -> IntArray:
        """The times at which a response can be learned."""
        times = self.times[self.sound[name] & self.has_temperature]
        return times[times >= since]

    def cohorts(self, baselines: Mapping[str, int]) -> Cohorts:
        """`baselines` has the responses to learn, each with the time before which it is not to be."""
        found, usable = Cohorts(), {}
        for name, since in baselines.items():
            times = self.usable(name, since if self.start is None else self.start)
            if missing := self.missing(name, times if self.end is None else times[times < self.end]):
                found.waiting[name] = missing
            else:
                usable[name] = times
        while usable:
            cohort = self._first_cohort(usable)
            found.ready.append(cohort)
            usable = {name: times for name, times in usable.items() if name not in cohort.targets}
        return found

    def _first_cohort(self, usable: dict[str, IntArray]) -> Cohort:
        leader = min(usable, key=lambda name: usable[name][0])
        first = int(usable[leader][0])
        # The sensors of one installation come alive over some days, and are often set up again meanwhile.
        settled_by = first + max(LEAST_DAYS * DAY, int(usable[leader][-1] - first) // 12)
        alike = [name for name in usable if self._are_alike(name, leader) and usable[name][0] <= settled_by]
        begins = {name: int(usable[name][0]) for name in alike}
        for name in self.having("temperature"):
            begins[name] = int(self.times[self.sound[name].argmax()])

        def enough_from(start: int) -> dict[str, IntArray]:
            within = {name: usable[name][usable[name] >= start] for name in alike}
            if self.end is not None:
                within = {name: times[times < self.end] for name, times in within.items()}
            return {name: times for name, times in within.items() if not self.missing(name, times)}

        starts = sorted({first, *(time for time in begins.values() if first < time <= settled_by)})
        if self.start is not None:
            starts = [first]
        # The latest start that leaves all of them enough.
        start = max(starts, key=lambda each: (len(enough_from(each)), each))
        members = dict(list(enough_from(start).items())[:_MOST_TARGETS])
        last = max(int(times[-1]) for times in members.values()) + self.grid.step
        if self.end is not None:
            return Cohort(list(members), start, self.end, self.end, last)
        earliest_end = max(self._enough_by(name, times) for name, times in members.items())
        # The first third is learned, so that most of the record is judged; but a whole year, if there is one.
        length = max((last - start) // 3, YEAR if last - start >= YEAR + 30 * DAY else 0)
        return Cohort(list(members), start, max(start + length, earliest_end), earliest_end, last)

    def _enough_by(self, name: str, times: IntArray) -> int:
        (readings, length), spacing = self._needs(name), self._spacing(name)
        # Training's own windows may cut off the first reading or the last.
        row = max(readings + 1, int(times.searchsorted(times[0] + length - spacing)))
        return int(times[min(row, len(times) - 1)]) + self.grid.step

    def _are_alike(self, one: str, other: str) -> bool:
        """A model has one kind and one interval, which is at most a day."""
        if self.profiles[one].is_natural_frequency != self.profiles[other].is_natural_frequency:
            return False
        shorter, longer = sorted(min(self._spacing(name), DAY) for name in (one, other))
        return longer <= 2 * shorter

    def inputs(self, role: str, targets: list[str], start: int, end: int) -> list[str]:
        """Those of a role that worked for most of the time in which the targets were read."""
        is_read = np.logical_or.reduce([self.sound[name] for name in targets]) & self.has_temperature
        rows = np.flatnonzero(is_read & (self.times >= start) & (self.times < end))
        shares = {name: self._held(name)[rows].mean() if len(rows) else 0 for name in self.having(role)}
        best = max(shares.values(), default=0)
        least = _INPUT_SHARE * (best if role == "temperature" else 1)
        sound = [name for name, share in shares.items() if share >= least and share]
        # Of very many, the stated ones and then an even choice.
        stated = [name for name in sound if self.profiles[name].known.role]
        chosen = set(stated[:_MOST_INPUTS]) | set(sound[:: len(sound) // (_MOST_INPUTS + 1) + 1])
        return [name for name in sound if name in chosen]
