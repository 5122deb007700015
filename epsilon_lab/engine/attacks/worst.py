"""Where a model leaks most, for a reader who knows no machine learning: one sentence, and the bars of one picture."""

from typing import NamedTuple

from epsilon_lab.engine.attacks.results import AttackResult, ClassResult, ExposedGroup, HotSpot, Leakage, SureHits
from epsilon_lab.engine.attacks.sentences import group_name, status, unseen_clause
from epsilon_lab.engine.phrases import LEAKAGE, capital, points
from epsilon_lab.engine.records import Interval

_MOST_SPOTS = 3
_BY_LUCK = "The ceiling is on the average of many tries, so one result, or the worst of several, can pass it by luck."
POINTS = f"{LEAKAGE} Picking out 30 of 100 people in the data, against 20 of 100 others, is 10 points."


class Leak(NamedTuple):
    """Among everyone, or in one hot spot."""

    advantage: float
    spot: HotSpot | None
    measured: AttackResult | ClassResult | None  # Sure hits give a lower bound alone.

    @property
    def title(self) -> str:
        if isinstance(self.spot, ExposedGroup):
            return capital(group_name(self.spot))
        return "By its surest guesses" if self.spot else "Everyone"

    @property
    def interval(self) -> Interval | None:
        return self.measured and self.measured.advantage

    @property
    def chance(self) -> float | None:
        return self.measured and self.measured.chance


def leaks(leakage: Leakage) -> list[Leak]:
    """Everyone's, and then the few hot spots that leak most, the worst last."""
    everyone = Leak(leakage.headline.advantage.value, None, leakage.headline)
    spots = (
        Leak(spot.at_least, spot, None)
        if isinstance(spot, SureHits)
        else Leak(spot.advantage, spot, _of(spot, leakage))
        for spot in leakage.hot_spots
    )
    worse = [each for each in spots if round(each.advantage - everyone.advantage, 3) > 0]
    worse.sort(key=lambda each: each.advantage)
    # Sure hits are hard to explain, so they are left out unless they are the worst.
    shown = [each for each in worse if isinstance(each.spot, ExposedGroup) or each is worse[-1]]
    return [everyone, *shown[-_MOST_SPOTS:]]


def worst_sentence(leakage: Leakage, ceiling: float = 1.0) -> str:
    if not leakage.leak_detected:
        if leakage.too_few_rows:
            return f"{status(leakage)} whether the model gives away who was in its training data."
        attack = "the attacks so far" if leakage.extent in ("quick", "partial") else "our attacks"
        return f"{status(leakage)}: {attack} did no better than luck at telling who was in the training data."
    unit, found_in = "people" if leakage.people else "records", leaks(leakage)
    # A group that is hardly above everyone may be the highest by luck, and one above a proven ceiling surely is lucky.
    stands_out = leakage.headline.advantage.high < found_in[-1].advantage <= ceiling
    advantage, spot, measured = found_in[-1 if stands_out else 0]
    if isinstance(spot, SureHits):
        found, wrongly, among = spot.tpr, spot.fpr, 1000
    elif measured and measured.recall:
        found, wrongly, among = measured.recall.value, measured.recall.value - advantage, 100
    else:
        return f"{status(leakage)}."
    where, such = (f", worst in {group_name(spot)}", "such ") if isinstance(spot, ExposedGroup) else ("", "")
    return (
        f"{status(leakage)}{where}: an attacker picks out {among * found:,.0f} of every {among:,} {such}{unit} in the "
        f"training data, against {abs(among * wrongly):,.0f} of {among:,} outside it."
    )


def caveat(leakage: Leakage, ceiling: float = 1.0) -> str:
    """What must stand beside `worst_sentence` and the picture, if anything."""
    if leakage.above_ceiling:
        return "That is clearly above the proven ceiling, so check the trainer before relying on it."
    said = [_BY_LUCK] * (leaks(leakage)[-1].advantage > ceiling)
    if not leakage.leak_detected:
        unseen = unseen_clause(leakage)
        said.append(
            f"{capital(unseen)}." if leakage.too_few_rows else f"A stronger attack might do better, and {unseen}."
        )
    return " ".join(said)


def without_dp_sentence(without_dp: Leakage | None) -> str:
    """Of the same attacks on the same model trained without DP. Empty unless they found something."""
    found = without_dp and without_dp.headline.advantage
    return f"Without DP the leak is {points(found.value)} points." if found and found.low > 0 else ""


def _of(spot: ExposedGroup, leakage: Leakage) -> ClassResult | None:
    column = leakage.groups.get(spot.column or "")
    groups = leakage.headline.per_class if spot.column is None else column.groups if column else ()
    return next((each for each in groups if each.label == spot.label), None)
