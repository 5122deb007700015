"""Hold an attack's guesses against the truth, overall and per class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags, Floats, rows_by_code
from epsilon_lab.engine.attacks.chance import Luck, band_of_largest, rank_p_value
from epsilon_lab.engine.attacks.curves import curve_fields
from epsilon_lab.engine.attacks.results import AttackName, AttackResult, ClassResult
from epsilon_lab.engine.measures import intervals
from epsilon_lab.engine.measures.intervals import among
from epsilon_lab.engine.records import Interval

FEWEST_PER_SIDE = 5  # A class with fewer members or non-members has "too few rows".
_TOP_SHARE = 0.01


class Guesses(NamedTuple):
    flagged: Flags
    member: Flags
    people: Codes | None
    scores: Floats | None = None

    def of(self, rows: Codes) -> "Guesses":
        scores = None if self.scores is None else self.scores[rows]
        return Guesses(self.flagged[rows], self.member[rows], among(self.people, rows), scores)

    @property
    def measurable(self) -> bool:
        sides = self.member, ~self.member
        return min(intervals.units(int(side.sum()), among(self.people, side)) for side in sides) >= FEWEST_PER_SIDE

    def rates(self) -> tuple[Interval, Interval]:
        """The true and the false positive rate."""
        tpr, fpr = (intervals.rate(self.flagged[s], among(self.people, s)) for s in (self.member, ~self.member))
        return tpr, fpr

    def luck(self) -> Luck:
        return Luck.of(self.flagged, self.member, self.people)

    def p_value(self, luck: Luck | None = None) -> float:
        """Of the flags and, where there are scores, of their ranks, corrected for looking at both."""
        advantage = float(self.flagged[self.member].mean() - self.flagged[~self.member].mean())
        of_flags = (luck or self.luck()).p_value(advantage)
        return (
            of_flags if self.scores is None else 2 * min(of_flags, rank_p_value(self.scores, self.member, self.people))
        )

    def overall_p_value(self) -> float:
        """Also looks at the highest scores alone, since a few sure hits barely move an average."""
        if self.scores is None:
            return self.p_value()
        top = Guesses(self.scores > np.quantile(self.scores, 1 - _TOP_SHARE), self.member, self.people)
        return min(1.5 * self.p_value(), 3 * top.p_value())


def score_groups(
    guesses: Guesses, codes: Codes, labels: Sequence[str], level: float
) -> tuple[list[ClassResult], float | None]:
    """Each group, and the chance band of the largest. Without a leak, any is exposed with chance `level` at most."""
    parts = [guesses.of(rows) for rows in rows_by_code(codes, len(labels))]
    lucks = {index: part.luck() for index, part in enumerate(parts) if part.measurable}
    results = []
    for index, (label, part) in enumerate(zip(labels, parts, strict=True)):
        members = int(part.member.sum())
        result = ClassResult(label=label, members=members, non_members=len(part.member) - members)
        if luck := lucks.get(index):
            tpr, fpr = part.rates()
            figures = {
                "advantage": intervals.advantage(tpr, fpr),
                "precision": intervals.precision(tpr, fpr),
                "recall": tpr,
                "chance": luck.band(),
                "exposed": bool(part.p_value(luck) <= level / len(lucks)),
            }
            result = result.model_copy(update=figures)
        results.append(result)
    return results, band_of_largest(list(lucks.values())) if lucks else None


def score(name: AttackName, guesses: Guesses, labels: Codes, classes: Sequence[str], level: float) -> AttackResult:
    per_class, largest_by_chance = score_groups(guesses, labels, classes, level)
    tpr, fpr = guesses.rates()
    return AttackResult(
        name=name,
        advantage=intervals.advantage(tpr, fpr),
        precision=intervals.precision(tpr, fpr),
        recall=tpr,
        true_positives=int(guesses.flagged[guesses.member].sum()),
        false_positives=int(guesses.flagged[~guesses.member].sum()),
        chance=guesses.luck().band(),
        per_class=tuple(per_class),
        max_class_advantage=max((one.advantage.value for one in per_class if one.advantage), default=None),
        max_class_chance=largest_by_chance,
        exposed_classes=tuple(one.label for one in per_class if one.exposed),
        **({} if guesses.scores is None else curve_fields(guesses.scores, guesses.member, guesses.people)),
    )
