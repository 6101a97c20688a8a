"""What is kept of dropped readings: their totals for each minute.

A row's `start` is its first reading's time. A minute has a row for each dataset, and apart from it one for
the readings on either side of the valid range, so that both can still be left out.
"""

import struct

import numpy as np

from app.arrays import IntArray
from app.durations import MINUTE
from app.readings import codec, windows
from app.readings.codec import Decoded
from app.readings.windows import TOTALS, Totals

_FIELDS = ("count", "sum", "squares", "min", "max")
_LENGTHS = struct.Struct(f"<{len(_FIELDS)}I")


def encode(totals: Totals) -> bytes:
    """The parts' lengths, then a block for each field. Only the first holds the times."""
    times = [totals["start"], *[np.zeros(len(totals), np.int64)] * (len(_FIELDS) - 1)]
    parts = [
        codec.encode(Decoded(own, totals[field].astype(float)))
        for own, field in zip(times, _FIELDS, strict=True)
    ]
    return _LENGTHS.pack(*map(len, parts)) + b"".join(parts)


def decode(data: bytes) -> Totals:
    offset, parts = _LENGTHS.size, []
    for length in _LENGTHS.unpack_from(data):
        parts.append(codec.decode(data[offset : offset + length]))
        offset += length
    totals = np.empty(len(parts[0].times), TOTALS)
    totals["start"] = parts[0].times
    for field, part in zip(_FIELDS, parts, strict=True):
        totals[field] = part.values
    return totals


def minutes_of(times: IntArray) -> IntArray:
    return times // MINUTE * MINUTE


def minutes_in(kept: Totals) -> IntArray:
    return np.unique(minutes_of(kept["start"]))


def is_among(times: IntArray, minutes: IntArray) -> np.ndarray:
    """Whether each time lies in one of the minutes with these starts, which rise."""
    if not len(minutes):
        return np.zeros(len(times), bool)
    own = minutes_of(times)
    return minutes[np.minimum(minutes.searchsorted(own), len(minutes) - 1)] == own


def valid(totals: Totals, low: float, high: float) -> Totals:
    return totals[(totals["min"] >= low) & (totals["max"] <= high)]


def standing(kept: Totals, sent_later: Totals) -> Totals:
    """Those of `kept` whose minute has not been sent again with at least as many readings."""
    before = windows.combine([kept], MINUTE)
    _, old, new = np.intersect1d(before["start"], sent_later["start"], True, return_indices=True)
    replaced = before["start"][old[sent_later["count"][new] >= before["count"][old]]]
    return kept[~is_among(kept["start"], replaced)]
