"""From a model's outputs, and any scores made with shadows, to one verdict."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from epsilon_lab.engine.attacks.curves import Curve, histogram, surely_reached
from epsilon_lab.engine.attacks.guessing import Guess, guess
from epsilon_lab.engine.attacks.registry import ATTACKS
from epsilon_lab.engine.attacks.results import (
    AttackResult,
    Extent,
    Inferences,
    InferredAttribute,
    Leakage,
    Scores,
    SureHits,
)
from epsilon_lab.engine.attacks.scoring import Groups, Tally, overall_p_value, worst_figures
from epsilon_lab.engine.attacks.shokri import shokri_scores
from epsilon_lab.engine.attacks.sides import Sides
from epsilon_lab.engine.data.dataset import Grouping
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.measures import intervals
from epsilon_lab.engine.measures.ranking import auc
from epsilon_lab.engine.measures.sample import Sample
from epsilon_lab.engine.training.outputs import Outputs

# The risk of a false alarm in each family of tests, which its tests share equally. The first three make the 5% of
# "leak detected", and the last three the 5% with which a hot spot fails a model that is within its limit.
OVERALL_RISK, CLASS_RISK, SURE_HITS_RISK, GROUP_RISK = 0.02, 0.02, 0.01, 0.02
CLAIM_RISK = 0.05  # Of refuting a true claim.
NOT_ASKED_FOR = "It was not part of this run."

_LOW_RATES = {"tpr_at_1pct_fpr": 0.01, "tpr_at_01pct_fpr": 0.001}


class _Tried(NamedTuple):
    guess: Guess
    tally: Tally
    curve: Curve | None


def attack_with_shadows(target: Outputs, shadows: Sequence[Outputs], classes: Sequence[str]) -> Leakage:
    """Shokri's attack alone, learnt from shadows that may have been trained on any data with the same classes."""
    [scores] = shokri_scores(shadows, [target], shadow_count=len(shadows), published=False)
    only, not_run = {"shokri": Scores(target=scores)}, {name: NOT_ASKED_FOR for name in ATTACKS if name != "shokri"}
    return assess(target, classes, list(only), only, extent="partial", shadows=len(shadows), not_run=not_run)


def assess(
    target: Outputs,
    classes: Sequence[str],
    attacks: Sequence[str],
    scores: Mapping[str, Scores | Inferences] | None = None,
    *,
    extent: Extent,
    ceiling: float | None = None,
    shadows: int = 0,
    validation: Outputs | None = None,
    not_run: Mapping[str, str] | None = None,
    within_classes: bool = False,
    groupings: Sequence[Grouping] = (),
) -> Leakage:
    scores, sides = scores or {}, Sides(target.member, target.people, target.truth if within_classes else None)
    guesses = guess(target, sides, attacks, scores)
    tried = [
        _Tried(each, Tally.of(each, sides), None if each.scores is None else Curve(each.scores, sides))
        for each in guesses
    ]
    by_class = Groups(guesses, sides, target.labels, classes, CLASS_RISK)
    results: dict[str, AttackResult] = {}
    for name in attacks:
        report_progress(0.5 + len(results) / len(attacks) / 2)
        own = [each for each in tried if each.guess.attack == name]
        more = _curve_fields(own, sides)
        if validation and isinstance(scored := scores.get(name), Scores) and (check := scored.validation) is not None:
            tally = Tally.of(Guess(name, "row", check > 0, None), Sides(validation.member, validation.people))
            more["validation_advantage"] = tally.advantage()
        results[name] = _worst_of(own, sides, by_class, name).model_copy(update=more)
    headline = _worst_of(tried, sides, by_class) if len(attacks) > 1 else results[attacks[0]]
    risk_each, amount = OVERALL_RISK / len(guesses), target.amounts is not None
    by_group = {
        column.name: Groups(guesses, sides, column.codes, column.values, GROUP_RISK / len(groupings))
        for column in groupings
    }
    found = Leakage(
        amount=amount,
        members=int(target.member.sum()),
        non_members=int((~target.member).sum()),
        people=None if target.people is None else sides.members.people + sides.others.people,
        uncompared=sides.uncompared,
        shadows=shadows,
        extent=extent,
        above_ceiling=ceiling is not None and headline.advantage.low > ceiling,
        leak_detected=any(overall_p_value(each, tally, sides) <= risk_each for each, tally, _ in tried),
        smallest_visible_leak=_smallest_visible_leak(sides, risk_each),
        headline=headline,
        hot_spots=(),
        attacks=results,
        not_run={name: _why_not(name) for name in ATTACKS if name not in attacks} if not_run is None else {**not_run},
        attributes=_attributes(tried, Sample(len(target.member), target.people), risk_each),
        groups={name: groups.results() for name, groups in by_group.items()},
        surely_reached=surely_reached(guesses, sides, CLAIM_RISK),
    )
    worst_groups = (groups.worst(name) for name, groups in by_group.items())
    return found.including(by_class.worst(amount=amount), _sure_hits(tried), *worst_groups)


def _worst_of(tried: Sequence[_Tried], sides: Sides, by_class: Groups, attack: str | None = None) -> AttackResult:
    worst, classes = max(tried, key=lambda each: each.tally.lead).guess, by_class.results(attack)
    per_class = classes.groups
    return AttackResult(
        name=worst.attack,
        unit=worst.unit,
        **worst_figures([each.tally for each in tried]),
        true_positives=int(worst.flagged[sides.member].sum()),
        false_positives=int(worst.flagged[~sides.member].sum()),
        per_class=per_class,
        max_class_advantage=max((one.advantage.value for one in per_class if one.advantage), default=None),
        max_class_chance=classes.max_chance,
        exposed_classes=tuple(one.label for one in per_class if one.exposed),
    )


def _curve_fields(tried: Sequence[_Tried], sides: Sides) -> dict[str, Any]:
    """The worse of row and person for each figure, and the curves of the one with the larger advantage."""
    worst_first = sorted(tried, key=lambda each: -each.tally.lead)
    if not (scores := [each.guess.scores for each in worst_first if each.guess.scores is not None]):
        return {}
    curves = [each.curve for each in worst_first if each.curve]
    fields = {
        "auc": intervals.largest([auc(each, sides.member, (sides.members, sides.others)) for each in scores]),
        "roc": curves[0].corners(),
        "histogram": histogram(scores[0], sides.member),
    }
    for name, fpr in _LOW_RATES.items():
        if found := [tpr for curve in curves if (tpr := curve.found_at(fpr))]:
            fields[name] = intervals.largest(found)
    return fields


def _attributes(tried: Sequence[_Tried], everyone: Sample, risk: float) -> dict[str, InferredAttribute]:
    """For each column, the worse of row and person."""
    inferred = [(each.inference, tally) for each, tally, _ in tried if each.inference]
    found = {}
    for column in dict.fromkeys(each.column for each, _ in inferred):
        own = [pair for pair in inferred if pair[0].column == column]
        inference, worst = max(own, key=lambda pair: pair[1].lead)
        found[column] = InferredAttribute(
            values=inference.values,
            banded=inference.banded,
            unit=inference.unit,
            members=worst.tpr.interval(),
            non_members=worst.fpr.interval(),
            without_model=everyone.rate(inference.recovered[0]).interval(),
            gap=intervals.largest([tally.advantage() for _, tally in own], floor=-1),
            exposed=any(tally.p_value <= risk for _, tally in own),
        )
    return found


def _sure_hits(tried: Sequence[_Tried]) -> SureHits | None:
    curves = [each.curve for each in tried if each.curve]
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
