"""What the readers of binary formats share, whose channels each carry their own times."""

import numpy as np

from app.arrays import IntArray
from app.formats import limits
from app.formats.errors import UnreadableFile, quoted
from app.formats.instants import FIRST_INSTANT, LAST_INSTANT
from app.formats.numbers import missing_numbers
from app.formats.options import ReadAs, ReadOptions, Skipped
from app.formats.receiver import Receiver
from app.formats.sentinels import CodeFilter
from app.formats.series import Series
from app.formats.skips import Skips

BLOCK = 2**16
# LabVIEW writes its epoch, 1904, where it has no time.
FIRST_REAL_TIME = FIRST_INSTANT + 10 * 365 * 86_400 * 10**9


class SampledReadings:
    """Iterate once; `rows`, `units`, `skipped` and `read_as` are complete afterwards."""

    def __init__(self, read_as: ReadAs, options: ReadOptions, receiver: Receiver) -> None:
        self.read_as, self._options, self._receiver = read_as, options, receiver
        self.units: dict[str, str | None] = {}
        self._skips = Skips()
        self._codes = CodeFilter(options, receiver, self._skips)
        self._missing = missing_numbers(options)
        self._counts: dict[str, int] = {}

    @property
    def rows(self) -> int:
        return max(self._counts.values(), default=0)

    @property
    def skipped(self) -> list[Skipped]:
        return self._skips.entries()

    def _cut_off(self, what: str) -> None:
        if not self._options.skip_invalid:
            raise UnreadableFile(
                f"The {what} file is cut off or damaged. Copy it again once the logger has closed it, or "
                "pass skip_invalid=true to store its whole samples."
            )
        self._skips.add("rows", "the file is cut off or damaged after the last sample that was stored")

    def _series(self, name: str, times: IntArray, samples: np.ndarray) -> Series:
        self._counts[name] = self._counts.get(name, 0) + len(times)
        limits.enforce(self._counts[name], limits.ROWS, "rows")
        values = samples.astype(np.float64)
        is_absent = ~np.isfinite(values)
        if self._missing:
            stated = np.array(self._missing)
            is_absent |= np.isin(
                samples, stated.astype(np.float32) if samples.dtype == np.float32 else stated
            )
        values[is_absent] = np.nan
        series = Series(times, {name: self._codes.apply(name, values)})
        is_timed = (times >= FIRST_REAL_TIME) & (times < LAST_INSTANT)
        if is_timed.all():
            return series
        if not self._options.skip_invalid:
            raise UnreadableFile(
                f"Some samples of {quoted(name)} have no real time. Pass skip_invalid=true to leave them out."
            )
        self._skips.add("values", "no readable time", name, int((~is_timed).sum()))
        return series.where(is_timed)


def times_from(start: int, seconds: np.ndarray) -> IntArray:
    """Times that a damaged rate puts out of range stay out of range."""
    nanoseconds = np.fmin(seconds, 4e9).clip(min=-4e9) * 1e9
    return min(max(start, FIRST_INSTANT), LAST_INSTANT) + np.rint(nanoseconds).astype(np.int64)
