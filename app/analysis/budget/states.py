"""A condition scale cut into the states of a Markov chain. States are numbered from the worst, 0, up."""

from dataclasses import dataclass

import numpy as np

from app.analysis.cost.classes import CLASS_RATINGS, POOR_RATING, RATING_EDGES, rating, scale_points
from app.arrays import BoolArray, FloatArray, IntArray

_MOST_GRADES = 12
_CRITICAL_RATING, _RESTORED_RATING = 2, 8


@dataclass(frozen=True)
class States:
    scale: str
    # Each state's condition on that scale, and its rating from 0 to 9.
    labels: list[float]
    ratings: FloatArray
    # The ratings at which the next state begins.
    edges: FloatArray

    @classmethod
    def on(cls, scale: str, conditions: FloatArray) -> "States":
        """An owner's own scale has a state for each whole grade if `conditions` allow it, or else ten."""
        if scale == "nbi":
            return cls(scale, list(range(10)), np.arange(10.0), np.arange(0.5, 9, dtype=np.float64))
        if scale in ("jtg_class", "jtg_score"):
            return cls("jtg_class", [5, 4, 3, 2, 1], CLASS_RATINGS, RATING_EDGES)
        points = list(scale_points(scale))
        worst, poor, best = points[0], points[-2], points[-1]
        labels: list[float]
        if abs(best - worst) < _MOST_GRADES and not np.any(np.append(conditions, points) % 1):
            step = 1 if best > worst else -1
            labels = list(range(int(worst), int(best) + step, step))
        else:
            bands = np.append(np.linspace(worst, poor, 5), np.linspace(poor, best, 6))
            labels = list(dict.fromkeys(bands.round(3).tolist()))
        ratings = rating(np.array(labels, float), np.full(len(labels), scale))
        return cls(scale, labels, ratings, ratings[:-1] + 1e-6)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def is_poor(self) -> BoolArray:
        return self.ratings <= POOR_RATING

    @property
    def last_poor(self) -> int:
        return int(self.is_poor.sum()) - 1

    @property
    def last_critical(self) -> int:
        """The best state at NBI 2 or worse; or the worst, on a scale that has none so bad."""
        return max(int(np.sum(self.ratings <= _CRITICAL_RATING)) - 1, 0)

    @property
    def restored(self) -> int:
        """The state that a renewal leaves, unless a policy names another."""
        return int(self.of(np.array([_RESTORED_RATING]))[0])

    def of(self, ratings: FloatArray) -> IntArray:
        """The state of each rating."""
        return np.digitize(ratings, self.edges).astype(np.int64)
