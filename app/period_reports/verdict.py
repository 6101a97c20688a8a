"""A report's first lines. What wasn't measured or judged is never called unchanged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.alarms.tables import Alarm
from app.analysis.training.report import Finding
from app.core.times import EARLIEST, to_datetime
from app.durations import SECOND
from app.models.tables import Version
from app.monitors.requests import resolved_range
from app.monitors.schemas import MonitorRequest
from app.period_reports.incidents import is_movement, outlasts
from app.period_reports.schemas import BridgeReport, Verdict
from app.reports.wording import Clock, counted, lasting, listed

_LEAST_JUDGED = 0.5
_NAMED_OUTAGES = 2


@dataclass(frozen=True)
class Cover:
    """How far a period was judged. Times are in nanoseconds."""

    start: int
    end: int
    # The end of the earliest training: nothing before it could raise an alarm.
    judged_from: int
    is_scored: bool
    last_reading: int
    unfit: list[str]
    weak: list[str]
    # The responses whose training took a step in this period for normal.
    learned_steps: list[str]

    @classmethod
    def of(
        cls,
        session: Session,
        live: Sequence[Version],
        period: tuple[int, int],
        spans: Mapping[str, tuple[int, int]],
        is_scored: bool,
    ) -> Self:
        ends, steps = [], []
        for version in live:
            earlier = select(Version.request).where(
                Version.model == version.model, Version.number <= version.number
            )
            ends += [resolved_range(MonitorRequest(**request))[1] for request in session.scalars(earlier)]
            findings = map(Finding.model_validate, version.results["findings"])
            first, last = map(to_datetime, period)
            steps += [each.channel for each in findings if each.kind == "step" and first <= each.start < last]
        fitness = [each for version in live for each in version.results["fitness"].items()]
        return cls(
            *period,
            judged_from=min(ends, default=EARLIEST),
            is_scored=is_scored,
            last_reading=max((end for _, end in spans.values()), default=EARLIEST),
            unfit=[name for name, own in fitness if own["verdict"] == "unfit"],
            weak=[name for name, own in fitness if own["verdict"] == "weak"],
            learned_steps=list(dict.fromkeys(steps)),
        )

    @property
    def judged_share(self) -> float:
        return max(self.end - max(self.judged_from, self.start), 0) / (self.end - self.start)


def give_verdict(report: BridgeReport, alarms: Sequence[Alarm], cover: Cover, clock: Clock) -> BridgeReport:
    moves = [alarm for alarm in alarms if is_movement(alarm)]
    verdict, headline = (
        ("changed", _changes(moves, cover, clock)) if moves else _without_changes(report, cover)
    )
    remarks = []
    if unanswered := sum(is_movement(each) and not each.done for each in report.incidents):
        remarks.append(f"No action is on record for {counted(unanswered, 'incident')} of movement.")
    if report.visits:
        devices = [visit.device for visit in report.visits]
        verb = "needs" if len(devices) == 1 else "need"
        remarks.append(f"{counted(len(devices), 'sensor')} {verb} a visit: {listed(devices)}.")
    remarks += _outages(report, cover, clock)
    if 0 < cover.judged_share < 1:
        remarks.append(
            f"Until {clock.brief(cover.judged_from)} the models were still learning, and judged nothing."
        )
    if unrung := [name for name in cover.learned_steps if all(alarm.channel != name for alarm in moves)]:
        remarks.append(f"Training found a step in {listed(unrung)}, and took the level after it for normal.")
    if 2 * len(cover.weak) > sum(each.is_watched for each in report.channels):
        remarks.append("Most of its models are weak, so a small change could go unnoticed.")
    if cover.unfit:
        remarks.append(f"Only a sudden or very large change would show in {listed(cover.unfit)}.")
    return report.model_copy(update={"verdict": verdict, "headline": headline, "remarks": remarks})


def _changes(moves: list[Alarm], cover: Cover, clock: Clock) -> str:
    new = {alarm.channel for alarm in moves if alarm.started_at >= cover.start}
    going_on = [alarm for alarm in moves if outlasts(alarm, cover.end)]
    standing, every = {alarm.channel for alarm in going_on}, {alarm.channel for alarm in moves}
    if not going_on:
        told = "changed" if new else "had changed earlier"
        return f"{counted(len(every), 'response')} {told}. No alarm stood at the period's end."
    since = clock.day(min(alarm.started_at for alarm in going_on))
    critical = "critically " if any(alarm.severity == "critical" for alarm in going_on) else ""
    if len(standing) == 1:
        sentences = [f"1 response has been {critical}away from normal since {since}."]
    else:
        worst = ", at least one critically" if critical else ""
        sentences = [f"{len(standing)} responses are away from normal{worst}; the first since {since}."]
    if passed := len(every - standing):
        sentences.append(f"{passed} more changed, with no alarm left at the period's end.")
    elif not new:
        sentences.append("Nothing else changed in this period.")
    return " ".join(sentences)


def _without_changes(report: BridgeReport, cover: Cover) -> tuple[Verdict, str]:
    watched = [each for each in report.channels if each.is_watched]
    if not any(each.lowest for each in watched or report.channels):
        return "unknown", "The bridge can't be judged: there are no readings for this period."
    if not watched:
        return "unknown", "The bridge can't be judged: no model or limit watches it."
    if not cover.is_scored:
        return "unknown", "The bridge can't be judged yet: its readings are still being looked at."
    if cover.judged_share < _LEAST_JUDGED:
        return (
            "unknown",
            "The bridge can't be judged: its models were still learning for most of this period.",
        )
    if cover.judged_share * report.availability < _LEAST_JUDGED:
        return "unknown", f"No change was found, but only {report.availability:.0%} of the readings came in."
    if {each.name for each in watched} <= set(cover.unfit):
        return "unknown", "No change was found, but the models are too poor for that to say much."
    read = sum(each.lowest is not None for each in watched)
    which = "the watched response" if len(watched) == 1 else f"any of the {len(watched)} watched responses"
    if read < len(watched):
        which = f"the {read} of {len(watched)} watched responses that reported"
    return "unchanged", f"No change was found in {which}."


def _outages(report: BridgeReport, cover: Cover, clock: Clock) -> list[str]:
    if not any(each.lowest for each in report.channels):
        return []
    longest = sorted(report.outages, key=lambda each: each.start - each.end)
    remarks = []
    for outage in sorted(longest[:_NAMED_OUTAGES], key=lambda each: each.start):
        length = lasting((outage.end - outage.start).total_seconds() * SECOND)
        told = f"No readings came in for {length}, from {clock.brief(outage.start)}"
        if outage.end < to_datetime(cover.end):
            remarks.append(f"{told} to {clock.brief(outage.end)}.")
        elif cover.last_reading > cover.end:
            remarks.append(f"{told} to the period's end. They have resumed since.")
        else:
            remarks.append(f"{told} on, and none have since. The logger or its link needs attention.")
    if others := len(longest[_NAMED_OUTAGES:]):
        remarks.append(f"There were {counted(others, 'shorter outage')} too.")
    return remarks
