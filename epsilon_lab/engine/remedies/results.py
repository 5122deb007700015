"""The ways to make a model leak less, each measured on the same people."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from epsilon_lab.engine.attacks.limits import Judgement, judge
from epsilon_lab.engine.attacks.results import Leakage
from epsilon_lab.engine.attacks.worst import Leak, leaks
from epsilon_lab.engine.measures.gauges import GAUGES, Gauge, Measure
from epsilon_lab.engine.measures.terms import AMOUNT_TERMS, CLASS_TERMS, Terms
from epsilon_lab.engine.records import Interval, Record
from epsilon_lab.engine.training.baselines import Baseline
from epsilon_lab.engine.training.held_out import ScoredRows
from epsilon_lab.engine.training.outputs import Outputs
from epsilon_lab.engine.training.utility import measure_utility

Kind = Literal["current", "regularised", "rounded", "labels", "dp"]
EPSILONS = (0.5, 1.0, 3.0)
DEFAULT_LIMIT = 0.1  # Where pages and commands start. It is no standard.

_TITLES = {"current": "As it is", "regularised": "A simpler model", "rounded": "Rounding", "labels": "Labels only"}


class _Worth(Record):
    """Of a model on held-out rows. The fields are those of `Utility`."""

    terms: ClassVar[Terms]

    measure: Measure
    kept: Interval | None  # Of the current model's gain over guessing.

    @property
    def figures(self) -> dict[Gauge, Interval]:
        """The plainest first."""
        return {GAUGES[name]: found for name in self.terms.gauges if (found := getattr(self, name))}

    @property
    def held_out(self) -> Interval:
        """By `terms.gauge`, as `on_training` and `guessing` are."""
        return self.figures[self.terms.gauge]


class ClassWorth(_Worth):
    terms = CLASS_TERMS

    accuracy: Interval
    train_accuracy: float
    majority_accuracy: float
    balanced_accuracy: float
    auc: Interval | None

    @property
    def on_training(self) -> float:
        return self.train_accuracy

    @property
    def guessing(self) -> float:
        return self.majority_accuracy


class AmountWorth(_Worth):
    terms = AMOUNT_TERMS

    mean_absolute_error: Interval
    train_error: float
    guessing_error: float
    r2: Interval

    @property
    def on_training(self) -> float:
        return self.train_error

    @property
    def guessing(self) -> float:
        return self.guessing_error


Worth = ClassWorth | AmountWorth


def worth_of(model: Outputs, current: Outputs, measure: Measure, classes: Sequence[str]) -> Worth:
    reference = Baseline("", ScoredRows.held_out(current))
    utility = measure_utility(model, reference, reference, measure, classes)
    kind = ClassWorth if utility.terms is CLASS_TERMS else AmountWorth
    return kind(**{name: getattr(utility, name) for name in kind.model_fields})


class Remedy(Record):
    kind: Kind
    change: str  # In plain words.
    epsilon: float | None = None
    ceiling: float | None = None  # With DP: proven for everyone, and so for every class and group.
    worth: Worth
    leakage: Leakage  # Without curves.

    @property
    def title(self) -> str:
        return _TITLES.get(self.kind) or f"DP at ε = {self.epsilon:g}"

    @property
    def basis(self) -> Literal["proven", "observed"]:
        return "observed" if self.ceiling is None else "proven"

    @property
    def found(self) -> Leak:
        """The most that the attacks showed: overall, or in a hot spot that is beyond chance."""
        worst = leaks(self.leakage)[-1]
        return worst._replace(advantage=max(worst.advantage, 0))

    @property
    def worst_leakage(self) -> float:
        return self.found.advantage if self.ceiling is None else self.ceiling

    def judged(self, limit: float) -> Judgement:
        return judge(limit, self.leakage, 1.0 if self.ceiling is None else self.ceiling)

    def as_fields(self, limit: float | None) -> dict[str, object]:
        """For JSON."""
        about = {name: getattr(self, name) for name in ("kind", "title", "change", "epsilon", "worst_leakage", "basis")}
        found = {"worst_found": self.found.advantage, "headline": self.leakage.headline.advantage}
        return (
            about
            | dict(self.worth)
            | found
            | {"hot_spots": self.leakage.hot_spots}
            | self.judged(limit or 0).as_fields(limit)
        )
