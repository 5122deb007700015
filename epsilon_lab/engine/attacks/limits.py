"""The one rule by which leakage is held against a limit: for the build gate, the search, the pages and the report."""

from typing import Literal

from epsilon_lab.engine.attacks.results import FEWEST_SHADOWS, Leakage
from epsilon_lab.engine.attacks.sentences import attack_clause, hot_spot_clause, unseen_clause
from epsilon_lab.engine.phrases import capital, ceiling_points, points
from epsilon_lab.engine.records import Record

Status = Literal[
    "proven",  # The ceiling is within the limit, for everyone and so for every class and group.
    "observed",  # No attack that was run passes it, on average or in any hot spot.
    "over",  # An attack is significantly over it.
    "too few rows",  # Neither that nor the opposite can be shown.
    "partial",  # Nothing is over it so far, but the strongest attacks have not run.
]


class Judgement(Record):
    status: Status
    reason: str
    lowest_limit: float  # That these results would pass.

    @property
    def passed(self) -> bool:
        return self.status in ("proven", "observed")

    def as_fields(self, limit: float | None) -> dict[str, object]:
        """For JSON. With no limit, only the lowest that would pass is given."""
        verdict = {"within_limit": self.passed, "limit_status": self.status, "limit_reason": self.reason}
        return {"highest_advantage": self.lowest_limit, **(dict.fromkeys(verdict) if limit is None else verdict)}


def judge(limit: float, leakage: Leakage | None, ceiling: float = 1.0) -> Judgement:
    """A proof stands unless the overall advantage contradicts it: a hot spot beside one is chance."""
    shown = _shown_within(leakage) if leakage else 1.0
    surely = leakage.headline.advantage.low if leakage else 0.0

    def answer(status: Status, reason: str) -> Judgement:
        return Judgement(status=status, reason=reason, lowest_limit=max(min(shown, ceiling), surely))

    if leakage and surely > limit:
        return answer("over", f"{capital(attack_clause(leakage))}.")
    if ceiling <= limit:
        return answer("proven", f"No attack, known or not, can on average flag members {_at_most(ceiling)}.")
    if leakage is None:
        return answer("partial", "No attack has been run.")
    if spot := next((spot for spot in leakage.hot_spots if spot.at_least > limit), None):
        return answer(
            "over", f"{capital(hot_spot_clause(spot))}. That shows a leak of {points(spot.at_least)} points or more."
        )
    if leakage.too_few_rows:
        return answer("too few rows", f"Too few rows to tell: {unseen_clause(leakage)}.")
    if (high := _high_end(leakage)) > limit:
        return answer("too few rows", f"Too few rows to tell: leakage may be as high as {ceiling_points(high)} points.")
    if shown > limit:
        return answer("partial", f"A pass needs every attack, with at least {FEWEST_SHADOWS} shadow models.")
    return answer("observed", f"None of our attacks flagged members {_at_most(high)}.")


def _shown_within(leakage: Leakage) -> float:
    if leakage.too_few_rows or leakage.extent in ("quick", "partial"):
        return 1.0
    return max([_high_end(leakage), *(spot.at_least for spot in leakage.hot_spots)])


def _high_end(leakage: Leakage) -> float:
    advantage = leakage.headline.advantage
    # An attack that did worse than guessing was unlucky, which earns the model nothing.
    high = min(advantage.high - min(advantage.value, 0), 1)
    # Members who could not be compared may all be exposed.
    return high + leakage.uncompared * (1 - high)


def _at_most(advantage: float) -> str:
    return f"more than {ceiling_points(advantage)} points more often than non-members"
