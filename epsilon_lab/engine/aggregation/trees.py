"""Trees that go on from a model's log-odds. XGBoost grows them, and they are kept as plain numbers."""

import json
import math
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from epsilon_lab.engine.aggregation.release import ClientRows
from epsilon_lab.engine.aggregation.schema import Finite
from epsilon_lab.engine.arrays import Flags, Floats
from epsilon_lab.engine.measures.ranking import auc_difference, placements
from epsilon_lab.engine.records import Record

_SETTINGS = {"objective": "binary:logistic", "nthread": 1, "max_depth": 4, "eta": 0.12, "max_bin": 128}
_SETTINGS |= {"subsample": 0.8, "colsample_bynode": 0.5, "min_child_weight": 0.4}
_MOST_TREES, _PATIENCE = 400, 8
_FOLDS, _ENOUGH_LEFT_OUT = 4, 3000
_FEWEST_OF_A_CLASS = 30
# Trees start from this share of the model's log-odds. The two together then rank better than either does alone.
_START_SHARE = 0.5
# The trees' lead in AUC on left-out rows, in standard errors, at which they begin to count and count in full.
_LEADS = [-1.2, 1.0]


class Tree(Record):
    """By node. A row goes to node `lefts[i]` if its feature is below `values[i]`, and else to the one after that.

    A leaf has a left of -1, and its value adds to the log-odds.
    """

    lefts: tuple[int, ...] = Field(min_length=1)
    features: tuple[Annotated[int, Field(ge=0)], ...]
    values: tuple[Finite, ...]
    missing_left: tuple[bool, ...]

    @model_validator(mode="after")
    def _ends(self) -> Self:
        count = len(self.lefts)
        forward = all(left == -1 or node < left < count - 1 for node, left in enumerate(self.lefts))
        if not forward or {len(self.features), len(self.values), len(self.missing_left)} != {count}:
            raise ValueError("It is not a whole tree.")
        return self


class Grown(NamedTuple):
    """The log-odds become `factor` times what they were, plus `shift`, plus the trees."""

    trees: tuple[Tree, ...] = ()
    factor: float = 1.0
    shift: float = 0.0


def grow_trees(rows: ClientRows, logits: Floats) -> Grown:
    """Trees count as far as they help on rows that are left out in turn, which may be not at all.

    `rows` are in random order, and none of the `logits` has seen its own row's label.
    """
    labels, fold = rows.labels, np.empty(len(logits), np.intp)
    if min(labels.sum(), (~labels).sum()) < _FEWEST_OF_A_CLASS:
        return Grown()
    shift = (1 - _START_SHARE) * float(logits.mean())
    start = _START_SHARE * logits + shift

    import xgboost

    def matrix(part: Flags | slice) -> Any:
        return xgboost.DMatrix(*rows.take(part), base_margin=start[part], nthread=1)

    fold[np.argsort(labels, kind="stable")] = np.arange(len(labels)) % _FOLDS
    watched = [(matrix(fold == 0), "left_out")]
    first = xgboost.train(
        _SETTINGS, matrix(fold != 0), _MOST_TREES, evals=watched, early_stopping_rounds=_PATIENCE, verbose_eval=False
    )
    count, tried = first.best_iteration + 1, min(math.ceil(_FOLDS * _ENOUGH_LEFT_OUT / len(labels)), _FOLDS)
    boosted = np.zeros(len(labels))
    for at in range(tried):
        trees = xgboost.train(_SETTINGS, matrix(fold != at), count) if at else first[:count]
        boosted[fold == at] = trees.predict(matrix(fold == at), output_margin=True)
    lead, error = auc_difference(*(placements(each[fold < tried], labels[fold < tried]) for each in (boosted, logits)))
    if not (share := float(np.interp(lead / (error + 1e-12), _LEADS, (0, 1)))):
        return Grown()
    saved = json.loads(xgboost.train(_SETTINGS, matrix(slice(None)), count + count // _FOLDS).save_raw("json"))
    grown = tuple(_plain(tree, share) for tree in saved["learner"]["gradient_booster"]["model"]["trees"])
    return Grown(grown, 1 - share * (1 - _START_SHARE), share * shift)


def tree_logits(trees: Sequence[Tree], features: Floats) -> Floats:
    logits, columns = np.zeros(len(features)), np.ascontiguousarray(features.T) if trees else features
    for tree in trees:
        waiting = [(0, np.arange(len(features)))]
        while waiting:
            node, rows = waiting.pop()
            if (left := tree.lefts[node]) < 0:
                logits[rows] += tree.values[node]
                continue
            cells, cut = columns[tree.features[node]][rows], np.float32(tree.values[node])
            goes_left = ~(cells >= cut) if tree.missing_left[node] else cells < cut
            waiting += [(left, rows[goes_left]), (left + 1, rows[~goes_left])]
    return logits


def _plain(tree: dict[str, Any], share: float) -> Tree:
    leaves = np.less(tree["left_children"], 0)
    return Tree(
        lefts=tree["left_children"],
        features=tree["split_indices"],
        values=(tree["split_conditions"] * np.where(leaves, share, 1)).tolist(),
        missing_left=tree["default_left"],
    )
