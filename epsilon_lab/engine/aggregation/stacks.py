"""Aggregators that learn from the released models' predictions, and the boosted trees that serve as controls."""

import numpy as np

from epsilon_lab.engine.aggregation.bayes import fit, ridge_priors
from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.privacy.logistic import Labels

# Shallow trees on half the columns, because a cold start has only a dozen rows of the rarer class.
TREE_SETTINGS = {"max_depth": 3, "eta": 0.1, "subsample": 0.8, "colsample_bytree": 0.5, "max_bin": 64}
TREES = 60
TREE_ROWS_PER_CLASS = 20_000


def tree_rows(labels: Labels) -> Labels:
    """The training rows that trees see. More of a class that is this plentiful would add time and little else."""
    return np.where(labels, labels.cumsum(), (~labels).cumsum()) <= TREE_ROWS_PER_CLASS


def boosted_trees(training: Floats, labels: Labels, queries: Floats) -> Floats:
    import xgboost

    if labels.all() or not labels.any():
        return np.zeros(len(queries))
    settings = {"objective": "binary:logistic", "nthread": 1, **TREE_SETTINGS}
    trees = xgboost.train(settings, xgboost.DMatrix(training, labels, nthread=1), TREES)
    return trees.inplace_predict(queries, predict_type="margin")


def logistic_stack(rows: Floats, labels: Labels, models: Floats, queries: Floats) -> Floats:
    """Ridge regression on the standardised predictions of `models`, which holds one model per row."""
    mean = rows.mean(axis=0)
    spreads = (rows[:TREE_ROWS_PER_CLASS] @ models.T).std(axis=0)
    # The predictions are linear in a row, so a rotation gives the same fit from no more columns than a row has.
    mixing = np.linalg.qr(models / np.where(spreads > 1e-12, spreads, np.inf)[:, None]).R.T
    columns = rows @ mixing - mean @ mixing
    return fit(columns, labels, ridge_priors(columns)).logits((queries - mean) @ mixing)
