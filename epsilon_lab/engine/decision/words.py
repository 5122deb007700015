"""A recommendation in plain words, the same on the page, on the command line and in the report."""

import math

from epsilon_lab.engine.decision.results import Limits, MoreRows, Recommendation, Trial
from epsilon_lab.engine.explore.verdict import baseline_sentence, compared_with, utility_clause
from epsilon_lab.engine.phrases import ceiling_points, counted
from epsilon_lab.engine.training.experiment import Experiment

FIGURE_TITLES = {"kept": "Usefulness kept", "auc": "AUC", "accuracy": "Accuracy", "r2": "R²"}
_WHOLE = {"kept": "of its usefulness", "auc": "in AUC", "accuracy": "in accuracy", "r2": "in R²"}
_MUST = {
    "kept": "keep {} of the usefulness that it has without DP (how far it beats guessing)",
    "auc": "rank two cases in the right order {} of the time",
    "accuracy": "be right {} of the time",
    "r2": "explain {} of the differences between records (R²)",
}
STAGE_TITLES = {"search": "Search", "confirmation": "Fresh run", "more rows": "More rows"}


def leakage_limit(limits: Limits) -> str:
    return f"{100 * limits.max_advantage:.6g} point{'' if limits.max_advantage == 0.01 else 's'}"


def usefulness_limit(limits: Limits) -> str:
    return f"{100 * limits.min_utility:.6g}%"


def must(limits: Limits) -> str:
    """Follows "The model must"."""
    return _MUST[limits.on].format(f"at least {usefulness_limit(limits)}")


def limits_sentence(limits: Limits) -> str:
    return f"The limits: the model must {must(limits)}, and leak at most {leakage_limit(limits)}."


def at_least(share: float) -> str:
    """Rounded down, so that a model just short of a limit never reads as meeting it."""
    return f"{math.floor(1000 * min(share, 1) + 1e-9) / 10:g}%"


def headline(found: Recommendation) -> str:
    epsilon, ceiling = f"ε = {found.evidence.epsilon:g}", ceiling_points(found.evidence.ceiling)
    leaks = "the model leaks more than you allow"
    if found.leakage and found.leakage.status != "over":
        leaks = "there are too few rows to tell whether leakage is within your limit"
    models = counted(found.limits.models, "model")
    for_all = f" for all {models} together" * (found.limits.models > 1)
    return {
        "proven": f"Use {epsilon}. It meets both limits, and the one on leakage is proven{for_all}.",
        "too many": f"No ε fits: where they are useful enough, {models} together could leak {ceiling} points.",
        "unproven": f"No ε is proven to meet both limits. At {epsilon} our attacks stayed within yours, but a better "
        f"one could reach {ceiling} points.",
        "observed": f"Use {epsilon}. It meets both limits, but the one on leakage is only observed, not proven.",
        "leaks": f"No ε fits: where it is useful enough, {leaks}.",
        "unconfirmed": "No ε fits: those that seemed useful enough fell short on fresh runs.",
        "inaccurate": "No ε fits: none was shown to keep the usefulness you ask for.",
        "unlearnable": "No ε fits: even without DP, the model is not clearly better than guessing.",
    }[found.outcome]


def in_brief(found: Recommendation) -> str:
    leaks = "Leakage is" if found.limits.models == 1 else "Leakage from all the models is"
    return f"{_does(found.evidence)} {leaks} at most {ceiling_points(found.evidence.ceiling)} points."


def _does(trial: Trial) -> str:
    return f"At ε = {trial.epsilon:g} the model {utility_clause(trial.utility, compared_with(trial.settings))}."


def grounds(found: Recommendation) -> list[str]:
    trial, utility = found.evidence, found.evidence.utility
    if found.outcome == "unlearnable":
        return ["There is no usefulness to keep, so the usefulness limit cannot be judged."]
    sentences = [_does(trial), _usefulness_ground(found), baseline_sentence(utility)]
    if found.leakage:
        having = f" That holds for an attacker who has all {found.limits.models:,} models." * (found.limits.models > 1)
        sentences.append(f"{found.leakage.reason}{having} You allow {leakage_limit(found.limits)}.")
    if found.outcome == "too many":
        sentences.append(
            f"You allow {leakage_limit(found.limits)}. For several models only proof counts, as our attacks test one."
        )
    if found.outcome == "observed":
        ceiling = ceiling_points(found.evidence.ceiling)
        sentences.append(f"You accepted this without proof: a better attack could reach {ceiling} points.")
    return sentences


def reason(found: Recommendation, start: Experiment) -> str:
    return " ".join([headline(found), *grounds(found), *changes(found, start), *remedies(found, start)])


def changes(found: Recommendation, start: Experiment) -> list[str]:
    """What else the user must set for the recommended epsilon to do as well as it did."""
    settings = found.settings or found.observed
    if settings and settings.recipe != start.settings.recipe:
        return [f"This needs the {settings.recipe} recipe instead of the {start.settings.recipe} one."]
    if settings and settings.clip != start.settings.clip:
        return [f"This needs a clip norm of {settings.clip:g} instead of {start.settings.clip:g}."]
    return []


def remedies(found: Recommendation, start: Experiment) -> list[str]:
    if found.settings:
        return []
    if found.outcome == "unlearnable":
        return ["Check that the right column is predicted, add columns that bear on it, or add rows."]
    sentences = [_rows_remedy(found.more_rows, start, found.limits)] if found.more_rows else []
    if found.most_models:
        fewer = counted(found.most_models, "model")
        sentences.append(f"Train less often. At ε = {found.evidence.epsilon:g} your limit is proven for {fewer}.")
    if found.observed:
        sentences.append(f"Accept ε = {found.evidence.epsilon:g} as observed, without proof. The report records it.")
    if (trial := found.largest_proven) is None:
        sentences.append("Raise the leakage limit: not even ε = 0.01, the smallest offered, can prove one so low.")
    elif (kept := lower_usefulness_limit(found)) is None:
        sentences.append(
            f"A lower usefulness limit may not help: at ε = {trial.epsilon:g}, which proves your leakage limit, the "
            "model cannot be relied on to beat guessing."
        )
    else:
        sentences.append(
            f"Accept less usefulness. A limit of {kept} is met at ε = {trial.epsilon:g}, which proves your "
            "leakage limit."
        )
    if higher_leakage_limit(found):
        ceiling, lowest = found.evidence.ceiling, found.leakage.lowest_limit if found.leakage else 1
        observed = f", and one of {ceiling_points(lowest)} would be met as observed"
        sentences.append(
            f"Accept more leakage. At ε = {found.evidence.epsilon:g} a limit of {ceiling_points(ceiling)} points would "
            f"be proven{observed if found.limits.max_advantage < lowest < ceiling else ''}."
        )
    return sentences


def lower_usefulness_limit(found: Recommendation) -> str | None:
    """One that would be met together with the limit on leakage."""
    return at_least(found.proven_kept) if found.proven_kept and found.proven_kept >= 0.001 else None


def higher_leakage_limit(found: Recommendation) -> str | None:
    """One that would be proven where the model is good enough."""
    is_in_the_way = not found.settings and (found.leakage or found.outcome == "too many")
    return ceiling_points(found.evidence.ceiling) if is_in_the_way else None


def _usefulness_ground(found: Recommendation) -> str:
    trial, asked = found.evidence, f"you asked for {usefulness_limit(found.limits)}"
    whole = _WHOLE[found.limits.on]
    if not found.confirmations:
        if trial.least_kept == 0:
            return f"No model was clearly better than guessing; {asked}."
        return f"The best model, at ε = {trial.epsilon:g}, kept at least {at_least(trial.least_kept)} {whole}; {asked}."
    last = found.confirmations[-1]
    failed = {each.epsilon for each in found.confirmations if each.epsilon < last.epsilon and not each.passed}
    before = f" Such runs ruled out {counted(len(failed), 'smaller value')} of ε." if failed else ""
    return (
        f"Judged on {last.runs} fresh runs at ε = {last.epsilon:g}, the model can be expected to keep "
        f"{'at least' if last.passed else 'as little as'} {at_least(last.least_kept)} {whole}; {asked}.{before}"
    )


def _rows_remedy(rows: MoreRows, start: Experiment, limits: Limits) -> str:
    data, unit, now = start.data, start.data.unit_plural, start.recipe.train_size
    count, smallest = min(
        (count, name) for count, name in zip(data.class_counts, data.label_groups, strict=True) if count
    )
    then_in_class, now_in_class = (round(size * count / data.units) for size in (rows.train_size, now))
    then_in_class = int(float(f"{then_in_class:.2g}"))
    size = f"{rows.train_size:,} training {unit} (now {now:,})"
    at = f"ε = {rows.epsilon:g} proves your leakage limit"
    in_class = (
        f"That is about {counted(then_in_class, 'row')} in the smallest {data.terms.group}, “{smallest}” "
        f"(now {now_in_class:,})"
    )
    if rows.basis == "measured":
        return f"Train on more of your data. With {size}, {at} and keeps at least {at_least(rows.kept)}. {in_class}."
    if rows.basis == "too few":
        return f"Collect more data. Even with {size}, {at} but keeps only {at_least(rows.kept)}. {in_class}."
    short = " No run suggests that more is within reach." if rows.kept < limits.min_utility else ""
    return (
        f"Collect more data. Extrapolated, not measured: with roughly {size}, {at} and may keep "
        f"{at_least(rows.kept)}. {in_class}.{short}"
    )
