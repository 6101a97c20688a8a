"""LightGBM, set up to give the same trees every time, and imported only when it is used."""

from functools import cached_property
from typing import Any

import numpy as np

from app.analysis.artifacts import Fitted
from app.arrays import FloatArray


class Trees(Fitted):
    text: bytes

    @cached_property
    def booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.text.decode())

    def predict(self, features: FloatArray) -> FloatArray:
        # Starting threads costs more than a few rows do.
        return self.booster.predict(features, num_threads=1 if len(features) < 2_000 else 0)

    def gains(self) -> FloatArray:
        return np.asarray(self.booster.feature_importance("gain"), np.float64)


def grow_trees(
    features: FloatArray, target: FloatArray, seed: int, rounds: int = 100, **settings: Any
) -> Trees:
    import lightgbm

    fixed = {"objective": "l2", "seed": seed, "deterministic": True, "force_col_wise": True, "verbose": -1}
    fixed["num_threads"] = 1 if features.size < 2_000_000 else 0
    booster = lightgbm.train(fixed | settings, lightgbm.Dataset(features, target), rounds)
    return Trees(text=booster.model_to_string().encode())
