"""A block's bytes. Every value comes back equal to what went in.

Loggers write few decimals and steady times, so both become integers whose steps are tiny.

    block  = version (1 byte), value coding (1), count (4), then streams: times, values[, revisions, datasets]
    stream = first (8), smallest step (8), width (1), length (4), zstd of the steps' byte planes
"""

import struct
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from app.arrays import FloatArray, IntArray

_VERSION = 1
_BLOCK = struct.Struct("<BBI")
_STREAM = struct.Struct("<qqBI")
# What a one-row append leaves: two streams that hold only their first entries.
_ONE_VALUE = struct.Struct("<BBIq13xd13x")
_MOST_DECIMALS, _FLOAT32, _FLOAT64 = 15, 32, 64
_POWERS = np.array([float(10**decimals) for decimals in range(_MOST_DECIMALS + 1)])
_ZSTD = pa.Codec("zstd", compression_level=1)


class Decoded(NamedTuple):
    times: IntArray
    values: FloatArray
    revisions: IntArray | None = None
    datasets: IntArray | None = None

    def take(self, rows: IntArray | slice) -> "Decoded":
        return Decoded._make(None if column is None else column[rows] for column in self)


def encode(block: Decoded) -> bytes:
    """The block's arrays all have shape (n,), with n of at least 1 and times in nanoseconds."""
    if len(block.values) == 1 and block.revisions is None:
        return _ONE_VALUE.pack(_VERSION, _FLOAT64, 1, block.times[0], block.values[0])
    coding, integers = _as_integers(block.values)
    streams = (block.times, integers, block.revisions, block.datasets)
    packed = (_pack(stream) for stream in streams if stream is not None)
    return b"".join((_BLOCK.pack(_VERSION, coding, len(integers)), *packed))


def value_count(data: bytes) -> int:
    """Covered values included."""
    return int(_BLOCK.unpack_from(data)[2])


def decode(data: bytes, with_origins: bool = True) -> Decoded:
    """Origins are a merged block's revisions and datasets."""
    version, coding, count = _BLOCK.unpack_from(data)
    if version != _VERSION:
        raise ValueError(f"This block has format {version}; it was written by a newer Spanwatch.")
    if count == 1 and coding == _FLOAT64 and len(data) == _ONE_VALUE.size:
        *_, time, value = _ONE_VALUE.unpack(data)
        return Decoded(np.array([time]), np.array([value]))
    streams: list[IntArray] = []
    offset = _BLOCK.size
    while offset < len(data) and (with_origins or len(streams) < 2):
        stream, offset = _unpack(data, offset, count)
        streams.append(stream)
    times, integers, *origins = streams
    if coding == _FLOAT64:
        values = integers.view(np.float64)
    elif coding == _FLOAT32:
        values = integers.astype(np.int32).view(np.float32).astype(np.float64)
    else:
        values = integers / _POWERS[coding]
    return Decoded(times, values, *origins)


def _as_integers(values: FloatArray) -> tuple[int, IntArray]:
    with np.errstate(over="ignore", invalid="ignore"):
        probe = values[:: len(values) // 16 + 1]
        for _ in range(3):
            scaled = np.rint(probe[:, None] * _POWERS)
            fits = ((scaled / _POWERS == probe[:, None]) & (np.abs(scaled) < 2**50)).all(axis=0)
            if not fits.any():
                break
            decimals = int(fits.argmax())
            integers = np.rint(values * _POWERS[decimals]).astype(np.int64)
            misfits = integers / _POWERS[decimals] != values
            if not misfits.any():
                return decimals, integers
            probe = np.append(probe, values[misfits][:16])
        single = values.astype(np.float32)
    if (single == values).all():
        return _FLOAT32, single.view(np.int32).astype(np.int64)
    return _FLOAT64, np.ascontiguousarray(values).view(np.int64)


def _pack(integers: IntArray) -> bytes:
    # Differences may wrap around; the sums that undo them wrap back.
    steps = integers[1:] - integers[:-1]
    smallest, largest = (int(steps.min()), int(steps.max())) if len(steps) else (0, 0)
    width = next(width for width in (0, 1, 2, 4, 8) if largest - smallest < 256**width)
    packed = b""
    if width:
        steps -= smallest
        planes = steps.astype(f"<u{width}").view(np.uint8).reshape(-1, width).T
        packed = _ZSTD.compress(np.ascontiguousarray(planes), asbytes=True)
    return _STREAM.pack(integers[0], smallest, width, len(packed)) + packed


def _unpack(data: bytes, offset: int, count: int) -> tuple[IntArray, int]:
    first, smallest, width, length = _STREAM.unpack_from(data, offset)
    offset += _STREAM.size
    if not width:
        integers = np.arange(count)
        integers *= smallest
        integers += first
        return integers, offset + length
    unpacked = _ZSTD.decompress(memoryview(data)[offset : offset + length], (count - 1) * width, asbytes=True)
    planes = np.frombuffer(unpacked, np.uint8).reshape(width, -1)
    steps = planes[0] if width == 1 else planes[0].astype(f"u{width}")
    for place in range(1, width):
        steps |= planes[place].astype(steps.dtype) << 8 * place
    integers = np.empty(count, np.int64)
    integers[1:] = steps
    integers += smallest
    integers[0] = first
    return integers.cumsum(out=integers), offset + length
