"""The words that differ between a model that predicts classes and one that predicts an amount."""

from typing import NamedTuple

from epsilon_lab.engine.measures.gauges import GAUGES, Gauge, GaugeName


class Terms(NamedTuple):
    group: str  # Of rows that have the same label, or a near one.
    groups: str
    answers: str  # What the model returns.
    guess: str  # What guessing always names.
    gauges: tuple[GaugeName, ...]  # The plainest first.

    @property
    def gauge(self) -> Gauge:
        return GAUGES[self.gauges[0]]


CLASS_TERMS = Terms("class", "classes", "probabilities", "the commonest class", ("accuracy", "auc"))
AMOUNT_TERMS = Terms("range", "ranges", "amounts", "the average", ("mean_absolute_error", "r2"))


def terms_for(*, amount: bool) -> Terms:
    return AMOUNT_TERMS if amount else CLASS_TERMS
