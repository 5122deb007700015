"""What can be read from an attack's scores without choosing a threshold."""

import math
from typing import Any

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags, Floats
from epsilon_lab.engine.attacks.results import Histogram, Roc
from epsilon_lab.engine.measures.intervals import Z, among, design_effect, rate, units
from epsilon_lab.engine.measures.logits import LARGEST_LOGIT
from epsilon_lab.engine.measures.ranking import auc
from epsilon_lab.engine.records import Interval

_ROC_POINTS, _BINS = 120, 40


def curve_fields(scores: Floats, member: Flags, people: Codes | None) -> dict[str, Any]:
    """The fields of `AttackResult` that only scored attacks have."""
    return {
        "auc": auc(scores, member, people),
        "tpr_at_1pct_fpr": tpr_at(0.01, scores, member, people),
        "tpr_at_01pct_fpr": tpr_at(0.001, scores, member, people),
        "roc": roc(scores, member),
        "histogram": histogram(scores, member),
    }


def tpr_at(fpr: float, scores: Floats, member: Flags, people: Codes | None) -> Interval | None:
    """The share of members found with at most that share of non-members flagged; None if that is under one of them.

    The interval allows for the threshold too, which rests on a handful of non-members.
    """
    others, found = np.sort(scores[~member])[::-1], scores[member]
    if units(len(others), among(people, ~member)) * fpr < 1:
        return None
    allowed = math.floor(len(others) * fpr + 1e-9)
    tpr = rate(found > others[allowed], among(people, member))
    spread = Z * math.sqrt(allowed * design_effect(scores[~member] >= others[allowed], among(people, ~member)))
    fewest, most = math.floor(allowed - spread), min(math.ceil(allowed + spread), len(others) - 1)
    strict = float(np.mean(found > others[fewest])) if fewest >= 0 else 0.0
    lenient = float(np.mean(found > others[most]))
    return Interval(
        value=tpr.value,
        low=max(tpr.value - math.hypot(tpr.value - tpr.low, tpr.value - strict), 0),
        high=min(tpr.value + math.hypot(tpr.high - tpr.value, lenient - tpr.value), 1),
    )


def roc(scores: Floats, member: Flags) -> Roc:
    others, found = np.sort(scores[~member]), np.sort(scores[member])
    places = np.geomspace(1, len(others), _ROC_POINTS).round().astype(int)
    thresholds = np.unique(others[-places])[::-1]
    fpr, tpr = (1 - np.searchsorted(side, thresholds, side="right") / len(side) for side in (others, found))
    return Roc(fpr=(*fpr.round(9).tolist(), 1.0), tpr=(*tpr.round(9).tolist(), 1.0))


def histogram(scores: Floats, member: Flags) -> Histogram:
    # A probability of exactly 0 or 1 has no place on the axis, and would squeeze all others into one bin.
    ordinary = scores[np.abs(scores) < LARGEST_LOGIT / 2]
    low, high = np.quantile(ordinary, [0.005, 0.995]) if len(ordinary) else (0.0, 0.0)
    pad = 0.0 if high - low > 1e-9 * max(abs(high), 1) else max(abs(high), 1) / 2
    edges = np.linspace(low - pad, high + pad, _BINS + 1)
    members, others = (np.histogram(scores[side].clip(edges[0], edges[-1]), edges)[0] for side in (member, ~member))
    return Histogram(edges=edges.tolist(), members=members.tolist(), non_members=others.tolist())
