"""What shadow models say about each row that is attacked.

Paired shadows trained on each row half of the time, which gives the online attacks. Disjoint shadows never trained on
the target's rows, which gives the offline ones.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags, Floats
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.measures.logits import log_odds
from epsilon_lab.engine.training.outputs import Outputs

SMALLEST_VARIANCE = 1e-12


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
        return max(float(self.variance @ self.shadows / freedom), SMALLEST_VARIANCE) if freedom else 1.0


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
