"""A stretch of readings made fit to learn from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from app.analysis.control.calendar import Week
from app.analysis.control.contract import Problem
from app.analysis.control.design import Design, Drivers
from app.analysis.core.errors import UnusableData
from app.analysis.core.grid import Grid, rows_in
from app.analysis.core.trailing import trailing_sum
from app.analysis.detection.baseline import Baseline
from app.analysis.sensors.guard import Fault, InputGuard, longest_natural_run, stuck_runs
from app.analysis.training.history import examine
from app.analysis.training.level_free import LevelFreeFit
from app.analysis.training.quantities import Quantity
from app.analysis.training.report import Finding
from app.analysis.training.roles import LEAST_ROWS, Roles
from app.arrays import BoolArray, FloatArray, IntArray, whole_rows

# Targets share a design if each has this share of its rows. The rest are estimated, for fitting only.
_SHARED_ROWS = 0.95


@dataclass(frozen=True)
class Target:
    """One response, ready to be learned."""

    name: str
    problem: Problem
    baseline: Baseline
    stuck: BoolArray
    spikes: BoolArray

    def findings(self, grid: Grid, baseline: Baseline) -> list[Finding]:
        """`baseline` is its model's, which may have gained a creep."""
        steps = zip(baseline.step_times, baseline.step_sizes, strict=True)
        found = [Finding.of(self.name, "step", time, time, size=size) for time, size in steps]
        if baseline.trend:
            found.append(Finding.of(self.name, "trend", baseline.start, baseline.end, size=baseline.trend))
        found += Finding.of_rows(grid, self.name, "spikes", self.spikes)
        return found + Finding.of_rows(grid, self.name, "stuck", self.stuck)


class Period:
    def __init__(self, grid: Grid, roles: Roles, quantity: Quantity, week: Week) -> None:
        """Every input in `roles` must be usable in the grid."""
        self.grid, self.roles, self.quantity = grid, roles, quantity
        raw, thermometers = grid.matrix(roles.inputs), len(roles.temperatures)
        self.guard = InputGuard.fit(raw, thermometers, grid.step)
        self.inputs = self.guard.clean(raw)
        self.drivers = Drivers(
            self.inputs.values,
            roles.inputs,
            thermometers,
            len(roles.traffic),
            grid.times,
            week,
            quantity.bends,
        )
        self.has_inputs = whole_rows(self.inputs.values)
        _require(self.has_inputs, "the thermometers" if thermometers else "the inputs")

    def targets(
        self, names: list[str], seed: int, earlier: Mapping[str, FloatArray] | None = None
    ) -> Iterator[list[Target]]:
        """In groups that share a design. Each group's memory is free once the caller lets go of it.

        `earlier` has each target as an earlier fit learned it. It is put on that level, to be built upon.
        """
        stuck, usable = {}, {}
        # In the hours after a gap, thermal memory is guesswork. Such rows are kept only if others are scarce.
        span = rows_in(6, self.grid.step)
        is_warm = trailing_sum(self.has_inputs, span) > 0.75 * span
        for name in names:
            measured = np.where(self.has_inputs, self.grid.columns[name], np.nan)
            _require(~np.isnan(measured), f"'{name}' and its inputs", name)
            stuck[name] = stuck_runs(measured, longest_natural_run(measured, self.grid.step))
            usable[name] = ~np.isnan(measured) & ~stuck[name]
            _require(usable[name], f"'{name}'", name)
            if np.mean(is_warm[usable[name]]) > 0.8:
                usable[name] &= is_warm

        def prepare(name: str, fit: LevelFreeFit) -> Target:
            design, measured = fit.design, np.where(usable[name], self.grid.columns[name], np.nan)
            history = examine(measured, fit)
            baseline, level = history.baseline, history.baseline.at(self.drivers.times)
            healthy = np.where(history.spikes, np.nan, measured - level)
            _require(~np.isnan(healthy), f"'{name}'", name)
            if earlier:
                shift = healthy[: len(earlier[name])] - earlier[name]
                baseline = baseline.model_copy(update={"level": float(np.nanmedian(shift))})
            filled = history.filled - level[design.rows[design.sample]] - baseline.level
            problem = Problem(
                design, healthy - baseline.level, filled, not baseline.trend, seed, lambda *_: None
            )
            return Target(name, problem, baseline, stuck[name], history.spikes)

        def prepare_group(rows: IntArray, members: list[str]) -> list[Target]:
            fit = LevelFreeFit(Design(self.drivers, rows))
            return [prepare(name, fit) for name in members]

        for rows, members in _alike(usable):
            yield prepare_group(np.flatnonzero(rows), members)

    def input_findings(self, asked: Roles) -> list[Finding]:
        grid, found = self.grid, []
        for name, faults in zip(self.roles.inputs, self.inputs.faults.T, strict=True):
            for fault in (Fault.ABSURD, Fault.STUCK, Fault.DISAGREES):
                found += Finding.of_rows(grid, name, fault.name.lower(), faults == fault)
        unused = [name for name in asked.inputs if name not in self.roles.inputs]
        return found + [Finding.of(name, "unused", grid.start, grid.time(len(grid))) for name in unused]


def _require(sound: BoolArray, what: str, target: str | None = None) -> None:
    if sound.sum() < LEAST_ROWS / 2:
        raise UnusableData(
            f"Only {sound.sum()} rows of {what} are left once stuck and absurd readings are set aside. "
            "Check the sensors, or train on another range.",
            target,
        )


def _alike(usable: dict[str, BoolArray]) -> list[tuple[BoolArray, list[str]]]:
    """Targets that were read at nearly the same rows, and all of those rows."""
    groups: list[tuple[BoolArray, list[str]]] = []
    counts = {name: rows.sum() for name, rows in usable.items()}
    for name in sorted(usable, key=counts.__getitem__, reverse=True):
        for rows, members in groups:
            if counts[name] >= _SHARED_ROWS * np.sum(rows | usable[name]):
                rows |= usable[name]
                members.append(name)
                break
        else:
            groups.append((usable[name].copy(), [name]))
    return groups
