"""Yearly series, and what is assumed of prices and growth in the years that they lack."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median

import numpy as np

from app.arrays import FloatArray

# Of the logarithm, in a year: the 2% that most central banks aim at.
USUAL_RISE = float(np.log(1.02))


def rise_ahead(trend: float, years: FloatArray, residuals: FloatArray, usual: float) -> float:
    """The yearly rise of the logarithm to expect after records with this `trend` and these `residuals`.

    It is `usual` unless the records clearly rise, and at another rate. Their level is taken to wander from
    year to year, so that a few dear years aren't carried on for decades.
    """
    from scipy.special import stdtrit

    distinct = np.unique(years)
    # Two years can't tell a trend from chance.
    if len(distinct) < 3:
        return usual
    levels = [np.median(residuals[years == year]) for year in distinct]
    sigma = np.sqrt(np.mean(np.diff(levels) ** 2 / np.diff(distinct)) / np.ptp(distinct))
    return trend if min(trend, abs(trend - usual)) > stdtrit(len(distinct) - 2, 0.975) * sigma else usual


@dataclass(frozen=True)
class Rates:
    """Per cent a year."""

    known: Mapping[int, float]

    @classmethod
    def of_index(cls, index: Mapping[int, float]) -> "Rates":
        """From an index's level by year. Years between the given ones are interpolated."""
        years = np.arange(min(index), max(index) + 1)
        logs = np.interp(years, sorted(index), np.log([index[year] for year in sorted(index)]))
        return cls(dict(zip(years[1:].tolist(), (100 * np.expm1(np.diff(logs))).tolist(), strict=True)))

    @property
    def assumed(self) -> float:
        """For later years: the median of the last five."""
        return float(median(self.known[year] for year in sorted(self.known)[-5:]))

    def at(self, years: FloatArray) -> FloatArray:
        """Per cent for each of `years`, in their shape."""
        given = sorted(self.known)
        return np.interp(years, given, [self.known[year] for year in given], right=self.assumed)

    def compounded(self, years: FloatArray, base_year: int) -> FloatArray:
        """What one unit of the base year's money comes to in each year."""
        first = int(min(years.min(), base_year))
        logs = np.cumsum(np.log1p(self.at(np.arange(first, max(years.max(), base_year) + 1)) / 100))
        return np.exp(logs[years.astype(int) - first] - logs[base_year - first])

    def assumption(self, what: str, years: FloatArray) -> list[str]:
        """A sentence for the user if any of `years` lies after the known ones."""
        if not len(years) or years.max() <= max(self.known):
            return []
        return [
            f"{what} after {max(self.known)} is unknown, and is taken as {self.assumed:.2f}% a year: the "
            "median of the last five known."
        ]
