"""The paper's classifications, and the conversion between condition scales."""

import re
from functools import lru_cache

import numpy as np

from app.arrays import FloatArray

HIGHWAY_GRADES = {
    **dict.fromkeys(("high", "expressway", "first class", "高速公路", "一级公路"), "high"),
    **dict.fromkeys(("medium", "second class", "二级公路"), "medium"),
    **dict.fromkeys(("low", "third class", "fourth class", "三级公路", "四级公路"), "low"),
}

# Ratings run from 0 to 9, best last, like the NBI's. These are the middles and the edges of classes 5 to 1.
CLASS_RATINGS = np.array([1, 3.5, 5.5, 7, 8.5])
RATING_EDGES = np.array([2.5, 4.5, 6.5, 7.5])
POOR_RATING = 4.0

# For each scale, the ratings of some of its conditions, worst first. The others lie between.
_NAMED_SCALES: dict[str, dict[float, float]] = {
    "nbi": {0: 0, 9: 9},
    "jtg_class": dict(zip((5, 4, 3, 2, 1), CLASS_RATINGS, strict=True)),
    "jtg_score": dict(zip((0, 40, 60, 80, 95, 100), (0, *RATING_EDGES, 9), strict=True)),
}
_OWN_SCALE = re.compile(r"best=(\d{1,4}(?:\.\d\d?)?) poor=(\d{1,4}(?:\.\d\d?)?) worst=(\d{1,4}(?:\.\d\d?)?)")


@lru_cache(maxsize=256)
def scale_points(scale: str) -> dict[float, float]:
    """Ratings by condition, worst first, on a named scale or an owner's own."""
    if scale in _NAMED_SCALES:
        return _NAMED_SCALES[scale]
    if match := _OWN_SCALE.fullmatch(scale):
        best, poor, worst = map(float, match.groups())
        if best < poor <= worst or best > poor >= worst:
            return {worst: 0} | {poor: POOR_RATING, best: 9}
    raise ValueError(
        "a scale is nbi, jtg_class, jtg_score, or your own as 'best=1 poor=3 worst=4', where `poor` is the "
        "first condition that counts as poor"
    )


@lru_cache(maxsize=256)
def scale_name(text: str) -> str:
    """The one spelling under which a scale is stored."""
    name = " ".join(text.lower().replace(",", " ").split())
    scale_points(name)
    return re.sub(r"[\d.]+", lambda number: f"{float(number[0]):g}", name)


def check_condition(name: str, condition: float, scale: str) -> None:
    low, high = min(scale_points(scale)), max(scale_points(scale))
    if not low <= condition <= high:
        raise ValueError(f"{name} {condition:g} is outside {scale}'s range of {low:g} to {high:g}")


def rating(condition: FloatArray, scale: np.ndarray) -> FloatArray:
    """Ratings from 0 to 9, best last, of conditions and their scales, each shape (n,). NaN stays NaN."""
    ratings = np.array(condition, float)
    for name in set(scale) - {None, "", "nbi"}:
        conditions, known = zip(*sorted(scale_points(name).items()), strict=True)
        ratings[scale == name] = np.interp(ratings[scale == name], conditions, known)
    return ratings


def condition_class(ratings: FloatArray) -> FloatArray:
    """The class of each rating, in the same shape: from 1, the best, to 5."""
    return np.where(np.isnan(ratings), np.nan, 5 - np.digitize(ratings, RATING_EDGES))


def size_grade(length_m: FloatArray, span_m: FloatArray) -> FloatArray:
    """1 small, 2 medium, 3 large, 4 extra-large; by whichever of the two says more."""
    by_length = 1.0 + (length_m > 30) + (length_m >= 100) + (length_m > 1000)
    by_span = 1.0 + (span_m >= 20) + (span_m >= 40) + (span_m > 150)
    return np.where(np.isnan(length_m) & np.isnan(span_m), np.nan, np.maximum(by_length, by_span))
