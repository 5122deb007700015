"""A recommendation in plain words, the same on the page, on the command line and in the report."""

import math

from epsilon_lab.engine.decision.results import Limits, MoreRows, Recommendation
from epsilon_lab.engine.explore.verdict import baseline_sentence, concrete_clause
from epsilon_lab.engine.phrases import GAIN, ceiling_points, counted
from epsilon_lab.engine.training.experiment import Experiment

FIGURE_TITLES = {"kept": "Gain kept", "auc": "AUC", "accuracy": "Accuracy", "r2": "R²"}
_WHOLE = {"kept": f"of the {GAIN} that it has without DP", "auc": "in AUC", "accuracy": "in accuracy", "r2": "in R²"}
_MUST = {
    "kept": "keep {} of the gain over guessing that it has without DP",
    "auc": "rank two cases in the right order {} of the time",
    "accuracy": "be right {} of the time",
    "r2": "explain {} of the differences between records (R²)",
}
STAGE_TITLES = {"search": "Search", "confirmation": "Fresh run", "more rows": "More rows"}


def leakage_limit(limits: Limits) -> str:
    return f"{100 * limits.max_advantage:.6g} point{'' if limits.max_advantage == 0.01 else 's'}"


def accuracy_limit(limits: Limits) -> str:
    return f"{100 * limits.min_utility:.6g}%"


def must(limits: Limits) -> str:
    """Follows "The model must"."""
    return _MUST[limits.on].format(f"at least {accuracy_limit(limits)}")


def limits_sentence(limits: Limits) -> str:
    return f"The limits: the model must {must(limits)}, and leak at most {leakage_limit(limits)}."


def at_least(share: float) -> str:
    """Rounded down, so that a model just short of a limit never reads as meeting it."""
    return f"{math.floor(1000 * min(share, 1) + 1e-9) / 10:g}%"


def headline(found: Recommendation) -> str:
    epsilon, ceiling = f"ε = {found.evidence.epsilon:g}", ceiling_points(found.evidence.ceiling)
    terms = found.evidence.utility.terms
    leaks = "the model leaks more than you allow"
    if found.leakage and found.leakage.status != "over":
        leaks = "there are too few rows to tell whether leakage is within your limit"
    models = counted(found.limits.models, "model")
    for_all = f" for all {models} together" * (found.limits.models > 1)
    return {
        "proven": f"Use {epsilon}. It meets both limits, and the one on leakage is proven{for_all}.",
        "too many": f"No ε fits: where they are {terms.good} enough, {models} together could leak {ceiling} points.",
        "unproven": f"No ε is proven to meet both limits. At {epsilon} our attacks stayed within yours, but a better "
        f"one could reach {ceiling} points.",
        "observed": f"Use {epsilon}. It meets both limits, but the one on leakage is only observed, not proven.",
        "leaks": f"No ε fits: where it is {terms.good} enough, {leaks}.",
        "unconfirmed": f"No ε fits: those that seemed {terms.good} enough fell short on fresh runs.",
        "inaccurate": f"No ε fits: none was shown to keep the {terms.worth} you ask for.",
        "unlearnable": "No ε fits: even without DP, the model is not clearly better than guessing.",
    }[found.outcome]


def grounds(found: Recommendation) -> list[str]:
    utility, epsilon = found.evidence.utility, found.evidence.epsilon
    if found.outcome == "unlearnable":
        return [f"There is no {utility.terms.worth} to keep, so the {utility.terms.worth} limit cannot be judged."]
    sentences = [_accuracy_ground(found), baseline_sentence(utility)]
    if concrete := concrete_clause(utility, with_dp=True):
        sentences.insert(0, f"At ε = {epsilon:g} the model {concrete}.")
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
    worth = start.data.terms.worth
    sentences = [_rows_remedy(found.more_rows, start, found.limits)] if found.more_rows else []
    if found.most_models:
        fewer = counted(found.most_models, "model")
        sentences.append(f"Train less often. At ε = {found.evidence.epsilon:g} your limit is proven for {fewer}.")
    if found.observed:
        sentences.append(f"Accept ε = {found.evidence.epsilon:g} as observed, without proof. The report records it.")
    if (trial := found.largest_proven) is None:
        sentences.append("Raise the leakage limit: not even ε = 0.01, the smallest offered, can prove one so low.")
    elif not found.proven_kept or found.proven_kept < 0.001:
        sentences.append(
            f"A lower {worth} limit may not help: at ε = {trial.epsilon:g}, which proves your leakage limit, the "
            "model cannot be relied on to beat guessing."
        )
    else:
        sentences.append(
            f"Accept less {worth}. A limit of {at_least(found.proven_kept)} is met at ε = {trial.epsilon:g}, which "
            "proves your leakage limit."
        )
    if found.leakage or found.outcome == "too many":
        ceiling, lowest = found.evidence.ceiling, found.leakage.lowest_limit if found.leakage else 1
        observed = f", and one of {ceiling_points(lowest)} would be met as observed"
        sentences.append(
            f"Accept more leakage. At ε = {found.evidence.epsilon:g} a limit of {ceiling_points(ceiling)} points would "
            f"be proven{observed if found.limits.max_advantage < lowest < ceiling else ''}."
        )
    return sentences


def _accuracy_ground(found: Recommendation) -> str:
    trial, asked = found.evidence, f"you asked for {accuracy_limit(found.limits)}"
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
