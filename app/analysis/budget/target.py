"""The least yearly budget that reaches a target."""

from collections.abc import Callable

from scipy.optimize import brentq

_PRECISION = 0.005


def least_budget(shortfall: Callable[[float], float], ample: float) -> float:
    """The least with no `shortfall`, to about a hundredth. `ample` has none."""
    enough = [ample]

    def trial(budget: float) -> float:
        budget = rounded(budget)
        if (missing := shortfall(budget)) > 0:
            return missing
        enough.append(budget)
        # A budget that just meets the target is no root to stop at, since a smaller one may meet it too.
        return missing or -1e-12

    if trial(0) > 0:
        # The answer is mostly far below an ample budget, which pays for a whole backlog at once.
        high = ample
        while trial(high / 4) < 0:
            high /= 4
        brentq(trial, high / 4, high, rtol=_PRECISION, disp=False)
    return min(enough)


def rounded(budget: float) -> float:
    """To three digits."""
    return float(f"{budget:.3g}")
