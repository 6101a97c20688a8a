"""The least yearly budget that reaches a target."""

from collections.abc import Callable

_PRECISION = 0.01


def least_budget(reaches: Callable[[float], bool], ample: float) -> float:
    """To within a hundredth, and with three digits. `ample` is a budget that no year can use up."""
    if reaches(0):
        return 0
    low, high = 0.0, ample
    while high - low > max(_PRECISION * high, 1):
        # The answer is mostly far below an ample budget, which pays for a whole backlog at once.
        middle = rounded((low * high) ** 0.5 if low else high / 4)
        if not low < middle < high:
            break
        low, high = (low, middle) if reaches(middle) else (middle, high)
    return high


def rounded(budget: float) -> float:
    return float(f"{budget:.3g}")
