"""An audit of a user's own model in plain words."""

import math
from collections.abc import Iterator

from epsilon_lab.engine.attacks.limits import Judgement
from epsilon_lab.engine.attacks.results import ClassResult, Leakage
from epsilon_lab.engine.attacks.sentences import ONLY_THE_GAP, attribute_sentence, exposure_order, leakage_sentence
from epsilon_lab.engine.attacks.worst import worst_sentence
from epsilon_lab.engine.measures.terms import AMOUNT_TERMS, CLASS_TERMS, Terms
from epsilon_lab.engine.own_model.results import Audit, CheckedClaim
from epsilon_lab.engine.phrases import capital, ceiling_points, counted
from epsilon_lab.engine.remedies.words import DP_IS, cheapest, effect

_MOST_GROUPS_LISTED = 20
EITHER = "Are these predictions amounts, where a near miss is better than a far one, or codes for classes?"
WITHOUT_SHADOWS = (
    "With predictions alone, only the two weakest attacks can run. An attacker who trains copies of the model (shadow "
    "models) often finds several times as much."
)
_RETURNED = {
    CLASS_TERMS: "prob_<class> for each class. For a model that returns just its decision, write that in a column "
    "named prediction",
    AMOUNT_TERMS: "prediction, in the label's own unit",
}


def splits_steps(shadows: int, has_target: bool, terms: Terms) -> list[str]:
    target = "Your existing model is “target”. Train" if has_target else "Train your model as “target”, and"
    return [
        f"{target} a fresh copy for each of “shadow_1” to “shadow_{shadows}”, on the rows with a 1 in its column of "
        "the splits. The splits have one line for each row of your table, in its order.",
        "Let every model score every row.",
        f"Put all the predictions in one file, with the columns model, row and {_RETURNED[terms]}.",
    ]


def headline(audit: Audit) -> str:
    return _refuted(audit) + leakage_sentence(audit.leakage)


def plain_headline(audit: Audit) -> str:
    """For a page or a report, where a picture has the figures."""
    return _refuted(audit) + worst_sentence(audit.leakage)


def cheapest_remedy(audit: Audit, limit: float) -> str:
    """Empty unless the model needs one, and one was found."""
    best = cheapest(audit.remedies, limit) if audit.remedies else None
    if best is None or best.kind == "current":
        return ""
    does = effect(best, audit.remedies[0])
    return f"The cheapest remedy: {does[0].lower()}{does[1:]}" + f" {DP_IS}" * (best.kind == "dp")


def context(audit: Audit) -> list[str]:
    leakage, worth, gauge = audit.leakage, audit.worth, audit.worth.terms.gauge
    return [
        f"The model {gauge.clause(worth.on_training)} on {leakage.members:,} training rows, against "
        f"{gauge.text(worth.held_out.value)} on {leakage.non_members:,} held-out rows.",
        f"The attacks had {counted(leakage.shadows, 'shadow model')}." if leakage.shadows else WITHOUT_SHADOWS,
        *["The model returns only its decision."] * audit.labels_only,
        *audit.notes,
    ]


def protected(audit: Audit) -> str:
    if audit.source.people:
        return "Each person counts once, with all their rows."
    return "Each row counts as one person. Someone who has several rows may be more exposed than is shown here."


def claim_sentence(audit: Audit, claim: CheckedClaim) -> str:
    unit, least = "person" if audit.source.people else "row", math.floor(100 * claim.least_epsilon) / 100
    allows = (
        f"The claim of ε = {claim.epsilon:g} per {unit}, at delta {claim.delta:g}, allows an advantage of at most "
        f"{ceiling_points(claim.advantage_ceiling)} points."
    )
    if claim.refuted:
        return (
            f"{allows} The attacks refute it, since they are surer about people than it allows: with 95% confidence, "
            f"ε is at least {least:g}. That rests on the held-out rows being like the training rows."
        )
    shown = f"They show only that ε is at least {least:g}" if least else "They set no lower bound on ε"
    return f"{allows} The attacks do not refute it, which does not prove it. {shown}."


def attribute_lines(audit: Audit) -> list[str]:
    lines = [attribute_sentence(*each) for each in audit.leakage.attributes.items()]
    return [*lines, ONLY_THE_GAP] if lines else []


def limit_verdict(limit: float, judged: Judgement) -> str:
    verdict = "Within" if judged.passed else "Over" if judged.status == "over" else "Not shown to be within"
    return f"{verdict} the limit of {100 * limit:g} points{', as observed' * judged.passed}"


def most_exposed(leakage: Leakage) -> Iterator[tuple[str, list[ClassResult], int]]:
    """For the label and then each column: its name, its worst groups, and how many more it has."""
    columns = ((column, each.groups) for column, each in leakage.groups.items())
    for column, groups in ((capital(leakage.terms.group), leakage.headline.per_class), *columns):
        ranked = sorted(groups, key=lambda each: (not each.exposed, exposure_order(each)))
        yield column, ranked[:_MOST_GROUPS_LISTED], len(ranked[_MOST_GROUPS_LISTED:])


def _refuted(audit: Audit) -> str:
    return f"The claim of ε = {claim.epsilon:g} is refuted. " if (claim := audit.claim) and claim.refuted else ""
