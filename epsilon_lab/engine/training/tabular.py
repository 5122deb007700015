"""The table model: a curve for each column over private bins, and a few units for interactions. It needs no TensorFlow.

Its recipe reads public numbers only: people, classes and epsilon. The constants come from the tuning half of
benchmarks/table_learner.py.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.data.dataset import DataCard, Dataset
from epsilon_lab.engine.data.encoding import RowNumbers
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.privacy.allowance import Allowance
from epsilon_lab.engine.privacy.plan import Plan, Schedule
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.training.binning import BinnedRows, Binning, learn_binning
from epsilon_lab.engine.training.family import Family, Parameters, Predictor, Randomness, TrainingSet, training_rows
from epsilon_lab.engine.training.objective import Objective, output_count, padded
from epsilon_lab.engine.training.recipes import Optimiser, Recipe, descent_steps
from epsilon_lab.engine.training.setting_fields import SettingFields

_FEWEST_STEPS, _MOST_STEPS = 40, 120
_SIGNAL_FOR_UNITS = 0.5  # Below it they add more noise than they explain.
_UNITS_FOR_TWO_CLASSES, _UNITS_FOR_MORE = 12, 32
_RARE_BELOW, _SLOWEST_PACE = 0.11, 0.35
_BINS_PER_COLUMN = 60  # Roughly, for estimates.


@dataclass(frozen=True, kw_only=True)
class Tabular(Family):
    trainer, method_version = "table", 2

    def recipe(self, settings: SettingFields, data: DataCard) -> Recipe:
        if len(data.input_shape) != 1:
            raise InputError("This model needs a table: choose two-views, mobilenet, pca-mlp or cnn for images.")
        common = super().recipe(settings, data)
        signal, many, privacy = _signal(common), len(data.classes) > 2, common.privacy
        # The penalty holds the noise down, and chance too. Training goes on until the penalty is what stops it.
        l2 = 1 / (4000 * signal**0.8 if many else 2800 * signal**0.95) + 0.3 / common.train_size
        if not many:
            l2 = max(l2, 2 / common.train_size)  # Above an epsilon of about 2, chance alone calls for more.
        distance = (0.3 if many else 0.24 if privacy else 1) / l2
        if many and privacy:
            l2 /= 2  # Here stopping early does more of that work.
        fastest = 14 if many else 10 if privacy else 6  # Longer steps would overshoot.
        steps = int(min(max(distance / fastest, _FEWEST_STEPS), _MOST_STEPS))
        clip = privacy.clip if privacy else 1  # Dividing by it keeps that control from acting as a learning rate.
        rate = min(distance / steps, fastest) / clip
        units = _UNITS_FOR_MORE if many else _UNITS_FOR_TWO_CLASSES
        return common.replace(
            name="tuned",
            hidden=(units,) if signal >= _SIGNAL_FOR_UNITS else (),
            batch_size=common.train_size,
            epochs=steps,
            optimiser=Optimiser(name="nesterov", learning_rate=_rounded(rate), l2=_rounded(l2 * clip)),
            centre=True,
        )

    def mechanism(self, recipe: Recipe) -> Schedule:
        return Schedule(people=recipe.train_size, batch_size=recipe.train_size, steps=recipe.epochs)

    def statistics_share(self, recipe: Recipe, data: DataCard) -> float:
        """Bins need about the same accuracy at any epsilon, so they take more of a small one, up to a point."""
        usual = 0.15 if len(data.classes) > 2 else 0.1
        return _rounded(max(usual * min(_signal(recipe) ** -0.4, 1.3), 0.02))

    def learn_encoder(
        self, recipe: Recipe, data: Dataset, rows: RowNumbers, noise_multiplier: float, stream: SecureStream
    ) -> Binning:
        return learn_binning(data, rows, Allowance(noise_multiplier, stream), whiten=len(data.classes) > 2)

    def method(self, recipe: Recipe, classes: int) -> str:
        steps = descent_steps(recipe, classes)
        last = ", then one that corrects the probabilities" if steps < recipe.epochs else ""
        return f"A curve for each column's bins. {steps} averaged steps on full batches{last}. Nesterov's momentum"

    def seconds(self, recipe: Recipe, data: DataCard) -> float:
        columns = _columns(data)
        per_output = training_rows(recipe, data) * (columns + 25) * 3e-10 + _BINS_PER_COLUMN * columns * 6e-8
        return 0.05 + recipe.epochs * (sum(recipe.hidden) + output_count(data)) * per_output

    def memory(self, recipe: Recipe, data: DataCard) -> int:
        """The rows' bins and numbers, and several copies of the weights."""
        weights = _BINS_PER_COLUMN * _columns(data) * (sum(recipe.hidden) + output_count(data))
        return 150_000_000 + training_rows(recipe, data) * (12 * _columns(data) + 60) + 60 * weights

    def fit(self, recipe: Recipe, rows: TrainingSet, plan: Plan | None, random: Randomness) -> Parameters:
        from epsilon_lab.engine.training.table_training import train

        if recipe.optimiser and plan and rows.objective.outputs == 2:
            # Its few cases are all that a rare outcome has to set against the noise. Their share is a noisy one.
            pace = float(np.clip(rows.inputs.binning.class_shares.min() / _RARE_BELOW, _SLOWEST_PACE, 1))
            recipe = recipe.replace(
                optimiser=recipe.optimiser.replace(learning_rate=pace * recipe.optimiser.learning_rate)
            )
        return train(recipe, rows, plan, random)._asdict()

    def predictor(self, parameters: Parameters, objective: Objective) -> Predictor:
        from epsilon_lab.engine.training.table_model import Inputs, Weights, forward

        weights = Weights(**parameters)

        def outputs(rows: BinnedRows) -> NDArray[np.float32]:
            scores = forward(weights, Inputs.of(rows.bins, rows.whitened, len(weights.table))).logits
            return padded(scores, objective.outputs)

        return outputs


def _columns(data: DataCard) -> int:
    return len(data.description.inputs) if data.description else data.input_shape[0]


def _signal(recipe: Recipe) -> float:
    """People times epsilon, which sets how much the noise matters. It is 1 for 10,000 people at an epsilon of 1."""
    return recipe.train_size * recipe.privacy.epsilon / 10_000 if recipe.privacy else math.inf


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


TABULAR = Tabular(
    name="tabular",
    title="Table model",
    uses=frozenset({"epsilon", "delta", "clip", "balance"}),
    held_to_the_best=True,
    statistics="Bins, category lists, the label's statistics and any whitening",
)
