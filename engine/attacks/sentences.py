"""What the attacks found, in plain words."""

import math
from collections.abc import Sequence

from epsilon_lab.engine.attacks.results import TITLES, Breakdown, ClassResult, GroupResult, Leakage
from epsilon_lab.engine.phrases import counted, listed, points


def leakage_sentence(leakage: Leakage) -> str:
    count, headline = len(leakage.attacks), leakage.headline
    attacker = f"the strongest of {count} attacks" if count > 1 else f"the {TITLES[headline.name]} attack"
    if not leakage.leak_detected:
        return (
            f"No leak detected: {attacker} told members from non-members no better than chance can explain. "
            "A stronger attack might do better."
        )
    if headline.advantage.low > 0:
        found = f"{attacker} flags members {points(headline.advantage.value)} points more often than non-members."
        return " ".join(filter(None, ["Leak detected:", found, _sure_hits(leakage)]))
    if headline.exposed_classes:
        return f"Leak detected, in some classes only: {listed(headline.exposed_classes, most=3)}."
    found = "Leak detected, though a small one: members score higher than chance can explain."
    return " ".join(filter(None, [found, _sure_hits(leakage)]))


def _sure_hits(leakage: Leakage) -> str:
    found = leakage.scored[0].tpr_at_1pct_fpr if leakage.scored else None
    if found is None or found.low <= 0.01:
        return ""
    return (
        f"Wrongly flagging only 10 in 1,000 non-members, an attacker finds {1000 * found.value:,.0f} in 1,000 members."
    )


def accuracy_sentence(breakdown: Breakdown, kind: str, *, with_dp: bool) -> str:
    """Names the group that fares worst by the cautious end of its interval, so that a tiny group cannot by luck."""
    measured = [group for group in breakdown.groups if group.accuracy and group.no_dp_accuracy]
    if not measured:
        return f"Every {kind} has too few rows to be measured."
    worst = max(measured, key=lambda group: _sure_shortfall(group, with_dp))
    assert worst.accuracy and worst.no_dp_accuracy
    rows = worst.leakage.members + worst.leakage.non_members
    named = f"the {kind} “{worst.leakage.label}” ({counted(rows, 'row')})"
    if not with_dp:
        return f"Accuracy is most clearly low for {named}: {worst.accuracy.value:.0%}."
    if _sure_shortfall(worst, with_dp) <= 0:
        return f"No {kind} is clearly less accurate with DP than without."
    with_and_without = f"{worst.accuracy.value:.0%} right with DP, {worst.no_dp_accuracy.value:.0%} without"
    return f"The clearest loss is for {named}: {with_and_without}."


def _sure_shortfall(group: GroupResult, with_dp: bool) -> float:
    assert group.accuracy and group.no_dp_accuracy
    return (group.no_dp_accuracy.low if with_dp else 1) - group.accuracy.high


def exposure_order(one: ClassResult) -> float:
    """A sorting key: the most exposed first, and those with too few rows last."""
    return -one.advantage.value if one.advantage else math.inf


def exposure_sentence(groups: Sequence[ClassResult]) -> str:
    exposed = [one.label for one in sorted(groups, key=exposure_order) if one.exposed]
    unmeasured = [one.label for one in groups if one.advantage is None]
    found = f"Exposed beyond chance: {listed(exposed)}." if exposed else "None is shown to be exposed."
    return found + (f" Too few rows: {listed(unmeasured)}." if unmeasured else "")
