"""The way in: a period's report as data, as a page and as a workbook."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from app.bridges.tables import Bridge
from app.core.database import now
from app.core.errors import Invalid
from app.models.loading import LoadedVersions
from app.period_reports.figures import Plotted, availability_strips, plot_responses
from app.period_reports.incidents import is_movement
from app.period_reports.periods import Asked, in_words
from app.period_reports.responses import Course, courses
from app.period_reports.review import Review, review_period
from app.period_reports.schemas import BridgeReport, PortfolioReport
from app.reports.rendering import render
from app.reports.wording import Clock, counted, listed

MOST_BRIDGES = 2_000
# Running models takes most of a report's time, so a portfolio's does that for its worst bridges only.
DETAILED_BRIDGES = 25
_VERDICTS = ("changed", "unknown", "unchanged")

NeedMemory = Callable[[int], None]


@dataclass(frozen=True)
class OfBridge:
    report: BridgeReport
    review: Review
    courses: dict[str, Course]

    def page(self) -> str:
        """It needs no other file, and runs no script."""
        return render(
            "bridge_period.html",
            report=self.report,
            plots=plot_responses(self.review, self.courses),
            strips=availability_strips(self.review),
            clock=Clock(self.report.timezone),
            today=now(),
        )


@dataclass(frozen=True)
class OfPortfolio:
    report: PortfolioReport
    # By bridge, for the responses that changed.
    plots: dict[str, list[Plotted]]

    def page(self) -> str:
        return render("portfolio_period.html", report=self.report, plots=self.plots, Clock=Clock, today=now())


def bridge_report(
    session: Session,
    bridge: Bridge,
    asked: Asked,
    versions: LoadedVersions,
    need_memory: NeedMemory = lambda _size: None,
) -> OfBridge:
    review = review_period(session, bridge, asked.resolve(bridge.timezone), need_memory)
    followed = courses(session, bridge, versions, (review.start, review.end), need_memory)
    # Of two models of one response, the first is shown.
    own = {each.standing.channel: each for each in reversed(list(followed))}
    standings = [own[each.name].standing for each in review.report.channels if each.name in own]
    return OfBridge(review.report.model_copy(update={"standings": standings}), review, own)


def portfolio_report(
    session: Session,
    which: ColumnElement[bool],
    asked: Asked,
    versions: LoadedVersions,
    need_memory: NeedMemory = lambda _size: None,
) -> OfPortfolio:
    """Each bridge's period is on its own clock."""
    period = in_words(*asked.resolve(None), Clock(asked.range.timezone or "UTC"))
    measured = select(Bridge).where(which, Bridge.is_measured, Bridge.in_service)
    bridges = {
        each.id: each for each in session.scalars(measured.order_by(Bridge.id).limit(MOST_BRIDGES + 1))
    }
    if len(bridges) > MOST_BRIDGES:
        raise Invalid(
            f"A report covers at most {MOST_BRIDGES:,} bridges with sensors. Name an `owner`, or some."
        )
    reviews = (
        review_period(session, each, asked.resolve(each.timezone), need_memory) for each in bridges.values()
    )
    reports, plots = sorted((review.report for review in reviews), key=_by_need), {}
    for rank, report in enumerate(reports[:DETAILED_BRIDGES]):
        detailed = bridge_report(session, bridges[report.bridge], asked, versions, need_memory)
        reports[rank] = detailed.report
        plots[report.bridge] = plot_responses(detailed.review, detailed.courses, only_changed=True)
    others = session.scalars(select(func.count()).select_from(Bridge).where(which)).one() - len(reports)
    headline, remarks = _sum_up(reports, others)
    periods = {report.period for report in reports}
    period = periods.pop() if len(periods) == 1 else period
    return OfPortfolio(
        PortfolioReport(period=period, headline=headline, remarks=remarks, bridges=reports), plots
    )


def _by_need(report: BridgeReport) -> tuple[int, bool, int, int]:
    moves = [each for each in report.incidents if is_movement(each)]
    is_critical = any(each.severity == "critical" for each in moves)
    return (
        _VERDICTS.index(report.verdict),
        not is_critical,
        -sum(each.goes_on for each in moves),
        -len(report.visits),
    )


def _sum_up(reports: Sequence[BridgeReport], others: int) -> tuple[str, list[str]]:
    changed, unknown, unchanged = (
        [each.name for each in reports if each.verdict == word] for word in _VERDICTS
    )
    total, remarks = counted(len(reports), "monitored bridge"), []
    away = [each.name for each in reports if any(is_movement(one) and one.goes_on for one in each.incidents)]
    passed = [name for name in changed if name not in away]
    if away:
        headline = f"{len(away)} of {total} ended the period away from normal: {listed(away, 6)}."
    elif changed:
        headline = f"{len(changed)} of {total} showed a change. No alarm stood at the period's end."
    elif unchanged:
        headline = f"No change was found on {len(unchanged)} of {total}."
    else:
        headline = "No bridge could be judged." if reports else "No bridge has readings."
    critical = [each.name for each in reports if not _by_need(each)[1]]
    if critical:
        remarks.append(f"A change is rated critical on {listed(critical, 6)}.")
    if away and passed:
        remarks.append(f"The changes on {listed(passed, 6)} left no alarm at the period's end.")
    if unknown:
        remarks.append(f"{counted(len(unknown), 'bridge')} could not be judged: {listed(unknown, 6)}.")
    if visits := [len(each.visits) for each in reports if each.visits]:
        remarks.append(
            f"A visit is needed to {counted(sum(visits), 'sensor')}, on {counted(len(visits), 'bridge')}."
        )
    if interrupted := [each for each in reports if each.outages]:
        share = sum(each.availability for each in reports) / len(reports)
        remarks.append(
            f"{share:.0%} of the readings came in. {counted(len(interrupted), 'bridge')} had an outage."
        )
    if len(reports) > DETAILED_BRIDGES:
        remarks.append(
            f"Offsets and plots are given for the first {DETAILED_BRIDGES}; each bridge has its own report."
        )
    if others:
        remarks.append(f"Not covered: {counted(others, 'bridge')} without sensors, or out of service.")
    return headline, remarks
