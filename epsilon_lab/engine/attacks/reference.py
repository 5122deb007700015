"""LiRA and RMIA, which hold the target's confidence in a row against the shadows' confidence in the same row."""

import numpy as np

from epsilon_lab.engine.arrays import Flags, Floats
from epsilon_lab.engine.attacks.attack import Attack
from epsilon_lab.engine.attacks.evidence import SMALLEST_VARIANCE, Case, Evidence
from epsilon_lab.engine.measures.logits import loss
from epsilon_lab.engine.measures.ranking import ranks

# Carlini et al. find one variance for all rows better than one per row below this many shadows.
PER_ROW_VARIANCE_FROM = 64
_ROWS_TO_TUNE_ON = 40_000


def lira_scores(evidence: Evidence) -> Floats:
    """Carlini et al. (2022). Online, the log-ratio of two normal likelihoods; offline, the one-sided z-score."""
    case = evidence.target
    inside, outside = case.sides()
    per_row = len(case.references) >= PER_ROW_VARIANCE_FROM
    variance_in, variance_out = (
        np.maximum(side.variance, SMALLEST_VARIANCE) if per_row else side.pooled_variance for side in (inside, outside)
    )
    z_out = (case.odds - outside.mean) / np.sqrt(variance_out)
    if not case.online:
        return z_out
    return (z_out**2 - (case.odds - inside.mean) ** 2 / variance_in + np.log(variance_out / variance_in)) / 2


def rmia_scores(evidence: Evidence) -> Floats:
    """Zarifzadeh et al. (2024). Offline, the slope that stands in for missing shadows is tuned on the shadows."""
    if evidence.target.online:
        return rmia_log_ratio(evidence.target)
    rehearsals = list(evidence.rehearsals(_ROWS_TO_TUNE_ON))

    def separation(slope: float) -> float:
        return sum(float((ranks(rmia_log_ratio(case, slope))[member] - 0.5).sum()) for case, member in rehearsals)

    return rmia_log_ratio(evidence.target, max(np.linspace(0, 1, 11).tolist(), key=separation))


def rmia_log_ratio(case: Case, slope: float = 1.0) -> Floats:
    """log(Pr(x | target) / Pr(x)). Offline, a member's probability is taken as slope * p_out + 1 - slope.

    RMIA's score is the share of population rows whose ratio this one beats. That share rises with the ratio, so both
    rank rows alike, and the ratio needs no population rows and has no ties.
    """
    usual = _log_mean_confidence(case.references, case.held_out)
    if case.online:
        usual = np.logaddexp(usual, _log_mean_confidence(case.references, case.trained)) - np.log(2)
    elif slope < 1:
        usual = np.log1p((1 + slope) / 2 * np.expm1(usual))
    return -loss(case.odds) - usual


def _log_mean_confidence(references: Floats, chosen: Flags) -> Floats:
    logs = np.where(chosen, -loss(references), -np.inf)
    top = logs.max(axis=0)
    shortfall = np.expm1(logs - top).sum(axis=0, where=chosen, dtype=np.float64)
    return top + np.log1p(shortfall / chosen.sum(axis=0))


LIRA = Attack(
    "lira",
    "LiRA",
    "Trains shadow models, and compares each record's confidence with its own spread in those models.",
    from_evidence=lira_scores,
    fewest_shadows=2,
)
RMIA = Attack(
    "rmia",
    "RMIA",
    "Trains shadow models, and asks how much more confident this model is on a record than they are.",
    from_evidence=rmia_scores,
    fewest_shadows=2,
)
