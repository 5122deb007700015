"""What the attacks found, in plain words."""

import math
from collections.abc import Sequence

from epsilon_lab.engine.attacks.registry import ATTACKS
from epsilon_lab.engine.attacks.results import (
    AttackResult,
    Breakdown,
    ClassResult,
    ExposedGroup,
    HotSpot,
    Leakage,
    SureHits,
)
from epsilon_lab.engine.phrases import capital, counted, listed, points

EXTENT_TITLES = {
    "quick": "Quick estimate",
    "partial": "Partial attack",
    "full": "Full attack",
    "predictions": "Attack on predictions",
}
_DOES = {
    "accuracy": "is right {} of the time",
    "auc": "ranks two cases in the right order {} of the time",
    "caught": "catches {} of the rare outcome's cases",
}


def attack_title(attack: AttackResult) -> str:
    return ATTACKS[attack.name].title + (", per person" if attack.unit == "person" else "")


def attacker(leakage: Leakage) -> str:
    if leakage.extent == "partial":
        return f"our partial attack, with {counted(leakage.shadows, 'shadow model')},"
    return "our quick estimate" if leakage.extent == "quick" else "our strongest attack"


def status(leakage: Leakage) -> str:
    if leakage.leak_detected:
        return "Leak detected"
    return "Too few rows to tell" if leakage.too_few_rows else "No leak detected"


def attack_clause(leakage: Leakage) -> str:
    lead = points(leakage.headline.advantage.value)
    return f"{attacker(leakage)} flagged members {lead} points more often than non-members"


def unseen_clause(leakage: Leakage) -> str:
    size = math.ceil(100 * leakage.smallest_visible_leak)
    return f"a leak of under {counted(size, 'point')} could go unseen" if size < 100 else "any leak could go unseen"


def hot_spot_clause(spot: HotSpot) -> str:
    if isinstance(spot, SureHits):
        return (
            f"an attacker who wrongly flags only {1000 * spot.fpr:g} in 1,000 non-members finds "
            f"{1000 * spot.tpr:,.0f} in 1,000 members"
        )
    where = f"the class “{spot.label}”" if spot.column is None else f"the group “{spot.label}” of “{spot.column}”"
    return f"in {where} leakage reaches {points(spot.advantage)} points"


def worse_than_average(leakage: Leakage) -> list[str]:
    """Sentences on the worst class or group and on sure hits, where they show more than the headline does."""
    overall = leakage.headline.advantage
    telling: dict[str, str] = {}
    for spot in leakage.hot_spots:
        above = not isinstance(spot, ExposedGroup) or round(spot.advantage - overall.value, 3) > 0
        if above and (spot.at_least > overall.low or overall.low <= 0):
            telling.setdefault(spot.kind, f"{capital(hot_spot_clause(spot))}.")
    return list(telling.values())


def leakage_sentence(leakage: Leakage, without_dp: Leakage | None = None) -> str:
    """`without_dp` is what the same attacks found on the same model trained without DP."""
    if leakage.leak_detected:
        sentences = [f"{status(leakage)}: {attack_clause(leakage)}.", *worse_than_average(leakage)]
    elif leakage.too_few_rows:
        sentences = [f"{status(leakage)}: {unseen_clause(leakage)}."]
    else:
        sentences = [
            f"{status(leakage)}: {attacker(leakage)} did no better than chance can explain.",
            f"A stronger attack might, and {unseen_clause(leakage)}.",
        ]
    if without_dp and without_dp.headline.advantage.low > 0:
        sentences.append(f"Without DP these attacks reach {points(without_dp.headline.advantage.value)} points.")
    return " ".join(sentences)


def cost_sentence(breakdown: Breakdown, kind: str, *, with_dp: bool) -> str:
    """Names the group that fares worst by the cautious end of its interval, so that a tiny group cannot by luck."""
    measured = [(group.cost, group.leakage) for group in breakdown.groups if group.cost]
    if not measured:
        return f"Every {kind} has too few rows to be measured."
    cost, group = max(measured, key=lambda pair: pair[0].loss.low if with_dp else -pair[0].score.high)
    named = f"the {kind} “{group.label}” ({counted(group.members + group.non_members, 'row')})"
    does = _DOES[breakdown.measure]
    if not with_dp:
        return f"The model is most clearly weak for {named}: it {does.format(f'{cost.score.value:.0%}')}."
    if cost.loss.low <= 0:
        most = math.ceil(100 * max(cost.loss.high for cost, _ in measured))
        unseen = f" A loss of up to {counted(most, 'point')} could go unseen." if most > 0 else ""
        return f"No {kind} is shown to fare worse with DP than without.{unseen}"
    return (
        f"The clearest loss is for {named}: with DP the model {does.format(f'{cost.score.value:.1%}')}, against "
        f"{cost.no_dp_score.value:.1%} without."
    )


def exposure_order(one: ClassResult) -> float:
    """A sorting key: the most exposed first, and those with too few rows last."""
    return -one.advantage.value if one.advantage else math.inf


def exposure_sentence(groups: Sequence[ClassResult]) -> str:
    exposed = [one.label for one in sorted(groups, key=exposure_order) if one.exposed]
    unmeasured = [one.label for one in groups if one.advantage is None]
    found = f"Exposed beyond chance: {listed(exposed)}." if exposed else "None is shown to be exposed."
    return found + (f" Too few rows: {listed(unmeasured)}." if unmeasured else "")
