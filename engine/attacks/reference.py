"""LiRA and RMIA, which hold the target's confidence in a row against the shadows' confidence in the same row.

Paired shadows trained on each row half of the time, which gives the online attacks. Disjoint shadows never trained on
the target's rows, which gives the offline ones.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags, Floats
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.measures.logits import log_odds, loss
from epsilon_lab.engine.measures.ranking import ranks
from epsilon_lab.engine.training.outputs import Outputs

# Carlini et al. find one variance for all rows better than one per row below this many shadows.
PER_ROW_VARIANCE_FROM = 64
_SMALLEST_VARIANCE = 1e-12
_ROWS_TO_TUNE_ON = 40_000


class Side(NamedTuple):
    """Per row, the log-odds among the shadows that did, or did not, train on it."""

    shadows: Floats  # How many.
    mean: Floats
    variance: Floats

    @classmethod
    def of(cls, references: Floats, chosen: Flags) -> "Side":
        count = chosen.sum(axis=0, dtype=np.float64)
        mean = references.sum(axis=0, where=chosen, dtype=np.float64) / np.maximum(count, 1)
        squares = sum(np.square(odds - mean) * row for odds, row in zip(references, chosen, strict=True))
        return cls(count, mean, squares / np.maximum(count, 1))

    @property
    def pooled_variance(self) -> float:
        freedom = np.maximum(self.shadows - 1, 0).sum()
        return max(float(self.variance @ self.shadows / freedom), _SMALLEST_VARIANCE) if freedom else 1.0


class Case(NamedTuple):
    """A model under attack, and what the shadows say about its rows."""

    odds: Floats
    labels: Codes
    references: Floats  # [shadows, rows] log-odds; 0 where neither flag below is set.
    trained: Flags  # [shadows, rows]
    held_out: Flags

    @property
    def online(self) -> bool:
        return bool(self.trained.any())

    def sides(self) -> tuple[Side, Side]:
        return Side.of(self.references, self.trained), Side.of(self.references, self.held_out)


class Evidence(NamedTuple):
    """Everything the adversary knows. The target's membership is not part of it."""

    target: Case
    shadows: Case  # The shadows on their own rows; its `odds` are unused. Paired shadows share the target's.

    @classmethod
    def gather(cls, target: Outputs, shadows: Iterable[Outputs]) -> "Evidence":
        seen, on_target = [], []
        for shadow in shadows:
            report_progress(0)
            odds = log_odds(shadow.logits, shadow.labels).astype(np.float32)
            seen.append((shadow.rows, shadow.labels, shadow.member, odds))
            if shadow.target_log_odds is not None:
                on_target.append(shadow.target_log_odds)
        pool = np.flatnonzero(np.bincount(np.concatenate([rows for rows, *_ in seen])))
        shape = len(seen), len(pool)
        own = Case(np.empty(0), np.zeros(len(pool), np.intp), np.zeros(shape, np.float32), *np.zeros((2, *shape), bool))
        for index, (rows, labels, member, odds) in enumerate(seen):
            places = np.searchsorted(pool, rows)
            own.labels[places], own.references[index, places] = labels, odds
            own.trained[index, places], own.held_out[index, places] = member, ~member
        target_odds = log_odds(target.logits, target.labels)
        if not on_target:
            return cls(own._replace(odds=target_odds), own)
        never = np.zeros((len(seen), len(target_odds)), bool)
        return cls(Case(target_odds, target.labels, np.stack(on_target), never, ~never), own)

    def rehearsals(self, most_rows: int) -> Iterator[tuple[Case, Flags]]:
        """Each shadow plays the target against the others, with its membership known."""
        own, online = self.shadows, self.target.online
        numbers = np.arange(len(own.references))
        for player in numbers:
            # A paired shadow's twin trained on exactly the other rows: counting references would give the answer away.
            others = numbers // 2 != player // 2 if online else numbers != player
            trained, held_out = own.trained[others] & online, own.held_out[others]
            usable = (own.trained[player] | own.held_out[player]) & held_out.any(axis=0)
            rows = np.random.default_rng(player).permutation(np.flatnonzero(usable))[: most_rows // len(numbers)]
            if len(rows):
                odds, references = own.references[player, rows].astype(np.float64), own.references[:, rows][others]
                case = Case(odds, own.labels[rows], references, trained[:, rows], held_out[:, rows])
                yield case, own.trained[player, rows]


def lira_scores(evidence: Evidence) -> Floats:
    """Carlini et al. (2022). Online, the log-ratio of two normal likelihoods; offline, the one-sided z-score."""
    case = evidence.target
    inside, outside = case.sides()
    per_row = len(case.references) >= PER_ROW_VARIANCE_FROM
    variance_in, variance_out = (
        np.maximum(side.variance, _SMALLEST_VARIANCE) if per_row else side.pooled_variance for side in (inside, outside)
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
