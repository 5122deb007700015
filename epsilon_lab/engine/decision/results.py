"""The limits that a user sets, and what a search for an epsilon within them returns."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from epsilon_lab.engine.attacks.limits import Judgement, judge
from epsilon_lab.engine.data.dataset import DataCard
from epsilon_lab.engine.privacy.composition import Total
from epsilon_lab.engine.privacy.plan import Budget
from epsilon_lab.engine.records import AddedLater, Interval, Record
from epsilon_lab.engine.training.settings import Settings
from epsilon_lab.engine.training.utility import Utility, has_auc

Stage = Literal["search", "confirmation", "more rows"]
Basis = Literal["measured", "extrapolated", "too few"]  # The last: measured, and still not enough.
Accept = Literal["proven", "observed"]  # The least evidence on leakage that a user will act on.
Outcome = Literal[
    "proven",  # Both limits are met, and the ceiling proves the one on leakage.
    "unproven",  # Both could be met, but only the attacks that were run speak for the one on leakage.
    "observed",  # The same, and the user has accepted that.
    "leaks",  # Where the model is good enough, its leakage could not be shown to be within the limit.
    "too many",  # Where one model is good enough, no proof holds for as many as are planned.
    "unconfirmed",  # Good enough in the search, but not on fresh runs.
    "inaccurate",  # Not good enough at any epsilon.
    "unlearnable",  # Even without DP the model is no better than guessing.
]


# What the limit on usefulness is on: the share kept of the gain over guessing, or the figure itself.
LimitOn = Literal["kept", "auc", "accuracy", "r2"]

MOST_MODELS = 1000


class Limits(Record):
    max_advantage: float = Field(title="The leakage limit", ge=0, le=1, allow_inf_nan=False)
    min_utility: float = Field(title="The limit on usefulness", ge=0, le=1, allow_inf_nan=False)
    on: LimitOn = "kept"
    # How many will be trained on these people. The leakage limit is for all of them together.
    models: Annotated[int, AddedLater] = Field(default=1, title="The number of models", ge=1, le=MOST_MODELS)

    def figure(self, utility: Utility) -> Interval | None:
        """What is held against `min_utility`. A model that may only be guessing has none."""
        if self.on == "kept":
            return utility.kept
        return getattr(utility, self.on) if utility.kept and utility.kept.low > 0 else None

    def enough(self, share: float) -> bool:
        """A share of 0 marks a model no better than guessing, which meets no limit."""
        return share > 0 and share >= self.min_utility

    def proven(self, ceiling: float) -> bool:
        return judge(self.max_advantage, None, ceiling).passed


def limits_on(data: DataCard) -> tuple[LimitOn, ...]:
    """What a limit can be set on."""
    if data.bands:
        return "kept", "r2"
    return ("kept", "auc", "accuracy") if has_auc(data.measure, data.classes) else ("kept", "accuracy")


class StartingPoint(NamedTuple):
    limits: Limits
    suits: str


# Our suggestions. They are no standard, and no law names such numbers.
STARTING_POINTS = {
    "Strict": StartingPoint(
        Limits(max_advantage=0.03, min_utility=0.8),
        "Being in the data could itself harm someone, as with patients or debtors, or the model will be published.",
    ),
    "Balanced": StartingPoint(
        Limits(max_advantage=0.1, min_utility=0.9),
        "Ordinary personal data, and a model for named partners or customers.",
    ),
    "Light": StartingPoint(
        Limits(max_advantage=0.25, min_utility=0.95),
        "Little harm is possible, and the model stays in your organisation.",
    ),
}
EXAMPLE_LIMITS = STARTING_POINTS["Balanced"].limits


class Trial(Record):
    """One model that the search trained."""

    stage: Stage
    settings: Settings
    budget: Budget
    utility: Utility
    figure: Interval | None  # Of `utility`, what the accuracy limit is on.
    advantage: Interval | None = None  # The full attack's headline, where the search needed one.
    together: Total | None = None  # Of all the planned models, if there are several.

    @property
    def ceiling(self) -> float:
        """What the leakage limit is held against."""
        return self.together.ceiling if self.together else self.budget.advantage_ceiling

    @property
    def epsilon(self) -> float:
        assert self.settings.epsilon is not None
        return self.settings.epsilon

    @property
    def least_kept(self) -> float:
        return self.figure.low if self.figure else 0.0


class Confirmation(Record):
    """Fresh runs at one epsilon, each with new noise and a split of its own."""

    epsilon: float
    runs: int
    least_kept: float  # The lowest end of their intervals, or what their spread predicts for one more, if lower.
    passed: bool


class MoreRows(Record):
    """A training size at which `epsilon`, whose ceiling is within the leakage limit, would keep the share `kept`."""

    basis: Basis
    train_size: int
    rows_per_class: int  # On average.
    epsilon: float
    kept: float


class Recommendation(Record):
    limits: Limits
    outcome: Outcome
    trials: tuple[Trial, ...]
    confirmations: tuple[Confirmation, ...]
    evidence: Trial  # The run to report on. If the limits are met, it is the first fresh one.
    leakage: Judgement | None = None  # Of that run, if it was accurate enough for leakage to matter.
    settings: Settings | None = None  # Recommended. They are those of `evidence`, with the user's own seed.
    observed: Settings | None = None  # What would be recommended if an observed limit were accepted.
    # What would help if nothing is proven.
    largest_proven: Trial | None = None  # The run at the largest epsilon whose ceiling is within the leakage limit.
    proven_kept: float | None = None  # The highest accuracy limit that it meets, on fresh runs too.
    more_rows: MoreRows | None = None
    most_models: int = 0  # How many like `evidence` the leakage limit is proven for, if the plan has too many.

    @property
    def epsilon(self) -> float | None:
        return self.settings.epsilon if self.settings else None

    def accepting(self, accept: Accept) -> "Recommendation":
        if accept == "observed" and self.observed:
            return self.model_copy(update={"outcome": "observed", "settings": self.observed})
        return self
