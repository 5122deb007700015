"""The table model: a curve for each column over private bins, and a few units for interactions. It needs no TensorFlow.

Its recipe reads public numbers only: people, classes and epsilon. The constants come from the tuning tables of
benchmarks/table_learner.py and benchmarks/amount_learner.py.
"""

from dataclasses import dataclass
from typing import NamedTuple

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
from epsilon_lab.engine.training.recipes import Optimiser, Recipe, descent_steps, rounded
from epsilon_lab.engine.training.setting_fields import SettingFields

_FEWEST_STEPS, _MOST_STEPS = 40, 120
_SIGNAL_FOR_UNITS, _SIGNAL_FOR_AN_AMOUNTS_UNITS = 0.5, 0.2  # Below it they add more noise than they explain.
_RARE_BELOW, _SLOWEST_PACE = 0.11, 0.35
_BINS_PER_COLUMN = 60  # Roughly, for estimates.


@dataclass(frozen=True, kw_only=True)
class Tabular(Family):
    trainer, method_version = "table", 2

    def recipe(self, settings: SettingFields, data: DataCard) -> Recipe:
        if len(data.input_shape) != 1:
            raise InputError("This model needs a table: choose two-views, mobilenet, pca-mlp or cnn for images.")
        common = super().recipe(settings, data)
        signal, privacy = common.signal, common.privacy
        tuning = _for_many_classes if len(data.classes) > 2 else _for_two_classes if data.classes else _for_an_amount
        l2, distance, fastest, units = tuning(signal, common.train_size, bool(privacy))
        steps = int(min(max(distance / fastest, _FEWEST_STEPS), _MOST_STEPS))
        clip = privacy.clip if privacy else 1  # Dividing by it keeps that control from acting as a learning rate.
        rate = min(distance / steps, fastest) / clip
        return common.replace(
            name="tuned",
            hidden=(units,) if units else (),
            batch_size=common.train_size,
            epochs=steps,
            optimiser=Optimiser(name="nesterov", learning_rate=rounded(rate), l2=rounded(l2 * clip)),
            centre=True,
        )

    def mechanism(self, recipe: Recipe) -> Schedule:
        return Schedule(people=recipe.train_size, batch_size=recipe.train_size, steps=recipe.epochs)

    def statistics_share(self, recipe: Recipe, data: DataCard) -> float:
        """Bins need about the same accuracy at any epsilon, so they take more of a small one, up to a point."""
        usual = 0.15 if len(data.classes) > 2 else 0.1
        return super().statistics_share(recipe, data) or rounded(max(usual * min(recipe.signal**-0.4, 1.3), 0.02))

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


class _Tuning(NamedTuple):
    """The penalty holds the noise down, and chance too. Training goes on until the penalty is what stops it."""

    l2: float
    distance: float  # The steps' lengths together.
    fastest: float  # Longer steps would overshoot.
    units: int


def _for_two_classes(signal: float, people: int, private: bool) -> _Tuning:
    # Above an epsilon of about 2, chance alone calls for the larger penalty.
    l2 = max(1 / (2800 * signal**0.95) + 0.3 / people, 2 / people)
    return _Tuning(l2, (0.24 if private else 1) / l2, 10 if private else 6, 12 * (signal >= _SIGNAL_FOR_UNITS))


def _for_many_classes(signal: float, people: int, private: bool) -> _Tuning:
    """With DP, stopping early does half of the penalty's work."""
    l2 = 1 / (4000 * signal**0.8) + 0.3 / people
    return _Tuning(l2 / 2 if private else l2, 0.3 / l2, 14, 32 * (signal >= _SIGNAL_FOR_UNITS))


def _for_an_amount(signal: float, people: int, private: bool) -> _Tuning:
    l2 = 1 / (1300 * signal) + 2.5 / people
    return _Tuning(l2, (0.3 if private else 1) / l2, 3, 12 * (signal >= _SIGNAL_FOR_AN_AMOUNTS_UNITS))


def _columns(data: DataCard) -> int:
    return len(data.description.inputs) if data.description else data.input_shape[0]


TABULAR = Tabular(
    name="tabular",
    title="Table model",
    uses=frozenset({"epsilon", "delta", "clip", "balance"}),
    held_to_the_best=True,
    statistics="Bins, category lists, the label's statistics and any whitening",
)
