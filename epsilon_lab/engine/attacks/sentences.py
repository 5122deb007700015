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
    InferredAttribute,
    Leakage,
    SureHits,
)
from epsilon_lab.engine.measures.gauges import GAUGES
from epsilon_lab.engine.measures.terms import terms_for
from epsilon_lab.engine.phrases import capital, counted, listed, points, rounded_up
from epsilon_lab.engine.privacy.trade_off import Bound, ProvenBounds
from epsilon_lab.engine.training.group_costs import Cost

EXTENT_TITLES = {
    "quick": "Quick estimate",
    "partial": "Partial attack",
    "full": "Full attack",
    "predictions": "Attack on predictions",
}
NEXT_STEP = "Next, compare the remedies"
READ_ERRORS = "The model predicts an amount, so it counts as confident of a record where its error is small."
ONLY_THE_GAP = "Only the gap between members and non-members is a leak. The rest is what anyone could infer."
BOUNDS_HOLD = (
    "These limits hold for each person and for any attack, known or not, even by someone who has the model and "
    "everyone else's data. The starting chances are examples: from any other, the rise is at most the ceiling."
)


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
    return f"in {group_name(spot)} leakage reaches {points(spot.advantage)} points"


def group_name(spot: ExposedGroup) -> str:
    if spot.column is None:
        return f"the {terms_for(amount=spot.amount).group} “{spot.label}”"
    return f"the group “{spot.label}” of “{spot.column}”"


def worse_than_average(leakage: Leakage) -> list[str]:
    """Sentences on the worst class or group and on sure hits, where they show more than the headline does."""
    overall = leakage.headline.advantage
    telling: dict[str, str] = {}
    for spot in leakage.hot_spots:
        above = not isinstance(spot, ExposedGroup) or round(spot.advantage - overall.value, 3) > 0
        if above and (spot.at_least > overall.low or overall.low <= 0):
            telling.setdefault(spot.kind, f"{capital(hot_spot_clause(spot))}.")
    return list(telling.values())


def leakage_sentence(leakage: Leakage) -> str:
    if leakage.leak_detected:
        sentences = [f"{status(leakage)}: {attack_clause(leakage)}.", *worse_than_average(leakage)]
        if exposed := [column for column, found in leakage.attributes.items() if found.exposed]:
            sentences.append(f"It is easier to infer {listed(exposed)} for members than for others.")
    elif leakage.too_few_rows:
        sentences = [f"{status(leakage)}: {unseen_clause(leakage)}."]
    else:
        sentences = [
            f"{status(leakage)}: {attacker(leakage)} did no better than chance can explain.",
            f"A stronger attack might, and {unseen_clause(leakage)}.",
        ]
    return " ".join(sentences)


def attribute_sentence(column: str, found: InferredAttribute) -> str:
    what = f"which of {found.values} ranges “{column}” lies in" if found.banded else f"“{column}”"
    verdict = "is a leak" if found.exposed else "is not shown to be more than chance"
    if found.exposed and found.members.value <= found.without_model.high:
        verdict += ", though even for members the model adds little to a good guess"
    return (
        f"Knowing the rest of a record, an attacker recovers {what} for {found.members.value:.1%} of members, "
        f"{found.non_members.value:.1%} of non-members, and {found.without_model.value:.1%} with no model at all. "
        f"The gap of {points(found.gap.value)} points {verdict}."
    )


def bound_lines(proven: ProvenBounds) -> list[tuple[str, str, str, str]]:
    """Each risk's name, the attacker's aim, and their chance without and with the person in the data."""
    aims = (
        ("Singling out", "Describe a person in a way that fits hardly anyone else", proven.singling_out),
        ("Attribute inference", "Name a hidden value of theirs", proven.attribute_inference),
        ("Reconstruction", "Rebuild their whole record", proven.reconstruction),
    )
    return [(name, aim, *_in_so_many(bound)) for name, aim, bound in aims]


def _in_so_many(bound: Bound) -> tuple[str, str]:
    among = max(round(1 / bound.without_person), 100)
    most = min(math.ceil(rounded_up(among * bound.at_most, 2)), among)
    return f"{among * bound.without_person:,.0f} in {among:,}", f"at most {most:,} in {among:,}"


def cost_sentence(breakdown: Breakdown, kind: str, *, with_dp: bool) -> str:
    """Names the group that fares worst by the cautious end of its interval, so that a tiny group cannot by luck."""
    measured = [(group.cost, group.leakage) for group in breakdown.groups if group.cost]
    if not measured:
        return f"Every {kind} has too few rows to be measured."
    gauge = GAUGES[breakdown.measure]

    def weakness(cost: Cost) -> float:
        return cost.loss.low if with_dp else -cost.score.high if gauge.is_share else cost.score.low

    cost, group = max(measured, key=lambda pair: weakness(pair[0]))
    named = f"the {kind} “{group.label}” ({counted(group.non_members, 'held-out row')})"
    if not with_dp:
        return f"The model is most clearly weak for {named}: it {gauge.clause(cost.score.value, 0)}."
    if cost.loss.low <= 0:
        most = max(cost.loss.high for cost, _ in measured)
        size = counted(math.ceil(100 * most), "point") if gauge.is_share else gauge.text(rounded_up(most, 2))
        unseen = f" A loss of up to {size} could go unseen." if most > 0 else ""
        return f"No {kind} is shown to fare worse with DP than without.{unseen}"
    return (
        f"The clearest loss is for {named}: with DP the model {gauge.clause(cost.score.value)}, against "
        f"{gauge.text(cost.no_dp_score.value)} without."
    )


def exposure_order(one: ClassResult) -> float:
    """A sorting key: the most exposed first, and those with too few rows last."""
    return -one.advantage.value if one.advantage else math.inf


def exposure_sentence(groups: Sequence[ClassResult], chance: float | None = None) -> str:
    """`chance` is the band that is drawn behind them, with which a verdict may seem to disagree."""
    ranked = sorted(groups, key=exposure_order)
    exposed = [one.label for one in ranked if one.exposed]
    said = [f"Exposed beyond chance: {listed(exposed)}." if exposed else "None is shown to be exposed."]
    if chance is not None:
        above = [one for one in ranked if one.advantage and one.advantage.value > chance]
        if doubtful := [one.label for one in above if not one.exposed]:
            said.append(
                f"Above the grey band, yet not shown to be exposed: {listed(doubtful)}. Luck passes the band 1 time in "
                "20, and “exposed” takes firmer evidence than that."
            )
        if any(one.exposed and one not in above for one in ranked):
            said.append("Small groups make the band wide, so a large one can be exposed inside it.")
    if unmeasured := [one.label for one in groups if one.advantage is None]:
        said.append(f"Too few rows: {listed(unmeasured)}.")
    return " ".join(said)
