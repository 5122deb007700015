"""What is read from a model's logits, computed in log space so that saturated outputs stay apart."""

import numpy as np

from epsilon_lab.engine.arrays import Codes, Floats

_CELLS_AT_ONCE = 1 << 20
# Beyond any logit that a model gives, yet safe to square. It stands in for the logarithm of 0.
LARGEST_LOGIT = 1e15


def log_odds(logits: Floats, labels: Codes) -> Floats:
    """log(p / (1 - p)) for each row's own label."""
    odds = np.empty(len(labels))
    step = max(_CELLS_AT_ONCE // logits.shape[1], 1)
    for start in range(0, len(labels), step):
        part = slice(start, start + step)
        # Reducing over the long axis is several times faster than over a few classes.
        others = np.clip(logits[part].T, -LARGEST_LOGIT, LARGEST_LOGIT, order="C")
        own_cells = labels[part], np.arange(others.shape[1])
        own = others[own_cells].astype(np.float64)
        others[own_cells] = -np.inf
        rival = others.max(axis=0)
        odds[part] = own - rival - np.log(np.exp(others - rival).sum(axis=0, dtype=np.float64))
    return odds


def probabilities(logits: Floats) -> Floats:
    logits = np.clip(logits, -LARGEST_LOGIT, LARGEST_LOGIT)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def from_probabilities(chances: Floats) -> Floats:
    """A zero stands for something below the smallest probability that the model can express."""
    smallest = chances.min(where=chances > 0, initial=1e-6)
    return np.log(np.maximum(chances, max(smallest / 2, np.finfo(float).tiny)))


def decisions(codes: Codes, classes: int) -> Floats:
    """As logits that say nothing more."""
    return np.where(codes[:, None] == np.arange(classes), np.float32(5), np.float32(0))


def loss(odds: Floats) -> Floats:
    return np.logaddexp(0, -odds)


def confidence(odds: Floats) -> Floats:
    return np.exp(-loss(odds))


def log_loss(odds: Floats) -> Floats:
    """The logarithm of the loss, which equals minus the log-odds long before the loss rounds to 0."""
    return np.where(odds > 30, -odds, np.log(loss(np.minimum(odds, 30))))
