"""LightGBM, set up to give the same trees every time, and imported only when it is used."""

from functools import cached_property
from typing import Any

import numpy as np

from app.analysis.core.artifacts import Fitted
from app.arrays import FloatArray


class Trees(Fitted):
    text: bytes

    @cached_property
    def booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.text.decode())

    def predict(self, features: FloatArray, leaves: bool = False) -> FloatArray:
        """Shape (rows, features) to (rows,), in the target's unit; or with `leaves`, each tree's leaf."""
        # Starting threads costs more than a few rows do.
        return self.booster.predict(features, pred_leaf=leaves, num_threads=1 if len(features) < 2_000 else 0)

    @cached_property
    def _leaf_effects(self) -> FloatArray:
        """Shape (trees, leaves, features + 1): what the splits above each leaf add; last, where the tree
        starts.
        """
        model = self.booster.dump_model()
        trees = model["tree_info"]
        effects = np.zeros(
            (len(trees), max(tree["num_leaves"] for tree in trees), model["max_feature_idx"] + 2)
        )

        def descend(tree: int, node: dict[str, Any], feature: int, above: FloatArray) -> None:
            path = above.copy()
            path[feature] += node.get("leaf_value", node.get("internal_value")) - above.sum()
            if "split_feature" not in node:
                effects[tree, node.get("leaf_index", 0)] = path
                return
            for child in (node["left_child"], node["right_child"]):
                descend(tree, child, node["split_feature"], path)

        for position, tree in enumerate(trees):
            descend(position, tree["tree_structure"], -1, np.zeros(effects.shape[2]))
        return effects

    def effects(self, features: FloatArray) -> FloatArray:
        """Shape (rows, features + 1), summing to the prediction. Far quicker than Shapley values."""
        trees = np.arange(len(self._leaf_effects))
        reached = self.predict(features, leaves=True).astype(int).reshape(len(features), len(trees))
        if len(features) < len(trees):
            return self._leaf_effects[trees, reached].sum(axis=1)
        # A tree at a time, so that memory doesn't grow with their number.
        total = np.zeros((len(features), self._leaf_effects.shape[2]))
        for tree in trees:
            total += self._leaf_effects[tree, reached[:, tree]]
        return total

    def gains(self) -> FloatArray:
        """The fall in squared error from each feature's splits, shape (features,)."""
        return np.asarray(self.booster.feature_importance("gain"), np.float64)


def grow_trees(
    features: FloatArray, target: FloatArray, seed: int, rounds: int = 100, **settings: Any
) -> Trees:
    """Boost on `features`, shape (rows, features), and `target`, (rows,). `settings` are LightGBM's."""
    import lightgbm

    fixed = {"objective": "l2", "seed": seed, "deterministic": True, "force_col_wise": True, "verbose": -1}
    fixed["num_threads"] = 1 if features.size < 2_000_000 else 0
    booster = lightgbm.train(fixed | settings, lightgbm.Dataset(features, target), rounds)
    return Trees(text=booster.model_to_string().encode())
