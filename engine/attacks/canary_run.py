"""Train on canaries with the real trainer.

The guarantee holds for any data, so the runs use the hardest: canaries alone, each with a single input that is not
zero and a gradient that always fills the clip norm.
"""

import math

import numpy as np

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.attacks.canary import CANARIES, Trace
from epsilon_lab.engine.attacks.canary_trace import judge, predict
from epsilon_lab.engine.measures.logits import log_odds
from epsilon_lab.engine.privacy.plan import Plan
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.training.architecture import Architecture
from epsilon_lab.engine.training.backend import tf
from epsilon_lab.engine.training.network import Network
from epsilon_lab.engine.training.recipes import Optimiser
from epsilon_lab.engine.training.steps import MOMENTUM
from epsilon_lab.engine.training.trainer import LARGEST_FEATURE, Trainer


class CanaryRuns:
    """Both runs have as many people, so they share one compilation."""

    def __init__(self, plan: Plan, hidden: tuple[int, ...], stream: SecureStream, rows_each: int = 1) -> None:
        self.included = stream.uniform(CANARIES) < 0.5
        self._plan, self._hidden, self._stream, self._rows_each = plan, hidden, stream, rows_each

    def apart(self) -> Floats:
        """Each canary's score, where every included one has an input of its own."""
        return self._scores(np.flatnonzero(self.included))

    def in_a_crowd(self) -> Trace:
        """They all have the first input, and the other inputs gather nothing but noise."""
        crowd = int(self.included.sum())
        scores = self._scores(np.zeros(crowd, np.intp))
        # Momentum has had less time to pass on the last gradients.
        step_weights = 1 - MOMENTUM ** np.arange(self._plan.budget.schedule.steps, 0, -1.0)
        return judge(float(scores[0]), scores[1:], predict(self._plan, crowd, step_weights))

    def _scores(self, input_by_person: Codes) -> Floats:
        """How far training moved each input towards its label."""
        plan, schedule = self._plan, self._plan.budget.schedule
        features, labels = np.eye(CANARIES, dtype=np.float32) * np.float32(LARGEST_FEATURE), np.arange(CANARIES) % 2
        architecture = Architecture((CANARIES,), self._hidden, 2)
        weights = Network.untrained(architecture, np.random.default_rng(0)).weights
        start = Network(architecture, [tf.zeros_like(weights[0]), *weights[1:]])
        # Steps so small that the network stays linear and fits no canary. Their size costs no privacy.
        draws = np.bincount(input_by_person).max() * schedule.rate * schedule.steps
        travel = (plan.clip * draws + plan.noise_deviation * math.sqrt(schedule.steps)) * LARGEST_FEATURE
        optimiser = Optimiser(name="momentum", learning_rate=0.001 * plan.divisor / travel)
        people = np.repeat(np.arange(len(input_by_person)), self._rows_each)
        rows = input_by_person[people]
        model = Trainer(start, features[rows], labels[rows], plan, optimiser, people=people, stream=self._stream).fit()
        return log_odds(model(features), labels) - log_odds(model(-features), labels)
