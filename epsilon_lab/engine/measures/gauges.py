"""The figures by which a model's use is told, and how each is written."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from epsilon_lab.engine.phrases import NOT_MEASURABLE, quantity
from epsilon_lab.engine.records import Interval

Measure = Literal["accuracy", "auc", "r2"]  # What "kept" rests on.
# "Caught" is the share of a rare outcome's cases that are among the highest ranked of everyone.
GaugeName = Measure | Literal["caught", "mean_absolute_error"]


class Gauge(NamedTuple):
    title: str
    meaning: str
    does: str  # Follows "the model".
    is_share: bool = True  # Otherwise it is in the label's own unit, and less is better.

    @property
    def scale(self) -> int:
        """From a value to its place on `axis`."""
        return 100 if self.is_share else 1

    @property
    def axis(self) -> str:
        return f"{self.title}, %" if self.is_share else self.title

    def text(self, value: float, places: int = 1) -> str:
        return f"{value:z.{places}%}".replace("-", "−") if self.is_share else quantity(value)

    def bare(self, value: float, places: int = 1) -> str:
        """For a table or chart whose title says "of every 100"."""
        return self.text(value, places).removesuffix("%")

    def with_range(self, found: Interval | None, *, bare: bool = False) -> str:
        text = self.bare if bare else self.text
        return f"{text(found.value)} ({text(found.low)} to {text(found.high)})" if found else NOT_MEASURABLE

    def clause(self, value: float, places: int = 1) -> str:
        return self.does.format(self.text(value, places))


GAUGES: dict[GaugeName, Gauge] = {
    "accuracy": Gauge(
        "Accuracy", "How often the model is right about records that it was not trained on.", "is right {} of the time"
    ),
    "auc": Gauge(
        "AUC",
        "How often the model puts two cases in the right order. Guessing gets 50%.",
        "ranks two cases in the right order {} of the time",
    ),
    "caught": Gauge(
        "Cases caught",
        "The share of the rare outcome's cases among the records that the model ranks highest.",
        "catches {} of the rare outcome's cases",
    ),
    "mean_absolute_error": Gauge(
        "Typical error",
        "How far off the model is on average, in the label's own unit, for records that it was not trained on. "
        "Guessing is always predicting the average.",
        "is typically off by {}",
        is_share=False,
    ),
    "r2": Gauge(
        "R²",
        "The share of the differences between records that the model explains. Always guessing the average gets 0%.",
        "explains {} of the differences between records (R²)",
    ),
}


def measure_for(class_counts: Sequence[int], *, amount: bool) -> Measure:
    """One by which no constant answer gains.

    With most rows in one class, always naming it is accurate. With a skewed amount, always naming the median has a
    smaller typical error than the mean has, but never a smaller squared one.
    """
    if amount:
        return "r2"
    return "auc" if max(class_counts) >= 0.6 * sum(class_counts) else "accuracy"
