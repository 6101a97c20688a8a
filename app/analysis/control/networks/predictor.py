"""A trained network as plain arrays. Torch is loaded only when it first predicts."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from app.analysis.control.contract import Predictor
from app.analysis.core.components import Projection
from app.analysis.core.trailing import hold, trailing_sum
from app.arrays import BoolArray, FloatArray, IntArray

_BATCH = 512


def bridged(features: FloatArray, window: int) -> tuple[FloatArray, BoolArray]:
    """Features with short gaps filled by the last value, and the rows whose window spans no long one.

    `features` has shape (rows, features), and `window` counts rows. The mask has shape (rows,).
    """
    filled = hold(features, longest_gap(window))
    return filled, (trailing_sum(~np.isnan(filled[:, 0]), window) == window) & ~np.isnan(features[:, 0])


def longest_gap(window: int) -> int:
    """How many missing rows in succession a window of this many rows may bridge."""
    return window // 5


class NetworkPredictor(Predictor, tag="NetworkPredictor"):
    has_network: ClassVar[bool] = True

    kind: str
    layers: int
    units: int
    window: int
    features: Projection
    target_mean: float
    target_scale: float
    weights: dict[str, np.ndarray]
    is_plain: bool = False

    @property
    def look_back(self) -> int:
        return self.window + longest_gap(self.window)

    def untrained(self) -> Any:
        """A new torch module of this shape."""
        from app.analysis.control.networks.layers import Network

        return Network(
            self.kind, self.features.axes.shape[1], self.window, self.layers, self.units, self.is_plain
        )

    def build(self) -> Any:
        """A new torch module with these weights."""
        import torch

        network = self.untrained()
        network.load_state_dict({name: torch.tensor(values) for name, values in self.weights.items()})
        return network

    @cached_property
    def network(self) -> Any:
        return self.build().eval()

    def predict(self, inputs: FloatArray, rows: IntArray) -> FloatArray:
        import torch

        features, is_whole = bridged(self.features(inputs), self.window)
        predicted = np.full(len(rows), np.nan)
        wanted = np.flatnonzero(is_whole[rows])
        with torch.inference_mode():
            for first in range(0, len(wanted), _BATCH):
                some = wanted[first : first + _BATCH]
                windows = features[rows[some, None] + np.arange(1 - self.window, 1)]
                predicted[some] = self.network(torch.tensor(windows, dtype=torch.float32))[:, 0].numpy()
        return self.target_mean + self.target_scale * predicted
