"""Whom each attack takes for a member: row by row, and from all of a person's rows together."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags, Floats, rows_by_code
from epsilon_lab.engine.attacks.choice import choose, deal_folds
from epsilon_lab.engine.attacks.registry import ATTACKS
from epsilon_lab.engine.attacks.results import Inference, Inferences, Scores, Unit
from epsilon_lab.engine.attacks.sides import FEWEST_PER_SIDE, Sides
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.measures.logits import log_odds
from epsilon_lab.engine.measures.ranking import ranks
from epsilon_lab.engine.measures.sample import Sample
from epsilon_lab.engine.training.outputs import Outputs


class Guess(NamedTuple):
    """One flag and one score per row. A guess about people gives all of a person's rows the same."""

    attack: str
    unit: Unit
    flagged: Flags
    scores: Floats | None
    inference: Inference | None = None  # Then a row is flagged if its hidden value is recovered.

    def of(self, rows: Codes) -> "Guess":
        return self._replace(flagged=self.flagged[rows], scores=None if self.scores is None else self.scores[rows])


def guess(
    target: Outputs, sides: Sides, attacks: Sequence[str], scores: Mapping[str, Scores | Inferences]
) -> list[Guess]:
    """Nobody's own membership has a say in the rule that judges them."""
    if sides.uncompared == 1:
        raise InputError("Members and non-members have no class in common, so they cannot be compared.")
    if not sides.measurable:
        raise InputError(f"An attack needs at least {FEWEST_PER_SIDE} members and {FEWEST_PER_SIDE} non-members.")
    odds = log_odds(target.logits, target.labels)
    if np.isnan(odds).any():
        raise InputError("Some of the model's outputs are not numbers, so it cannot be attacked. Try other settings.")
    folds, everyone = deal_folds(odds, target.people), Sample(len(odds), target.people)
    guesses = []
    for name in attacks:
        if isinstance(found := scores.get(name), Inferences):
            # This attacker wants many members' values as well as a wide gap, so chooses by the sum of the two.
            chosen = ((each, choose(each.recovered, sides, folds, cost_of_others=0.5)) for each in found.columns)
            guesses += [Guess(name, each.unit, flagged, None, each) for each, flagged in chosen]
            continue
        attack, of_rows = ATTACKS[name], found.target if found else odds
        flagged = choose(attack.levels(target, of_rows), sides, folds)
        guesses.append(Guess(name, "row", flagged, of_rows if attack.has_curves else None))
        if everyone.person is not None and everyone.people < len(odds):
            means = everyone.per_person(everyone.weights * _alike_in_every_class(of_rows, sides))
            flagged = choose(attack.levels(_as_outputs(means), means)[:, everyone.person], sides, folds)
            guesses.append(Guess(name, "person", flagged, means[everyone.person] if attack.has_curves else None))
    return guesses


def _as_outputs(odds: Floats) -> Outputs:
    """People as the rows of one class, on which the model has these log-odds."""
    zeros = np.zeros(len(odds), np.intp)
    return Outputs(rows=zeros, labels=zeros, member=zeros > 0, logits=np.column_stack([odds, zeros]))


def _alike_in_every_class(scores: Floats, sides: Sides) -> Floats:
    """Where the sides may differ in their mix of classes, a person's mean score must not tell their mix."""
    if sides.classes is None:
        return scores
    from scipy.special import ndtri

    alike = np.zeros(len(scores))
    for rows in rows_by_code(sides.classes, int(sides.classes.max()) + 1):
        if (weights := sides.weights[rows]).any():
            normal = ndtri(ranks(scores[rows], weights).clip(0.5 / len(rows), 1 - 0.5 / len(rows)))
            normal -= np.average(normal, weights=weights)
            alike[rows] = normal / max(np.sqrt(np.average(normal**2, weights=weights)), 1e-6)
    return alike
