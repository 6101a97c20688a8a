"""NExT-ERA: correlations of ambient vibration decay like free vibration, and give a state-space model."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from app.arrays import FloatArray, IntArray

ComplexArray = NDArray[np.complex128]
MOST_REFERENCES = 4


@dataclass(frozen=True)
class Poles:
    """One entry a pole, in rising model order. `shapes` has unit rows, shape (poles, channels)."""

    orders: IntArray
    frequencies_hz: FloatArray
    damping_ratios: FloatArray
    shapes: ComplexArray


def correlations(record: FloatArray, lags: int) -> FloatArray:
    """Of each channel with the strongest components, at lags of 1 to `lags` samples.

    `record` has shape (channels, samples), and the result (lags, channels, references).
    """
    from scipy.fft import irfft, next_fast_len, rfft

    strongest = np.linalg.eigh(record @ record.T)[1][:, -MOST_REFERENCES:]
    length, size = record.shape[1], next_fast_len(8 * lags, real=True)
    # Short transforms stay in the cache. Each piece of a reference meets all the samples that follow it by
    # up to `lags`, so the sum is exact.
    step = size - lags
    padded = np.pad(record, ((0, 0), (0, size)))
    pieces = sliding_window_view(padded, size, axis=1)[:, :length:step]
    references = rfft(np.tensordot(strongest.T, pieces[..., :step], 1), size)
    cross = rfft(pieces).transpose(2, 0, 1) @ references.conj().T
    return irfft(cross, size, axis=0)[1 : lags + 1] / (length - np.arange(1, lags + 1))[:, None, None]


def find_poles(record: FloatArray, rate_hz: float, block_rows: int, max_order: int) -> Poles:
    """Poles of every even order, from a record of shape (channels, samples).

    One decomposition serves them all, as each model is a corner of the largest.
    """
    blocks, channels = correlations(record, 2 * block_rows), len(record)
    lags = np.add.outer(np.arange(block_rows + 1), np.arange(block_rows))
    hankel = blocks[lags].transpose(0, 2, 1, 3).reshape((block_rows + 1) * channels, -1)
    present, shifted = hankel[:-channels], hankel[channels:]
    # The eigenvectors of the small square give the SVD, at a third of its cost.
    squares, right = (part[..., ::-1][..., :max_order] for part in np.linalg.eigh(present.T @ present))
    right = right[:, squares > 1e-14 * squares[0]]
    roots = squares[: right.shape[1]] ** 0.25
    observability = present @ right / roots
    state = (observability / roots**2).T @ shifted @ (right / roots)

    found: list[tuple[np.ndarray, ...]] = []
    for order in range(2, len(state) + 1, 2):
        poles, vectors = np.linalg.eig(state[:order, :order])
        # Poles come in conjugate pairs; one of each describes the mode.
        upper = poles.imag > 0
        shapes = (observability[:channels, :order] @ vectors[:, upper]).T
        found.append((np.full(upper.sum(), order), poles[upper], shapes))
    if not found:
        found.append((np.empty(0, int), np.empty(0), np.empty((0, channels))))
    orders, discrete, shapes = (np.concatenate(part) for part in zip(*found, strict=True))
    continuous = np.log(discrete.astype(complex)) * rate_hz
    shapes = shapes / np.maximum(np.linalg.norm(shapes, axis=1, keepdims=True), 1e-300)
    return Poles(orders, np.abs(continuous) / (2 * np.pi), -continuous.real / np.abs(continuous), shapes)


def mac(first: np.ndarray, second: np.ndarray) -> FloatArray:
    """The modal assurance criterion: 1 for the same shape, 0 for unrelated ones.

    Takes unit rows of shapes (m, channels) and (n, channels), and gives (m, n).
    """
    return np.abs(first.conj() @ second.T) ** 2
