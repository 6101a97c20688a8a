"""Channels on evenly spaced windows of time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from app.arrays import FloatArray, IntArray
from app.durations import HOUR


def rows_in(hours: float, step: int) -> int:
    """How many rows of `step` nanoseconds make up `hours`; at least one."""
    return max(1, round(hours * HOUR / step))


@dataclass(frozen=True)
class Grid:
    """Row i is the mean over [start + i·step, start + (i+1)·step), in nanoseconds. NaN is no value."""

    start: int
    step: int
    columns: Mapping[str, FloatArray]

    @classmethod
    def from_frame(cls, readings: pd.DataFrame, every: str) -> "Grid":
        """Means over windows such as `10min`, of a frame whose index is times with a zone."""
        step = pd.Timedelta(every)
        means = readings.tz_convert("UTC").resample(step, origin="epoch").mean()
        return cls(
            means.index[0].value, step.value, {name: means[name].to_numpy(float) for name in means.columns}
        )

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, rows: slice) -> "Grid":
        first = rows.indices(len(self))[0]
        return Grid(
            self.time(first), self.step, {name: column[rows] for name, column in self.columns.items()}
        )

    def time(self, row: int) -> int:
        """The row's start, in nanoseconds since 1970."""
        return self.start + int(row) * self.step

    @property
    def times(self) -> IntArray:
        return self.start + np.arange(len(self)) * self.step

    def matrix(self, names: Sequence[str]) -> FloatArray:
        """Shape (rows, names), with each column contiguous, since filters run along time."""
        return np.array([self.columns[name] for name in names]).reshape(len(names), len(self)).T
