"""Following one target's residual: which changes begin, how large they grow, and when they end.

Each decision uses only earlier readings and earlier episodes, so any split of the readings gives the same.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.analysis.detection.baseline import Baseline
from app.analysis.detection.episodes import Ending, Episode, Rule
from app.analysis.detection.moves import Move, flip_size
from app.analysis.detection.residual import LEVEL_DAYS, Residual
from app.analysis.detection.steps import RATE_DAYS, change_tests
from app.analysis.detection.trends import rate_per_day
from app.analysis.detection.wander import LEVEL_SIGMAS, RECENT_DAYS
from app.arrays import BoolArray, FloatArray
from app.durations import DAY

# A change is over when less than this share of it is left.
_LEFT_SHARE = 1 / 3
# Beside a far larger change, the model no longer knows the response well enough for small ones.
_FURTHER_SHARE = 0.1
_RIPE_SHARE = 0.8
_PEAK_GROWTH = 1.02

# Names the thermometer whose drift explains a change, if one does.
Blame = Callable[[Episode], str | None]


@dataclass(frozen=True)
class Subject:
    """One target, and what it is judged by."""

    name: str
    residual: Residual
    baseline: Baseline
    stated_tolerance: float | None = None
    blame: Blame = lambda _: None

    @property
    def tolerance(self) -> float:
        return self.stated_tolerance or self.residual.wander.tolerance


def follow_changes(subject: Subject, earlier: list[Episode], start: int, end: int) -> list[Episode]:
    """`earlier`, the target's episodes as of `start`, carried on to `end`; then the new ones."""
    follower = _Follower(subject, earlier, start)
    accepted = [time for time in subject.baseline.accepted_times if start <= time <= end]
    for time in accepted:
        follower.run(time)
        for episode in follower.ongoing:
            follower.end(episode, time, "accepted")
    follower.run(end)
    return follower.episodes


class _Follower:
    def __init__(self, subject: Subject, episodes: list[Episode], start: int) -> None:
        self.subject, self.episodes, self.residual = subject, episodes, subject.residual
        self.wander, self.times = subject.residual.wander, subject.residual.times
        self.first = self.at = int(self.times.searchsorted(start))
        # The residual includes accepted changes, so that accepting one is no step.
        self.zero = subject.baseline.accepted_at(self.times)
        positions = np.arange(self.first, len(self.times))
        tests = (
            change_tests(self.residual, positions, subject.stated_tolerance or 0) if len(positions) else []
        )
        # Popped from the end: the earliest first, and of those the one with the shortest windows.
        self.passed = sorted(
            (
                (self.first + int(position), sign, test)
                for test in tests
                for sign in (1, -1)
                for position in np.flatnonzero(test.shortfall(sign) < 0)
            ),
            key=lambda passed: (-passed[0], -passed[2].age),
        )

    @property
    def ongoing(self) -> list[Episode]:
        return [episode for episode in self.episodes if episode.ended_at is None]

    def run(self, until: int) -> None:
        """From one event to the next: an episode's end, a sudden change, or an offset."""
        last = int(self.times.searchsorted(until))
        while self.at < last:
            endings = [(*self._ending(episode), episode) for episode in self.ongoing]
            offset_at = self._first(self._is_offset())
            stop = min(offset_at, last, *(position for position, _, _ in endings))
            if self._take_sudden_change(stop):
                continue
            if stop == last:
                break
            self.at = stop
            due = [(ending, episode) for position, ending, episode in endings if position == stop]
            for ending, episode in due:
                self.end(episode, int(self.times[stop]), ending)
                self._renew_flip(episode, stop)
            if not due:
                self._open_offset(stop)
        self.at = max(self.at, last)
        for episode in self.ongoing:
            self._measure(episode, last)

    def _renew_flip(self, ended: Episode, position: int) -> None:
        """Fast flipping soon counts as the usual scatter, and then passes no test."""
        size = ended.first_size
        is_last = ended.rule == "flip" and all(each.rule != "flip" for each in self.ongoing)
        if is_last and flip_size(self.residual, self.subject.baseline, position, abs(size)):
            self._open("flip", ended.started_at, position, ended.reference, size, ended.sigmas)

    def _first(self, happens: BoolArray) -> int:
        rest = happens[self.at :]
        return self.at + int(rest.argmax()) if rest.any() else len(self.times)

    def _settled_since(self) -> int:
        """When the level last jumped. A window that reaches back past that sees the same jump again."""
        jumps = [each.started_at for each in self.episodes if each.rule != "offset"]
        returns = [each.last_seen_at for each in self.episodes if each.ending == "returned"]
        return max([*jumps, *returns], default=0)

    def _present_size(self, episode: Episode) -> FloatArray:
        """At each reading, by the last day's level unless the response is moving too fast for that."""
        residual, told = self.residual, episode.reference + episode.first_size
        is_after = residual.start_of(residual.day) >= episode.started_at
        level = np.where(is_after, residual.day_level, np.nan)
        latest = residual.outruns(np.where(is_after, level, told))
        level = np.where(np.isnan(latest), level, latest)
        return np.where(self.times > episode.confirmed_at, level - episode.reference, np.nan)

    def _ending(self, episode: Episode) -> tuple[int, Ending]:
        if episode.rule == "flip":
            return self._first(self.times >= episode.confirmed_at + RECENT_DAYS * self.wander.day), "faded"
        level, sign = self.residual.level, episode.sign
        left = sign * (level - episode.reference)
        is_old = self.residual.start_of(LEVEL_DAYS * self.residual.day) >= episode.started_at
        is_old &= self.times > episode.confirmed_at
        returned = self._first(is_old & (left < _LEFT_SHARE * abs(episode.first_size)))
        # Once the level could have wandered as far by itself, the change is only a part of the offset.
        age = np.maximum(self.times - episode.confirmed_at, 0)
        is_tolerated = sign * (level - self.zero) < self.subject.tolerance / 2
        faded = self._first(is_old & is_tolerated & (left < self.wander.level_limit(age)))
        return (returned, "returned") if returned <= faded else (faded, "faded")

    def end(self, episode: Episode, time: int, ending: Ending) -> None:
        self._measure(episode, int(self.times.searchsorted(time)))
        episode.ended_at, episode.ending = time, ending

    def _measure(self, episode: Episode, last: int) -> None:
        """Bring its size and peaks up to the reading before `last`."""
        if last and self.times[last - 1] >= episode.confirmed_at:
            episode.last_seen_at = int(self.times[last - 1])
        if episode.rule == "flip":
            return
        sizes = self._present_size(episode)[:last]
        known = np.flatnonzero(~np.isnan(sizes))
        if len(known):
            episode.size = float(sizes[known[-1]])
        elif last and episode.last_seen_at == self.times[last - 1] and len(episode.peaks) == 1:
            episode.size = episode.first_size
        known = known[known >= self.first]
        # On a fixed ladder, so that few peaks are kept, and the same ones however the readings arrive.
        growth = np.append(episode.peaks[-1][1], sizes[known]) / episode.first_size
        rungs = np.maximum.accumulate(np.floor(np.log(np.maximum(growth, 1)) / np.log(_PEAK_GROWTH)))
        higher = known[np.diff(rungs) > 0]
        episode.peaks += [(int(self.times[position]), float(sizes[position])) for position in higher]

    def _is_offset(self) -> BoolArray:
        standing, tolerance = self.residual.standing, self.subject.tolerance
        least = np.maximum(tolerance, LEVEL_SIGMAS * standing.sigma)
        is_beyond = np.zeros(len(least), bool)
        for sign in (1, -1):
            is_news = sign * (standing.level - self.zero) > least
            for each in self.ongoing:
                if each.sign == sign and each.rule != "flip":
                    # An offset rings again when it has doubled, and a step once it is clearly further.
                    share = 1 if each.rule == "offset" else _FURTHER_SHARE
                    room = max(share * abs(each.first_size), tolerance)
                    is_news &= sign * (standing.level - each.reference - each.first_size) > room
            is_beyond |= is_news
        return is_beyond & (standing.since >= self._settled_since())

    def _open_offset(self, position: int) -> None:
        time, zero, standing = int(self.times[position]), float(self.zero[position]), self.residual.standing
        size = float(standing.level[position]) - zero
        sigmas = abs(size) / float(standing.sigma[position])
        if apart := flip_size(self.residual, self.subject.baseline, position, abs(size)):
            self._open("flip", time, position, zero, np.copysign(apart, size), sigmas)
            return
        age = int(self.subject.baseline.age_at(self.times[position : position + 1])[0])
        since = max([time - age, *(each.confirmed_at for each in self.episodes)])
        rate, _ = rate_per_day(self.residual, position)
        # At its present rate, the offset would have taken this long.
        took = size / rate * DAY if rate and size * rate > 0 else np.inf
        started = time - int(min(took, time - since)) // self.wander.step * self.wander.step
        self._open("offset", started, position, zero, size, sigmas)

    def _take_sudden_change(self, stop: int) -> bool:
        """Acts on the first passed test before `stop` that is news."""
        settled = self._settled_since()
        while self.passed and self.passed[-1][0] < stop:
            position, sign, test = self.passed.pop()
            if self.residual.read_at[position - 2 * test.age + 1] < settled:
                continue
            own = position - self.first
            move = Move.locate(self.residual, position, test.age, float(test.before[own]))
            # A step passes as soon as it fills half of the window, and is measured better once it fills it.
            is_ripe = not move.is_step or position + 1 - move.onset >= _RIPE_SHARE * test.age
            if is_ripe and sign * move.size > 0 and self._act_on(move, float(test.significance(sign)[own])):
                self.at = position
                return True
        return False

    def _act_on(self, move: Move, sigmas: float) -> bool:
        """End what it undoes, and open an episode if it is more than that. Says whether it did either."""
        undone = [
            each
            for each in self.ongoing
            if each.rule != "flip"
            and each.sign * move.size < 0
            and each.sign * (move.after - each.reference) < _LEFT_SHARE * abs(each.first_size)
        ]
        is_return = bool(undone) and (move.after - undone[0].reference) / move.size < _LEFT_SHARE
        for episode in undone:
            self.end(episode, int(self.times[move.position]), "returned" if is_return else "overtaken")
            episode.size = (move.after if is_return else move.before) - episode.reference
            episode.last_seen_at = max(move.started_at - self.wander.step, episode.confirmed_at)
        if is_return or not self._is_news(move):
            return bool(undone)
        reference = move.level_before(1, self._settled_since())
        step_at = move.onset if move.is_step else None
        apart = flip_size(self.residual, self.subject.baseline, move.position, abs(move.size), step_at)
        if not apart and not move.is_steady:
            return bool(undone)
        rule: Rule = "step" if move.is_step else "rate"
        size = move.size
        if apart:
            rule, size = "flip", np.copysign(apart, size)
        self._open(rule, move.started_at, move.position, reference, size, sigmas)
        return True

    def _is_news(self, move: Move) -> bool:
        largest = max((abs(each.first_size) for each in self.ongoing), default=0)
        if abs(move.size) < min(_FURTHER_SHARE * largest, self.subject.tolerance):
            return False
        # The end of something that was too brief to ring.
        if (move.after - move.level_before(LEVEL_DAYS, self._settled_since())) / move.size < _LEFT_SHARE:
            return False
        # A movement that merely goes on has been told of, and rings again as an offset.
        lately = self.times[move.position] - 2 * RATE_DAYS * self.wander.day
        told = [each for each in self.ongoing if each.rule == "rate" and each.confirmed_at > lately]
        return move.is_step or not any(0 < move.size / each.first_size < 2 for each in told)

    def _open(
        self, rule: Rule, started: int, position: int, reference: float, size: float, sigmas: float
    ) -> None:
        time, name = int(self.times[position]), self.subject.name
        episode = Episode(
            channel=name,
            rule=rule,
            started_at=started,
            confirmed_at=time,
            last_seen_at=time,
            reference=reference,
            first_size=size,
            sigmas=sigmas,
            tolerance=self.subject.tolerance,
            size=size,
            peaks=[(time, size)],
        )
        if episode.is_structural:
            episode.blamed = self.subject.blame(episode)
        self.episodes.append(episode)
