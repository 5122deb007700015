"""The sentences of a report."""

import math
from typing import NamedTuple

from epsilon_lab.engine.attacks.sentences import worse_than_average
from epsilon_lab.engine.canary.results import CanaryResult
from epsilon_lab.engine.data.dataset import DataCard
from epsilon_lab.engine.decision import words as decision_words
from epsilon_lab.engine.decision.results import Recommendation
from epsilon_lab.engine.explore.findings import Findings
from epsilon_lab.engine.explore.verdict import verdict
from epsilon_lab.engine.phrases import at, ceiling_points, listed, percent_at_most, points_range
from epsilon_lab.engine.privacy.trade_off import worst_risk
from epsilon_lab.engine.report.scope import set_aside
from epsilon_lab.engine.report.summary import EXAMPLE_RISK, LARGEST_TELLING_EPSILON
from epsilon_lab.engine.training.experiment import Experiment

REPORTED = "Reported"
IMPORTED = (
    "Do not sign this: it rests on results imported from a file, which were not computed or checked on this machine."
)
NOTICE = (
    "This report records measurements. It is not legal advice, and does not show that the model is anonymous or that "
    "any law is complied with. It holds no rows of the data and no key to the noise."
)


class Words(NamedTuple):
    headline: str
    grounds: list[str]
    cautions: list[str]
    remedies: list[str]
    in_doubt: bool


def decision(found: Recommendation | None, start: Experiment, run: Findings, canary: CanaryResult | None) -> Words:
    warned = _cautions(run, canary)
    in_doubt = bool((run.attack and run.attack.above_ceiling) or (canary and canary.exceeds_claim))
    if in_doubt:
        headline = f"Do not rely on ε = {run.epsilon:g}: a check contradicts its guarantee."
        return Words(headline, ["This report recommends nothing."], warned, [], in_doubt)
    if found is None:
        headline = f"No limits were set, so this report describes the model {at(run.epsilon)} and recommends nothing."
        return Words(headline, [verdict(run)], warned, [], in_doubt)
    grounds = [*decision_words.grounds(found), *decision_words.changes(found, start)]
    return Words(decision_words.headline(found), grounds, warned, decision_words.remedies(found, start), in_doubt)


def _cautions(run: Findings, canary: CanaryResult | None) -> list[str]:
    """What a reader of the first page alone must not miss."""
    warned = [canary.verdict] if canary and (canary.exceeds_claim or canary.trace.faint) else []
    if run.attack and run.attack.above_ceiling:
        warned.append(
            f"The strongest attack reached {points_range(run.attack.headline.advantage)} points, clearly above the "
            "ceiling. Chance does that in at most one run in 40: repeat the run with another seed."
        )
    worst = worse_than_average(run.attack) if run.attack else []
    if run.attack and (exposed := run.attack.headline.exposed_classes):
        worst.insert(0, f"Our attacks found some leakage among the cases of {listed(exposed, most=3)}.")
    if worst and run.budget and run.attack and not run.attack.above_ceiling:
        worst.append(f"Whatever is measured above the proven {ceiling_points(run.ceiling)} points is chance.")
    if worst:
        warned.append(" ".join(worst))
    if run.experiment.data.about.simulated:
        warned.append("The data is simulated. These figures say nothing about any real people.")
    return [*warned, *(set_aside(run.experiment) if run.epsilon else ())]


def unit_of_privacy(data: DataCard) -> str:
    if not data.people:
        return "One row. Someone who has several rows is protected less"
    column = data.about.person_column
    return "One person, with all their rows" + (f", as named by the column “{column}”" if column else "")


def meaning(epsilon: float, delta: float, data: DataCard) -> str:
    unit = "one person's rows" if data.people else "one row"
    sliver = f"1 in {1 / delta:,.0f}"
    if epsilon > LARGEST_TELLING_EPSILON:
        return (
            f"Using {unit} for training makes any outcome at most e to the power of {epsilon:g} times as likely, plus "
            f"{sliver}. A factor that large promises little: it allows a risk of 2% to grow past 65%."
        )
    factor, risk = math.ceil(1000 * math.exp(epsilon)) / 1000, percent_at_most(worst_risk(EXAMPLE_RISK, epsilon, delta))
    return (
        f"Using {unit} for training makes any outcome at most {factor:g} times as likely, plus {sliver}. "
        f"A risk of {EXAMPLE_RISK:.0%} can become at most {risk}."
    )
