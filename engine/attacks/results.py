"""What the attacks found. Rates are fractions, and None means "cannot be measured on these rows"."""

from typing import Literal, get_args

from epsilon_lab.engine.records import Array, Interval, Record

AttackName = Literal["kmeans", "shokri", "loss", "lira", "rmia", "combined"]
ATTACKS: tuple[AttackName, ...] = get_args(AttackName)
TITLES: dict[str, str] = {
    "kmeans": "k-means",
    "shokri": "Shokri",
    "loss": "Loss threshold",
    "lira": "LiRA",
    "rmia": "RMIA",
    "combined": "Combined",
}
ASSUMPTIONS: dict[str, str] = {
    "kmeans": "Sees the model's outputs and each record's label, and takes the more confident cluster for members.",
    "shokri": "Has similar data, trains shadow models on it, and learns from them what a member's output looks like.",
    "loss": "Sees the model's confidence in each record's label, and flags the most confident.",
    "lira": "Trains shadow models, and compares each record's confidence with its own spread in those models.",
    "rmia": "Trains shadow models, and asks how much more confident this model is on a record than they are.",
    "combined": "Lets each shadow model play the target, and learns to weigh all the signs that LiRA and RMIA use.",
}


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
    name: AttackName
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
    # For attacks that give scores, which k-means does not.
    auc: Interval | None = None
    tpr_at_1pct_fpr: Interval | None = None
    tpr_at_01pct_fpr: Interval | None = None
    roc: Roc | None = None
    histogram: Histogram | None = None
    validation_advantage: Interval | None = None  # Shokri's attack on a shadow that it did not learn from.

    def without_curves(self) -> "AttackResult":
        """Their corners and edges are single records' scores."""
        return self.replace(roc=None, histogram=None)


class Leakage(Record):
    members: int
    non_members: int
    people: int | None = None  # On both sides together, where a person can have several rows.
    shadows: int = 0
    leak_detected: bool  # One test at the 5% level across all attacks and classes.
    # Each row is judged by the attack that did best on other rows, and `name` is the one chosen most often. So the
    # figures can differ a little from `attacks[name]`, which holds the curves. Exposed classes are any attack's.
    headline: AttackResult
    attacks: dict[str, AttackResult]
    not_run: dict[str, str]  # Why, by attack.

    @property
    def scored(self) -> list[AttackResult]:
        """The attacks that have curves, the one to quote first: that choice does not look at the curves."""
        scored = [attack for attack in reversed(self.attacks.values()) if attack.roc]
        return sorted(scored, key=lambda attack: attack.name != self.headline.name)

    def without_curves(self) -> "Leakage":
        attacks = {name: attack.without_curves() for name, attack in self.attacks.items()}
        return self.replace(headline=self.headline.without_curves(), attacks=attacks)


class Scores(Record):
    """One attack's score for each of the target's rows, higher for a likely member. Never exported."""

    target: Array
    validation: Array | None = None


class GroupResult(Record):
    leakage: ClassResult
    accuracy: Interval | None  # On the group's held-out rows.
    no_dp_accuracy: Interval | None  # Of the well-trained baseline, on the same rows.


class Breakdown(Record):
    groups: tuple[GroupResult, ...]
    max_chance: float | None  # The 95th percentile of the largest group's advantage under no leak.


class ExposedRecord(Record):
    row: int  # Index into the data set.
    label: str
    groups: dict[str, str]  # Its value in each column that rows can be grouped by.
    confidence: float  # The model's probability for the row's label.
    confidence_without: float | None  # The median among shadows that did not train on the row.
    non_members_as_high: int  # Held-out rows that the attack finds at least as suspicious.


class MostExposed(Record):
    attack: AttackName
    records: tuple[ExposedRecord, ...]
