"""What a structure responds to: temperatures now, their means over hours and days, and bends in both."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from app.analysis.control.bends import Bends
from app.analysis.core.artifacts import Fitted
from app.analysis.core.components import Projection
from app.analysis.core.trailing import exponential_mean, in_pieces, reach
from app.arrays import BoolArray, FloatArray, IntArray, take_rows, whole_rows
from app.durations import HOUR

MEMORY_HOURS = (0.5, 2.0, 8.0, 48.0)
_MOST_THERMOMETERS = 24
_FREEZING_HOURS = 8.0
_MOST_ROWS = 2**16


class Features(Fitted):
    """Columns: the sources at each memory, the present first; then the bends."""

    step: int
    hours: list[float]
    # Inputs to standardised sources: thermometers, or their components if there are many, then other inputs.
    sources: Projection
    # None without a thermometer.
    bends: Bends | None

    @classmethod
    def fit(
        cls, inputs: FloatArray, thermometers: int, traffic: int, step: int, covered: int, bends: type[Bends]
    ) -> Self:
        """From `inputs`, shape (rows, channels), with rows `step` nanoseconds apart.

        The target was read for `covered` nanoseconds.
        """
        rows = np.flatnonzero(whole_rows(inputs))
        known = take_rows(inputs, rows[:: len(rows) // _MOST_ROWS + 1])
        mean, scale = known.mean(axis=0), known.std(axis=0)
        axes = np.diag(1 / np.where(scale > 0, scale, 1))
        if thermometers > _MOST_THERMOMETERS:
            reduced = Projection.principal(
                (known - mean)[:, :thermometers] @ axes[:thermometers, :thermometers], _MOST_THERMOMETERS
            )
            axes = np.hstack([axes[:, :thermometers] @ reduced.axes, axes[:, thermometers:]])
        # A memory must be longer than a row, and short beside the record, to be learned.
        hours = [h for h in MEMORY_HOURS if step / 2 < h * HOUR < covered / 8 and inputs.size]
        freezing = _FREEZING_HOURS * HOUR / step if _FREEZING_HOURS in hours else 0
        fitted = bends.fit(known, thermometers, traffic, freezing) if thermometers else None
        return cls(step=step, hours=hours, sources=Projection(mean=mean, axes=axes), bends=fitted)

    @property
    def look_back(self) -> int:
        return reach(max(self.hours, default=0) * HOUR / self.step)

    @property
    def linear_width(self) -> int:
        return self.sources.axes.shape[1] * (len(self.hours) + 1)

    def at(self, inputs: FloatArray, rows: IntArray) -> FloatArray:
        """Shape (len(rows), columns), without units, for rising `rows` of `inputs`. NaN rows stay NaN."""
        return in_pieces(self._columns, inputs, rows, self.look_back)

    def _columns(self, inputs: FloatArray) -> FloatArray:
        return np.vstack([part.T for part in self._parts(inputs)]).T

    def _parts(self, inputs: FloatArray) -> Iterator[FloatArray]:
        yield (sources := self.sources(inputs))
        yield from (exponential_mean(sources, hours * HOUR / self.step) for hours in self.hours)
        if self.bends:
            yield self.bends(inputs)

    def combined(self, inputs: FloatArray, weights: FloatArray, first: int) -> FloatArray:
        """The columns times `weights`, shape (rows from `first` on, k). Weighing first saves smoothing."""

        def leads(rows: int) -> tuple[slice, slice]:
            """The rows that a part with so long a past needs, and those of its result that are wanted."""
            return slice(max(first - rows, 0), None), slice(min(rows, first), None)

        sources = self.sources(inputs)
        present, *past = weights[: self.linear_width].reshape(len(self.hours) + 1, -1, weights.shape[1])
        total = sources[first:] @ present
        if self.bends:
            needed, wanted = leads(self.bends.look_back)
            total += self.bends(inputs[needed])[wanted] @ weights[self.linear_width :]
        for hours, some in zip(self.hours, past, strict=True):
            if some.any():
                memory = hours * HOUR / self.step
                needed, wanted = leads(reach(memory))
                total += exponential_mean((some.T @ sources[needed].T).T, memory)[wanted]
        return total

    def subsets(self, width: int) -> dict[str, BoolArray]:
        """Nested choices of columns, by name."""
        columns, sources = np.arange(width), self.sources.axes.shape[1]
        choices = {}
        for count, hours in enumerate([0, *self.hours], start=1):
            name = f"memory {hours:g} h" if hours else "no memory"
            choices[name] = columns < count * sources
            if self.bends:
                is_bend = columns >= self.linear_width
                choices[name] |= is_bend & (columns < self.linear_width + self.bends.essential)
                choices[f"{name}, with {self.bends.label}"] = choices[name] | is_bend
        return choices
