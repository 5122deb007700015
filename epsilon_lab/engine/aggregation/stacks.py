"""Aggregators that learn from the released models' predictions, and the boosted trees that serve as controls."""

import numpy as np

from epsilon_lab.engine.aggregation.bayes import fit, ridge_priors
from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.privacy.logistic import Labels

# Shallow trees on half the columns, because a cold start has only a dozen rows of the rarer class.
TREE_SETTINGS = {"max_depth": 3, "eta": 0.1, "subsample": 0.8, "colsample_bytree": 0.5, "max_bin": 64}
TREES = 60


def boosted_trees(training: Floats, labels: Labels, queries: Floats) -> Floats:
    import xgboost

    if labels.all() or not labels.any():
        return np.zeros(len(queries))
    settings = {"objective": "binary:logistic", "nthread": 1, **TREE_SETTINGS}
    trees = xgboost.train(settings, xgboost.DMatrix(training, labels, nthread=1), TREES)
    return trees.inplace_predict(queries, predict_type="margin")


def ridge(training: Floats, labels: Labels, queries: Floats) -> Floats:
    """Averaged over penalties, by how well each explains the training rows."""
    return fit(training, labels, ridge_priors(training)).logits(queries)


def logistic_stack(training: Floats, labels: Labels, queries: Floats) -> Floats:
    """Ridge regression on standardised predictions."""
    means, spreads = training.mean(axis=0), training.std(axis=0)
    spreads[spreads < 1e-12] = np.inf
    return ridge((training - means) / spreads, labels, (queries - means) / spreads)
