"""From a model's outputs, and any scores made with shadows, to one verdict."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from epsilon_lab.engine.attacks.curves import Curve, histogram
from epsilon_lab.engine.attacks.guessing import Guess, guess
from epsilon_lab.engine.attacks.registry import ATTACKS
from epsilon_lab.engine.attacks.results import AttackResult, Extent, Leakage, Scores, SureHits
from epsilon_lab.engine.attacks.scoring import Groups, Tally, overall_p_value, worst_figures
from epsilon_lab.engine.attacks.shokri import shokri_scores
from epsilon_lab.engine.attacks.sides import Sides
from epsilon_lab.engine.data.dataset import Grouping
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.measures import intervals
from epsilon_lab.engine.measures.ranking import auc
from epsilon_lab.engine.training.outputs import Outputs

# The risk of a false alarm in each family of tests, which its tests share equally. The first three make the 5% of
# "leak detected", and the last three the 5% with which a hot spot fails a model that is within its limit.
OVERALL_RISK, CLASS_RISK, SURE_HITS_RISK, GROUP_RISK = 0.02, 0.02, 0.01, 0.02
NOT_ASKED_FOR = "It was not part of this run."

_LOW_RATES = {"tpr_at_1pct_fpr": 0.01, "tpr_at_01pct_fpr": 0.001}


def attack_outputs(target: Outputs, classes: Sequence[str], groupings: Sequence[Grouping] = ()) -> Leakage:
    """The attacks that need nothing but a model's predictions. The split was not ours, so it may not be random."""
    attacks = [name for name, attack in ATTACKS.items() if not attack.fewest_shadows]
    return assess(target, classes, attacks, extent="predictions", within_classes=True, groupings=groupings)


def attack_with_shadows(target: Outputs, shadows: Sequence[Outputs], classes: Sequence[str]) -> Leakage:
    """Shokri's attack alone, learnt from shadows that may have been trained on any data with the same classes."""
    [scores] = shokri_scores(shadows, [target], shadow_count=len(shadows), published=False)
    only, not_run = {"shokri": Scores(target=scores)}, {name: NOT_ASKED_FOR for name in ATTACKS if name != "shokri"}
    return assess(target, classes, list(only), only, extent="partial", shadows=len(shadows), not_run=not_run)


def assess(
    target: Outputs,
    classes: Sequence[str],
    attacks: Sequence[str],
    scores: Mapping[str, Scores] | None = None,
    *,
    extent: Extent,
    ceiling: float | None = None,
    shadows: int = 0,
    validation: Outputs | None = None,
    not_run: Mapping[str, str] | None = None,
    within_classes: bool = False,
    groupings: Sequence[Grouping] = (),
) -> Leakage:
    scores, sides = scores or {}, Sides(target.member, target.people, target.labels if within_classes else None)
    guesses = guess(target, sides, attacks, scores)
    tallied = [(each, Tally.of(each, sides)) for each in guesses]
    by_class = Groups(guesses, sides, target.labels, classes, CLASS_RISK)
    results: dict[str, AttackResult] = {}
    for name in attacks:
        report_progress(0.5 + len(results) / len(attacks) / 2)
        own = [(each, tally) for each, tally in tallied if each.attack == name]
        more = _curve_fields(own, sides)
        if validation and name in scores and (check := scores[name].validation) is not None:
            tally = Tally.of(Guess(name, "row", check > 0, None), Sides(validation.member, validation.people))
            more["validation_advantage"] = tally.advantage()
        results[name] = _worst_of(own, sides, by_class, name).model_copy(update=more)
    headline = _worst_of(tallied, sides, by_class) if len(attacks) > 1 else results[attacks[0]]
    risk_each = OVERALL_RISK / len(guesses)
    found = Leakage(
        members=int(target.member.sum()),
        non_members=int((~target.member).sum()),
        people=None if target.people is None else sides.members.people + sides.others.people,
        uncompared=sides.uncompared,
        shadows=shadows,
        extent=extent,
        above_ceiling=ceiling is not None and headline.advantage.low > ceiling,
        leak_detected=any(overall_p_value(each, tally, sides) <= risk_each for each, tally in tallied),
        smallest_visible_leak=_smallest_visible_leak(sides, risk_each),
        headline=headline,
        hot_spots=(),
        attacks=results,
        not_run={name: _why_not(name) for name in ATTACKS if name not in attacks} if not_run is None else {**not_run},
    )
    by_group = (
        Groups(guesses, sides, column.codes, column.values, GROUP_RISK / len(groupings)).worst(column.name)
        for column in groupings
    )
    return found.including(by_class.worst(), _sure_hits(guesses, sides), *by_group)


def _worst_of(
    tallied: Sequence[tuple[Guess, Tally]], sides: Sides, by_class: Groups, attack: str | None = None
) -> AttackResult:
    worst, _ = max(tallied, key=lambda pair: pair[1].lead)
    per_class, largest_by_chance = by_class.results(attack)
    return AttackResult(
        name=worst.attack,
        unit=worst.unit,
        **worst_figures([tally for _, tally in tallied]),
        true_positives=int(worst.flagged[sides.member].sum()),
        false_positives=int(worst.flagged[~sides.member].sum()),
        per_class=tuple(per_class),
        max_class_advantage=max((one.advantage.value for one in per_class if one.advantage), default=None),
        max_class_chance=largest_by_chance,
        exposed_classes=tuple(one.label for one in per_class if one.exposed),
    )


def _curve_fields(tallied: Sequence[tuple[Guess, Tally]], sides: Sides) -> dict[str, Any]:
    """The worse of row and person for each figure, and the curves of the one with the larger advantage."""
    worst_first = sorted(tallied, key=lambda pair: -pair[1].lead)
    if not (scores := [each.scores for each, _ in worst_first if each.scores is not None]):
        return {}
    curves = [Curve(each, sides) for each in scores]
    fields = {
        "auc": intervals.largest([auc(each, sides.member, (sides.members, sides.others)) for each in scores]),
        "roc": curves[0].corners(),
        "histogram": histogram(scores[0], sides.member),
    }
    for name, fpr in _LOW_RATES.items():
        if found := [tpr for curve in curves if (tpr := curve.found_at(fpr))]:
            fields[name] = intervals.largest(found)
    return fields


def _sure_hits(guesses: Sequence[Guess], sides: Sides) -> SureHits | None:
    curves = (Curve(each.scores, sides) for each in guesses if each.scores is not None)
    points = [
        (curve, fpr, tpr.value) for curve in curves for fpr in _LOW_RATES.values() if (tpr := curve.found_at(fpr))
    ]
    found = (
        SureHits(fpr=fpr, tpr=tpr, at_least=curve.gaussian_advantage(fpr, SURE_HITS_RISK / len(points)))
        for curve, fpr, tpr in points
    )
    return max((hits for hits in found if hits.at_least > 0), key=lambda hits: hits.at_least, default=None)


def _smallest_visible_leak(sides: Sides, risk: float) -> float:
    """For an attack that flags half the people, which is the least steady. Its flags get a third of the risk."""
    deviation = math.sqrt(1 / sides.members.size() + 1 / sides.others.size()) / 2
    return min((intervals.deviations(risk / 3) + intervals.deviations(0.2)) * deviation, 1.0)


def _why_not(name: str) -> str:
    return "It needs shadow models." if ATTACKS[name].fewest_shadows else "The quick estimate leaves it out."
