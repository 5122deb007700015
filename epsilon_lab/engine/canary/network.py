"""Canaries for the networks' trainer: each has a single input that is not zero."""

import numpy as np

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.canary.results import CANARIES
from epsilon_lab.engine.canary.run import SIDES, CanaryRuns
from epsilon_lab.engine.training.architecture import Architecture
from epsilon_lab.engine.training.backend import tf
from epsilon_lab.engine.training.network import Network
from epsilon_lab.engine.training.objective import padded
from epsilon_lab.engine.training.recipes import Optimiser
from epsilon_lab.engine.training.steps import MOMENTUM
from epsilon_lab.engine.training.trainer import LARGEST_FEATURE, Trainer


class NetworkRuns(CanaryRuns):
    """Both runs have as many people, so they share one compilation."""

    def step_weights(self) -> Floats:
        """Momentum has had less time to pass on the last gradients."""
        return 1 - MOMENTUM ** np.arange(self.plan.budget.schedule.steps, 0, -1.0)

    def scores(self, rows: Codes, people: Codes, travel: float) -> Floats:
        features = np.eye(CANARIES, dtype=np.float32) * np.float32(LARGEST_FEATURE)
        architecture = Architecture((CANARIES,), self.recipe.hidden, self.objective.outputs)
        weights = Network.untrained(architecture, np.random.default_rng(0)).weights
        start = Network(architecture, [tf.zeros_like(weights[0]), *weights[1:]])
        optimiser = Optimiser(name="momentum", learning_rate=0.001 * self.plan.divisor / (travel * LARGEST_FEATURE))
        model = Trainer(
            start,
            features[rows],
            self.targets[rows],
            self.plan,
            optimiser,
            people=people,
            stream=self.stream,
            residuals=self.objective.tensor_residuals,
        ).fit()
        first, second = padded(model(features).astype(np.float64) - model(-features), 2).T
        return (second - first) * SIDES
