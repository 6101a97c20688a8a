"""From readings to a monitoring model that knows how good it is.

The final period is held back from a first fit, and gives the metrics. The stored model is fitted afterwards.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from app.analysis.control.calendar import Week
from app.analysis.control.contract import Fit
from app.analysis.core.artifacts import Fitted
from app.analysis.core.errors import UnusableData
from app.analysis.core.grid import Grid
from app.analysis.core.methods import methods_to_try
from app.analysis.core.metrics import errors
from app.analysis.core.progress import Progress, part_of
from app.analysis.detection.monitor import Assessment, Monitor
from app.analysis.detection.verdict import Verdict, judge
from app.analysis.detection.wander import Uncertainty
from app.analysis.training.fitness import Fitness, are_all_unfit, is_sound
from app.analysis.training.limits import FinalRows, Learned, input_errors, set_limits
from app.analysis.training.options import Options
from app.analysis.training.period import Period, Target
from app.analysis.training.quantities import Quantity
from app.analysis.training.report import Compared, Detection, Finding, Metrics, TargetReport
from app.analysis.training.roles import Roles, final_periods
from app.arrays import FloatArray, IntArray

_HELD_OUT_COLUMNS = ("measured", "control", "half_width")


@dataclass(frozen=True)
class Plan:
    quantity: Quantity
    roles: Roles
    method: str = "auto"
    options: Options = field(default_factory=Options)
    seed: int = 0
    refit: bool = True
    # Of the bridge's own clock.
    zone: str = "UTC"


class HeldOut(Fitted):
    """The final period as the first fit saw it, by target."""

    times: IntArray
    measured: dict[str, FloatArray]
    control: dict[str, FloatArray]
    half_width: dict[str, FloatArray]


@dataclass(frozen=True)
class Trained:
    monitor: Monitor
    reports: dict[str, TargetReport]
    findings: list[Finding]
    held_out: HeldOut


@dataclass(frozen=True)
class _Trial:
    """A method fitted to the early period."""

    method: str
    at_random: bool
    learned: Learned
    seconds: float


@dataclass(frozen=True)
class _Tested:
    """What the final period showed of a target's first fit, and what its refit builds on."""

    metrics: Metrics
    comparison: list[Compared]
    fit: Fit
    healthy: FloatArray
    final: FinalRows
    # For `HeldOut`, from the final period's first row on.
    columns: dict[str, FloatArray]


@dataclass(frozen=True)
class _Result:
    learned: Learned
    findings: list[Finding]


def check_plan(plan: Plan) -> None:
    """Refuse an unknown method, and an ablation that no chosen method has."""
    entries = _entries(plan)
    if plan.options.ablation and not any(at_random for _, at_random in entries):
        raise UnusableData(
            "`ablation` needs one of the paper's methods. Name one in `method`, or add `compare`."
        )
    for method, _ in entries:
        if plan.quantity.methods[method].needs_thermometer and not plan.roles.temperatures:
            raise UnusableData(f"`{method}` needs a thermometer. Name one in `temperatures`, or use `auto`.")


def train(grid: Grid, plan: Plan, progress: Progress = lambda *_: None) -> Trained:
    """Learn every target from a grid that holds all the channels in `plan.roles`."""
    check_plan(plan)
    periods = final_periods(grid, plan.roles, plan.options.test_share, plan.refit)
    training = _Training(grid, plan, min(periods), progress)
    for cut, names in periods.items():
        training.test(cut, names)
    if plan.refit:
        training.refit()
    return training.trained()


class _Training:
    def __init__(self, grid: Grid, plan: Plan, first_cut: int, progress: Progress) -> None:
        self.grid, self.plan, self.first_cut = grid, plan, first_cut
        self.roles = plan.roles.usable_in(grid[:first_cut])
        self.week = Week.of(plan.zone, grid.step, grid.start, grid.time(len(grid)))
        self.progress, self.done = progress, 0.05
        self.tested: dict[str, _Tested] = {}
        # Of the latest fits. The monitor has no targets yet.
        self.results: dict[str, _Result] = {}
        self.monitor: Monitor
        self.input_findings: list[Finding] = []

    def test(self, cut: int, names: list[str]) -> None:
        """Fit these targets to the rows before `cut`, and score them on the rest."""
        trials, healthy = self._first_fits(cut, names)
        monitor = self._monitor_of(names)
        # Only the rows that the final period depends on.
        first = max(cut - monitor.reach, 0)
        grid, start = self.grid[first:], cut - first
        verdict = judge(monitor, grid, grid.time(start))
        for name in names:
            outcome, (own, *rivals) = verdict.assessed[name], trials[name]
            if not outcome.is_judged[start:].any():
                raise UnusableData(
                    f"No row of '{name}' in the final period has inputs to test on. Set an earlier `end`.",
                    name,
                )
            outcomes = [outcome, *(each.learned.model.assess(grid, verdict.inputs, start) for each in rivals)]
            uncertainty = Uncertainty(outcome.uncertainty.sigma[start:], outcome.uncertainty.excess[start:])
            self.tested[name] = _Tested(
                _metrics(verdict, name, start),
                _comparison(self.plan, trials[name], outcomes, start),
                own.learned.fit,
                healthy[name],
                FinalRows(cut, outcome.residual[start:], uncertainty),
                {part: getattr(outcome, part)[start:] for part in _HELD_OUT_COLUMNS},
            )

    def _first_fits(
        self, cut: int, names: list[str]
    ) -> tuple[dict[str, list[_Trial]], dict[str, FloatArray]]:
        period, entries = self._period(cut), _entries(self.plan)
        trials: dict[str, list[_Trial]] = {name: [] for name in names}
        healthy = {}
        for targets in period.targets(names, self.plan.seed):
            for method, at_random in entries:
                started = time.perf_counter()
                learned = list(self._learn(period, targets, method, at_random, 0.75 / len(entries)))
                seconds = (time.perf_counter() - started) / len(targets)
                for target, each in zip(targets, learned, strict=True):
                    trials[target.name].append(_Trial(method, at_random, each, seconds))
            for target in targets:
                healthy[target.name] = target.problem.target
                self._keep(target, trials[target.name][0].learned)
        return trials, healthy

    def refit(self) -> None:
        period = self._period(len(self.grid))
        healthy = {name: tested.healthy for name, tested in self.tested.items()}
        for targets in period.targets(self.roles.targets, self.plan.seed, healthy):
            for target, learned in zip(
                targets, self._learn(period, targets, self.plan.method, False, 0.18), strict=True
            ):
                self._keep(target, learned)

    def _period(self, end: int) -> Period:
        self.progress(self.done, "checking the inputs")
        grid, quantity = self.grid[:end], self.plan.quantity
        period = Period(grid, self.roles, quantity, self.week)
        self.input_findings = period.input_findings(self.plan.roles)
        self.monitor = Monitor(
            step=grid.step,
            trained_from=grid.start,
            trained_until=grid.time(end),
            inputs=self.roles.inputs,
            guard=period.guard,
            targets=[],
            is_group=quantity.is_judged_as_group,
        )
        return period

    def _learn(
        self, period: Period, targets: list[Target], method: str, at_random: bool, share: float
    ) -> Iterator[Learned]:
        """`share` is of all the work, were these all the targets. One that has been tested is refitted."""
        plan, share, fits = self.plan, share / len(self.roles.targets), []
        for target in targets:
            tested = self.tested.get(target.name)
            stage = f"{target.name}: {'with the final period' if tested else method}, "
            report = part_of(self.progress, self.done, share, stage)
            is_weak = tested is not None and not is_sound(tested.metrics)
            problem = replace(target.problem, progress=report, random_features=at_random, is_weak=is_weak)
            fits.append(plan.quantity.methods[method](problem, plan.options, tested.fit if tested else None))
            self.done += share
        self.progress(self.done, "setting limits")
        for target, fit, input_error in zip(targets, fits, input_errors(period, fits), strict=True):
            tested = self.tested.get(target.name)
            final, is_stored = tested.final if tested else None, bool(tested) or not plan.refit
            yield set_limits(period, target, fit, input_error, plan.options, final, is_stored)

    def _keep(self, target: Target, learned: Learned) -> None:
        self.results[target.name] = _Result(learned, target.findings(self.grid, learned.model.baseline))

    def _monitor_of(self, names: list[str]) -> Monitor:
        return self.monitor.model_copy(
            update={"targets": [self.results[name].learned.model for name in names]}
        )

    def trained(self) -> Trained:
        names, reports = self.roles.targets, {}
        for name in names:
            learned, tested = self.results[name].learned, self.tested[name]
            details = learned.fit.details
            reports[name] = TargetReport(
                **dict(details) | {"notes": [*details.notes, *_hidden_by(self.roles.neighbours, name)]},
                detection=Detection.of(learned.model, learned.residual),
                metrics=tested.metrics,
                fitness=Fitness.of(learned.model, tested.metrics),
                comparison=tested.comparison,
            )

        def from_first_cut(name: str, part: str) -> FloatArray:
            tested = self.tested[name]
            return np.append(np.full(tested.final.cut - self.first_cut, np.nan), tested.columns[part])

        kept = {part: {name: from_first_cut(name, part) for name in names} for part in _HELD_OUT_COLUMNS}
        is_unfit = are_all_unfit(report.fitness for report in reports.values())
        monitor = self._monitor_of(names).model_copy(update={"is_unfit": is_unfit})
        findings = [finding for name in names for finding in self.results[name].findings]
        held_out = HeldOut(times=self.grid.times[self.first_cut :], **kept)
        return Trained(monitor, reports, findings + self.input_findings, held_out)


def _hidden_by(neighbours: list[str], name: str) -> list[str]:
    note = (
        f"It is explained by {', '.join(neighbours)}. A change that moves them and {name} together, such as "
        f"a whole pier's settling, is hidden. A change in one of them alone rings as a change in {name}."
    )
    return [note] if neighbours else []


def _entries(plan: Plan) -> list[tuple[str, bool]]:
    """The methods to try, and whether on random components. The first is the one to store."""
    methods = plan.quantity.methods
    names = methods_to_try(plan.method, plan.options.compare, plan.options.recipe, methods)
    ablated = [name for name in names if methods[name].has_ablation] if plan.options.ablation else []
    return [(name, False) for name in names] + [(name, True) for name in ablated]


def _metrics(verdict: Verdict, name: str, cut: int) -> Metrics:
    grid, outcome = verdict.grid, verdict.assessed[name]
    judged = cut + np.flatnonzero(outcome.is_judged[cut:])
    return Metrics(
        **dict(errors(outcome.measured[judged], outcome.control[judged])),
        start=grid.time(cut),
        end=grid.time(judged[-1] + 1),
        flagged_share=verdict.flags(name).either[judged].mean(),
    )


def _comparison(plan: Plan, trials: list[_Trial], outcomes: list[Assessment], cut: int) -> list[Compared]:
    if len(trials) == 1:
        return []
    shared = cut + np.flatnonzero(np.all([outcome.is_judged[cut:] for outcome in outcomes], axis=0))
    if not len(shared):
        raise UnusableData(
            "The methods have no row of the final period in common. Compare fewer, or shorten `window`."
        )
    return [
        Compared(
            method=trial.method,
            recipe=plan.quantity.methods[trial.method].recipe(plan.options),
            features="random" if trial.at_random else "selected",
            seconds=round(trial.seconds, 2),
            **dict(errors(outcome.measured[shared], outcome.control[shared])),
        )
        for trial, outcome in zip(trials, outcomes, strict=True)
    ]
