"""AUC on held-out rows, with intervals. This is the only place that reads held-out labels."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy.special import stdtrit

from epsilon_lab.engine.aggregation.learning import Learning
from epsilon_lab.engine.aggregation.release import ClientRows
from epsilon_lab.engine.aggregation.results import Score
from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.measures.intervals import Z
from epsilon_lab.engine.measures.ranking import auc, auc_difference, placements
from epsilon_lab.engine.privacy.logistic import Labels
from epsilon_lab.engine.records import Interval

ROC_RATES = np.linspace(0, 1, 51)


def measurable(labels: Labels) -> bool:
    return bool(labels.any() and not labels.all())


def measure(scores: dict[str, Floats], own: Floats, labels: Labels) -> dict[str, Score]:
    gains = gains_over(own, scores.values(), labels)
    return {
        method: Score(auc=auc(values.astype(float), labels, None), gain=gain, roc=_roc(values, labels))
        for (method, values), gain in zip(scores.items(), gains, strict=True)
    }


def gains_over(base: Floats, others: Iterable[Floats], labels: Labels) -> Iterator[Interval]:
    """With DeLong's variance for a difference of two AUCs on the same rows."""
    base_placements = placements(base, labels)
    fewest = min(map(len, base_placements))
    for values in others:
        gain, error = auc_difference(placements(values, labels), base_placements)
        yield _around(gain, error * stdtrit(fewest - 1, 0.975) if fewest > 2 else 1.0)


def worth(
    learning: Learning, releases: Sequence[int], with_all: Floats, own: Floats, held_out: ClientRows
) -> list[Interval]:
    """The AUC that each of these releases adds to all the others. `with_all` and `own` score the held-out rows."""
    changes = learning.changes_without(releases, held_out.features)
    without = [own] if len(learning.releases) == 1 else (with_all + change for change in changes)
    losses = gains_over(with_all, without, held_out.labels)
    return [Interval(value=-loss.value, low=-loss.high, high=-loss.low) for loss in losses]


def mean_of(estimates: Sequence[Interval], lowest: float = -1.0) -> Interval:
    """The interval is the wider of what the held-out rows allow and what the spread between clients suggests."""
    values, count = np.array([estimate.value for estimate in estimates]), len(estimates)
    from_rows = math.hypot(*((estimate.high - estimate.low) / 2 for estimate in estimates)) / count
    from_clients = Z * values.std(ddof=1) / math.sqrt(count) if count > 1 else 0.0
    return _around(float(values.mean()), max(from_rows, from_clients), lowest)


def difference(first: Score, second: Score) -> Interval:
    """Through their gains over the own model, which tend to err alike: this errs on the wide side."""
    half_widths = ((score.gain.high - score.gain.low) / 2 for score in (first, second))
    return _around(first.gain.value - second.gain.value, math.hypot(*half_widths))


def _around(value: float, margin: float, lowest: float = -1.0) -> Interval:
    return Interval(value=value, low=max(value - margin, lowest), high=min(value + margin, 1.0))


def _roc(scores: Floats, labels: Labels) -> tuple[float, ...]:
    thresholds = np.unique(scores)[::-1]
    fpr, tpr = (1 - np.searchsorted(np.sort(scores[side]), thresholds) / side.sum() for side in (~labels, labels))
    return tuple(np.interp(ROC_RATES, np.append(0, fpr), np.append(0, tpr)).round(4).tolist())
