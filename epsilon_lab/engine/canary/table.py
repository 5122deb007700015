"""Canaries for the table model's trainer: one category column, in which each canary has a bin of its own."""

import numpy as np

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.canary.results import CANARIES
from epsilon_lab.engine.canary.run import SIDES, CanaryRuns
from epsilon_lab.engine.data.encoding import RowShape
from epsilon_lab.engine.training.binning import BinnedRows, Binning, CategoryBins
from epsilon_lab.engine.training.descent import step_weights
from epsilon_lab.engine.training.family import Randomness, TrainingSet
from epsilon_lab.engine.training.recipes import Optimiser, descent_steps
from epsilon_lab.engine.training.table_training import train

# Without shares nothing is centred, so no two canaries have a coordinate in common.
_BINNING = Binning(
    shape=RowShape(feature_shape=(0,), embedding=False, numbers=0, category_width=CANARIES),
    numbers=(),
    categories=(CategoryBins(bin_by_code=np.arange(CANARIES), shares=np.zeros(CANARIES)),),
    class_shares=np.full(2, 0.5),
    whitening=np.empty((1, 0), np.float32),
)


class TableRuns(CanaryRuns):
    def step_weights(self) -> Floats:
        return step_weights(descent_steps(self.recipe, len(self.objective.names)))

    def scores(self, rows: Codes, people: Codes, travel: float) -> Floats:
        inputs = BinnedRows(rows[:, None].astype(np.int32), np.empty((len(rows), 0), np.float32), _BINNING)
        heavy = np.full(2, 100 * self.plan.clip)  # So that a class's gradient, too, fills the clip norm.
        canaries = TrainingSet(
            inputs, self.targets[rows], self.objective, people, heavy if self.objective.names else None
        )
        optimiser = Optimiser(name="nesterov", learning_rate=1e-4 * self.plan.divisor / travel)
        random = Randomness(np.random.default_rng(0), self.stream)
        # Units that start silent leave a canary's whole gradient to its bin.
        weights = train(self.recipe.replace(optimiser=optimiser), canaries, self.plan, random, unit_spread=0)
        return weights.table[:CANARIES, 0] * SIDES
