"""An experiment's findings in plain words."""

from epsilon_lab.engine.explore.findings import Findings
from epsilon_lab.engine.phrases import MODEL_TITLES, at_epsilon, capital, ceiling_points, points
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.utility import Utility

# Above this, quoting the ceiling would suggest a protection that is not there.
_USEFUL_CEILING = 0.95


def verdict(found: Findings) -> str:
    """Says as much as is known so far."""
    if found.utility is None:
        return f"{at_epsilon(found.epsilon)}, {leakage_clause(found)}."
    leakage = leakage_clause(found)
    return f"{at_epsilon(found.epsilon)} the model {utility_clause(found.utility, found.epsilon)}. {capital(leakage)}."


def setting(experiment: Experiment) -> str:
    """What was trained on what."""
    data, recipe = experiment.data, experiment.recipe
    title = data.about.title
    if data.about.simulated and "simulated" not in title.lower():
        title += " (simulated)"
    used = f"{recipe.train_size:,} of {data.units:,} {data.unit_plural}"
    return f"{title}, {len(data.classes):,} classes. {MODEL_TITLES[recipe.model]}, trained on {used}."


def utility_clause(utility: Utility, epsilon: float | None) -> str:
    guessing = f"{utility.majority_accuracy:.0%}"
    if utility.kept is None and utility.accuracy.low <= utility.majority_accuracy:
        return f"is not clearly better than guessing ({guessing} right)"
    if utility.kept and utility.kept.low == 0:
        return "is not clearly better than guessing"
    if epsilon is None or utility.kept is None:
        beside = f" (guessing gets {guessing}), with an AUC of {utility.auc.value:.2f}" if utility.auc else ""
        return f"is right {utility.accuracy.value:.0%} of the time{beside}"
    skill = utility.skill
    return f"keeps {utility.kept.value:.0%} of its {skill}" if utility.kept.value < 1 else f"keeps all its {skill}"


def leakage_clause(found: Findings) -> str:
    ours = "our strongest attack" if found.attack else "our quick estimate"
    leakage = found.leakage
    managed = leakage and points(leakage.headline.advantage.value)
    if found.budget and found.budget.advantage_ceiling < _USEFUL_CEILING:
        ceiling = ceiling_points(found.budget.advantage_ceiling)
        limit = f"no attack can flag members more than {ceiling} points more often than non-members"
        if leakage is None:
            return limit
        return f"{limit}; {ours} " + (f"managed {managed}" if leakage.leak_detected else "detected no leak")
    if found.epsilon is not None and found.budget is None:
        return "the ceiling on any attack is not known yet"
    limit = "nothing limits an attack" if found.epsilon is None else "the guarantee sets no useful limit on an attack"
    if leakage is None:
        return limit
    if leakage.leak_detected:
        return f"{limit}; {ours} flagged members {managed} points more often than non-members"
    return f"{limit}; {ours} detected no leak, though a stronger attack might"
