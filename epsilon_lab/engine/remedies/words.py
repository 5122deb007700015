"""“Do we need DP?”, answered in plain words and one table."""

from collections.abc import Sequence

from epsilon_lab.engine.attacks.results import ExposedGroup
from epsilon_lab.engine.attacks.sentences import group_name
from epsilon_lab.engine.phrases import GAIN, ceiling_points, points
from epsilon_lab.engine.remedies.results import Remedy

QUESTION = "Do we need DP?"
BASIS = (
    "“Observed” is the most that our attacks found, overall or in any class or group: a stronger attack might find "
    "more, and a small group's figure owes something to luck. “Proven” holds for every attack and every "
    "person. Rounding and labels help only while nobody outside can get the model itself."
)
_WITHIN = {"proven": "Yes, proven", "observed": "Yes, observed", "over": "No"}


def answer(remedies: Sequence[Remedy], limit: float) -> str:
    """The first of `remedies` is the current model."""
    current, within = remedies[0], f"{100 * limit:g} points"
    plain, private = [each for each in remedies if each.kind != "dp"], [each for each in remedies if each.kind == "dp"]
    observed = _most_useful([each for each in plain if _status(each, limit) == "observed"])
    proven = _most_useful([each for each in private if _status(each, limit) == "proven"])
    if proven:
        proof = f"{proven.title} proves at most {ceiling_points(proven.worst_leakage)} points{_keeps(proven)}."
    else:
        proof = f"No ε that was tried proves {within}: that takes a smaller one." if private else "DP was not tried."
    if _status(current, limit) == "observed":
        found = f"As it is, the model's worst leakage is {points(current.worst_leakage)} points, within {within}."
        return f"Only if you need proof. {found} {proof}"
    if observed and not (proven and _kept(proven) >= _kept(observed)):
        change = f"from {points(current.worst_leakage)} points to {points(observed.worst_leakage)}"
        return f"Only if you need proof. “{observed.title}” takes the worst leakage {change}{_keeps(observed)}. {proof}"
    if observed:
        return f"DP is the best choice here: nothing else within {within} is more useful. {proof}"
    if all(_status(each, limit) == "over" for each in plain):
        least = min(plain, key=lambda each: each.worst_leakage)
        nearest = f"the nearest is “{least.title}”, at {points(least.worst_leakage)}"
        return f"{'Yes' if private else 'Perhaps'}. Nothing tried without DP is within {within}: {nearest}. {proof}"
    return f"These rows cannot show that anything without DP is within {within}. {proof}"


def table_rows(remedies: Sequence[Remedy], limit: float) -> list[dict[str, str]]:
    return [
        {
            "Option": each.title,
            "What changes": each.change,
            "Accuracy": f"{each.worth.accuracy.value:.1%}",
            **({"AUC": f"{each.worth.auc.value:.3f}"} if each.worth.auc else {}),
            "Gain kept": f"{each.worth.kept.value:.0%}" if each.worth.kept else "–",
            "Worst leakage, points": _leakage(each),
            f"Within {100 * limit:g} points": _WITHIN.get(_status(each, limit), "Not shown"),
        }
        for each in remedies
    ]


def kept_note(current: Remedy) -> str:
    by = "in ranking cases (AUC)" if current.worth.measure == "auc" else "in accuracy"
    return (
        f"“Gain kept” is the share of the current model's {GAIN}, {by}. Always naming the commonest class is right "
        f"{current.worth.majority_accuracy:.1%} of the time."
    )


def _status(remedy: Remedy, limit: float) -> str:
    """The rule passes a group that is over the limit, unless significantly. That is too little to recommend it on."""
    status = remedy.judged(limit).status
    return "too few rows" if status == "observed" and remedy.found.advantage > limit else status


def _leakage(remedy: Remedy) -> str:
    advantage, spot = remedy.found
    if remedy.ceiling is not None:
        return f"{ceiling_points(remedy.ceiling)} proven; attacks found {points(advantage)}"
    where = "" if spot is None else f", in {group_name(spot)}" if isinstance(spot, ExposedGroup) else ", in sure hits"
    return f"{points(advantage)} observed{where}"


def _kept(remedy: Remedy) -> float:
    return remedy.worth.kept.value if remedy.worth.kept else 0.0


def _most_useful(remedies: Sequence[Remedy]) -> Remedy | None:
    return max(remedies, key=lambda each: (round(_kept(each), 2), -each.worst_leakage), default=None)


def _keeps(remedy: Remedy) -> str:
    if remedy.worth.kept is None:
        return ""
    share = f"{_kept(remedy):.0%} of" if round(_kept(remedy), 2) < 1 else "all of"
    return f" and keeps {share} the model's {GAIN}"
