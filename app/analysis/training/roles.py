"""Which channel does what in training, and whether there is enough of each."""

from dataclasses import dataclass, field

import numpy as np

from app.analysis.core.errors import UnusableData
from app.analysis.core.grid import Grid, rows_in
from app.analysis.core.trailing import hold
from app.analysis.sensors.guard import physical
from app.arrays import FloatArray, IntArray
from app.durations import HOUR

LEAST_ROWS = 100
LEAST_HOURS = 48
# Targets share a final period if each keeps this share of the rows that it would learn from alone.
_KEPT_SHARE = 0.75


@dataclass(frozen=True)
class Roles:
    targets: list[str]
    temperatures: list[str]
    traffic: list[str]
    extra_inputs: list[str]
    # Other responses, which serve as extra inputs do.
    neighbours: list[str] = field(default_factory=list)

    @property
    def inputs(self) -> list[str]:
        return [*self.temperatures, *self.traffic, *self.extra_inputs, *self.neighbours]

    def usable_in(self, grid: Grid) -> "Roles":
        """Without the inputs that are constant or nearly empty."""
        degrees = dict(zip(self.temperatures, physical(grid.matrix(self.temperatures)).T, strict=True))
        others = (self.traffic, self.extra_inputs, self.neighbours)
        columns = [degrees, *({name: grid.columns[name] for name in names} for names in others)]
        return Roles(self.targets, *map(_informative, columns))


def _informative(columns: dict[str, FloatArray]) -> list[str]:
    counts = {name: np.sum(~np.isnan(column)) for name, column in columns.items()}
    least = max(max(counts.values(), default=0) / 50, 12)
    return [name for name, column in columns.items() if counts[name] >= least and _varies(column)]


def _varies(values: FloatArray) -> bool:
    """Whether it has three different values."""
    return bool(np.any((values > np.nanmin(values)) & (values < np.nanmax(values))))


def is_enough(rows: IntArray, step: int) -> bool:
    """For the rising numbers of the rows that were read, which lie `step` nanoseconds apart."""
    return len(rows) >= LEAST_ROWS and bool((rows[-1] - rows[0] + 1) * step >= LEAST_HOURS * HOUR)


def final_periods(grid: Grid, roles: Roles, test_share: float, refit: bool) -> dict[int, list[str]]:
    """The targets by the first row of their final period, in order. Refuses what no method could learn."""
    has_inputs = np.full(len(grid), not roles.inputs)
    for name in roles.temperatures or roles.inputs:
        has_inputs |= ~np.isnan(hold(grid.columns[name], rows_in(1, grid.step)))
    usable = {name: has_inputs & ~np.isnan(grid.columns[name]) for name in roles.targets}
    own_cuts = {}
    for name, is_usable in usable.items():
        rows = np.flatnonzero(is_usable)
        if not is_enough(rows, grid.step):
            hours = (rows[-1] - rows[0] + 1) * grid.step / HOUR if len(rows) else 0
            beside = " with a temperature" if roles.temperatures else " with an input" * bool(roles.inputs)
            raise UnusableData(
                f"Too little data: '{name}' has {len(rows)} rows{beside}, over {hours:.0f} hours. "
                f"Training needs {LEAST_ROWS} rows over {LEAST_HOURS} hours, and weeks are better. "
                "Upload more, or widen `start` and `end`.",
                name,
            )
        own_cuts[name] = int(rows[int(len(rows) * (1 - test_share))])

    cut, periods = 0, dict[int, list[str]]()
    for name in sorted(roles.targets, key=own_cuts.__getitem__):
        shared, alone = (usable[name][:end].sum() for end in (cut, own_cuts[name]))
        # Without a refit the first fits are the ones stored, and a version screens its inputs in one way.
        if not periods or (refit and shared < max(_KEPT_SHARE * alone, LEAST_ROWS / 2)):
            cut = own_cuts[name]
        periods.setdefault(cut, []).append(name)
        early = grid.columns[name][:cut][usable[name][:cut]]
        if len(early) < LEAST_ROWS / 2:
            raise UnusableData(
                f"'{name}' covers another period than the other targets. Leave `refit` on, or give it its "
                "own model.",
                name,
            )
        if not _varies(early):
            raise UnusableData(
                f"'{name}' hardly ever changes, so there is nothing to learn. Check its sensor.", name
            )
    left = roles.usable_in(grid[: min(periods)])
    if (roles.temperatures and not left.temperatures) or (roles.inputs and not left.inputs):
        what = "thermometer" if roles.temperatures else "input"
        raise UnusableData(
            f"Each {what} is constant or nearly empty in this range. Name others, or another range."
        )
    return periods
