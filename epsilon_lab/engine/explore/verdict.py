"""An experiment's findings in plain words."""

from epsilon_lab.engine.attacks.results import Leakage
from epsilon_lab.engine.attacks.sentences import attacker, unseen_clause, worse_than_average
from epsilon_lab.engine.explore.findings import Findings
from epsilon_lab.engine.measures.gauges import GAUGES
from epsilon_lab.engine.phrases import at_epsilon, capital, ceiling_points, points
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.settings import Settings
from epsilon_lab.engine.training.utility import Figure, Utility

# Above this, quoting the ceiling would suggest a protection that is not there.
_USEFUL_CEILING = 0.95
_GETS = {"accuracy": "{:.1%} right", "auc": "an AUC of {:.3f}", "r2": "an R² of {:z.1%}"}


def verdict(found: Findings) -> str:
    """Says as much as is known so far."""
    leakage = " ".join([f"{leakage_clause(found)}.", *(worse_than_average(found.leakage) if found.leakage else ())])
    if found.utility is None:
        return f"{at_epsilon(found.epsilon)}, {leakage}"
    does = utility_clause(found.utility, compared_with(found.experiment.settings))
    return f"{at_epsilon(found.epsilon)} the model {does}. {capital(leakage)}"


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
    useful = f"usefulness is measured on a model trained on {measured:,}, and " if measured < size else ""
    return f" Tests need some held out, so {useful}attacks use a model trained on {attacked:,}."


def compared_with(settings: Settings) -> str:
    """Follows the figure without DP, which is of the tuned recipe. A model that has no DP itself is not compared."""
    if settings.epsilon is None:
        return ""
    return "without DP" if settings.recipe == "tuned" else "for the tuned recipe without DP"


def telling_figure(utility: Utility) -> Figure:
    """The plainest that can show what DP costs. For a rare outcome, accuracy cannot."""
    if caught := utility.caught:
        return Figure(GAUGES["caught"], caught.share, caught.no_dp_share, caught.highest)
    return utility.judged if utility.measure == "auc" else utility.plainest


def utility_clause(utility: Utility, compared: str) -> str:
    """What the model does, beside what it does without DP and what guessing does."""
    (gauge, own, without_dp, guessing), judged = telling_figure(utility), utility.judged
    if utility.kept.low == 0 if utility.kept else judged.own.low <= judged.guessing:
        return "is not clearly better than guessing"
    if caught := utility.caught:
        flags = f"“{caught.outcome}” cases when it flags {100 * caught.highest:.2g}% of all"
        beside = f", against {gauge.bare(without_dp.value, 0)} {compared}" * bool(compared)
        return f"catches {gauge.bare(own.value, 0)} of every 100 {flags}{beside}"
    beside = f"{gauge.text(without_dp.value, 0)} {compared} and " * bool(compared)
    by_guessing = "by guessing" if gauge.is_share else f"for guessing {utility.terms.guess}"
    return f"{gauge.clause(own.value, 0)}, against {beside}{gauge.text(guessing, 0)} {by_guessing}"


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
        return "the most that can leak is not known yet"
    if found.ceiling < _USEFUL_CEILING:
        limit = f"leakage is at most {ceiling_points(found.ceiling)} points"
    else:
        limit = "the guarantee sets no useful limit on leakage" if found.epsilon else "nothing limits leakage"
    return f"{limit}; {_measured(found.leakage, found.ceiling)}" if found.leakage else limit


def _measured(leakage: Leakage, ceiling: float) -> str:
    advantage = leakage.headline.advantage
    managed = f"{attacker(leakage)} found {points(advantage.value)}{' points' * (ceiling >= _USEFUL_CEILING)}"
    if leakage.above_ceiling:
        return f"yet {managed}, which contradicts that unless it was rare luck"
    if advantage.value > ceiling:
        return f"{managed}, since results on so few rows vary by chance"
    if leakage.leak_detected:
        return managed
    if leakage.too_few_rows:
        return f"there are too few rows to tell by attack, where {unseen_clause(leakage)}"
    return (
        f"{attacker(leakage)} detected no leak{'' if ceiling < _USEFUL_CEILING else ', though a stronger attack might'}"
    )
