"""What the attacks found. Rates are fractions, and None means "cannot be measured on these rows".

People weigh equally in every rate. Counts are of rows.
"""

from typing import Literal

from pydantic import Field

from epsilon_lab.engine.measures.gauges import GaugeName
from epsilon_lab.engine.measures.terms import Terms, terms_for
from epsilon_lab.engine.privacy.trade_off import ProvenBounds
from epsilon_lab.engine.records import Array, Interval, Record
from epsilon_lab.engine.training.group_costs import Cost

# With fewer, the strongest attacks cannot run.
FEWEST_SHADOWS = 4
# Where a leak this large could go unseen, finding none says nothing.
LARGEST_UNSEEN_LEAK = 0.2

Unit = Literal["row", "person"]  # What an attack judges: each row alone, or all of a person's rows together.
Extent = Literal[
    "quick",  # The k-means estimate alone.
    "partial",  # Shadow models, but too few of them or not every attack.
    "full",
    "predictions",  # All that can be run on another model's predictions.
]


class ClassResult(Record):
    """One class, or one group of rows. With too few rows its figures are None."""

    label: str
    members: int
    non_members: int
    advantage: Interval | None = None
    precision: Interval | None = None
    recall: Interval | None = None
    chance: float | None = None  # The 95th percentile of this class's advantage under no leak.
    exposed: bool = False  # Flagged after correcting for every class and attack.


class Roc(Record):
    """A few hundred corners of the curve, evenly spread on a log axis."""

    fpr: tuple[float, ...]
    tpr: tuple[float, ...]


class Histogram(Record):
    """Rows per bin of an attack's score. The outer bins also hold the rows beyond them."""

    edges: tuple[float, ...]
    members: tuple[int, ...]
    non_members: tuple[int, ...]


class AttackResult(Record):
    """The worst of several guesses, overall and in each class. Intervals and chance allow for that choice."""

    name: str
    unit: Unit  # Of the guess with the largest advantage.
    advantage: Interval  # True positive rate minus false positive rate.
    precision: Interval | None  # As if members and non-members were equally many, so 0.5 is chance.
    recall: Interval
    true_positives: int
    false_positives: int
    chance: float  # The 95th percentile of the advantage under no leak.
    per_class: tuple[ClassResult, ...]
    max_class_advantage: float | None
    max_class_chance: float | None  # The 95th percentile of that maximum under no leak.
    exposed_classes: tuple[str, ...]
    # For one attack that gives scores, which k-means does not.
    auc: Interval | None = None
    tpr_at_1pct_fpr: Interval | None = None
    tpr_at_01pct_fpr: Interval | None = None
    roc: Roc | None = None
    histogram: Histogram | None = None
    validation_advantage: Interval | None = None  # On a shadow that the attack did not learn from.

    def without_curves(self) -> "AttackResult":
        """Their corners and edges are single records' scores."""
        return self.replace(roc=None, histogram=None)


class ExposedGroup(Record):
    """The class, or the value of a column, whose leakage is surest to be high."""

    kind: Literal["group"] = "group"
    column: str | None  # None for a class.
    label: str
    advantage: float
    at_least: float  # A lower bound on its advantage, corrected for every group and attack.
    amount: bool = False  # In place of a class, it is a band of one.


class SureHits(Record):
    """The members that an attacker finds while flagging hardly any non-members."""

    kind: Literal["sure hits"] = "sure hits"
    fpr: float
    tpr: float
    at_least: float  # The least advantage whose Gaussian trade-off curve allows that many, corrected for every test.


HotSpot = ExposedGroup | SureHits


class InferredAttribute(Record):
    """How often a hidden value is recovered by someone who knows the rest of the row, its label included."""

    values: int  # How many the attacker chooses among.
    banded: bool  # They are ranges of a number.
    unit: Unit
    members: Interval
    non_members: Interval
    without_model: Interval  # From the other columns alone, on both sides together.
    gap: Interval  # Members minus non-members. Only this is a leak.
    exposed: bool  # The gap is beyond chance, within the one leak test.


class ColumnGroups(Record):
    """The worst attack in each group of a column."""

    groups: tuple[ClassResult, ...]
    max_chance: float | None  # The 95th percentile of the largest group's advantage under no leak.


class Leakage(Record):
    members: int
    non_members: int
    people: int | None = None  # On both sides together, where a person can have several rows.
    uncompared: float = 0.0  # The share of members in classes that have no non-members.
    shadows: int = 0
    extent: Extent
    leak_detected: bool  # One test at the 5% level across all attacks and classes.
    above_ceiling: bool  # The headline is significantly above what the attacked model's guarantee allows.
    smallest_visible_leak: float  # The advantage that this test would detect four times in five.
    headline: AttackResult  # The worst of all attacks. `attacks[headline.name]` holds its curves.
    hot_spots: tuple[HotSpot, ...]  # Leaks that an average can hide, the worst first.
    attacks: dict[str, AttackResult]
    not_run: dict[str, str]  # Why, by attack.
    # By sensitive column. `attacks["attribute"]` is the worst of their gaps.
    attributes: dict[str, InferredAttribute] = Field(default_factory=dict)
    groups: dict[str, ColumnGroups] = Field(default_factory=dict)  # By column, for a user's own model.
    # Rates that some attack surely reaches, all together with 95% confidence. A claimed epsilon must allow them.
    surely_reached: Roc = Roc(fpr=(), tpr=())
    proven: ProvenBounds | None = None  # For a model that was trained here with DP.
    amount: bool = False  # The model predicts one, so its "classes" are bands of the label.

    @property
    def terms(self) -> Terms:
        return terms_for(amount=self.amount)

    @property
    def too_few_rows(self) -> bool:
        return self.smallest_visible_leak > LARGEST_UNSEEN_LEAK

    @property
    def scored(self) -> list[AttackResult]:
        """The attacks that have curves, the one to quote first: that choice does not look at the curves."""
        scored = [attack for attack in reversed(self.attacks.values()) if attack.roc]
        return sorted(scored, key=lambda attack: attack.name != self.headline.name)

    def including(self, *found: HotSpot | None) -> "Leakage":
        spots = sorted([*self.hot_spots, *filter(None, found)], key=lambda spot: -spot.at_least)
        return self.model_copy(update={"hot_spots": tuple(spots), "leak_detected": self.leak_detected or bool(spots)})

    def as_fields(self) -> dict[str, object]:
        """For JSON."""
        return {**dict(self.without_curves()), "too_few_rows": self.too_few_rows}

    def without_curves(self) -> "Leakage":
        attacks = {name: attack.without_curves() for name, attack in self.attacks.items()}
        return self.replace(headline=self.headline.without_curves(), attacks=attacks)


class Scores(Record):
    """One attack's score for each of the target's rows, higher for a likely member. Never exported."""

    target: Array
    validation: Array | None = None


class Inference(Record):
    column: str
    values: int
    banded: bool
    unit: Unit
    recovered: Array  # [rules, rows]: whether each rule names the row's value. The first does not use the model.


class Inferences(Record):
    """What attribute inference gives in place of scores. Never exported."""

    columns: tuple[Inference, ...]


class GroupResult(Record):
    leakage: ClassResult
    cost: Cost | None  # On the group's held-out rows.


class Breakdown(Record):
    measure: GaugeName
    groups: tuple[GroupResult, ...]
    max_chance: float | None  # The 95th percentile of the largest group's advantage under no leak.
    worst: ExposedGroup | None  # Of a column's values. A class is among the full attack's hot spots already.


class ExposedRecord(Record):
    row: int  # Index into the data set.
    label: str
    groups: dict[str, str]  # Its value in each column that rows can be grouped by.
    confidence: float  # The model's probability for the row's label.
    confidence_without: float | None  # The median among shadows that did not train on the row.
    non_members_as_high: int  # Held-out rows that the attack finds at least as suspicious.
    # For an amount, the two confidences only stand for these.
    error: float | None = None
    error_without: float | None = None


class MostExposed(Record):
    attack: str
    records: tuple[ExposedRecord, ...]
