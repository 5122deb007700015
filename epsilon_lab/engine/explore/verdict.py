"""An experiment's findings in plain words."""

from epsilon_lab.engine.attacks.results import Leakage
from epsilon_lab.engine.attacks.sentences import attack_clause, attacker, unseen_clause, worse_than_average
from epsilon_lab.engine.explore.findings import Findings
from epsilon_lab.engine.phrases import GAIN, at_epsilon, capital, ceiling_points, points
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.utility import Utility

# Above this, quoting the ceiling would suggest a protection that is not there.
_USEFUL_CEILING = 0.95
_GETS = {"accuracy": "{:.1%} right", "auc": "an AUC of {:.3f}", "r2": "an R² of {:z.1%}"}


def verdict(found: Findings) -> str:
    """Says as much as is known so far."""
    leakage = " ".join([f"{leakage_clause(found)}.", *(worse_than_average(found.leakage) if found.leakage else ())])
    if found.utility is None:
        return f"{at_epsilon(found.epsilon)}, {leakage}"
    return f"{at_epsilon(found.epsilon)} the model {utility_clause(found.utility, found.epsilon)}. {capital(leakage)}"


def setting(experiment: Experiment) -> str:
    """What was trained on what."""
    data, recipe = experiment.data, experiment.recipe
    title = data.about.title
    if data.about.simulated and "simulated" not in title.lower():
        title += " (simulated)"
    used = f"{'all' if recipe.train_size == data.units else f'{recipe.train_size:,} of'} {data.units:,}"
    predicted = f"{len(data.classes):,} classes" if data.classes else "predicting an amount"
    model = f"{experiment.family.title}, trained on {used} {data.unit_plural}."
    return f"{title}, {predicted}. {model}{stand_ins(experiment)}"


def stand_ins(experiment: Experiment) -> str:
    """Says so where smaller models are measured in its place."""
    size, measured, attacked = (
        each.recipe.train_size for each in (experiment, experiment.measured, experiment.attacked)
    )
    if attacked == size:
        return ""
    if measured == attacked:
        return f" Tests need some held out, so they use a model trained on {attacked:,}."
    accuracy = (
        f"{experiment.data.terms.worth} is measured on a model trained on {measured:,}, and " if measured < size else ""
    )
    return f" Tests need some held out, so {accuracy}attacks use a model trained on {attacked:,}."


def utility_clause(utility: Utility, epsilon: float | None) -> str:
    gauge, own, _, guessing = utility.plainest
    judged = utility.judged
    if utility.kept is None and (own.low <= guessing if gauge.is_share else judged.own.low <= judged.guessing):
        return f"is not clearly better than guessing, which {gauge.clause(guessing, 0)}"
    if utility.kept and utility.kept.low == 0:
        return "is not clearly better than guessing"
    if concrete := concrete_clause(utility, with_dp=epsilon is not None):
        return concrete
    if epsilon is None or utility.kept is None:
        beside = f" (guessing gets {guessing:.0%}), with an AUC of {judged.own.value:.2f}" * (utility.measure == "auc")
        return gauge.clause(own.value, 0) + beside
    return f"keeps {utility.kept.value:.0%} of its {GAIN}" if utility.kept.value < 1 else f"keeps all its {GAIN}"


def concrete_clause(utility: Utility, *, with_dp: bool) -> str:
    """For a rare outcome or an amount, what the model does says more than the share that it keeps."""
    if caught := utility.caught:
        beside = f", against {100 * caught.no_dp_share.value:.0f} without DP" if with_dp else ""
        return (
            f"catches {100 * caught.share.value:.0f} of every 100 “{caught.outcome}” cases in the "
            f"{100 * caught.highest:.2g}% that it ranks highest{beside}"
        )
    gauge, own, without_dp, guessing = utility.plainest
    if gauge.is_share:
        return ""
    beside = f"{gauge.text(without_dp.value)} without DP and " if with_dp else ""
    return f"{gauge.clause(own.value)}, against {beside}{gauge.text(guessing)} for guessing {utility.terms.guess}"


def baseline_sentence(utility: Utility) -> str:
    """Names the best model without DP, and says whether "kept" is a share of it."""
    best = utility.best_no_dp
    score = _GETS[utility.measure].format(getattr(best, utility.measure).value)
    other = (
        "" if best.model == utility.no_dp_model else " The share kept is of this model's own kind, which does worse."
    )
    return f"Our best model without DP ({best.model}) gets {score}.{other}"


def leakage_clause(found: Findings) -> str:
    if found.epsilon is not None and found.budget is None:
        return "the ceiling on any attack is not known yet"
    if found.ceiling < _USEFUL_CEILING:
        limit = (
            f"no attack can flag members more than {ceiling_points(found.ceiling)} points more often than non-members"
        )
    else:
        limit = "the guarantee sets no useful limit on an attack" if found.epsilon else "nothing limits an attack"
    return f"{limit}; {_measured(found.leakage, found.ceiling)}" if found.leakage else limit


def _measured(leakage: Leakage, ceiling: float) -> str:
    advantage = leakage.headline.advantage
    managed = f"{attacker(leakage)} managed {points(advantage.value)}"
    if leakage.above_ceiling:
        return f"yet {managed}, which contradicts that unless it was rare luck"
    if advantage.value > ceiling:
        return f"{managed}, since results on so few rows vary by chance"
    if leakage.leak_detected:
        return managed if ceiling < _USEFUL_CEILING else attack_clause(leakage)
    if leakage.too_few_rows:
        return f"there are too few rows to tell by attack, where {unseen_clause(leakage)}"
    return (
        f"{attacker(leakage)} detected no leak{'' if ceiling < _USEFUL_CEILING else ', though a stronger attack might'}"
    )
