"""The first page's sentences, for a reader who knows the law and no machine learning."""

import math
from typing import NamedTuple

from epsilon_lab.engine.attacks.results import Leakage
from epsilon_lab.engine.data.dataset import DataCard
from epsilon_lab.engine.explore.verdict import telling_figure
from epsilon_lab.engine.measures.gauges import GAUGES
from epsilon_lab.engine.phrases import (
    capital,
    ceiling_points,
    counted,
    listed,
    percent_at_most,
    points,
    rounded_up,
)
from epsilon_lab.engine.privacy.trade_off import worst_risk
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.report.groups import GroupCosts
from epsilon_lab.engine.shipping.account import Account
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.utility import Figure, Utility

EXAMPLE_RISK = 0.02
LARGEST_TELLING_EPSILON = 3.5  # Beyond it the example's bound is above 65%.
_NAMED_CLASSES = 4
_SAID = {
    "accuracy": ("It is right for {} of every 100 new cases", "of every 100 new cases, those that it gets right"),
    "auc": (
        "Asked which of two cases is the likelier, it is right for {} of every 100 pairs",
        "of every 100 pairs, those in the right order",
    ),
    "r2": ("For a new case it is typically off by {}", "its typical error, so shorter is better"),
}
_JUDGED = {"r2": "With large errors counting most (R²), it"}


class Usefulness(NamedTuple):
    """The one figure that the chart and the sentence give."""

    sentence: str  # With a place for the figure.
    counted: str  # Over the chart.
    figure: Figure


class Summary(Record):
    predicts: str
    protects: str
    cost: str
    leak_without_dp: str
    worst_case: str


def summary(
    run: Experiment, utility: Utility, groups: GroupCosts, without_dp: Leakage, account: Account | None, models: int
) -> Summary:
    """There is no account without DP."""
    return Summary(
        predicts=_predicts(run.data),
        protects=_protects(run) if account else "Nobody: this model was trained without differential privacy.",
        cost=_cost(utility, groups) if account else f"Nothing, as none was used. {_does(utility, False)}",
        leak_without_dp=_leak(without_dp),
        worst_case=_worst_case(account, models) if account else "Nothing limits what the model may reveal of someone.",
    )


def _predicts(data: DataCard) -> str:
    if data.description and data.description.amount:
        return f"“{data.description.label}”, as an amount."
    classes = listed(data.classes, most=_NAMED_CLASSES)
    if len(data.classes) <= _NAMED_CLASSES:
        classes = " or ".join(classes.rsplit(" and ", 1))
    return f"“{data.description.label}”: {classes}." if data.description else f"One of the classes {classes}."


def _protects(run: Experiment) -> str:
    data, size = run.data, run.recipe.train_size
    if not data.people:
        return f"Each of the {size:,} rows that it learns from. Someone who has several rows is protected less."
    column = data.about.person_column
    return f"Each of the {size:,} people that it learns from{f' (“{column}”)' if column else ''}, with all their rows."


def _does(utility: Utility, with_dp: bool) -> str:
    sentence, _, (gauge, own, without_dp, _) = usefulness(utility)
    against = f", against {gauge.bare(without_dp.value, 0)} without DP" * with_dp
    return f"{sentence.replace('{}', gauge.bare(own.value, 0), 1)}{against}."


def usefulness(utility: Utility) -> Usefulness:
    if caught := utility.caught:
        of_100 = f"of every 100 “{caught.outcome[:40]}” cases"
        sentence = f"Asked to flag the likeliest {100 * caught.highest:.2g}% of all cases, it catches {{}} {of_100}"
        return Usefulness(sentence, f"{of_100}, those caught", telling_figure(utility))
    return Usefulness(*_SAID[utility.measure], telling_figure(utility))


def _cost(utility: Utility, groups: GroupCosts) -> str:
    sentences = [_does(utility, True)]
    costs = [(cost, name, each) for each in groups.columns for name, cost in each.groups.items()]
    if losses := [each for each in costs if each[0].loss.low > 0]:
        cost, name, found = max(losses, key=lambda each: each[0].loss.low)
        where = f"where “{found.column}” is “{name}”" if found.column else f"for the {utility.terms.group} “{name}”"
        own, without_dp = (GAUGES[found.measure].bare(each.value, 0) for each in (cost.score, cost.no_dp_score))
        sentences.append(f"The loss is clearest {where}: {own} against {without_dp}.")
    if utility.kept:
        judged = "Judged by how it ranks all cases, it" if utility.caught else _JUDGED.get(utility.measure, "It")
        sentences.append(f"{judged} keeps {min(utility.kept.value, 1):.0%} of its usefulness.")
    return " ".join(sentences)


def _leak(leakage: Leakage) -> str:
    if leakage.leak_detected and leakage.headline.advantage.low > 0:
        scored = points(leakage.headline.advantage.value)
        return f"Our attacks found a leak of {scored} points, and nothing would limit a better attack."
    if leakage.leak_detected:
        return "Our attacks could tell something of some people or groups, though little on average."
    found = "had too few rows to tell" if leakage.too_few_rows else "detected no leak from this kind of model"
    return f"Our attacks {found}. That proves nothing: without DP there is no limit on a better attack."


def _worst_case(account: Account, models: int) -> str:
    total, holding = account.total(models), "the model" if models == 1 else f"all {counted(models, 'model')}"
    holding += " and all else in the ledger" * bool(account.others(models))
    ceiling = f"with {holding} in hand, no attack can pass {ceiling_points(total.ceiling)} points."
    if total.epsilon > LARGEST_TELLING_EPSILON:
        return (
            f"Little is promised: using someone's data may turn a 2% risk of harm into over 65%. On average, {ceiling}"
        )
    risk = percent_at_most(worst_risk(EXAMPLE_RISK, total.epsilon, total.delta), places=1)
    factor = (
        f"{rounded_up(math.exp(total.epsilon), 3):g} times as likely, plus 1 in {math.floor(1 / total.delta + 1e-6):,}"
    )
    return (
        f"Using someone's data makes any harm to them at most {factor}: a risk of {EXAMPLE_RISK:.0%} becomes at most "
        f"{risk}. {capital(ceiling)}"
    )
