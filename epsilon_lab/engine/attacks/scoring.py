"""Hold guesses against the truth, overall and group by group, and keep the worst."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from epsilon_lab.engine.arrays import Codes, rows_by_code
from epsilon_lab.engine.attacks.chance import ChanceLaw, chance_band, rank_p_value
from epsilon_lab.engine.attacks.guessing import Guess
from epsilon_lab.engine.attacks.results import ClassResult, ColumnGroups, ExposedGroup
from epsilon_lab.engine.attacks.sides import Sides
from epsilon_lab.engine.measures import intervals
from epsilon_lab.engine.measures.intervals import Rate, Z, allowing_for_choice
from epsilon_lab.engine.records import Interval

_TOP_SHARE = 0.01


class Tally(NamedTuple):
    """How one guess did on some rows."""

    attack: str
    tpr: Rate
    fpr: Rate
    chance: ChanceLaw
    p_value: float  # Of the flags and, where there are scores, of their ranks, corrected for looking at both.

    @classmethod
    def of(cls, guess: Guess, sides: Sides) -> "Tally":
        (tpr, fpr), chance = sides.rates(guess.flagged), ChanceLaw.of(guess.flagged, sides)
        p_value = chance.p_value(tpr.share - fpr.share)
        if guess.scores is not None:
            p_value = 2 * min(p_value, rank_p_value(guess.scores, sides))
        return cls(guess.attack, tpr, fpr, chance, p_value)

    @property
    def lead(self) -> float:
        return self.tpr.share - self.fpr.share

    def advantage(self, z: float = Z) -> Interval:
        return intervals.advantage(self.tpr.interval(z), self.fpr.interval(z))


def overall_p_value(guess: Guess, tally: Tally, sides: Sides) -> float:
    """Also looks at the highest scores alone, since a few sure hits barely move an average."""
    if guess.scores is None:
        return tally.p_value
    top = guess.scores > sides.quantiles(guess.scores, np.array([1 - _TOP_SHARE]))
    return min(1.5 * tally.p_value, 3 * Tally.of(guess._replace(flagged=top, scores=None), sides).p_value)


def worst_figures(tallies: Sequence[Tally]) -> dict[str, Any]:
    """The fields that a class and a whole attack share, from the guess with the largest advantage."""
    worst = max(tallies, key=lambda tally: tally.lead)
    precision = intervals.precision(worst.tpr.interval(), worst.fpr.interval())
    return {
        "advantage": intervals.largest([tally.advantage() for tally in tallies], floor=-1),
        "precision": precision and allowing_for_choice(precision, len(tallies)),
        "recall": worst.tpr.interval(),
        "chance": chance_band([tally.chance for tally in tallies]),
    }


class Groups:
    """Every guess in every class or group. With no leak, any group is called exposed with chance `risk` at most."""

    def __init__(
        self, guesses: Sequence[Guess], sides: Sides, codes: Codes, labels: Sequence[str], risk: float
    ) -> None:
        self._bare: list[ClassResult] = []
        self._tallies: list[list[Tally]] = []
        for label, rows in zip(labels, rows_by_code(codes, len(labels)), strict=True):
            part, members = sides.of(rows), int(sides.member[rows].sum())
            self._bare.append(ClassResult(label=label, members=members, non_members=len(rows) - members))
            self._tallies.append([Tally.of(guess.of(rows), part) for guess in guesses] if part.measurable else [])
        self._risk_each = risk / max(sum(map(len, self._tallies)), 1)

    def results(self, attack: str | None = None) -> ColumnGroups:
        """Each group under that attack or the worst of all."""
        chosen = [[tally for tally in tallies if attack in (None, tally.attack)] for tallies in self._tallies]
        results = [
            bare.model_copy(update={**worst_figures(tallies), "exposed": self._exposed(tallies)}) if tallies else bare
            for bare, tallies in zip(self._bare, chosen, strict=True)
        ]
        laws = [tally.chance for tallies in chosen for tally in tallies]
        return ColumnGroups(groups=tuple(results), max_chance=chance_band(laws) if laws else None)

    def worst(self, column: str | None = None, *, amount: bool = False) -> ExposedGroup | None:
        z = intervals.deviations(self._risk_each)
        exposed = (
            ExposedGroup(
                column=column,
                amount=amount,
                label=bare.label,
                advantage=max(tally.lead for tally in tallies),
                at_least=max(tally.advantage(z).low for tally in tallies),
            )
            for bare, tallies in zip(self._bare, self._tallies, strict=True)
            if self._exposed(tallies)
        )
        return max(exposed, key=lambda group: group.at_least, default=None)

    def _exposed(self, tallies: Sequence[Tally]) -> bool:
        return any(tally.p_value <= self._risk_each for tally in tallies)
