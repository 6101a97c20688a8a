"""What a cost method takes and gives back, and how records are split in time."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from app.analysis.core.artifacts import Variant
from app.analysis.core.methods import Method
from app.analysis.core.progress import Progress
from app.analysis.cost.factors import Encoder, Factors, take, without
from app.analysis.cost.report import CostDetails
from app.analysis.cost.scatter import Scatter
from app.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class Records:
    ids: np.ndarray
    # Records of one project share a number, and stay on one side of every split.
    projects: IntArray
    factors: Factors
    # Per m², in one year's money if a price series is known.
    log_cost: FloatArray

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: np.ndarray) -> "Records":
        return Records(self.ids[rows], self.projects[rows], take(self.factors, rows), self.log_cost[rows])

    @property
    def years(self) -> FloatArray:
        return self.factors["year"]

    def thinned(self, most: int) -> "Records":
        """At most this many, evenly spread."""
        return self[np.arange(0, len(self), len(self) // most + 1)]

    def weights(self) -> FloatArray:
        """A project's records are partly one observation."""
        return 1 / np.sqrt(np.bincount(self.projects)[self.projects])

    def last_years(self) -> FloatArray:
        """For each record, its project's last year."""
        last = np.full(self.projects.max() + 1, -np.inf)
        np.maximum.at(last, self.projects, self.years)
        return last[self.projects]

    def lots(self) -> FloatArray:
        """For each record, a number from 0 to 1 that was drawn for its project."""
        projects = np.unique(self.projects, return_inverse=True)[1]
        return np.random.default_rng(0).permutation(projects.max() + 1)[projects] / (projects.max() + 1)

    def timeline(self) -> FloatArray:
        """The order in which a method validates itself.

        Where one year holds most records, the others can't stand for them, so a year's projects take turns.
        """
        years = self.last_years()
        return years + self.lots() if np.unique_counts(years).counts.max() > len(years) / 2 else years

    def latest(self, share: float) -> BoolArray:
        """Which records come last on the timeline: as close to `share` of them as can be."""
        timeline = self.timeline()
        is_later = latest(timeline, share)
        return is_later if is_later.any() else timeline == timeline.max()

    def groups(self) -> np.ndarray:
        """Each record's group, shape (records,)."""
        return group_names(self.factors)


def latest(timeline: FloatArray, share: float, least_earlier: int = 1) -> BoolArray:
    """Which entries lie after the cut that leaves closest to `share` of them.

    None do if no cut leaves `least_earlier` before it, and after it ten or half the share.
    """
    cuts, counts = np.unique(timeline, return_counts=True)
    earlier = np.cumsum(counts)
    later, wanted = len(timeline) - earlier, share * len(timeline)
    is_possible = (earlier >= least_earlier) & (later >= min(10, wanted / 2))
    if not is_possible.any():
        return np.zeros(len(timeline), bool)
    return timeline > cuts[is_possible][np.abs(later - wanted)[is_possible].argmin()]


def group_names(factors: Factors) -> np.ndarray:
    """The paper's groups: highway grade × condition class."""
    return np.array(
        [f"{g} {c:g}" for g, c in zip(factors["highway_grade"], factors["condition_class"], strict=True)]
    )


class CostPredictor(Variant, tag=None):
    has_network: ClassVar[bool] = False

    encoder: Encoder

    def predict(self, factors: Factors) -> FloatArray:
        """The logarithm of the median cost per m², shape (records,)."""
        raise TypeError("Only a subclass predicts.")

    def explain(self, factors: Factors) -> tuple[FloatArray, FloatArray]:
        """The prediction, and what each of the encoder's factors adds to it, shape (records, factors).

        A factor's effect is measured against that factor being unknown.
        """
        predicted = self.predict(factors)
        effects = [predicted - self.predict(without(factors, [name])) for name in self.encoder.names]
        return predicted, np.array(effects).reshape(-1, len(predicted)).T


@dataclass(frozen=True)
class CostProblem:
    records: Records
    seed: int
    progress: Progress
    # Whether a price series has already taken inflation out of the costs.
    is_deflated: bool = False


@dataclass(frozen=True)
class CostFit:
    predictor: CostPredictor
    # Records that were predicted by fits and choices that had seen only earlier ones, and those predictions.
    later: Records
    predicted: FloatArray
    details: CostDetails = field(default_factory=CostDetails)
    scatter: Scatter | None = None


CostMethod = Method[CostProblem, CostFit]
