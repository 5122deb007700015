"""What a comparison found. It holds no rows and no releases."""

from typing import Literal

from epsilon_lab.engine.aggregation.release import Mechanism
from epsilon_lab.engine.data.dataset import About
from epsilon_lab.engine.records import Interval, Record

TITLES = {
    "recommended": "Pooled DP models (recommended)",
    "logistic_stack": "Logistic stack",
    "xgboost_stack": "XGBoost stack (published method)",
    "own": "Best own model",
    "own_linear": "Linear model on own rows",
    "own_dp": "Own DP model",
    "xgboost_raw": "XGBoost on own rows",
    "noise_stack": "Noise stack",
    "pooled": "All rows in one place, no DP",
}
NEGLIGIBLE = 0.002  # Of AUC. A smaller change is called none, however precisely it is measured.
Change = Literal["gains", "loses", "no clear change", "undefined"]


class Score(Record):
    auc: Interval
    gain: Interval  # This AUC minus the best own model's, on the same rows.
    roc: tuple[float, ...] = ()  # True positive rates at evenly spaced false positive rates from 0 to 1.

    @property
    def lift(self) -> Interval:
        """The gain as a share of the own model's AUC."""
        own = max(self.auc.value - self.gain.value, 0.01)
        return Interval(value=self.gain.value / own, low=self.gain.low / own, high=self.gain.high / own)


def outcome_of(gain: Interval) -> Change:
    if abs(gain.value) < NEGLIGIBLE or gain.low <= 0 <= gain.high:
        return "no clear change"
    return "gains" if gain.value > 0 else "loses"


class ClientResult(Record):
    name: str
    rows: int
    training_rows: int
    held_out_rows: int
    scores: dict[str, Score]  # By method. Empty where the held-out rows have one class, which leaves AUC undefined.
    gives: Interval | None  # The mean AUC that its release adds for others, on top of all the other releases.

    @property
    def outcome(self) -> Change:
        return outcome_of(self.scores["recommended"].gain) if self.scores else "undefined"


class Comparison(Record):
    about: About
    unit: str
    epsilon: float
    delta: float  # The largest among the releases.
    mechanism: Mechanism
    cold_start: int | None
    clients: tuple[ClientResult, ...]
    means: dict[str, Score]  # Over the clients whose AUC is defined.
    over_noise: Interval  # The recommended model's mean AUC minus the noise stack's.

    @property
    def beats_noise(self) -> bool:
        """Where the noise stack itself lifts AUC, the recommended model must be ahead beyond the margin of error."""
        if self.means["noise_stack"].gain.value > 0:
            return outcome_of(self.over_noise) == "gains"
        return self.over_noise.value >= NEGLIGIBLE

    @property
    def recovered(self) -> float | None:
        """The recommended model's share of what pooling without DP gains, where that is a clear gain."""
        possible = self.means["pooled"].gain
        return self.means["recommended"].gain.value / possible.value if outcome_of(possible) == "gains" else None

    def who(self, outcome: Change) -> list[ClientResult]:
        return [client for client in self.clients if client.outcome == outcome]
