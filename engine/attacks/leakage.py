"""From a model's outputs, and any scores made with shadows, to one verdict."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags
from epsilon_lab.engine.attacks.choice import choose, deal_folds, strongest, threshold_levels
from epsilon_lab.engine.attacks.kmeans import kmeans_views
from epsilon_lab.engine.attacks.results import ATTACKS, AttackName, AttackResult, Leakage, Scores
from epsilon_lab.engine.attacks.scoring import FEWEST_PER_SIDE, Guesses, score
from epsilon_lab.engine.attacks.shokri import shokri_scores
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.measures import intervals
from epsilon_lab.engine.measures.logits import log_odds
from epsilon_lab.engine.training.outputs import Outputs

# The 5% risk of a false alarm is split evenly between the overall tests and the per-class tests, then among attacks.
HALF_LEVEL = 0.025
NOT_ASKED_FOR = "It was not part of this run."


class Verdicts(NamedTuple):
    by_attack: dict[AttackName, Guesses]
    strongest_name: AttackName
    strongest: Guesses


def attack_outputs(target: Outputs, classes: Sequence[str]) -> Leakage:
    """The attacks that need nothing but a model's predictions."""
    return assess(target, classes, ["kmeans", "loss"])


def attack_with_shadows(
    target: Outputs, shadows: Sequence[Outputs], classes: Sequence[str], *, published: bool = False
) -> Leakage:
    """Shokri's attack alone, learnt from shadows that may have been trained on any data with the same classes."""
    [scores] = shokri_scores(shadows, [target], shadow_count=len(shadows), published=published)
    not_run: dict[AttackName, str] = {name: NOT_ASKED_FOR for name in ATTACKS if name != "shokri"}
    return assess(target, classes, ["shokri"], {"shokri": Scores(target=scores)}, shadows=len(shadows), not_run=not_run)


def guess(target: Outputs, attacks: Sequence[AttackName], scores: Mapping[AttackName, Scores]) -> Verdicts:
    """Which rows each attack takes for members. No row's own membership has a say in its flag."""
    if not Guesses(target.member, target.member, target.people).measurable:
        raise InputError(f"An attack needs at least {FEWEST_PER_SIDE} members and {FEWEST_PER_SIDE} non-members.")
    odds = log_odds(target.logits, target.labels)
    if np.isnan(odds).any():
        raise InputError("Some of the model's outputs are not numbers, so it cannot be attacked. Try other settings.")
    folds = deal_folds(odds, target.people)
    choices, by_attack = [], {}
    for name in attacks:
        own = None if name == "kmeans" else odds if name == "loss" else scores[name].target
        if own is None:
            levels: Flags | Codes = kmeans_views(target.logits, target.labels)
        else:
            # Shokri's attack models come with their own threshold.
            levels = own[None] > 0 if name == "shokri" else threshold_levels(own)
        choices.append(choose(levels, target.member, folds))
        by_attack[name] = Guesses(choices[-1].flagged, target.member, target.people, own)
    winner, flagged = strongest(choices, folds)
    return Verdicts(by_attack, attacks[winner], Guesses(flagged, target.member, target.people))


def assess(
    target: Outputs,
    classes: Sequence[str],
    attacks: Sequence[AttackName],
    scores: Mapping[AttackName, Scores] | None = None,
    *,
    shadows: int = 0,
    validation: Outputs | None = None,
    not_run: Mapping[AttackName, str] | None = None,
) -> Leakage:
    scores = scores or {}
    verdicts = guess(target, attacks, scores)
    level = HALF_LEVEL / len(attacks)
    results: dict[str, AttackResult] = {}
    for name, guesses in verdicts.by_attack.items():
        report_progress((len(results) + 1) / (len(attacks) + 2))
        results[name] = score(name, guesses, target.labels, classes, level)
        if validation and name in scores and (check := scores[name].validation) is not None:
            rates = Guesses(check > 0, validation.member, validation.people).rates()
            results[name] = results[name].model_copy(update={"validation_advantage": intervals.advantage(*rates)})
    exposed = {label for result in results.values() for label in result.exposed_classes}
    headline = results[attacks[0]]
    if len(attacks) > 1:
        headline = _with_exposed(score(verdicts.strongest_name, verdicts.strongest, target.labels, classes, 0), exposed)
    if not_run is None:
        not_run = {name: _why_not(name) for name in ATTACKS if name not in attacks}
    return Leakage(
        members=int(target.member.sum()),
        non_members=int((~target.member).sum()),
        people=None if target.people is None else intervals.units(len(target.member), target.people),
        shadows=shadows,
        leak_detected=bool(exposed) or any(one.overall_p_value() <= level for one in verdicts.by_attack.values()),
        headline=headline,
        attacks=results,
        not_run={str(name): reason for name, reason in not_run.items()},
    )


def _why_not(name: AttackName) -> str:
    return "The quick estimate leaves it out." if name == "loss" else "It needs shadow models."


def _with_exposed(result: AttackResult, exposed: set[str]) -> AttackResult:
    per_class = tuple(one.model_copy(update={"exposed": one.label in exposed}) for one in result.per_class)
    labels = tuple(one.label for one in per_class if one.exposed)
    return result.model_copy(update={"per_class": per_class, "exposed_classes": labels})
