"""What the attacks found, in plain words."""

import math
from collections.abc import Sequence

from epsilon_lab.engine.attacks.results import TITLES, Breakdown, ClassResult, GroupResult, Leakage
from epsilon_lab.engine.phrases import counted, listed, points


def leakage_sentence(leakage: Leakage, without_dp: Leakage | None = None) -> str:
    """`without_dp` is what the same attacks found on the same model trained without DP."""
    count, headline = len(leakage.attacks), leakage.headline
    attacker = f"the strongest of {count} attacks" if count > 1 else f"the {TITLES[headline.name]} attack"
    if not leakage.leak_detected:
        found = f"No leak detected: {attacker} told members from non-members no better than chance can explain."
        more = "A stronger attack might do better."
    elif headline.advantage.low > 0:
        lead = points(headline.advantage.value)
        found = f"Leak detected: {attacker} flags members {lead} points more often than non-members."
        more = _sure_hits(leakage)
    elif headline.exposed_classes:
        found, more = f"Leak detected, in some classes only: {listed(headline.exposed_classes, most=3)}.", ""
    else:
        found = "Leak detected, though a small one: members score higher than chance can explain."
        more = _sure_hits(leakage)
    if without_dp and without_dp.headline.advantage.low > 0:
        contrast = f"Without DP these attacks reach {points(without_dp.headline.advantage.value)} points."
        more = contrast if leakage.leak_detected else f"{more} {contrast}"
    return f"{found} {more}".strip()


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
