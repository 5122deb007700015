"""“Do we need DP?”, answered in plain words and one table."""

from collections.abc import Sequence

from epsilon_lab.engine.attacks.results import ExposedGroup
from epsilon_lab.engine.attacks.sentences import group_name
from epsilon_lab.engine.measures.gauges import GAUGES
from epsilon_lab.engine.phrases import GAIN, ceiling_points, points
from epsilon_lab.engine.remedies.results import Remedy

QUESTION = "Do we need DP?"
BASIS = (
    "“Observed” is the most that our attacks found, overall or in any group of people: a stronger attack might find "
    "more, and a small group's figure owes something to luck. “Proven” holds for every attack and every "
    "person. Giving out less helps only while nobody outside can get the model itself."
)
DP_IS = "DP, or differential privacy, adds noise in training: the smaller ε, the less any one person shows."
_DOING = {"regularised": "A simpler model", "rounded": "Rounding its answers", "labels": "Giving out only its decision"}
_WITHIN = {"proven": "Yes, proven", "observed": "Yes, observed", "over": "No"}


def cheapest(remedies: Sequence[Remedy], limit: float) -> Remedy | None:
    """The most useful within the limit, unless that holds of the first of `remedies`, which is the current model."""
    if _status(remedies[0], limit) == "observed":
        return remedies[0]
    observed, proven = _best(remedies, limit, "observed"), _best(remedies, limit, "proven")
    return proven if proven and (not observed or _kept(proven) >= _kept(observed)) else observed


def effect(remedy: Remedy, current: Remedy) -> str:
    """A sentence on what a remedy does."""
    before = points(current.worst_leakage)
    if remedy.ceiling is None:
        return (
            f"{_DOING[remedy.kind]} takes the worst leak from {before} points to {points(remedy.worst_leakage)}"
            f"{_keeps(remedy)}."
        )
    return (
        f"Training with {remedy.title} takes the worst leak from {before} points to a proven "
        f"{ceiling_points(remedy.ceiling)} at most{_keeps(remedy)}."
    )


def answer_parts(remedies: Sequence[Remedy], limit: float) -> tuple[str, str]:
    """What to do, and what else there is to know."""
    current, best, within = remedies[0], cheapest(remedies, limit), f"{100 * limit:g} points"
    plain = [each for each in remedies if each.kind != "dp"]
    tried_dp = len(plain) < len(remedies)
    if proven := _best(remedies, limit, "proven"):
        proof = f"{proven.title} proves at most {ceiling_points(proven.worst_leakage)} points{_keeps(proven)}."
    else:
        proof = f"No ε that was tried proves {within}: that takes a smaller one." if tried_dp else "DP was not tried."
    if best is current:
        found = f"As it is, the model's worst leak is {points(current.worst_leakage)} points, within {within}."
        return f"Only if you need proof. {found}", proof
    if best and best is not proven:
        return f"Only if you need proof. {effect(best, current)}", proof
    if _best(remedies, limit, "observed"):
        verdict, without = "It is the best choice here. ", f"Nothing else within {within} is more useful."
    elif all(_status(each, limit) == "over" for each in plain):
        least = min(plain, key=lambda each: each.worst_leakage)
        nearest = f"the nearest is “{least.title}”, at {points(least.worst_leakage)}"
        verdict, without = (
            "Yes. " if tried_dp else "Perhaps. ",
            f"Nothing tried without DP is within {within}: {nearest}.",
        )
    else:
        verdict = "Yes, as far as these rows show. " if best else ""
        without = f"These rows cannot show that anything without DP is within {within}."
    return (verdict + effect(best, current), without) if best else (verdict + without, proof)


def answer(remedies: Sequence[Remedy], limit: float) -> str:
    return " ".join(answer_parts(remedies, limit))


def table_rows(remedies: Sequence[Remedy], limit: float) -> list[dict[str, str]]:
    return [
        {
            "Option": each.title,
            "What changes": each.change,
            **{gauge.title: gauge.text(found.value) for gauge, found in each.worth.figures.items()},
            "Usefulness kept": f"{each.worth.kept.value:.0%}" if each.worth.kept else "–",
            "Worst leakage, points": _leakage(each),
            f"Within {100 * limit:g} points": _WITHIN.get(_status(each, limit), "Not shown"),
        }
        for each in remedies
    ]


def usefulness_note(current: Remedy) -> str:
    if current.worth.kept is None:
        return "As it is, the model is not clearly better than guessing, so no share of its usefulness can be given."
    return "Usefulness is how far a model beats guessing, beside the model as it is."


def kept_note(current: Remedy) -> str:
    worth, by, plainest = current.worth, GAUGES[current.worth.measure], current.worth.terms.gauge
    return (
        f"“Usefulness kept” is the share of the current model's {GAIN}, by this measure. {by.title}: {by.meaning} "
        f"{plainest.title} by guessing {worth.terms.guess}: {plainest.text(worth.guessing)}."
    )


def _status(remedy: Remedy, limit: float) -> str:
    """The rule passes a group that is over the limit, unless significantly. That is too little to recommend it on."""
    status = remedy.judged(limit).status
    return "too few rows" if status == "observed" and remedy.found.advantage > limit else status


def _leakage(remedy: Remedy) -> str:
    advantage, spot, _ = remedy.found
    if remedy.ceiling is not None:
        return f"{ceiling_points(remedy.ceiling)} proven; attacks found {points(advantage)}"
    where = "" if spot is None else f", in {group_name(spot)}" if isinstance(spot, ExposedGroup) else ", in sure hits"
    return f"{points(advantage)} observed{where}"


def _kept(remedy: Remedy) -> float:
    """Where the current model has no gain to keep, the options are ordered by their own figure."""
    worth = remedy.worth
    return (worth.kept or worth.figures[GAUGES[worth.measure]]).value


def _best(remedies: Sequence[Remedy], limit: float, basis: str) -> Remedy | None:
    within = (each for each in remedies if each.basis == _status(each, limit) == basis)
    return max(within, key=lambda each: (round(_kept(each), 2), -each.worst_leakage), default=None)


def _keeps(remedy: Remedy) -> str:
    if remedy.worth.kept is None:
        return ""
    share = f"{_kept(remedy):.0%} of" if round(_kept(remedy), 2) < 1 else "all of"
    return f", and keeps {share} the model's usefulness"
