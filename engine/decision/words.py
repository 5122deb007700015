"""A recommendation in plain words, the same on the page, on the command line and in the report."""

import math

from epsilon_lab.engine.attacks.limits import highest_advantage
from epsilon_lab.engine.decision.results import Limits, MoreRows, Recommendation, Trial
from epsilon_lab.engine.phrases import ceiling_points, counted, points
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.recipes import SHARES_OF_DATA

STAGE_TITLES = {"search": "Search", "confirmation": "Fresh run", "more rows": "More rows"}


def leakage_limit(limits: Limits) -> str:
    return f"{100 * limits.max_advantage:.6g} point{'' if limits.max_advantage == 0.01 else 's'}"


def accuracy_limit(limits: Limits) -> str:
    return f"{100 * limits.min_utility:.6g}%"


def at_least(share: float) -> str:
    """Rounded down, so that a model just short of a limit never reads as meeting it."""
    return f"{math.floor(1000 * min(share, 1) + 1e-9) / 10:g}%"


def headline(found: Recommendation) -> str:
    use = f"Use ε = {found.evidence.epsilon:g}. It meets both limits, "
    return {
        "proven": use + "and the one on leakage is proven.",
        "observed": use + "but the one on leakage is only observed, not proven.",
        "leaks": "No ε fits: where the model is accurate enough, its leakage cannot be shown to be within your limit.",
        "unconfirmed": "No ε fits: those that seemed accurate enough fell short on fresh runs.",
        "inaccurate": "No ε fits: none was shown to keep the accuracy you ask for.",
        "unlearnable": "No ε fits: even without DP, the model is not clearly better than guessing.",
    }[found.outcome]


def grounds(found: Recommendation) -> list[str]:
    if found.outcome == "unlearnable":
        return ["There is no accuracy to keep, so the accuracy limit cannot be judged."]
    sentences = [_accuracy_ground(found)]
    if found.outcome in ("proven", "observed", "leaks"):
        sentences.append(_leakage_ground(found.evidence, found.limits))
    return sentences


def reason(found: Recommendation, start: Experiment) -> str:
    return " ".join([headline(found), *grounds(found), *changes(found, start), *remedies(found, start)])


def changes(found: Recommendation, start: Experiment) -> list[str]:
    """What else the user must set for the recommended epsilon to do as well as it did."""
    if found.settings and found.settings.recipe != start.settings.recipe:
        return [f"This needs the {found.settings.recipe} recipe instead of the {start.settings.recipe} one."]
    if found.settings and found.settings.clip != start.settings.clip:
        return [f"This needs a clip norm of {found.settings.clip:g} instead of {start.settings.clip:g}."]
    return []


def remedies(found: Recommendation, start: Experiment) -> list[str]:
    if found.settings:
        return []
    if found.outcome == "unlearnable":
        return ["Check that the right column is predicted, add columns that bear on it, or add rows."]
    sentences = [_rows_remedy(found.more_rows, start, found.limits)] if found.more_rows else []
    if (trial := found.largest_proven) is None:
        sentences.append("Raise the leakage limit: not even ε = 0.01, the smallest offered, can prove one so low.")
    elif trial.least_kept == 0:
        sentences.append(
            f"A lower accuracy limit may not help: at ε = {trial.epsilon:g}, which proves your leakage limit, the "
            "model only guessed."
        )
    elif not found.limits.useful(trial.utility.kept):
        sentences.append(
            f"Accept less accuracy. At ε = {trial.epsilon:g} your leakage limit is proven, and one run kept at least "
            f"{at_least(trial.least_kept)}."
        )
    if advantage := found.evidence.advantage:
        ceiling = found.evidence.budget.advantage_ceiling
        observed = f"{ceiling_points(highest_advantage(advantage))} points would be met as observed, and one of "
        sentences.append(
            f"Accept more leakage. At ε = {found.evidence.epsilon:g} a limit of "
            f"{observed if highest_advantage(advantage) < ceiling else ''}{ceiling_points(ceiling)} points would be "
            "proven."
        )
    elif found.outcome == "unconfirmed" and (least := max(each.least_kept for each in found.confirmations)):
        sentences.append(f"Ask for less accuracy: the best that fresh runs bore out was {at_least(least)}.")
    return sentences


def _accuracy_ground(found: Recommendation) -> str:
    trial, asked = found.evidence, f"you asked for {accuracy_limit(found.limits)}"
    whole = f"of the {trial.utility.skill} it has without DP"
    if not found.confirmations:
        if trial.least_kept == 0:
            return f"No model was clearly better than guessing; {asked}."
        return f"The best model, at ε = {trial.epsilon:g}, kept at least {at_least(trial.least_kept)} {whole}; {asked}."
    *failed, last = found.confirmations
    before = f" Such runs ruled out {counted(len(failed), 'smaller value')} of ε." if failed else ""
    return (
        f"Judged on {last.runs} fresh runs at ε = {last.epsilon:g}, the model can be expected to keep "
        f"{'at least' if last.passed else 'as little as'} {at_least(last.least_kept)} {whole}; {asked}.{before}"
    )


def _leakage_ground(trial: Trial, limits: Limits) -> str:
    ceiling, allowed = ceiling_points(trial.budget.advantage_ceiling), f"you allow {leakage_limit(limits)}"
    if trial.advantage is None:
        return (
            f"No attack, known or not, can on average flag members more than {ceiling} points more often than "
            f"non-members; {allowed}."
        )
    most = ceiling_points(highest_advantage(trial.advantage))
    if limits.observed(trial.advantage):
        return (
            f"None of our attacks flagged members more than {most} points more often than non-members; {allowed}. "
            f"A better attack could reach {ceiling} points."
        )
    if trial.advantage.low > limits.max_advantage:
        return (
            f"One of our attacks flagged members {points(trial.advantage.value)} points more often than "
            f"non-members; {allowed}."
        )
    return (
        f"On this many rows, we cannot rule out that one of our attacks flags members {most} points more often "
        f"than non-members; {allowed}."
    )


def _rows_remedy(rows: MoreRows, start: Experiment, limits: Limits) -> str:
    unit = start.data.unit_plural
    now = start.recipe.train_size // len(start.data.classes)
    size = f"{rows.rows_per_class:,} training {unit} per class (now {now:,})"
    at = f"ε = {rows.epsilon:g}, which proves your leakage limit,"
    if rows.basis == "measured":
        return (
            f"Train on more of your data. Measured in one run: with {size}, {at} kept at least {at_least(rows.kept)}."
        )
    if rows.basis == "too few":
        return f"Collect more data. Measured: even with {size}, {at} was shown to keep only {at_least(rows.kept)}."
    total = rows.train_size * SHARES_OF_DATA[start.settings.design]
    short = " No run suggests that more is within reach." if rows.kept < limits.min_utility else ""
    return (
        f"Collect more data. Extrapolated, not measured: with roughly {size}, or {total:,} {unit} in all, {at} may "
        f"keep {at_least(rows.kept)}.{short}"
    )
