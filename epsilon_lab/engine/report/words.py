"""The sentences of a report."""

import math
from typing import NamedTuple

from epsilon_lab.engine.attacks.registry import ATTACKS
from epsilon_lab.engine.attacks.results import Leakage
from epsilon_lab.engine.attacks.sentences import worse_than_average
from epsilon_lab.engine.canary.results import CanaryResult
from epsilon_lab.engine.data.dataset import DataCard
from epsilon_lab.engine.decision import words as decision_words
from epsilon_lab.engine.decision.results import Recommendation
from epsilon_lab.engine.explore.findings import Findings
from epsilon_lab.engine.explore.verdict import verdict
from epsilon_lab.engine.phrases import listed, points_range
from epsilon_lab.engine.training.experiment import Experiment

REPORTED = "Reported"
IMPORTED = (
    "Do not sign this: it rests on results imported from a file, which were not computed or checked on this machine."
)
NOTICE = (
    "This report records measurements. It is not legal advice, and does not show that the model is anonymous or that "
    "any law is complied with. It holds no rows of the data and no key to the noise."
)

_NEVER_RUN = {
    "Attacks on the model's weights": "Ours see only its outputs. A ceiling covers both kinds.",
    "Attribute inference, inversion and reconstruction": "They seek what a record holds, not whether it was used.",
    "Poisoning": "An attacker who can add rows to the training data may learn more than ours did.",
}
_EXAMPLE_RISK = 0.02
_LARGEST_TELLING_EPSILON = 3.5  # Beyond it the example's bound is above 65%.


class Words(NamedTuple):
    headline: str
    grounds: list[str]
    cautions: list[str]
    remedies: list[str]
    in_doubt: bool


def decision(found: Recommendation | None, start: Experiment, run: Findings, canary: CanaryResult | None) -> Words:
    warned = _cautions(found, run, canary)
    in_doubt = bool((run.attack and run.attack.above_ceiling) or (canary and canary.exceeds_claim))
    if in_doubt:
        headline = f"Do not rely on ε = {run.epsilon:g}: a check contradicts its guarantee."
        return Words(headline, ["This report recommends nothing."], warned, [], in_doubt)
    if found is None:
        return Words(verdict(run), ["No limits were set, so this report recommends nothing."], warned, [], in_doubt)
    grounds = [*decision_words.grounds(found), *decision_words.changes(found, start)]
    return Words(decision_words.headline(found), grounds, warned, decision_words.remedies(found, start), in_doubt)


def _cautions(found: Recommendation | None, run: Findings, canary: CanaryResult | None) -> list[str]:
    """What a reader of the first page alone must not miss."""
    warned = [canary.verdict] if canary and (canary.exceeds_claim or canary.trace.faint) else []
    if run.attack and run.attack.above_ceiling:
        warned.append(
            f"The strongest attack reached {points_range(run.attack.headline.advantage)} points, clearly above the "
            "ceiling. Chance does that in at most one run in 40: repeat the run with another seed."
        )
    # Without limits, the headline has the worst findings already.
    worst = worse_than_average(run.attack) if found and run.attack else []
    if run.attack and (exposed := run.attack.headline.exposed_classes):
        worst.insert(0, f"More leaks than chance explains in {listed(exposed)}.")
    if worst:
        warned.append(" ".join(worst))
    if run.experiment.data.about.simulated:
        warned.append("The data is simulated. These figures say nothing about any real people.")
    return warned


def unit_of_privacy(data: DataCard) -> str:
    if not data.people:
        return "One row. Someone who has several rows is protected less"
    column = data.about.person_column
    return "One person, with all their rows" + (f", as named by the column “{column}”" if column else "")


def meaning(epsilon: float, delta: float, data: DataCard) -> str:
    unit = "one person's rows" if data.people else "one row"
    sliver = f"1 in {1 / delta:,.0f}"
    if epsilon > _LARGEST_TELLING_EPSILON:
        return (
            f"Using {unit} for training makes any outcome at most e to the power of {epsilon:g} times as likely, plus "
            f"{sliver}. A factor that large promises little: it allows a risk of 2% to grow past 65%."
        )
    factor, risk = math.ceil(1000 * math.exp(epsilon)) / 1000, rounded_up(worst_risk(_EXAMPLE_RISK, epsilon, delta))
    return (
        f"Using {unit} for training makes any outcome at most {factor:g} times as likely, plus {sliver}. "
        f"A risk of {_EXAMPLE_RISK:.0%} can become at most {risk}."
    )


def worst_risk(risk: float, epsilon: float, delta: float = 0.0) -> float:
    """The guarantee binds both the outcome and its absence, and the tighter of the two holds."""
    shrink = math.exp(-epsilon)
    through_absence = 1 - shrink * max(1 - risk - delta, 0)
    return min(risk / shrink + delta, through_absence) if shrink else through_absence


def rounded_up(risk: float) -> str:
    """In per cent, and still an upper bound."""
    places = 3 if risk < 0.03 else 1
    return f"{math.ceil(100 * risk * 10**places - 1e-9) / 10**places:g}%"


def not_covered(run: Experiment) -> tuple[str, ...]:
    if run.recipe.privacy is None:
        return ("Anything: this model was trained without differential privacy, so it has no guarantee.",)
    return (
        "This report. Its figures, the models without DP that they are compared with, and the attacks were computed "
        "from the data without noise. Share it as you would other statistics on that data.",
        "The choice of settings. Trying several and keeping the best uses the data, and that is not counted in ε.",
        "More than one model. The guarantee is for one training run; with each model released, the epsilons add up.",
        "A model trained by other software, or with other noise, sampling, clipping or number of steps.",
        "The data's outline: its size, its columns and their types, and the names of its classes.",
        "What holds for people in general. A model can reveal a pattern about someone whose data it never saw.",
        "The data itself, and the results stored beside it. They still need access control.",
    )


def not_run(leakage: Leakage, canary: CanaryResult | None) -> dict[str, str]:
    skipped = {ATTACKS[name].title: why for name, why in leakage.not_run.items()}
    return skipped | ({} if canary else {"Canary audit": "Without DP there is no ε to audit."}) | _NEVER_RUN
