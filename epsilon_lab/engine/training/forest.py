"""scikit-learn's random forest. It can be saved only as a pickle, so its trees are kept as arrays."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.data.dataset import DataCard
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.training.family import Parameters, training_rows
from epsilon_lab.engine.training.objective import Labels, Objective, output_count
from epsilon_lab.engine.training.recipes import Recipe
from epsilon_lab.engine.training.setting_fields import Growth
from epsilon_lab.engine.training.trees import Trees


class Forest(Trees):
    def seconds(self, recipe: Recipe, data: DataCard) -> float:
        per_tree = 1.2e-7 * training_rows(recipe, data) * math.sqrt(math.prod(data.input_shape))
        return 0.2 + self.growth(recipe.growth)["trees"] * per_tree

    def memory(self, recipe: Recipe, data: DataCard) -> int:
        """A tree has up to about one node for each row, and each node a share for every class."""
        per_row = 8 * math.prod(data.input_shape) + self.growth(recipe.growth)["trees"] * (100 + 8 * output_count(data))
        return 200_000_000 + training_rows(recipe, data) * per_row

    def grow(
        self, inputs: Any, targets: Labels, objective: Objective, seed: int, changed: Growth | None = None
    ) -> Parameters:
        """All trees' nodes in one list. A leaf's means are a sparse row, since nearly all leaves hold one class."""
        from scipy import sparse
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        inputs = inputs.toarray() if sparse.issparse(inputs) else inputs  # It grows far faster so.
        growth = self.growth(changed)
        forest = {"classes": RandomForestClassifier, "amount": RandomForestRegressor}[objective.kind](
            max_depth=growth["max_depth"], min_samples_leaf=growth["min_leaf"], warm_start=True, random_state=seed
        )
        for count in (*range(10, growth["trees"], 10), growth["trees"]):
            forest.set_params(n_estimators=count).fit(inputs, targets)
            report_progress(count / growth["trees"])
        trees = [estimator.tree_ for estimator in forest.estimators_]
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        shares = sparse.vstack([sparse.csr_array(tree.value[:, 0] * _is_leaf(tree)[:, None]) for tree in trees], "csr")
        children = [
            np.stack([tree.children_left, tree.children_right], 1) + root
            for tree, root in zip(trees, roots, strict=True)
        ]
        return {
            "roots": roots,
            "children": np.concatenate(children, dtype=np.int32),
            "split_column": np.concatenate(
                [np.where(_is_leaf(tree), -1, tree.feature) for tree in trees], dtype=np.int32
            ),
            "threshold": np.concatenate([tree.threshold for tree in trees]),
            "shares": shares.data,
            "share_classes": shares.indices,
            "share_starts": shares.indptr,
        }

    def scorer(self, parameters: Parameters, objective: Objective) -> Callable[[Floats], Floats]:
        from scipy import sparse

        shape = (len(parameters["threshold"]), len(parameters["classes"]))
        shares = sparse.csr_array(
            (parameters["shares"], parameters["share_classes"], parameters["share_starts"]), shape
        )

        def outputs(inputs: Floats) -> Floats:
            inputs = np.ascontiguousarray(inputs)
            total: Any = sum(shares[_leaves(parameters, root, inputs)].toarray() for root in parameters["roots"])
            return objective.from_leaves(total / len(parameters["roots"]))

        return outputs


def _is_leaf(tree: Any) -> Any:
    return tree.children_left < 0


def _leaves(forest: Parameters, root: int, inputs: Floats) -> Codes:
    """Walk all rows down one tree together."""
    leaves = np.empty(len(inputs), np.intp)
    rows, nodes = np.arange(len(inputs)), np.full(len(inputs), root)
    while len(rows):
        leaves[rows] = nodes
        columns = forest["split_column"].take(nodes)
        inner = columns >= 0
        rows, nodes, columns = rows[inner], nodes[inner], columns[inner]
        goes_right = inputs.take(rows * inputs.shape[1] + columns) > forest["threshold"].take(nodes)
        nodes = forest["children"].take(2 * nodes + goes_right)
    return leaves


FOREST = Forest(
    name="forest",
    title="Random forest (no DP)",
    uses=frozenset({"trees", "max_depth", "min_leaf"}),
    usual=Growth(trees=100, min_leaf=1),
)
